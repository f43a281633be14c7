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

    /* Sets the result's type, which starts as the first input's, and whatever `map` needs. */
    tt_status (*infer)(struct tt_tensor *result);

    /* Optional, for an op whose results are NAME.0, NAME.1, ...: how many. */
    tt_status (*count_results)(const struct tt_tensor *first, uint32_t *count);

    /* The index map. `nests` stand for elements of the result; keeps those that come from `input`, and turns their
     * coordinates into that input's. Input `input_count` stands for the constant `fill`. NULL is the identity. */
    void (*map)(const struct tt_tensor *result, uint32_t input, struct tt_nests *nests);
    bool fills;
    bool flattens; /* the map is that of a flat view, so the op may go through a vector */

    /* The reference, which shares nothing with `map`: turns the index of one element of the result into that of its
     * source, and returns which input that is in. NULL is the identity. */
    uint32_t (*source)(const struct tt_tensor *result, uint32_t *index);
} tt_op;

extern const tt_op *const tt_ops[]; /* ends with NULL */

#endif
