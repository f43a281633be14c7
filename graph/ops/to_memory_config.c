#include "graph/ops/ops.h"

const tt_op tt_op_to_memory_config = {
    .names = TT_NAMES("to_memory_config", "reshard", "interleaved_to_sharded", "sharded_to_interleaved"),
    .help = "The same values in the node's memory_config",
    .input_count = 1,
    .keys = TT_KEYS(TT_DTYPE_KEY),
};
