#include <inttypes.h>

#include "graph/ops/ops.h"

/* As in Python: negative bounds count from the end, and bounds past an end stop there. */
static int64_t bound(int64_t value, uint32_t size) {
    return value < -(int64_t)size ? 0 : value < 0 ? value + size : value < size ? value : size;
}

static tt_status infer(tt_tensor *result) {
    const int64_t *starts = NULL, *ends = NULL, *steps = NULL;
    TT_TRY(tt_read_per_dim(result, "slice_start", &starts));
    TT_TRY(tt_read_per_dim(result, "slice_end", &ends));
    TT_TRY(tt_read_per_dim(result, "slice_step", &steps));
    for (uint32_t d = 0; d < result->type.rank; d++) {
        const uint32_t size = result->type.shape[d];
        const int64_t start = bound(starts[d], size), end = bound(ends[d], size);
        if (start >= end)
            return tt_error(TT_INVALID,
                            "%" PRId64 " to %" PRId64 " selects nothing of dimension %u, whose size is %u; "
                            "the start must come before the end, which is exclusive",
                            starts[d], ends[d], d, size);
        result->arguments.start[d] = (uint32_t)start;
        result->arguments.step[d] = steps ? (uint32_t)steps[d] : 1;
        result->type.shape[d] = (uint32_t)tt_ceil_div((uint64_t)(end - start), result->arguments.step[d]);
    }
    return TT_OK;
}

void tt_slice_map(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    (void)input;
    for (uint32_t d = 0; d < result->type.rank; d++)
        tt_nests_scale(nests, TT_FROM + d, result->arguments.step[d], result->arguments.start[d]);
}

uint32_t tt_slice_source(const tt_tensor *result, uint32_t *index) {
    for (uint32_t d = 0; d < result->type.rank; d++)
        index[d] = result->arguments.start[d] + index[d] * result->arguments.step[d];
    return 0;
}

const tt_op tt_op_slice = {
    .names = TT_NAMES("slice"),
    .help = "A strided part of a tensor",
    .input_count = 1,
    .keys = TT_KEYS({.name = "slice_start",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .alias = "starts",
                     .help = "The first index in each dimension"},
                    {.name = "slice_end",
                     .kind = TT_KEY_LIST,
                     .required = true,
                     .alias = "ends",
                     .help = "The index after the last in each dimension"},
                    {.name = "slice_step",
                     .kind = TT_KEY_LIST,
                     .alias = "steps",
                     .least = 1,
                     .most = INT32_MAX,
                     .help = "The step in each dimension; default 1"}),
    .infer = infer,
    .map = tt_slice_map,
    .source = tt_slice_source,
};
