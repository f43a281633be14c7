#include <criterion/criterion.h>
#include <string.h>

#include "base/arithmetic.h"
#include "frontends/writing.h"
#include "tests/support/graph_text.h"

#define START(layout) "MemoryConfig(memory_layout=TensorMemoryLayout::" layout ",buffer_type=BufferType::L1,"
#define ND(strategy)                                                                                                   \
    "nd_shard_spec={\"shard_shape\":[1, 32, 96],\"grid\":[{\"start\":{\"x\":0,\"y\":1},\"end\":{\"x\":2,\"y\":3}}, "   \
    "{\"start\":{\"x\":4,\"y\":5},\"end\":{\"x\":6,\"y\":7}}],\"orientation\":\"ShardOrientation::COL_MAJOR\","        \
    "\"shard_distribution_strategy\":\"ShardDistributionStrategy::" strategy "\"}"

/* The values that the text sets, in order, with '|' after each. */
static tt_status expand(const char *text, tt_text *values) {
    tt_graph *graph = NULL;
    tt_item *item = NULL;
    cr_assert_null(tt_graph_create(&graph));
    cr_assert_null(tt_graph_add_input(graph, "a", &item));
    tt_status status = tt_set_text(item, "memory_config", text);
    TT_EACH (value, item->values) {
        tt_put_value(values, value);
        tt_put(values, "|");
    }
    tt_graph_free(graph);
    return status;
}

Test(memory_config, reads_presets_and_every_printed_form) {
    static const char *const rows[][2] = {
        {"DRAM_MEMORY_CONFIG", "INTERLEAVED|DRAM|"},
        {"ttnn.L1_MEMORY_CONFIG", "INTERLEAVED|L1|"},
        {"l1_height_sharded_memory_config", "HEIGHT_SHARDED|L1|"},
        {"L1_BLOCK_SHARDED_MEMORY_CONFIG", "BLOCK_SHARDED|L1|"},
        {START("INTERLEAVED") "shard_spec=std::nullopt,nd_shard_spec=std::nullopt,created_with_nd_shard_spec=0,per_"
                              "core_allocation=0,range_lockstep_allocation=0)",
         "INTERLEAVED|L1|"},
        {START("HEIGHT_SHARDED") "shard_spec=ShardSpec(grid={[(x=0,y=0) - (x=7,y=6)], [(x=0,y=7) - "
                                 "(x=6,y=7)]},shape={2688, 64},orientation=ShardOrientation::ROW_MAJOR,halo=0))",
         "HEIGHT_SHARDED|L1|0 0 7 6 0 7 6 7|2688 64|ROW_MAJOR|"},
        {START("WIDTH_SHARDED") "shard_spec=ShardSpec(grid={[0-1 - 10-9]},shape={32, "
                                "128},orientation=ShardOrientation::COL_MAJOR,mode=ShardMode::PHYSICAL,physical_shard_"
                                "shape=std::nullopt))",
         "WIDTH_SHARDED|L1|0 1 10 9|32 128|COL_MAJOR|"},
        {START("BLOCK_SHARDED") "shard_spec=ShardSpec{grid=[{\"start\":{\"x\":0,\"y\":0},\"end\":{\"x\":5,\"y\":7}], "
                                "shape=[224, 96], orientation=ShardOrientation::ROW_MAJOR}," ND(
                                    "GRID_2D") ",created_with_nd_shard_spec=0)",
         "BLOCK_SHARDED|L1|0 0 5 7|224 96|ROW_MAJOR|"},
        {START("ND_SHARDED") "shard_spec=std::nullopt," ND("ROUND_ROBIN_1D") ",created_with_nd_shard_spec=1)",
         "ND_SHARDED|L1|1 32 96|0 1 2 3 4 5 6 7|COL_MAJOR|"},
        {" ttnn.MemoryConfig(buffer_type=BufferType::DRAM;\n shard_spec=ShardSpec(grid={[(x=0;y=0) - "
         "(x=4;y=3)]};shape={64; 8};mode=ShardMode::LOGICAL;physical_shard_shape={64; 8}))\n",
         "DRAM|0 0 4 3|64 8|"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_text values = {0};
        tt_status status = expand(rows[i][0], &values);
        cr_assert_null(status, "%s: %s", rows[i][0], tt_status_message(status));
        cr_expect_str_eq(values.data, rows[i][1], "%s: got %s", rows[i][0], values.data);
        tt_text_free(&values);
    }
}

Test(memory_config, refuses_what_it_cannot_honour) {
    static const char *const rows[][2] = {
        {"DRAM_MEMORY_CONFG", "unknown preset 'DRAM_MEMORY_CONFG'; did you mean 'DRAM_MEMORY_CONFIG'?"},
        {"MemoryConfig()", "unknown field"},
        {START("INTERLEAVED") "shard_spec=std::nul", "does not end with ')'"},
        {START("INTERLEAVED") "buffer_type=DRAM)", "given twice"},
        {START("SINGLE_BANK") ")", "unknown value 'SINGLE_BANK'"},
        {"MemoryConfig(buffer_type=BufferType::L1_SMALL)", "Expected one of: DRAM, L1"},
        {START("ND_SHARDED") ND("GRID_2D") ")", "only ROUND_ROBIN_1D is supported"},
        {"MemoryConfig(shard_spec=ShardSpec(shape={49, 8},physical_shard_shape={64, 8}))", "found '64'"},
        {"MemoryConfig(shard_spec=ShardSpec(grid={[(x=-1,y=0) - (x=7,y=7)]}))", "found -1;"},
        {"MemoryConfig(shard_spec=ShardSpec(grid={[(y=1,x=0) - (y=7,x=3)]}))", "unknown field 'y'"},
        {"MemoryConfig(shard_spec=ShardSpec(grid={[(x=0,y=0) – (x=7,y=3)]}))", "unknown field '–'"},
        {"ttnn.MemoryConfig(ttnn.TensorMemoryLayout.INTERLEAVED)", "as the text that ttnn prints: unknown field"},
        {"L1_MEMORY_CONFIG.", "unknown preset 'L1_MEMORY_CONFIG.'"},
        {"MemoryConfig(shard_spec=ShardSpec(grid={[(x=0,y=0)]}))", "lists of 4 integers"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_text values = {0};
        expect_invalid(expand(rows[i][0], &values), rows[i][1], rows[i][0]);
        cr_expect_eq(values.size, 0, "%s", rows[i][0]);
    }
}
