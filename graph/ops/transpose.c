#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    uint32_t first = 0, second = 0;
    TT_TRY(tt_read_dim(result, "dim1", result->type.rank, &first));
    TT_TRY(tt_read_dim(result, "dim2", result->type.rank, &second));
    for (uint32_t d = 0; d < result->type.rank; d++)
        result->arguments.step[d] = d == first ? second : d == second ? first : d;
    tt_permute_shape(result);
    return TT_OK;
}

const tt_op tt_op_transpose = {
    .names = TT_NAMES("transpose"),
    .help = "Swaps two dimensions",
    .input_count = 1,
    .keys = TT_KEYS({.name = "dim1", .kind = TT_KEY_INTEGER, .required = true, .help = "One dimension"},
                    {.name = "dim2", .kind = TT_KEY_INTEGER, .required = true, .help = "The other"}),
    .infer = infer,
    .map = tt_permute_map,
    .source = tt_permute_source,
};
