#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    tt_type_set_layout(&result->type, TT_ROW_MAJOR_LAYOUT);
    return TT_OK;
}

const tt_op tt_op_untilize = {
    .names = TT_NAMES("untilize"),
    .help = "The same values in ROW_MAJOR layout; block floats become bfloat16",
    .input_count = 1,
    .keys = TT_KEYS(TT_DTYPE_KEY),
    .infer = infer,
};
