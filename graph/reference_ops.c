/* One piece of one node's result, by the kind of its op. */
#include <string.h>

#include "graph/mesh.h"
#include "graph/ops/ops.h"
#include "graph/reference.h"

static const uint32_t *piece_of(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece) {
    return values[tensor->id] + (tensor->mesh.rows ? (size_t)piece * tt_element_count(&tensor->type) : 0);
}

static void move(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    const tt_type *type = &tensor->type;
    const tt_dtype from_type = tensor->inputs[0]->type.dtype;
    if (!tensor->op->source) {
        const size_t count = tt_element_count(type);
        memcpy(result, piece_of(tensor->inputs[0], values, piece), count * sizeof *result);
        tt_reference_convert(result, count, from_type, type->dtype);
        return;
    }
    const uint32_t fill = tt_reference_constant(tensor->arguments.fill, type->dtype), width = tt_width(type);
    uint32_t index[TT_MAX_RANK] = {0};
    do {
        for (uint32_t column = 0; column < width; column++, result++) {
            uint32_t from[TT_MAX_RANK];
            memcpy(from, index, sizeof from);
            from[type->rank - 1] = column;
            const uint32_t which = tensor->op->source(tensor, from);
            if (which == tensor->input_count) {
                *result = fill;
                continue;
            }
            const tt_tensor *input = tensor->inputs[which];
            *result = piece_of(input, values, piece)[tt_reference_position(input->type.shape, input->type.rank, from)];
            if (from_type != type->dtype)
                tt_reference_convert(result, 1, from_type, type->dtype);
        }
    } while (tt_reference_next_row(type, index));
}

static void compute_elements(const tt_tensor *tensor, const float *const *inputs, float *result) {
    const uint32_t last = tensor->input_count - 1, width = tt_width(&tensor->type);
    const tt_type *first_type = &tensor->inputs[0]->type, *last_type = &tensor->inputs[last]->type;
    const size_t a_step = tt_width(first_type) > 1, b_step = tt_width(last_type) > 1;
    for (size_t row = 0, count = tt_element_count(&tensor->type); row < count; row += width) {
        const float *a = inputs[0] + tt_broadcast_position(first_type, &tensor->type, row, 0);
        const float *b = inputs[1] + tt_broadcast_position(last_type, &tensor->type, row, 0);
        for (size_t column = 0; column < width; column++)
            result[row + column] = (float)tensor->op->maths->element(a[column * a_step], b[column * b_step]);
    }
}

static void compute(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    const tt_maths *maths = tensor->op->maths;
    const float *inputs[TT_MOST_OPERANDS];
    for (uint32_t i = 0; i < TT_MOST_OPERANDS; i++) /* The last stands for those that the op lacks. */
        inputs[i] = (const float *)piece_of(tensor->inputs[tt_min(i, tensor->input_count - 1)], values, piece);
    (maths->evaluate ? maths->evaluate : compute_elements)(tensor, inputs, (float *)result);
    tt_reference_convert(result, tt_element_count(&tensor->type), TT_FLOAT32, tensor->type.dtype);
}

/* It goes by runs: a row of the result, or as much of one as one piece gives. */
static void exchange(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    const tt_collective *collective = tensor->op->collective;
    const tt_arguments *arguments = &tensor->arguments;
    const tt_tensor *input = tensor->inputs[0];
    const tt_group group = tt_group_of(tensor, piece);
    const uint32_t last = tensor->type.rank - 1, width = tt_width(&tensor->type);
    const uint32_t run = collective->joins && arguments->dim == last ? tt_gcd(width, tt_width(&input->type)) : width;
    const size_t apart = (size_t)group.stride * tt_element_count(&input->type);
    uint32_t index[TT_MAX_RANK] = {0};
    do {
        for (uint32_t column = 0; column < width; column += run, result += run) {
            uint32_t from[TT_MAX_RANK],
                source = collective->passes && piece == arguments->start[1] ? arguments->start[0] : piece;
            memcpy(from, index, sizeof from);
            from[last] = column;
            if (collective->splits)
                from[arguments->split_dim] += group.own * tensor->type.shape[arguments->split_dim];
            if (collective->joins) {
                source = group.first + from[arguments->dim] / input->type.shape[arguments->dim] * group.stride;
                from[arguments->dim] %= input->type.shape[arguments->dim];
            }
            const uint32_t *first = piece_of(input, values, collective->sums ? group.first : source) +
                                    tt_reference_position(input->type.shape, input->type.rank, from);
            if (!collective->sums)
                memcpy(result, first, run * sizeof *result);
            for (uint32_t i = 0; i < run && collective->sums; i++) {
                double sum = 0;
                for (uint32_t member = 0; member < group.count; member++)
                    sum += ((const float *)first)[member * apart + i];
                result[i] = tt_reference_constant(sum, tensor->type.dtype);
            }
        }
    } while (tt_reference_next_row(&tensor->type, index));
}

void tt_reference_node(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    (tensor->op->maths ? compute : tensor->op->collective ? exchange : move)(tensor, values, piece, result);
}
