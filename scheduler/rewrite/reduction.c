/* Sums, means and maxima, a dimension at a time. The last two dimensions are reduced over whole tiles and then within
 * one; any other is only a stride. */
#include "scheduler/rewrite/rewrite.h"

tt_vertex *tt_rewrite_reduction(tt_deriver *d, tt_vertex *const *inputs) {
    const tt_tensor *origin = d->origin;
    tt_vertex *value = inputs[0];
    const uint32_t rank = value->tensor.type.rank;
    for (uint32_t dim = 0; dim < rank; dim++) {
        const uint32_t size = origin->arguments.window[dim];
        if (size < 2)
            continue;
        const bool within = dim + 1 == rank || (dim + 2 == rank && tt_is_tiled(&value->tensor.type));
        if (within)
            value = tt_derive_tiles(d, value, false);
        tt_arguments arguments = {.dim = dim, .groups = within};
        arguments.dilation[dim] = within ? TT_TILE : 1;
        arguments.window[dim] = (uint32_t)tt_ceil_div(size, arguments.dilation[dim]);
        tt_type type = origin->type;
        type.rank = rank;
        for (uint32_t i = 0; i < TT_MAX_RANK; i++)
            type.shape[i] = i == dim ? 1 : value->tensor.type.shape[i];
        if (tt_element_count(&type) > tt_element_count(&origin->type) || tt_is_block_float(type.dtype))
            type.dtype = TT_FLOAT32;
        value = tt_derive(d, origin->op, &value, 1, &type, &arguments);
    }
    return tt_derive_result(d, value);
}
