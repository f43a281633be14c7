#include "graph/ops/ops.h"

const tt_op tt_op_send = {
    .names = TT_NAMES("send", "send_async"),
    .help = "Offers a tensor to one recv, or to several as a multicast",
    .input_count = 1,
    .keys = TT_KEYS({.name = "num_links",
                     .kind = TT_KEY_INTEGER,
                     .least = 1,
                     .most = 16,
                     .help = "The most Ethernet links to use side by side; default: all"}),
    .sends = true,
};
