#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    tt_type_set_layout(&result->type, TT_TILE_LAYOUT);
    return TT_OK;
}

const tt_op tt_op_tilize = {
    .names = TT_NAMES("tilize"),
    .help = "The same values in TILE layout",
    .input_count = 1,
    .keys = TT_KEYS(TT_DTYPE_KEY, TT_TILE_KEYS),
    .infer = infer,
};
