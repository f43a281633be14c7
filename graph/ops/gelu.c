#include <math.h>

#include "graph/ops/ops.h"

static double element(double a, double b) {
    (void)b;
    return a * erfc(-a * M_SQRT1_2) / 2;
}

const tt_op tt_op_gelu = {
    .names = TT_NAMES("gelu"),
    .help = "x * (1 + erf(x / sqrt(2))) / 2",
    .input_count = 1,
    .keys = TT_KEYS(TT_DTYPE_KEY),
    .infer = tt_broadcast_infer,
    .map = tt_broadcast_map,
    .maths = &(const tt_maths){.operation = TT_GELU, .element = element},
};
