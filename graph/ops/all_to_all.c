#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    return tt_collective_infer(result, "in_dim", "out_dim");
}

const tt_op tt_op_all_to_all = {
    .names = TT_NAMES("all_to_all", "all_to_all_async"),
    .help = "Joins a group's pieces on one dimension, and splits that on another",
    .input_count = 1,
    .keys = TT_KEYS({.name = "in_dim", .kind = TT_KEY_INTEGER, .required = true, .help = "The dimension to join on"},
                    {.name = "out_dim", .kind = TT_KEY_INTEGER, .required = true, .help = "The dimension to split"},
                    TT_GROUP_KEYS),
    .infer = infer,
    .collective = &(const tt_collective){.joins = true, .splits = true},
};
