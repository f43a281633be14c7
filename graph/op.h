/* An op is one file in ops/ and one line in the registry. Nothing else switches on it. */
#ifndef TT_GRAPH_OP_H
#define TT_GRAPH_OP_H

#include "graph/keys.h"

struct tt_tensor;
struct tt_nests;

enum { TT_ANY_NUMBER = 0 };

typedef struct tt_op {
    const char *const *names; /* its own, then ttnn's others; ends with NULL */
    const char *help;
    uint32_t input_count; /* or TT_ANY_NUMBER, from one up */
    const tt_key *keys;   /* besides tt_node_keys */
    bool numbered;        /* its results are NAME.0, NAME.1, ... */
    bool sends, receives; /* only an op that receives takes the result of one that sends, and it takes no other */

    /* Optional. Sets the result's shape and layout, which start as the first input's, and its arguments. The keys
     * "dtype", "tile", "transpose_tile" and "pad_value" are applied afterwards. */
    tt_status (*infer)(struct tt_tensor *result);

    /* The index map. `nests` stand for elements of the result; it keeps those that come from `input`, and turns their
     * TT_FROM coordinates into that input's. With `fills`, the input after the last is the constant `arguments.fill`.
     * Without a map, the elements keep their row-major order. */
    void (*map)(const struct tt_tensor *result, uint32_t input, struct tt_nests *nests);
    bool fills;

    /* The reference, which shares nothing with `map`: turns the index of one element of the result into that of its
     * source, and returns which input that is in. An op has both or neither. */
    uint32_t (*source)(const struct tt_tensor *result, uint32_t *index);
} tt_op;

extern const tt_op *const tt_ops[]; /* ends with NULL */

#endif
