#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    const tt_value *scale = tt_item_get(result->item, "scale_factor");
    const uint32_t *size = result->type.shape;
    if (result->type.rank != 4)
        return tt_error(TT_INVALID, "the input is %s; expected [N, H, W, C]", tt_shape_label(&result->type).text);
    const int64_t down = scale->list[0], across = scale->list[scale->count - 1];
    result->arguments.step[1] = (uint32_t)down;
    result->arguments.step[2] = (uint32_t)across;
    return tt_type_set_shape(&result->type, (const int64_t[]){size[0], size[1] * down, size[2] * across, size[3]}, 4);
}

static void map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    (void)input;
    for (uint32_t d = 1; d <= 2; d++) {
        tt_nests_divide(nests, TT_FROM + d, result->arguments.step[d], TT_SPARE, 1);
        tt_nests_scale(nests, TT_FROM + d, 0, 0);
        tt_nests_fold(nests, TT_FROM + d, TT_SPARE, 1);
    }
}

static uint32_t source(const tt_tensor *result, uint32_t *index) {
    index[1] /= result->arguments.step[1];
    index[2] /= result->arguments.step[2];
    return 0;
}

const tt_op tt_op_upsample = {
    .names = TT_NAMES("upsample"),
    .help = "Enlarges images [N, H, W, C] by repeating each pixel",
    .input_count = 1,
    .keys = TT_KEYS({.name = "scale_factor",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .least = 1,
                     .most = INT32_MAX,
                     .shortest = 1,
                     .longest = 2,
                     .help = "[height, width], or one factor for both"}),
    .infer = infer,
    .map = map,
    .source = source,
};
