#include "graph/ops/ops.h"

const tt_op tt_op_send = {
    .names = TT_NAMES("send", "send_async"),
    .help = "Offers a tensor to one recv, or to several as a multicast",
    .input_count = 1,
    .keys = TT_KEYS(TT_NUM_LINKS_KEY),
    .sends = true,
};
