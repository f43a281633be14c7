#include "graph/ops/ops.h"

const tt_op tt_op_linear = {
    .names = TT_NAMES("linear"),
    .help = "a @ b, plus a bias if there is a third input",
    .input_count = 3,
    .last_optional = true,
    .keys = TT_KEYS(TT_DTYPE_KEY),
    .infer = tt_matmul_infer,
    .maths = &(const tt_maths){.reduction = TT_MATMUL, .evaluate = tt_matmul_evaluate},
};
