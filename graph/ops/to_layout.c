#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    tt_type_set_layout(&result->type, (tt_layout_kind)tt_item_number(result->item, "layout", 0));
    return TT_OK;
}

const tt_op tt_op_to_layout = {
    .names = TT_NAMES("to_layout"),
    .help = "The same values in the given layout",
    .input_count = 1,
    .keys = TT_KEYS({.name = "layout",
                     .kind = TT_KEY_CHOICE,
                     .required = true,
                     .choices = tt_layout_choices,
                     .help = "The result's layout"},
                    TT_DTYPE_KEY, TT_TILE_KEYS),
    .infer = infer,
};
