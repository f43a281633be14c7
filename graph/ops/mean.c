#include "graph/ops/ops.h"

const tt_op tt_op_mean = {
    .names = TT_NAMES("mean"),
    .help = "The mean along a dimension",
    .input_count = 1,
    .keys = TT_REDUCTION_KEYS,
    .infer = tt_reduction_infer,
    .map = tt_window_map,
    .maths = &(const tt_maths){.reduction = TT_SUM, .averages = true, .evaluate = tt_reduction_evaluate},
};
