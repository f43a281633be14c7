#include <inttypes.h>

#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    const int64_t *ends = NULL;
    TT_TRY(tt_read_per_dim(result, "output_tensor_end", &ends));
    for (uint32_t d = 0; d < result->type.rank; d++) {
        if (ends[d] >= result->type.shape[d])
            return tt_error(TT_INVALID, "output_tensor_end[%u] is %" PRId64 "; it is inclusive, so expected 0 to %u", d,
                            ends[d], result->type.shape[d] - 1);
        result->type.shape[d] = (uint32_t)ends[d] + 1;
        result->arguments.step[d] = 1;
    }
    tt_type_set_layout(&result->type, TT_ROW_MAJOR_LAYOUT);
    return TT_OK;
}

const tt_op tt_op_untilize_with_unpadding = {
    .names = TT_NAMES("untilize_with_unpadding"),
    .help = "The leading part of a tensor, in ROW_MAJOR layout",
    .input_count = 1,
    .keys = TT_KEYS({.name = "output_tensor_end",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .least = 0,
                     .most = INT32_MAX,
                     .help = "The last index to keep in each dimension, inclusive"},
                    TT_DTYPE_KEY),
    .infer = infer,
    .map = tt_slice_map,
    .source = tt_slice_source,
};
