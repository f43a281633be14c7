#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    return tt_collective_infer(result, NULL, NULL);
}

const tt_op tt_op_all_reduce = {
    .names = TT_NAMES("all_reduce", "all_reduce_async"),
    .help = "Gives each chip the sum of its group's pieces",
    .input_count = 1,
    .keys = TT_KEYS(TT_SUM_KEY, TT_GROUP_KEYS),
    .infer = infer,
    .collective = &(const tt_collective){.sums = true},
};
