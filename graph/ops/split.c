#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    uint32_t dim = 0;
    TT_TRY(tt_read_dim(result, "dim", result->type.rank, &dim));
    const uint32_t size = result->type.shape[dim], part = (uint32_t)tt_item_number(result->item, "split_size", 1);
    const uint32_t parts = (uint32_t)tt_ceil_div(size, part);
    if (result->number >= parts)
        return tt_error(TT_INVALID, "there is no '%s': %u in parts of %u gives results 0 to %u", result->name, size,
                        part, parts - 1);
    for (uint32_t d = 0; d < result->type.rank; d++)
        result->arguments.step[d] = 1;
    result->arguments.start[dim] = result->number * part;
    result->type.shape[dim] = (uint32_t)tt_min(part, size - result->number * part);
    return TT_OK;
}

const tt_op tt_op_split = {
    .names = TT_NAMES("split"),
    .help = "Cuts a tensor into parts NAME.0, NAME.1, ...; the last may be shorter",
    .input_count = 1,
    .keys = TT_KEYS({.name = "split_size",
                     .kind = TT_KEY_INTEGER,
                     .required = true,
                     .least = 1,
                     .most = INT32_MAX,
                     .help = "The size of a part"},
                    {.name = "dim", .kind = TT_KEY_INTEGER, .help = "The dimension to cut; default 0"}),
    .numbered = true,
    .infer = infer,
    .map = tt_slice_map,
    .source = tt_slice_source,
};
