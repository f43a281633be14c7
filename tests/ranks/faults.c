/* Runs that no graph can bring about, with any number of ranks: `faults stuck|stopped [SEED]` runs the quick start
 * twice, and prints how each run ended. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frontends/host_array.h"
#include "scheduler/cut.h"

static void check(tt_status status) {
    if (status) {
        fprintf(stderr, "%s\n", tt_status_message(status));
        exit(1);
    }
}

/* Each wait is then for a signal more than it gets. */
static void spoil(tt_program *program) {
    TT_EACH (lane, program->lanes)
        TT_EACH_COMMAND (command, lane->commands)
            if (command->opcode == TT_WAIT)
                ((tt_waits *)command)->items->value++;
}

static bool stop_once(void *context, const char *stage, double done) {
    (void)context, (void)stage, (void)done;
    tt_watch((tt_watcher){0});
    return false;
}

static void make_arrays(const tt_tensor_info *tensors, size_t count, tt_array *arrays) {
    for (size_t i = 0; i < count; i++) {
        tt_host_array host;
        check(tt_host_array_create(tensors[i].count, tensors[i].dtype, &host));
        tt_array_randomize(&host.array, NULL, i);
        arrays[i] = host.array;
    }
}

int main(int count, char **arguments) {
    tt_transport ranks;
    if (count < 2 || !tt_transport_open(&ranks))
        return 2;
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    check(tt_graph_load(TT_SOURCE_DIR "/examples/quickstart.json", &graph));
    check(tt_compile(graph, NULL, &program));
    if (!strcmp(arguments[1], "stuck")) {
        spoil(program);
    } else if (ranks.rank == 1) {
        tt_watch((tt_watcher){stop_once});
        usleep(100000); /* until the watcher is due */
    }

    tt_cut cut;
    tt_share *share = NULL;
    tt_runner *runner = NULL;
    const tt_run_options options = {
        .threads = 1, .shuffle = count > 2, .seed = count > 2 ? strtoull(arguments[2], NULL, 10) : 0};
    check(tt_cut_program(program, ranks.count, &cut));
    check(tt_share_create(&ranks, program, &cut, &program->arena, &share));
    check(ranks.count > 1 ? tt_runner_open_share(share, &options, &runner)
                          : tt_runner_open(program, &options, &runner));
    tt_array inputs[2], output;
    make_arrays(share->program.input_tensors.items, TT_COUNT(inputs), inputs);
    make_arrays(program->output_tensors.items, 1, &output);
    if (ranks.rank)
        tt_runner_follow(runner, inputs);
    for (int run = 0; !ranks.rank && run < 2; run++)
        puts(tt_status_message(tt_runner_run(runner, inputs, &output, NULL)));
    tt_order_all(&ranks, TT_ORDER_END);
    ranks.close();
    return 0;
}
