#include "tests/support/graph_text.h"

#include <criterion/criterion.h>
#include <string.h>

const char awkward_graph[] =
    "{\n  \"version\": 1,\n  \"description\": \" <a href='x'>&amp;\\\"\\\\\\t\\r\\n]]> \",\n  \"machine\": \"n300\",\n"
    "  \"fabric\": {\"flow_control\": \"granular\", \"slots\": 2, \"max_payload\": 4096},\n  \"inputs\": [\n"
    "    {\"name\": \" a  b \", \"shape\": [1, 2147483647], \"dtype\": \"bfloat8_b\", \"layout\": \"TILE\", "
    "\"tile\": [16, 32], \"transpose_tile\": true, \"pad_value\": 0.30000000000000004, \"chip\": 1, "
    "\"memory_config\": {\"memory_layout\": \"BLOCK_SHARDED\", \"buffer_type\": \"L1\", \"shard_spec\": "
    "{\"grid\": [[0, 0, 7, 6], [0, 7, 6, 7]], \"shape\": [32, 64], \"orientation\": \"COL_MAJOR\"}}},\n"
    "    {\"name\": \"größe<&\\\"入力😀\", \"shape\": [4], \"dtype\": \"float32\", \"pad_value\": \"nan\"}\n"
    "  ],\n  \"nodes\": [\n"
    "    {\"name\": \"c\", \"op\": \"concat\", \"inputs\": [\" a  b \", \"größe<&\\\"入力😀\"], \"dim\": -1, "
    "\"sub_core_grids\": [[1, 0, 3, 7]], \"use_multicore\": true, \"queue_id\": 0, \"barrier_semaphore\": \"007\"},\n"
    "    {\"name\": \"p\", \"op\": \"pad\", \"inputs\": [\"c\"], \"padding\": [[0, 1], [2, 3]], \"value\": \"-inf\"},\n"
    "    {\"name\": \"q\", \"op\": \"pad\", \"inputs\": [\"größe<&\\\"入力😀\"], \"padding\": [], \"value\": -0.0},\n"
    "    {\"name\": \"r\", \"op\": \"pad\", \"inputs\": [\"q\"], \"padding\": [[0, 0]], \"value\": 9007199254740991},\n"
    "    {\"name\": \"s\", \"op\": \"reshard\", \"inputs\": [\"r\"], \"memory_config\": {\"buffer_type\": \"DRAM\"}}\n"
    "  ],\n  \"outputs\": [\n    \"p\",\n    {\"name\": \"s\", \"description\": \"\"}\n  ]\n}\n";

char *graph_converted(const char *source, graph_writer write) {
    tt_graph *graph = NULL;
    tt_status status = tt_graph_parse(source, strlen(source), "g", &graph);
    cr_assert_null(status, "%s\nin %.2000s", tt_status_message(status), source);
    tt_text text = {0};
    cr_assert_null(write(graph, &text));
    tt_graph_free(graph);
    return text.data;
}

void expect_invalid(tt_status status, const char *words, const char *row) {
    cr_expect(tt_status_code(status) == TT_INVALID && strstr(tt_status_message(status), words),
              "%.300s\n got: %s\nwant: %s", row, tt_status_message(status), words);
    tt_status_free(status);
}
