#include "graph/ops/ops.h"

/* A size counted from the end, from 1; 1 before the first. */
static uint32_t size_back(const tt_type *type, uint32_t back) {
    return back <= type->rank ? type->shape[type->rank - back] : 1;
}

tt_status tt_broadcast_shapes(tt_type *type, const tt_type *other, uint32_t kept) {
    const uint32_t rank = (uint32_t)tt_max(type->rank, other->rank);
    int64_t shape[TT_MAX_RANK];
    for (uint32_t back = 1; back <= rank; back++) {
        const uint32_t a = size_back(type, back), b = back > kept ? size_back(other, back) : 1;
        if (a != b && a != 1 && b != 1)
            return tt_error(
                TT_INVALID,
                "cannot broadcast %s with %s: sizes %u and %u in dimension -%u must be equal, or one of them 1",
                tt_shape_label(type).text, tt_shape_label(other).text, a, b, back);
        shape[rank - back] = (int64_t)tt_max(a, b);
    }
    return tt_type_set_shape(type, shape, rank);
}

tt_status tt_broadcast_infer(tt_tensor *result) {
    return tt_broadcast_shapes(&result->type, &result->inputs[result->input_count - 1]->type, 0);
}

void tt_broadcast_map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    const tt_type *type = &result->inputs[input]->type;
    const uint32_t added = result->type.rank - type->rank;
    for (uint32_t d = 0; d < result->type.rank; d++) {
        if (d < added || type->shape[d - added] == 1)
            tt_nests_scale(nests, TT_FROM + d, 0, 0);
        else if (added)
            tt_nests_fold(nests, TT_FROM + d - added, TT_FROM + d, 1);
    }
}

size_t tt_broadcast_position(const tt_type *input, const tt_type *result, size_t position, uint32_t kept) {
    size_t at = 0, stride = 1;
    for (uint32_t back = kept + 1; back <= input->rank; back++) {
        at += size_back(input, back) == 1 ? 0 : position % size_back(result, back) * stride;
        position /= size_back(result, back);
        stride *= size_back(input, back);
    }
    return at;
}
