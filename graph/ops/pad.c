#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    const tt_value *padding = tt_item_get(result->item, "padding");
    const uint32_t rank = result->type.rank;
    if (padding->count / 2 > rank)
        return tt_error(TT_INVALID, "padding has %zu pairs; expected at most %u for %s", padding->count / 2, rank,
                        tt_shape_label(&result->type).text);
    const uint32_t unpadded = rank - (uint32_t)(padding->count / 2);
    int64_t shape[TT_MAX_RANK];
    for (uint32_t d = 0; d < rank; d++) {
        const int64_t *pair = d < unpadded ? (const int64_t[]){0, 0} : padding->list + (size_t)2 * (d - unpadded);
        result->arguments.start[d] = (uint32_t)pair[0];
        shape[d] = pair[0] + result->type.shape[d] + pair[1];
    }
    result->arguments.fill = tt_item_number(result->item, "value", 0);
    TT_TRY(tt_check_constant("value", result->arguments.fill, result->type.dtype));
    return tt_type_set_shape(&result->type, shape, rank);
}

/* Each dimension in turn gives up what lies before and after the input. */
void tt_pad_map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    tt_nests around = tt_nests_like(nests);
    for (uint32_t d = 0; d < result->type.rank; d++) {
        const uint32_t begin = result->arguments.start[d], end = begin + result->inputs[0]->type.shape[d];
        const uint32_t sides[2][2] = {{0, begin}, {end, result->type.shape[d]}};
        for (int side = 0; side < 2 && input; side++) {
            tt_nests part = tt_nests_clone(nests);
            tt_nests_clip(&part, TT_FROM + d, sides[side][0], sides[side][1]);
            tt_nests_take(&around, &part);
        }
        tt_nests_clip(nests, TT_FROM + d, begin, end);
        tt_nests_scale(nests, TT_FROM + d, 1, -begin);
    }
    if (input) {
        tt_nests_free(nests);
        tt_nests_take(nests, &around);
    }
}

uint32_t tt_pad_source(const tt_tensor *result, uint32_t *index) {
    for (uint32_t d = 0; d < result->type.rank; d++) {
        index[d] -= result->arguments.start[d]; /* Before the start, it wraps to a large number. */
        if (index[d] >= result->inputs[0]->type.shape[d])
            return 1;
    }
    return 0;
}

const tt_op tt_op_pad = {
    .names = TT_NAMES("pad"),
    .help = "Surrounds a tensor with a constant",
    .input_count = 1,
    .keys = TT_KEYS({.name = "padding",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .group = 2,
                     .least = 0,
                     .most = INT32_MAX,
                     .help = "[before, after] for each of the last dimensions"},
                    {.name = "value", .kind = TT_KEY_NUMBER, .help = "The constant; default 0"}),
    .infer = infer,
    .map = tt_pad_map,
    .fills = true,
    .source = tt_pad_source,
};
