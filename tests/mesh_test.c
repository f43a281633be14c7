/* Mesh tensors and collectives. */
#include <string.h>

#include "tests/support/backends.h"
#include "tests/support/graph_text.h"
#include "tests/support/judge.h"

typedef struct mesh_graph {
    const char *top, *input, *node, *output; /* the keys of each; the last may be NULL */
} mesh_graph;

static tt_status compile(const mesh_graph *g, const tt_compile_options *options, tt_program **program) {
    tt_text json = {0};
    tt_text_print(&json,
                  "{'version': 1, %s, 'inputs': [{'name': 'x', %s}], 'nodes': [{'name': 'y', 'inputs': ['x'], %s}], "
                  "'outputs': [{'name': 'y'%s%s}]}",
                  g->top, g->input, g->node, g->output ? ", " : "", g->output ? g->output : "");
    tt_graph *graph = graph_of(json.data);
    tt_text_free(&json);
    tt_status status = tt_compile(graph, options, program);
    tt_graph_free(graph);
    return status;
}

#define SQUARE "'machine': 't3k', 'mesh_shape': [2, 2]"
#define QUARTERS "'shape': [2, 4], 'dtype': 'float32', 'mesh_mapper': {'dims': [0, 1]}"

/* The input is 1 to 8, so the four pieces are 1 2, 3 4, 5 6 and 7 8. */
Test(mesh, pieces_go_where_the_manual_says) {
    static const struct {
        mesh_graph graph;
        uint32_t count;
        float values[32];
    } rows[] = {
        {{SQUARE, QUARTERS, "'op': 'relu'", "'mesh_composer': {'dims': [1, 0]}"}, 8, {1, 2, 5, 6, 3, 4, 7, 8}},
        {{SQUARE, QUARTERS, "'op': 'relu'", "'mesh_composer': {'dims': [0, null]}"}, 4, {1, 2, 5, 6}},
        {{SQUARE, "'shape': [2, 4], 'dtype': 'float32', 'mesh_mapper': {'dims': [null, 0]}", "'op': 'relu'"},
         16,
         {1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8}},
        {{SQUARE, QUARTERS, "'op': 'all_gather', 'dim': -1, 'cluster_axis': 0"},
         16,
         {1, 2, 5, 6, 3, 4, 7, 8, 1, 2, 5, 6, 3, 4, 7, 8}},
        {{SQUARE, QUARTERS, "'op': 'all_gather_async', 'dim': 1", "'mesh_composer': {'dims': [null, null]}"},
         8,
         {1, 2, 3, 4, 5, 6, 7, 8}},
        {{SQUARE, QUARTERS, "'op': 'all_reduce', 'cluster_axis': 1"}, 8, {4, 6, 4, 6, 12, 14, 12, 14}},
        {{SQUARE, QUARTERS, "'op': 'all_reduce'"}, 8, {16, 20, 16, 20, 16, 20, 16, 20}},
        {{SQUARE, QUARTERS, "'op': 'reduce_scatter', 'dim': 1, 'cluster_axis': 0"}, 4, {6, 10, 8, 12}},
        {{SQUARE, QUARTERS, "'op': 'all_to_all', 'in_dim': 0, 'out_dim': 1, 'cluster_axis': 1"},
         8,
         {1, 3, 2, 4, 5, 7, 6, 8}},
        {{SQUARE, QUARTERS, "'op': 'point_to_point', 'sender_coord': [1, 0], 'receiver_coord': [0, 1]"},
         8,
         {1, 2, 5, 6, 5, 6, 7, 8}},
        {{SQUARE, "'shape': [2, 4], 'dtype': 'float32', 'mesh_mapper': {'dims': [null, 0]}, 'chips': [7, 4]",
          "'op': 'reduce_scatter', 'dim': 1"},
         4,
         {6, 8, 10, 12}},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        float input[] = {1, 2, 3, 4, 5, 6, 7, 8}, got[32] = {0};
        tt_program *program = NULL;
        tt_runner *runner = NULL;
        tt_status status = compile(&rows[i].graph, NULL, &program);
        cr_assert_null(status, "row %zu: %s", i, tt_status_message(status));
        cr_assert_null(tt_runner_open(program, NULL, &runner));
        status =
            tt_runner_run(runner, &(tt_array){input, 8, TT_FLOAT32}, &(tt_array){got, rows[i].count, TT_FLOAT32}, NULL);
        cr_assert_null(status, "row %zu: %s", i, tt_status_message(status));
        for (uint32_t j = 0; j < rows[i].count; j++)
            cr_expect_eq(got[j], rows[i].values[j], "row %zu, value %u: %g", i, j, got[j]);
        tt_runner_close(runner);
        tt_program_free(program);
    }
}

#define RING "'machine': 't3k', 'mesh_shape': [1, 8]"
#define PIECES(shape, dtype)                                                                                           \
    "'shape': " shape ", 'dtype': '" dtype "', 'layout': 'TILE', 'mesh_mapper': {'dims': [0, 1]}"
#define SCATTER "'op': 'reduce_scatter', 'dim': 3"

static bool has_buffer(const tt_program *program, const char *name) {
    bool found = false;
    TT_EACH (buffer, program->buffers)
        found |= !strcmp(buffer->name, name);
    return found;
}

Test(mesh, sums_are_right_by_every_method) {
    static const struct {
        mesh_graph graph;
        const char *buffer; /* that shows the method */
        const char *links;
    } rows[] = {
        {{RING, PIECES("[1, 8, 32, 256]", "bfloat16"), SCATTER}, "y (another chip's share)"},
        {{RING, PIECES("[1, 8, 40, 72]", "bfloat8_b"), SCATTER}, "y (another chip's share)"},
        {{RING, PIECES("[1, 8, 500, 2048]", "bfloat16"), SCATTER ", 'num_links': 1"}, "y (a partial sum)"},
        {{RING, PIECES("[1, 8, 512, 2048]", "float32"), SCATTER}, "y (a partial sum)", "0-4"},
        {{RING, PIECES("[1, 8, 250, 1000]", "bfloat8_b"), "'op': 'all_reduce'"}, "y (one chip's range)"},
        {{RING, PIECES("[1, 8, 224, 224]", "float32"), "'op': 'all_reduce'"}, "y (one chip's range)"},
        {{"'machine': 't3k'", PIECES("[2, 4, 1024, 1024]", "bfloat16"), SCATTER ", 'cluster_axis': 1, 'num_links': 1"},
         "y (a partial sum)"},
        {{"'machine': 'galaxy'", PIECES("[8, 4, 64, 2048]", "bfloat16"), "'op': 'all_reduce', 'num_links': 1"},
         "y (a partial sum)"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_program *program = NULL;
        tt_status status = compile(&rows[i].graph, &(tt_compile_options){.disable_links = rows[i].links}, &program);
        cr_assert_null(status, "row %zu: %s", i, tt_status_message(status));
        cr_expect(has_buffer(program, rows[i].buffer), "row %zu has no '%s'", i, rows[i].buffer);
        status = judge_program(program, &(tt_run_options){.shuffle = true, .seed = i});
        cr_expect_null(status, "row %zu: %s", i, tt_status_message(status));
        tt_status_free(status);
        tt_program_free(program);
    }
}

ON_EACH_BACKEND(mesh, collectives_match_the_reference) {
    static const mesh_graph rows[] = {
        {"'machine': 'n300'", PIECES("[1, 2, 64, 96]", "bfloat8_b"), "'op': 'all_gather', 'dim': 2"},
        {"'machine': 'p150x4'", PIECES("[2, 2, 128, 128]", "bfloat16"),
         "'op': 'all_to_all', 'in_dim': 2, 'out_dim': 3"},
        {"'machine': 'p300', 'fabric': {'flow_control': 'granular'}", PIECES("[1, 2, 64, 64]", "bfloat16"), SCATTER},
        {RING, PIECES("[1, 8, 64, 256]", "bfloat16"), "'op': 'all_gather', 'dim': 3"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_program *program = NULL;
        cr_assert_null(compile(&rows[i], NULL, &program));
        const tt_label machine = tt_label_of("%s", program->machine.name);
        tt_program_free(program);
        need_backend(machine.text, backend);
        cr_assert_null(compile(&rows[i], &(tt_compile_options){.backend = backend}, &program));
        tt_status status = judge_program(program, &(tt_run_options){.backend = backend});
        cr_expect_null(status, "row %zu: %s", i, tt_status_message(status));
        tt_status_free(status);
        tt_program_free(program);
    }
}

Test(mesh, refuses_with_the_reason) {
    static const struct {
        mesh_graph graph;
        const char *words, *chips;
    } rows[] = {
        {{RING, "'shape': [4], 'dtype': 'float32'", "'op': 'all_reduce'"},
         "'x' is on a single chip; expected a mesh tensor"},
        {{RING, QUARTERS, "'op': 'relu'"}, "dimension 1 of [2, 4] does not split evenly over the mesh's 8 columns"},
        {{SQUARE, QUARTERS, "'op': 'reduce_scatter', 'dim': 1"},
         "dimension 1 of [1, 2] does not split evenly over 4 chips"},
        {{SQUARE, QUARTERS, "'op': 'point_to_point', 'sender_coord': [2, 0], 'receiver_coord': [0, 0]"},
         "sender_coord is [2, 0]; expected [0, 0] to [1, 1]"},
        {{SQUARE, QUARTERS ", 'chips': [1, 1]", "'op': 'relu'"}, "chips has chip 1 twice"},
        {{SQUARE, QUARTERS ", 'chips': [1, 9]", "'op': 'relu'"}, "its chips include 9, but t3k has chips 0 to 7"},
        {{SQUARE, QUARTERS, "'op': 'relu', 'chip': 0"}, "chip pins one chip, but this is a mesh tensor of 4 pieces"},
        {{SQUARE, "'shape': [4], 'dtype': 'float32', 'chips': [0, 1]", "'op': 'relu'"}, "chips needs a mesh_mapper"},
        {{SQUARE, "'shape': [4], 'dtype': 'float32'", "'op': 'relu'", "'mesh_composer': {'dims': [0, 0]}"},
         "it has a mesh_composer, but is on a single chip"},
        {{"'machine': 'n300', 'mesh_shape': [2, 2]", QUARTERS, "'op': 'relu'"}, "needs 4 chips, and n300 has 2"},
        {{"'machine': 't3k'", QUARTERS, "'op': 'relu'"}, "needs 8 chips, and t3k has 7 that are not disabled", "3"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_program *program = NULL;
        expect_invalid(compile(&rows[i].graph, &(tt_compile_options){.disable_chips = rows[i].chips}, &program),
                       rows[i].words, rows[i].words);
    }
}
