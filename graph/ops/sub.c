#include "graph/ops/ops.h"

static double element(double a, double b) {
    return a - b;
}

const tt_op tt_op_sub = {
    .names = TT_NAMES("sub", "subtract"),
    .help = "a - b, with NumPy's broadcasting",
    .input_count = 2,
    .keys = TT_KEYS(TT_DTYPE_KEY),
    .infer = tt_broadcast_infer,
    .map = tt_broadcast_map,
    .maths = &(const tt_maths){.operation = TT_SUBTRACT, .element = element},
};
