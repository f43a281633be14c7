#include <string.h>

#include "graph/ops/ops.h"

tt_status tt_matmul_infer(tt_tensor *result) {
    const tt_type *a = &result->inputs[0]->type, *b = &result->inputs[1]->type;
    if (b->rank < 2)
        return tt_error(TT_INVALID, "the second input is %s; expected a matrix, such as [%u, 1]",
                        tt_shape_label(b).text, tt_width(b));
    if (tt_width(a) != tt_height(b))
        return tt_error(TT_INVALID, "cannot multiply %s by %s: inner sizes %u and %u differ%s", tt_shape_label(a).text,
                        tt_shape_label(b).text, tt_width(a), tt_height(b),
                        tt_width(a) == tt_width(b) ? "; transpose the second?" : "");
    if (a->rank == 1 && b->rank > 2)
        return tt_error(TT_INVALID, "cannot multiply the vector %s by a batch; reshape it to [1, %u]",
                        tt_shape_label(a).text, tt_width(a));
    result->type.shape[a->rank - 1] = tt_width(b);
    if (a->rank > 1)
        TT_TRY(tt_broadcast_shapes(&result->type, b, 2));
    int64_t shape[TT_MAX_RANK];
    for (uint32_t d = 0; d < result->type.rank; d++)
        shape[d] = result->type.shape[d];
    TT_TRY(tt_type_set_shape(&result->type, shape, result->type.rank));
    if (result->input_count < 3)
        return TT_OK;
    tt_type biased = result->type;
    TT_TRY(tt_broadcast_shapes(&biased, &result->inputs[2]->type, 0));
    if (tt_element_count(&biased) != tt_element_count(&result->type))
        return tt_error(TT_INVALID, "the bias %s is larger than the product %s",
                        tt_shape_label(&result->inputs[2]->type).text, tt_shape_label(&result->type).text);
    result->type = biased;
    return TT_OK;
}

/* The place in the reduction counts whole tiles. */
static void map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    const tt_type *type = &result->inputs[input]->type;
    const uint32_t rank = result->type.rank, span = result->arguments.step[input];
    const uint32_t unused = TT_FROM + rank - 1 - input; /* the result's column for a, and its row for b */
    if (span)
        tt_nests_divide(nests, unused, span, TT_SPARE, 1);
    tt_nests_scale(nests, unused, 0, 0);
    tt_nests_add_to(nests, unused, TT_REDUCED, TT_TILE);
    uint32_t to[TT_MAX_RANK] = {0};
    for (uint32_t d = 0; d < rank; d++) {
        const uint32_t back = rank - d, own = type->rank - (span > 0);
        if (back > own || (back > 2 && type->shape[type->rank - back] == 1))
            tt_nests_scale(nests, TT_FROM + d, 0, 0);
        to[d] = back > own ? 0 : type->rank - back;
    }
    tt_nests_reorder(nests, TT_FROM, to, rank);
    tt_nests_fold(nests, TT_FROM, TT_SPARE, 1);
}

void tt_matmul_evaluate(const tt_tensor *result, const float *const *inputs, float *values) {
    const tt_type *a = &result->inputs[0]->type, *b = &result->inputs[1]->type;
    const size_t rows = tt_height(a), inner = tt_width(a), columns = tt_width(b),
                 count = tt_element_count(&result->type);
    memset(values, 0, count * sizeof *values);
    for (size_t matrix = 0; matrix < count / (rows * columns); matrix++) {
        const float *left = inputs[0] + tt_broadcast_position(a, &result->type, matrix, 2) * rows * inner;
        const float *right = inputs[1] + tt_broadcast_position(b, &result->type, matrix, 2) * inner * columns;
        for (size_t row = 0; row < rows; row++) {
            float *restrict sums = values + (matrix * rows + row) * columns;
            for (size_t k = 0; k < inner; k++)
                for (size_t column = 0; column < columns; column++)
                    sums[column] += left[row * inner + k] * right[k * columns + column];
        }
    }
    for (size_t i = 0; i < count && result->input_count == 3; i++)
        values[i] += inputs[2][tt_broadcast_position(&result->inputs[2]->type, &result->type, i, 0)];
}

const tt_op tt_op_matmul = {
    .names = TT_NAMES("matmul"),
    .help = "a @ b; leading dimensions are a batch, and broadcast",
    .input_count = 2,
    .keys = TT_KEYS(TT_DTYPE_KEY),
    .infer = tt_matmul_infer,
    .map = map,
    .maths = &(const tt_maths){.reduction = TT_MATMUL, .evaluate = tt_matmul_evaluate},
};
