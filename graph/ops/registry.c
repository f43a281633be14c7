#include "graph/ops/ops.h"

#define ADDRESS_OF(name) &tt_op_##name,

const tt_op *const tt_ops[] = {TT_OP_LIST(ADDRESS_OF) NULL};
