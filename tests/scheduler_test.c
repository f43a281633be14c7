/* What plans look like. Each is also run, and held against the reference. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "hal/program.h"
#include "tests/support/judge.h"
#include "tests/support/plan_text.h"

#define ON_ONE_CORE(shape)                                                                                             \
    ", 'memory_config': {'memory_layout': 'HEIGHT_SHARDED', 'buffer_type': 'L1', 'shard_spec': {'grid': [[2, 3, 2, "   \
    "3]], 'shape': " shape ", 'orientation': 'ROW_MAJOR'}}"

static tt_program *judged(const char *json) {
    tt_program *program = program_of(json, true);
    tt_status status = judge_program(program, NULL);
    cr_assert_null(status, "%s", tt_status_message(status));
    return program;
}

static size_t words_in(const tt_program *program) {
    size_t words = 0;
    TT_EACH (lane, program->lanes)
        words += lane->commands.count;
    return words;
}

// clang-format off
static const struct {
    const char *graph;
    size_t passes;
    const char *summary; /* a part of it */
} plans[] = {
    {GRAPH(INPUT("x", "[64, 96]", TILES),
           NODE("a", "untilize", "'x'", "") ","
           NODE("b", "transpose", "'a'", ", 'dim1': 0, 'dim2': 1") ","
           NODE("y", "concat", "'b', 'b'", ", 'dim': 0")), 1, "3 nodes fused"},
    {GRAPH(INPUT("x", "[64, 96]", TILES),
           NODE("a", "add", "'x', 'x'", "") ","
           NODE("b", "relu", "'a'", "") ","
           NODE("y", "untilize", "'b'", "")), 1, "3 nodes fused"},
    {GRAPH(INPUT("x", "[64, 96]", TILES),
           NODE("a", "typecast", "'x'", ", 'dtype': 'bfloat4_b'") ","
           NODE("y", "typecast", "'a'", ", 'dtype': 'bfloat16'")), 2, "'a' = typecast"},
    {GRAPH(INPUT("x", "[64, 96]", TILES),
           NODE("dead", "exp", "'x'", "") ","
           NODE("a", "max", "'x'", ", 'dim': 0") ","
           NODE("b", "max", "'x'", ", 'dim': 0") ","
           NODE("y", "concat", "'a', 'b'", ", 'dim': 0")), 2, "merged"},
    {GRAPH(INPUT("x", "[64, 96]", TILES), NODE("y", "untilize", "'x'", ", 'use_multicore': true")), 1, "use_multicore"},
    {GRAPH(INPUT("x", "[3001, 67]", TILES), NODE("y", "reshape", "'x'", ", 'shape': [67, 3001]")), 2, "flatten"},
    {GRAPH(INPUT("x", "[1, 2000001]", ROWS IN_DRAM),
           NODE("y", "slice", "'x'", ", 'slice_start': [0, 1], 'slice_end': [1, 2000000]" IN_DRAM)), 1, "slice"},
};

static const char overflowing[] =
    GRAPH(INPUT("x", "[768, 512]", ROWS ON_ONE_CORE("[768, 512]")), NODE("y", "tilize", "'x'", ON_ONE_CORE("[768, 512]")));

static const char spilling[] = GRAPH(INPUT("x", "[8192, 8192]", ROWS), NODE("y", "tilize", "'x'", ""));

static const char confined[] =
    GRAPH(INPUT("x", "[512, 512]", TILES IN_DRAM),
          NODE("y", "untilize", "'x'", IN_DRAM ", 'sub_core_grids': [[1, 1, 2, 1]]"));

#define RAGGED_CHAIN(rows)                                                                                             \
    GRAPH(INPUT("x", "[" rows ", 70]", TILES IN_DRAM),                                                                 \
          NODE("a", "untilize", "'x'", "") "," NODE("y", "concat", "'a', 'a'", ", 'dim': 1" IN_DRAM))

static const char weighted[] =
    GRAPH(INPUT("x", "[32, 32]", ROWS IN_DRAM) "," INPUT("w", "[32, 32]", ROWS IN_DRAM), NODE("y", "add", "'x', 'w'", ""));

static const char multiplied[] =
    GRAPH(INPUT("a", "[1152, 4096]", TILES) "," INPUT("b", "[4096, 2048]", TILES), NODE("y", "matmul", "'a', 'b'", ""));
// clang-format on

Test(scheduler, fuses_merges_and_says_so) {
    for (size_t i = 0; i < TT_COUNT(plans); i++) {
        tt_program *program = judged(plans[i].graph);
        char *summary = NULL;
        cr_assert_null(tt_program_describe(program, TT_SUMMARY, &summary));
        size_t passes = 0;
        TT_EACH (pass, program->passes)
            passes += pass->sources.count > 0;
        cr_expect_eq(passes, plans[i].passes, "%s", summary);
        cr_expect(strstr(summary, plans[i].summary), "%s", summary);
        free(summary);
        tt_program_free(program);
    }
}

Test(scheduler, an_overflow_shows_the_cores_live_buffers) {
    tt_graph *graph = graph_of(overflowing);
    tt_program *program = NULL;
    tt_status status = tt_compile(graph, NULL, &program);
    cr_assert_eq(tt_status_code(status), TT_NO_ROOM);
    static const char *const parts[] = {"L1 overflows on chip 0, core (2, 3)", "768 KiB  'x'", "768 KiB  'y'"};
    for (size_t i = 0; i < TT_COUNT(parts); i++)
        cr_expect(strstr(tt_status_message(status), parts[i]), "%s", tt_status_message(status));
    tt_status_free(status);
    tt_graph_free(graph);
}

Test(scheduler, unpinned_tensors_go_to_dram) {
    tt_program *program = program_of(spilling, true);
    cr_assert_eq(program->buffers.count, 2);
    TT_EACH (buffer, program->buffers)
        cr_expect(tt_is_dram(tt_bits_next(&buffer->nodes, 0)), "%s", buffer->name);
    tt_program_free(program);
}

Test(scheduler, a_matmuls_panels_stay_in_l1) {
    tt_program *program = program_of(multiplied, true);
    size_t panels = 0;
    TT_EACH (buffer, program->buffers) {
        if (strstr(buffer->name, "panels")) {
            cr_expect(strstr(buffer->layout, "ND_SHARDED") && tt_is_worker(tt_bits_next(&buffer->nodes, 0)));
            panels++;
        }
    }
    cr_expect_gt(panels, 2);
    tt_program_free(program);
}

Test(scheduler, work_keeps_to_sub_core_grids) {
    tt_program *program = judged(confined);
    cr_assert_gt(program->lanes.count, 0);
    TT_EACH (lane, program->lanes)
        cr_expect(lane->node == tt_worker_node(1, 1) || lane->node == tt_worker_node(2, 1), "node %u", lane->node);
    tt_program_free(program);
}

Test(scheduler, a_program_does_not_grow_with_the_rows) {
    tt_program *small = program_of(RAGGED_CHAIN("20003"), true), *large = program_of(RAGGED_CHAIN("2000003"), true);
    cr_expect_leq(10 * words_in(large), 12 * words_in(small), "%zu, from %zu", words_in(large), words_in(small));
    tt_program_free(small);
    tt_program_free(large);
}

Test(scheduler, an_unchanged_input_is_not_uploaded_again) {
    enum { COUNT = 32 * 32 };
    static float x[COUNT], w[COUNT], y[COUNT];
    tt_program *program = program_of(weighted, true);
    tt_runner *runner = NULL;
    cr_assert_null(tt_runner_open(program, NULL, &runner));
    const tt_array inputs[] = {{x, COUNT, TT_FLOAT32}, {w, COUNT, TT_FLOAT32, .unchanged = true}};
    for (int run = 1; run <= 2; run++) {
        x[0] = (float)run;
        w[0] = (float)(10 * run);
        cr_assert_null(tt_runner_run(runner, inputs, &(tt_array){y, COUNT, TT_FLOAT32}, NULL));
        cr_expect_eq(y[0], (float)(10 + run));
    }
    tt_runner_close(runner);
    tt_program_free(program);
}

/* Here chip 1's fetched copy of `w` equals the copy that chip 0 makes for its maths, which is then told to fetch. */
Test(scheduler, a_fetched_copy_is_not_revised_as_anothers_twin) {
    tt_program *program = program_of(
        "{'machine': 'n300', 'outputs': ['a', 'y'], 'inputs': ["
        "{'name': 'a', 'shape': [2, 2, 48, 224], 'dtype': 'bfloat16', 'mesh_mapper': {'dims': [2, 1]}, "
        "'memory_config': {'memory_layout': 'WIDTH_SHARDED', 'buffer_type': 'L1'}}, "
        "{'name': 'b', 'shape': [2, 2, 48, 224], 'dtype': 'bfloat16'}, "
        "{'name': 'w', 'shape': [1, 48, 224], 'dtype': 'bfloat16', 'memory_config': {'memory_layout': 'WIDTH_SHARDED', "
        "'buffer_type': 'L1', 'shard_spec': {'grid': [[1, 1, 5, 4], [2, 5, 3, 5]], 'shape': [48, 25]}}}], 'nodes': ["
        "{'name': 'c', 'op': 'concat', 'inputs': ['b', 'a'], 'dim': 1}, "
        "{'name': 'y', 'op': 'mul', 'inputs': ['c', 'w'], 'memory_config': {'memory_layout': 'ND_SHARDED', "
        "'buffer_type': 'L1', 'shard_spec': {'grid': [[2, 2, 6, 5], [3, 6, 4, 6]], 'shape': [96, 112]}}}]}",
        true);
    tt_status status = judge_program(program, NULL);
    cr_expect_null(status, "%s", tt_status_message(status));
    tt_program_free(program);
}
