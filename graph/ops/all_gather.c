#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    return tt_collective_infer(result, "dim", NULL);
}

const tt_op tt_op_all_gather = {
    .names = TT_NAMES("all_gather", "all_gather_async"),
    .help = "Gives each chip all the pieces of its group, joined",
    .input_count = 1,
    .keys = TT_KEYS({.name = "dim", .kind = TT_KEY_INTEGER, .required = true, .help = "The dimension to join on"},
                    TT_GROUP_KEYS),
    .infer = infer,
    .collective = &(const tt_collective){.joins = true},
};
