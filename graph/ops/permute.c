#include <string.h>

#include "graph/ops/ops.h"

void tt_permute_shape(tt_tensor *result) {
    for (uint32_t d = 0; d < result->type.rank; d++)
        result->type.shape[d] = result->inputs[0]->type.shape[result->arguments.step[d]];
}

static tt_status infer(tt_tensor *result) {
    const int64_t *dims = NULL;
    TT_TRY(tt_read_per_dim(result, "dims", &dims));
    uint32_t seen = 0, *order = result->arguments.step;
    for (uint32_t d = 0; d < result->type.rank; d++) {
        TT_TRY(tt_wrap_dim("an entry of dims", dims[d], result->type.rank, &order[d]));
        if (seen >> order[d] & 1)
            return tt_error(TT_INVALID, "dims names dimension %u twice; expected each once", order[d]);
        seen |= 1U << order[d];
    }
    tt_permute_shape(result);
    return TT_OK;
}

void tt_permute_map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    (void)input;
    tt_nests_reorder(nests, TT_FROM, result->arguments.step, result->type.rank);
}

uint32_t tt_permute_source(const tt_tensor *result, uint32_t *index) {
    uint32_t old[TT_MAX_RANK];
    memcpy(old, index, sizeof old);
    for (uint32_t d = 0; d < result->type.rank; d++)
        index[result->arguments.step[d]] = old[d];
    return 0;
}

const tt_op tt_op_permute = {
    .names = TT_NAMES("permute"),
    .help = "Reorders the dimensions",
    .input_count = 1,
    .keys = TT_KEYS({.name = "dims",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .help = "For each dimension of the result, the input's that it is"}),
    .infer = infer,
    .map = tt_permute_map,
    .source = tt_permute_source,
};
