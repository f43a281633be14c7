#include <math.h>

#include "graph/ops/ops.h"

static double element(double a, double b) {
    (void)b;
    return exp(a);
}

const tt_op tt_op_exp = {
    .names = TT_NAMES("exp"),
    .help = "e to the power of x",
    .input_count = 1,
    .keys = TT_KEYS(TT_DTYPE_KEY),
    .infer = tt_broadcast_infer,
    .map = tt_broadcast_map,
    .maths = &(const tt_maths){.operation = TT_EXP, .element = element},
};
