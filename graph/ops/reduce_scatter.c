#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    return tt_collective_infer(result, NULL, "dim");
}

const tt_op tt_op_reduce_scatter = {
    .names = TT_NAMES("reduce_scatter", "reduce_scatter_async", "reduce_scatter_minimal_async"),
    .help = "Gives each chip one part of the sum of its group's pieces",
    .input_count = 1,
    .keys = TT_KEYS({.name = "dim", .kind = TT_KEY_INTEGER, .required = true, .help = "The dimension to split"},
                    TT_SUM_KEY, TT_GROUP_KEYS),
    .infer = infer,
    .collective = &(const tt_collective){.sums = true, .splits = true},
};
