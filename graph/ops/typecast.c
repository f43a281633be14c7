#include "graph/ops/ops.h"

const tt_op tt_op_typecast = {
    .names = TT_NAMES("typecast"),
    .help = "The values converted to another element type",
    .input_count = 1,
    .keys = TT_KEYS({.name = "dtype",
                     .kind = TT_KEY_CHOICE,
                     .required = true,
                     .choices = tt_dtype_choices,
                     .alias = "output_dtype",
                     .help = "The result's element type"}),
};
