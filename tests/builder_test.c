#include <criterion/criterion.h>
#include <string.h>

#include "base/arithmetic.h"
#include "graph/graph.h"
#include "tests/support/graph_text.h"

static tt_graph *graph;
static tt_item *input, *node;

static void begin(void) {
    cr_assert_null(tt_graph_create(&graph));
    cr_assert_null(tt_graph_add_input(graph, "a", &input));
    cr_assert_null(tt_graph_add_node(graph, "n", "ttnn.Concat", (const char *[]){"a", "a"}, 2, &node));
}

static void end(void) {
    tt_graph_free(graph);
}

TestSuite(builder, .init = begin, .fini = end);

Test(builder, takes_ttnn_spellings) {
    static const struct {
        const char *key, *text;
        int want;
    } rows[] = {
        {"layout", "TILE_LAYOUT", TT_TILE_LAYOUT},
        {"layout", "ttnn.ROW_MAJOR_LAYOUT", TT_ROW_MAJOR_LAYOUT},
        {"layout", "Layout.TILE", TT_TILE_LAYOUT},
        {"dtype", "ttnn.bfloat8_b", TT_BFLOAT8_B},
        {"dtype", "DataType::UINT16", TT_UINT16},
        {"dtype", " Float32 ", TT_FLOAT32},
        {"memory_config.memory_layout", "ttnn.TensorMemoryLayout.HEIGHT_SHARDED", TT_HEIGHT_SHARDED},
        {"memory_config.memory_layout", "4", TT_BLOCK_SHARDED},
        {"memory_config.buffer_type", "1", TT_L1},
        {"transpose_tile", "True", 1},
        {"chip", "64.0", 64},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        cr_assert_null(tt_set_text(input, rows[i].key, rows[i].text), "%s", rows[i].text);
        cr_expect_eq(tt_item_number(input, rows[i].key, -1), rows[i].want, "%s", rows[i].text);
    }
    cr_expect_str_eq(node->op_name, "concat");
}

Test(builder, refuses_bad_values_and_changes_nothing) {
    static const struct {
        const char *key, *text, *want;
    } rows[] = {
        {"shpae", "1", "input 'a': unknown key 'shpae'; did you mean 'shape'?"},
        {"memory_config.buffer", "L1", "memory_config: unknown key 'buffer'; did you mean 'buffer_type'?"},
        {"chip.x", "1", "chip: found an object"},
        {"", "1", "unknown key ''"},
        {"dtype", "ttnn.bfloat8", "did you mean 'bfloat8_b'?"},
        {"dtype", "0", "found '0'; expected one of bfloat16, float32"},
        {"memory_config.memory_layout", "1", "expected one of INTERLEAVED"},
        {"memory_config.shard_spec", "x", "expected an object with the keys grid, shape, orientation"},
        {"memory_config.shard_spec.grid", "0 0 7", "expected a list of 1 or more lists of 4 integers"},
        {"shape", "", "expected a list of 1 to 8 integers from 1 to"},
        {"shape", "1 1 1 1 1 1 1 1 1", "expected a list of 1 to 8"},
        {"shape", "1,024", "not integers with spaces between"},
        {"shape", "4 0", "found 0;"},
        {"shape", "4294967297", "found 4294967297;"},
        {"chip", "1.5", "found 1.5; expected an integer"},
        {"chip", "0x10", "found '0x10'"},
        {"chip", "nan", "found nan"},
        {"pad_value", "1,5", "expected a number"},
        {"pad_value", "1e999", "expected a number"},
        {"transpose_tile", "2", "expected true or false"},
        {"description", "a\x1b[0m", "'a\\x1b[0m' holds the control character U+001B"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_invalid(tt_set_text(input, rows[i].key, rows[i].text), rows[i].want, rows[i].text);
    expect_invalid(tt_set_number(input, "description", 1), "found 1; expected text", "number");
    expect_invalid(tt_set_list(input, "chip", (int64_t[]){1}, 1), "found a list of 1 integer;", "list");
    expect_invalid(tt_set_text(input, "chip", NULL), "NULL", "null");
    cr_expect_eq(input->values.count, 0);
}

Test(builder, checks_names_ops_and_arity) {
    static const struct {
        const char *name, *op;
        size_t count;
        const char *want;
    } rows[] = {
        {"", "concat", 1, "a name is empty"},
        {NULL, "concat", 1, "a name is missing"},
        {"a\nb", "concat", 1, "U+000A"},
        {"a\xc2\x85", "concat", 1, "U+0085"},
        {"\xc0\x80", "concat", 1, "not valid UTF-8"},
        {"\xed\xa0\x80", "concat", 1, "not valid UTF-8"},
        {"\xe2\x82", "concat", 1, "not valid UTF-8"},
        {"x", "ttnn.untilise", 1, "node 'x': unknown op 'untilise'; did you mean 'untilize'?"},
        {"x", "untilize", 2, "node 'x' (untilize): inputs: found 2 names; expected 1"},
        {"x", "concat", 0, "found 0 names"},
        {"x", "concat", 3, "inputs[2]: a name is empty"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_invalid(
            tt_graph_add_node(graph, rows[i].name, rows[i].op, (const char *[]){"a", "a", ""}, rows[i].count, NULL),
            rows[i].want, rows[i].want);
    cr_expect_eq(graph->nodes.count, 1);
    char name[TT_LONGEST_NAME + 2] = {0};
    memset(name, 'x', TT_LONGEST_NAME);
    cr_expect_null(tt_graph_add_output(graph, name, NULL));
    name[TT_LONGEST_NAME] = 'x';
    expect_invalid(tt_graph_add_output(graph, name, NULL), "the limit is 1024", "long");
}

Test(builder, requires_members_only_of_objects_that_are_there) {
    cr_assert_null(tt_set_list(input, "shape", (int64_t[]){2, 3}, 2));
    expect_invalid(tt_item_check_complete(input), "input 'a': the key 'dtype' is missing; expected one of", "dtype");
    cr_assert_null(tt_set_text(input, "dtype", "int32"));
    cr_expect_null(tt_item_check_complete(input));
    cr_assert_null(tt_set_list(input, "memory_config.shard_spec.shape", (int64_t[]){2, 3}, 2));
    expect_invalid(tt_item_check_complete(input), "memory_config: shard_spec: the key 'grid' is missing", "grid");
}

Test(builder, a_memory_config_is_replaced_whole_or_not_at_all) {
    cr_assert_null(tt_set_number(node, "dim", -1));
    cr_assert_null(tt_set_text(node, "output_memory_config.shard_spec.grid", "0 0 1 1"));
    expect_invalid(tt_set_text(node, "memory_config", "MemoryConfig(buffer_type=L1,x=1)"), "unknown field", "x");
    cr_expect_eq(node->values.count, 2);
    cr_expect_not_null(tt_item_get(node, "memory_config.shard_spec.grid"));
    cr_assert_null(tt_set_text(node, "memory_config", "ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG"));
    cr_expect_null(tt_item_get(node, "memory_config.shard_spec.grid"));
    cr_expect_eq(tt_item_number(node, "memory_config.memory_layout", -1), TT_WIDTH_SHARDED);
    cr_expect_eq(tt_item_number(node, "memory_config.buffer_type", -1), TT_L1);
    cr_expect_eq(tt_item_number(node, "dim", 0), -1);
}
