#include <inttypes.h>

#include "graph/ops/ops.h"

static tt_status infer(tt_tensor *result) {
    static const char *const keys[] = {"sender_coord", "receiver_coord"};
    TT_TRY(tt_collective_infer(result, NULL, NULL));
    for (int i = 0; i < 2; i++) {
        const int64_t *at = tt_item_get(result->item, keys[i])->list;
        if (at[0] >= result->mesh.rows || at[1] >= result->mesh.columns)
            return tt_error(TT_INVALID, "%s is [%" PRId64 ", %" PRId64 "]; expected [0, 0] to [%u, %u]", keys[i], at[0],
                            at[1], result->mesh.rows - 1, result->mesh.columns - 1);
        result->arguments.start[i] = (uint32_t)(at[0] * result->mesh.columns + at[1]);
    }
    return TT_OK;
}

#define COORD_KEY(key, what)                                                                                           \
    { .name = (key), .kind = TT_KEY_LIST, .required = true, .most = 255, .shortest = 2, .longest = 2, .help = (what) }

const tt_op tt_op_point_to_point = {
    .names = TT_NAMES("point_to_point"),
    .help = "Gives one chip of a mesh another's piece; the rest keep their own",
    .input_count = 1,
    .keys = TT_KEYS(COORD_KEY("sender_coord", "[row, column] of the piece to copy"),
                    COORD_KEY("receiver_coord", "[row, column] of the piece to replace"), TT_LINK_KEYS),
    .infer = infer,
    .collective = &(const tt_collective){.passes = true},
};
