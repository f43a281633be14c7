#include "graph/ops/ops.h"

const tt_op tt_op_max = {
    .names = TT_NAMES("max"),
    .help = "The largest value along a dimension",
    .input_count = 1,
    .keys = TT_REDUCTION_KEYS,
    .infer = tt_reduction_infer,
    .map = tt_window_map,
    .maths = &(const tt_maths){.reduction = TT_MAX, .exact = true, .evaluate = tt_reduction_evaluate},
};
