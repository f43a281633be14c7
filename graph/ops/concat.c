#include "graph/ops/ops.h"

static tt_status check_input(const tt_tensor *result, const tt_tensor *input) {
    const tt_tensor *first = result->inputs[0];
    const uint32_t dim = result->arguments.dim, groups = result->arguments.groups;
    if (input->type.dtype != first->type.dtype)
        return tt_error(TT_INVALID, "'%s' is %s and '%s' is %s; typecast them to one dtype", first->name,
                        tt_dtype_name(first->type.dtype), input->name, tt_dtype_name(input->type.dtype));
    tt_type joinable = input->type;
    joinable.shape[dim] = first->type.shape[dim];
    if (!tt_same_shape(&joinable, &first->type))
        return tt_error(TT_INVALID, "cannot join '%s' %s and '%s' %s; they may differ only in dimension %u",
                        first->name, tt_shape_label(&first->type).text, input->name, tt_shape_label(&input->type).text,
                        dim);
    if (input->type.shape[dim] % groups)
        return tt_error(TT_INVALID, "dimension %u of '%s' is %u; expected a multiple of the %u groups", dim,
                        input->name, input->type.shape[dim], groups);
    return TT_OK;
}

/* `offsets` are where each input starts within a group. */
static tt_status infer(tt_tensor *result) {
    tt_arguments *arguments = &result->arguments;
    TT_TRY(tt_read_dim(result, "dim", result->type.rank, &arguments->dim));
    arguments->groups = (uint32_t)tt_item_number(result->item, "groups", 1);
    int64_t shape[TT_MAX_RANK];
    for (uint32_t d = 0; d < result->type.rank; d++)
        shape[d] = d == arguments->dim ? 0 : result->type.shape[d];
    for (uint32_t i = 0; i < result->input_count; i++) {
        TT_TRY(check_input(result, result->inputs[i]));
        shape[arguments->dim] += result->inputs[i]->type.shape[arguments->dim];
        result->offsets[i + 1] = (uint32_t)(shape[arguments->dim] / arguments->groups);
    }
    return tt_type_set_shape(&result->type, shape, result->type.rank);
}

static void map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    const uint32_t c = TT_FROM + result->arguments.dim, begin = result->offsets[input],
                   end = result->offsets[input + 1];
    if (result->arguments.groups > 1)
        tt_nests_divide(nests, c, result->offsets[result->input_count], TT_SPARE, 1);
    tt_nests_clip(nests, c, begin, end);
    tt_nests_scale(nests, c, 1, -begin);
    tt_nests_fold(nests, c, TT_SPARE, end - begin);
}

static uint32_t source(const tt_tensor *result, uint32_t *index) {
    const uint32_t *offsets = result->offsets, group_size = offsets[result->input_count];
    const uint32_t group = index[result->arguments.dim] / group_size, at = index[result->arguments.dim] % group_size;
    uint32_t input = 0;
    for (uint32_t after = result->input_count; after - input > 1;) {
        uint32_t middle = (input + after) / 2;
        *(offsets[middle] <= at ? &input : &after) = middle;
    }
    index[result->arguments.dim] = group * (offsets[input + 1] - offsets[input]) + at - offsets[input];
    return input;
}

const tt_op tt_op_concat = {
    .names = TT_NAMES("concat"),
    .help = "Joins any number of tensors along one dimension",
    .input_count = TT_ANY_NUMBER,
    .keys = TT_KEYS({.name = "dim", .kind = TT_KEY_INTEGER, .help = "The dimension to join along; default 0"},
                    {.name = "groups",
                     .kind = TT_KEY_INTEGER,
                     .least = 1,
                     .most = INT32_MAX,
                     .help = "Cuts each input into this many parts, and joins all first parts, then all second ones"}),
    .infer = infer,
    .map = map,
    .source = source,
};
