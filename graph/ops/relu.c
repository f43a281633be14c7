#include "graph/ops/ops.h"

static double element(double a, double b) {
    (void)b;
    return a <= 0 ? 0 : a;
}

const tt_op tt_op_relu = {
    .names = TT_NAMES("relu"),
    .help = "max(x, 0)",
    .input_count = 1,
    .keys = TT_KEYS(TT_DTYPE_KEY),
    .infer = tt_broadcast_infer,
    .map = tt_broadcast_map,
    .maths = &(const tt_maths){.operation = TT_RELU, .exact = true, .element = element},
};
