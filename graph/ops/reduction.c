#include <math.h>

#include "graph/ops/ops.h"

tt_status tt_reduction_infer(tt_tensor *result) {
    const tt_type *input = &result->inputs[0]->type;
    const bool all = !tt_item_get(result->item, "dim"), keep = tt_item_number(result->item, "keepdim", 0) != 0;
    uint32_t dim = 0;
    TT_TRY(tt_read_dim(result, "dim", input->rank, &dim));
    int64_t shape[TT_MAX_RANK] = {1};
    size_t rank = 0;
    for (uint32_t d = 0; d < input->rank; d++) {
        if (all || d == dim)
            result->arguments.window[d] = input->shape[d];
        if (!result->arguments.window[d] || keep)
            shape[rank++] = result->arguments.window[d] ? 1 : input->shape[d];
    }
    return tt_type_set_shape(&result->type, shape, tt_max(rank, 1));
}

void tt_window_map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    const tt_arguments *arguments = &result->arguments;
    (void)input;
    for (uint32_t d = result->type.rank, place = TT_REDUCED; d-- > 0;) {
        if (arguments->window[d]) {
            tt_nests_scale(nests, TT_FROM + d, arguments->step[d], 0);
            tt_nests_add_to(nests, TT_FROM + d, place++, arguments->dilation[d]);
        }
    }
}

/* The dimensions that are reduced lie together. Results that lie side by side are taken together, for the cache. */
void tt_reduction_evaluate(const tt_tensor *result, const float *const *inputs, float *values) {
    const tt_type *input = &result->inputs[0]->type;
    const tt_maths *maths = result->op->maths;
    size_t length = 1, inner = 1;
    for (uint32_t d = 0; d < input->rank; d++) {
        length *= result->arguments.window[d] ? input->shape[d] : 1;
        inner = result->arguments.window[d] ? 1 : inner * input->shape[d];
    }
    double totals[256];
    for (size_t at = 0, count = tt_element_count(input) / length, some; at < count; at += some) {
        const float *first = inputs[0] + at / inner * length * inner + at % inner;
        some = tt_min(inner - at % inner, TT_COUNT(totals));
        for (size_t i = 0; i < some; i++)
            totals[i] = first[i];
        for (size_t k = 1; k < length; k++)
            for (size_t i = 0; i < some; i++)
                totals[i] = maths->reduction == TT_MAX ? tt_reference_max((float)totals[i], first[k * inner + i])
                                                       : totals[i] + first[k * inner + i];
        for (size_t i = 0; i < some; i++)
            values[at + i] = (float)(maths->averages ? totals[i] / (double)length : totals[i]);
    }
}
