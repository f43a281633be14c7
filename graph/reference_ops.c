/* One piece of one node's result, by the kind of its op. */
#include <string.h>

#include "graph/mesh.h"
#include "graph/ops/ops.h"
#include "graph/reference.h"

size_t tt_reference_position(const uint32_t *shape, uint32_t rank, const uint32_t *index) {
    size_t at = 0;
    for (uint32_t d = 0; d < rank; d++)
        at = at * shape[d] + index[d];
    return at;
}

void tt_reference_next(const tt_type *type, uint32_t *index) {
    for (uint32_t d = type->rank; d-- > 0 && ++index[d] == type->shape[d];)
        index[d] = 0;
}

static const uint32_t *piece_of(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece) {
    return values[tensor->id] + (tensor->mesh.rows ? (size_t)piece * tt_element_count(&tensor->type) : 0);
}

static void move(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    const tt_type *type = &tensor->type;
    const uint32_t fill = tt_reference_constant(tensor->arguments.fill, type->dtype);
    uint32_t index[TT_MAX_RANK] = {0};
    for (size_t i = 0, count = tt_element_count(type); i < count; i++, tt_reference_next(type, index)) {
        uint32_t from[TT_MAX_RANK];
        memcpy(from, index, sizeof from);
        const uint32_t which = tensor->op->source ? tensor->op->source(tensor, from) : 0;
        if (which == tensor->input_count) {
            result[i] = fill;
            continue;
        }
        const tt_type *input = &tensor->inputs[which]->type;
        const size_t at = tensor->op->source ? tt_reference_position(input->shape, input->rank, from) : i;
        result[i] = tt_reference_convert(piece_of(tensor->inputs[which], values, piece)[at], input->dtype, type->dtype);
    }
}

static void compute(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    const tt_maths *maths = tensor->op->maths;
    const size_t count = tt_element_count(&tensor->type);
    const float *inputs[TT_MOST_OPERANDS] = {0};
    for (uint32_t i = 0; i < tensor->input_count; i++)
        inputs[i] = (const float *)piece_of(tensor->inputs[i], values, piece);
    if (maths->evaluate)
        maths->evaluate(tensor, inputs, (float *)result);
    for (size_t at = 0; at < count && maths->element; at++) {
        double operands[TT_MOST_OPERANDS] = {0};
        for (uint32_t i = 0; i < tensor->input_count; i++)
            operands[i] = inputs[i][tt_broadcast_position(&tensor->inputs[i]->type, &tensor->type, at, 0)];
        result[at] = tt_reference_constant(maths->element(operands[0], operands[1]), TT_FLOAT32);
    }
    for (size_t at = 0; at < count; at++)
        result[at] = tt_reference_convert(result[at], TT_FLOAT32, tensor->type.dtype);
}

static void exchange(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    const tt_collective *collective = tensor->op->collective;
    const tt_arguments *arguments = &tensor->arguments;
    const tt_tensor *input = tensor->inputs[0];
    const tt_group group = tt_group_of(tensor, piece);
    uint32_t index[TT_MAX_RANK] = {0};
    for (size_t i = 0, count = tt_element_count(&tensor->type); i < count;
         i++, tt_reference_next(&tensor->type, index)) {
        uint32_t from[TT_MAX_RANK],
            source = collective->passes && piece == arguments->start[1] ? arguments->start[0] : piece;
        memcpy(from, index, sizeof from);
        if (collective->splits)
            from[arguments->split_dim] += group.own * tensor->type.shape[arguments->split_dim];
        if (collective->joins) {
            source = group.first + from[arguments->dim] / input->type.shape[arguments->dim] * group.stride;
            from[arguments->dim] %= input->type.shape[arguments->dim];
        }
        const size_t at = tt_reference_position(input->type.shape, input->type.rank, from);
        double sum = 0;
        for (uint32_t member = 0; member < group.count && collective->sums; member++)
            sum += ((const float *)piece_of(input, values, group.first + member * group.stride))[at];
        result[i] =
            collective->sums ? tt_reference_constant(sum, tensor->type.dtype) : piece_of(input, values, source)[at];
    }
}

void tt_reference_node(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result) {
    (tensor->op->maths ? compute : tensor->op->collective ? exchange : move)(tensor, values, piece, result);
}
