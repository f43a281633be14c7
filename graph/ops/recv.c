#include "graph/ops/ops.h"

const tt_op tt_op_recv = {
    .names = TT_NAMES("recv", "recv_async"),
    .help = "What a send offers, on the node's chip or chips",
    .input_count = 1,
    .keys = TT_KEYS(TT_CHIPS_KEY),
    .receives = true,
};
