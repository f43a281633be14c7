#include "tests/support/judge.h"

#include <criterion/criterion.h>
#include <string.h>

#include "base/arena.h"
#include "frontends/compare.h"
#include "frontends/host_array.h"
#include "kernels/formats.h"

static tt_status make_array(tt_arena *arena, const tt_tensor_info *info, tt_array *array) {
    const tt_dtype dtype = tt_is_block_float(info->dtype) ? TT_FLOAT32 : info->dtype;
    *array = (tt_array){tt_arena_alloc(arena, info->count, tt_element_bytes(dtype)), info->count, dtype};
    return array->data ? TT_OK : tt_no_memory();
}

static tt_status judge(const tt_program *program, tt_runner *runner, uint64_t seed, tt_arena *arena) {
    const size_t outputs = tt_program_output_count(program);
    tt_array *inputs = NULL, *got = NULL, *wanted = NULL;
    TT_NEW(arena, inputs, tt_program_input_count(program));
    TT_NEW(arena, got, outputs);
    TT_NEW(arena, wanted, outputs);
    for (size_t i = 0; i < tt_program_input_count(program); i++) {
        TT_TRY(make_array(arena, tt_program_input(program, i), &inputs[i]));
        tt_array_randomize(&inputs[i], NULL, seed + i);
    }
    for (size_t i = 0; i < outputs; i++) {
        TT_TRY(make_array(arena, tt_program_output(program, i), &got[i]));
        TT_TRY(make_array(arena, tt_program_output(program, i), &wanted[i]));
    }
    TT_TRY(tt_runner_run(runner, inputs, got, NULL));
    TT_TRY(tt_program_evaluate(program, inputs, wanted));
    for (size_t i = 0; i < outputs; i++) {
        const tt_tensor_info *info = tt_program_output(program, i);
        const tt_comparison found = tt_compare_arrays(&got[i], &wanted[i], info->tolerance);
        if (found.wrong)
            return tt_error(TT_RUN_FAILED, "'%s': %zu of %zu values are wrong, first at %zu: %g, expected %g",
                            info->name, found.wrong, info->count, found.first, found.got, found.want);
    }
    return TT_OK;
}

static bool is_woven_later(const tt_run_options *options) {
    return !options ||
           (!options->shuffle && !options->port && (!options->backend || !strcmp(options->backend, "emulator")));
}

tt_status judge_program(const tt_program *program, const tt_run_options *options) {
    tt_runner *runner = NULL;
    tt_arena arena = {0};
    TT_TRY(tt_runner_open(program, options, &runner));
    tt_status status = judge(program, runner, 0, &arena);
    if (!status && is_woven_later(options))
        status = judge(program, runner, 1, &arena);
    tt_runner_close(runner);
    tt_arena_release(&arena);
    return status;
}

tt_graph *graph_of(const char *json) {
    char *text = strdup(json);
    cr_assert_not_null(text);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    tt_graph *graph = NULL;
    tt_status status = tt_graph_parse(text, strlen(text), "test.json", &graph);
    free(text);
    cr_assert_null(status, "%s", tt_status_message(status));
    return graph;
}

tt_program *program_of(const char *json, bool fuse) {
    tt_graph *graph = graph_of(json);
    tt_program *program = NULL;
    tt_status status = tt_compile(graph, &(tt_compile_options){.no_fuse = !fuse}, &program);
    tt_graph_free(graph);
    cr_assert_null(status, "%s", tt_status_message(status));
    return program;
}

uint64_t predicted_cycles(const tt_program *program) {
    tt_estimate *estimate = NULL;
    cr_assert_null(tt_program_estimate(program, NULL, &estimate));
    const uint64_t cycles = tt_estimate_prediction(estimate)->cycles;
    tt_estimate_free(estimate);
    return cycles;
}
