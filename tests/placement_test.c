#include <criterion/criterion.h>

#include "hal/program.h"
#include "tests/support/judge.h"
#include "tests/support/planted.h"

static placement_cost place(const char *machine, uint32_t nodes, planted_pins pins) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    placement_cost cost;
    cr_assert_null(planted_graph(machine, nodes, 7, pins, &graph));
    cr_assert_null(tt_compile(graph, NULL, &program));
    cr_assert_null(placement_cost_of(program, &cost));
    tt_program_free(program);
    tt_graph_free(graph);
    return cost;
}

Test(placement, finds_a_planted_cut) {
    static const char *const machines[] = {"t3k", "galaxy"};
    for (size_t i = 0; i < TT_COUNT(machines); i++) {
        const placement_cost ours = place(machines[i], 600, PINS_NONE), best = place(machines[i], 600, PINS_BEST);
        cr_expect_gt(best.byte_hops, 0);
        cr_expect_leq(ours.byte_hops, 1.1 * best.byte_hops, "%s", machines[i]);
        cr_expect_leq(ours.imbalance, 1.1, "%s", machines[i]);
    }
}

Test(placement, crosses_between_pins_where_the_tensor_is_smallest) {
    tt_program *program = program_of(
        "{'version': 1, 'machine': 't3k', 'outputs': ['f'],"
        " 'inputs': [{'name': 'x', 'shape': [1024, 1024], 'dtype': 'bfloat16', 'layout': 'ROW_MAJOR', 'chip': 0}],"
        " 'nodes': [{'name': 'a', 'op': 'repeat', 'inputs': ['x'], 'repeat_dims': [2, 1]},"
        "           {'name': 'b', 'op': 'transpose', 'inputs': ['a'], 'dim1': 0, 'dim2': 1},"
        "           {'name': 'c', 'op': 'slice', 'inputs': ['b'], 'slice_start': [0, 0], 'slice_end': [32, 2048]},"
        "           {'name': 'd', 'op': 'repeat', 'inputs': ['c'], 'repeat_dims': [32, 1]},"
        "           {'name': 'e', 'op': 'transpose', 'inputs': ['d'], 'dim1': 0, 'dim2': 1},"
        "           {'name': 'f', 'op': 'tilize', 'inputs': ['e'], 'chip': 1}]}",
        false);
    placement_cost cost;
    cr_assert_null(placement_cost_of(program, &cost));
    cr_expect_gt(cost.byte_hops, 0);
    cr_expect_leq(cost.byte_hops, 3 * 32 * 2048 * 2, "%g", cost.byte_hops);
    tt_program_free(program);
}

Test(placement, keeps_a_chain_on_one_chip) {
    tt_text text = {0};
    tt_text_print(&text, "{'version': 1, 'machine': 't3k', 'outputs': ['t200'], 'inputs': [{'name': 't0', "
                         "'shape': [2048, 2048], 'dtype': 'bfloat16', 'layout': 'TILE'}], 'nodes': [");
    for (int i = 0; i < 200; i++)
        tt_text_print(&text, "%s{'name': 't%d', 'op': 'relu', 'inputs': ['t%d']}", i ? ", " : "", i + 1, i);
    tt_text_print(&text, "]}");
    tt_program *program = program_of(text.data, false);
    cr_expect_eq(program->routers.count, 0);
    tt_program_free(program);
    tt_text_free(&text);
}
