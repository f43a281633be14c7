/* Following long work, and stopping it. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "tt_graph.h"

typedef struct seen {
    const char *stage;
    double done;
} seen;

static bool stop(void *context, const char *stage, double done) {
    *(seen *)context = (seen){stage, done};
    return false;
}

/* The watcher is then due, so that the shortest work calls it. */
static void watch(seen *what) {
    *what = (seen){""};
    tt_watch((tt_watcher){stop, what});
    usleep(80 * 1000);
}

static void expect_stopped(tt_status status, const seen *what, const char *stage) {
    cr_expect_eq(tt_status_code(status), TT_STOPPED, "%s", stage);
    cr_expect_str_eq(what->stage, stage);
    cr_expect_leq(what->done, 1);
    cr_expect_eq(tt_watch((tt_watcher){0}).context, what);
    tt_status_free(status);
}

Test(watch, stops_each_kind_of_work_and_the_runner_runs_again) {
    static float a[256 * 64], b[256 * 32], result[256 * 96];
    const tt_array inputs[] = {{a, sizeof a / sizeof *a, TT_FLOAT32}, {b, sizeof b / sizeof *b, TT_FLOAT32}};
    const tt_array output = {result, sizeof result / sizeof *result, TT_FLOAT32};
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    tt_estimate *estimate = NULL;
    seen what;
    cr_assert_null(tt_graph_load(TT_SOURCE_DIR "/examples/quickstart.json", &graph));
    watch(&what);
    expect_stopped(tt_compile(graph, NULL, &program), &what, "compiling");
    cr_assert_null(tt_compile(graph, NULL, &program));
    watch(&what);
    expect_stopped(tt_program_evaluate(program, inputs, &output), &what, "evaluating");
    watch(&what);
    expect_stopped(tt_program_estimate(program, NULL, &estimate), &what, "estimating");

    for (int shuffle = 0; shuffle < 2; shuffle++) {
        tt_runner *runner = NULL;
        cr_assert_null(tt_runner_open(program, &(tt_run_options){.shuffle = shuffle}, &runner));
        watch(&what);
        expect_stopped(tt_runner_run(runner, inputs, &output, NULL), &what, "running");
        b[0] = (float)(7 + shuffle);
        cr_assert_null(tt_runner_run(runner, inputs, &output, NULL));
        cr_expect_eq(result[64], b[0]);
        tt_runner_close(runner);
    }
    tt_program_free(program);
    tt_graph_free(graph);
}
