#include <inttypes.h>

#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    const int64_t *shape = NULL;
    TT_TRY(tt_read_per_dim(result, "output_tensor_shape", &shape));
    for (uint32_t d = 0; d < result->type.rank; d++)
        if (shape[d] < result->type.shape[d])
            return tt_error(TT_INVALID, "output_tensor_shape[%u] is %" PRId64 "; expected at least the input's %u", d,
                            shape[d], result->type.shape[d]);
    result->arguments.fill = tt_item_number(result->item, "pad_value", 0);
    tt_type_set_layout(&result->type, TT_TILE_LAYOUT);
    return tt_type_set_shape(&result->type, shape, result->type.rank);
}

const tt_op tt_op_tilize_with_val_padding = {
    .names = TT_NAMES("tilize_with_val_padding"),
    .help = "Pads the end of each dimension with pad_value, in TILE layout",
    .input_count = 1,
    .keys = TT_KEYS({.name = "output_tensor_shape",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .least = 1,
                     .most = INT32_MAX,
                     .help = "The result's shape"},
                    TT_DTYPE_KEY, TT_TILE_KEYS),
    .infer = infer,
    .map = tt_pad_map,
    .fills = true,
    .source = tt_pad_source,
};
