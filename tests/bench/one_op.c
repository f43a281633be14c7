#include "tests/bench/one_op.h"

#include "base/arithmetic.h"
#include "base/text.h"

static void print_storage(tt_text *text, bench_storage storage, size_t rows, size_t columns) {
    if (storage == IN_DRAM) {
        tt_text_print(text, "\"memory_config\": {\"memory_layout\": \"INTERLEAVED\", \"buffer_type\": \"DRAM\"}");
        return;
    }
    bool blocks = storage == BY_BLOCKS;
    tt_text_print(text,
                  "\"memory_config\": {\"memory_layout\": \"%s_SHARDED\", \"buffer_type\": \"L1\", \"shard_spec\": "
                  "{\"grid\": [[0, 0, 7, 7]], \"shape\": [%zu, %zu], \"orientation\": \"ROW_MAJOR\"}}",
                  blocks ? "BLOCK" : "HEIGHT", (size_t)tt_max(rows / (blocks ? 8 : 64), 32),
                  blocks ? columns / 8 : columns);
}

tt_program *bench_one_op(const bench_op *op, const char *machine, size_t rows, size_t columns) {
    tt_text text = {0};
    tt_text_print(&text, "{\"version\": 1, \"machine\": \"%s\", \"outputs\": [\"y\"], \"inputs\": [", machine);
    for (uint32_t i = 0; i < op->inputs; i++) {
        tt_text_print(&text, "%s{\"name\": \"x%u\", \"shape\": [%zu, %zu], \"dtype\": \"%s\", \"layout\": \"%s\", ",
                      i ? ", " : "", i, rows, columns / op->inputs, op->dtype, op->layout);
        print_storage(&text, op->from, rows, columns / op->inputs);
        tt_text_print(&text, "}");
    }
    tt_text_print(&text, "], \"nodes\": [{\"name\": \"y\", \"op\": \"%s\"%s, \"inputs\": [", op->op, op->keys);
    for (uint32_t i = 0; i < op->inputs; i++)
        tt_text_print(&text, "%s\"x%u\"", i ? ", " : "", i);
    tt_text_print(&text, "], ");
    print_storage(&text, op->to, rows, columns);
    tt_text_print(&text, "}]}");
    char *json = NULL;
    bench_check(tt_text_take(&text, &json));
    return bench_compile(json);
}
