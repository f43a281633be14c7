#include "graph/ops/ops.h"

/* As numpy.tile: whichever of the shape and the counts is shorter gets ones in front. */
static tt_status infer(tt_tensor *result) {
    const tt_value *counts = tt_item_get(result->item, "repeat_dims");
    const tt_type *input = &result->inputs[0]->type;
    const size_t rank = tt_max(counts->count, input->rank);
    int64_t shape[TT_MAX_RANK];
    for (size_t back = 1; back <= rank; back++)
        shape[rank - back] = (back <= input->rank ? input->shape[input->rank - back] : 1) *
                             (back <= counts->count ? counts->list[counts->count - back] : 1);
    return tt_type_set_shape(&result->type, shape, rank);
}

static void map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    const tt_type *type = &result->inputs[input]->type;
    const uint32_t added = result->type.rank - type->rank;
    for (uint32_t d = 0; d < added; d++)
        tt_nests_scale(nests, TT_FROM + d, 0, 0);
    for (uint32_t d = 0; d < type->rank; d++) {
        tt_nests_fold(nests, TT_FROM + d, TT_FROM + added + d, 1);
        tt_nests_divide(nests, TT_FROM + d, type->shape[d], TT_SPARE, 0);
    }
}

static uint32_t source(const tt_tensor *result, uint32_t *index) {
    const tt_type *type = &result->inputs[0]->type;
    for (uint32_t d = 0; d < type->rank; d++)
        index[d] = index[d + result->type.rank - type->rank] % type->shape[d];
    return 0;
}

const tt_op tt_op_repeat = {
    .names = TT_NAMES("repeat"),
    .help = "Lays copies of a tensor side by side",
    .input_count = 1,
    .keys = TT_KEYS({.name = "repeat_dims",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .least = 1,
                     .most = INT32_MAX,
                     .shortest = 1,
                     .longest = TT_MAX_RANK,
                     .help = "The number of copies along each dimension"}),
    .infer = infer,
    .map = map,
    .source = source,
};
