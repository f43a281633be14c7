#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    const tt_value *given = tt_item_get(result->item, "shape");
    const tt_type *input = &result->inputs[0]->type;
    const uint32_t count = tt_element_count(input);
    int64_t shape[TT_MAX_RANK], *open = NULL;
    for (size_t d = 0; d < given->count; d++) {
        if (given->list[d] < 0 && open)
            return tt_error(TT_INVALID, "the shape has -1 twice; only one size may be left open");
        shape[d] = given->list[d] < 0 ? 1 : given->list[d];
        open = given->list[d] < 0 ? &shape[d] : open;
    }
    TT_TRY(tt_type_set_shape(&result->type, shape, given->count));
    const uint32_t known = tt_element_count(&result->type);
    if (open && count % known)
        return tt_error(TT_INVALID, "cannot reshape %s: its %u elements are no multiple of the %u that the shape gives",
                        tt_shape_label(input).text, count, known);
    if (!open && count != known)
        return tt_error(TT_INVALID, "cannot reshape %s, of %u elements, to %s, of %u", tt_shape_label(input).text,
                        count, tt_shape_label(&result->type).text, known);
    if (open)
        *open = count / known;
    return tt_type_set_shape(&result->type, shape, given->count);
}

const tt_op tt_op_reshape = {
    .names = TT_NAMES("reshape"),
    .help = "The same elements, in row-major order, in another shape",
    .input_count = 1,
    .keys = TT_KEYS({.name = "shape",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .least = -1,
                     .most = INT32_MAX,
                     .shortest = 1,
                     .longest = TT_MAX_RANK,
                     .help = "The result's shape; one size may be -1"}),
    .infer = infer,
};
