/* An op is one file in ops/ and one line in the registry. Nothing else switches on it. */
#ifndef TT_GRAPH_OP_H
#define TT_GRAPH_OP_H

#include "graph/keys.h"
#include "kernels/math.h"

struct tt_tensor;
struct tt_nests;

enum { TT_ANY_NUMBER = 0 };

/* What an op that does maths asks of the device. Its `map` gives each input's index, from the result's in TT_FROM and
 * the place in a reduction in TT_REDUCED. */
typedef struct tt_maths {
    tt_reduction reduction;
    tt_operation operation; /* on the inputs, or after a matmul on its product and a third input; TT_LOAD for none */
    bool averages;
    bool pools; /* it works on images that travel as [1, 1, N * H * W, C]: see tt_pool */
    bool exact; /* its values are some of its inputs', or 0 */

    /* The reference: an element from those of the inputs, which are broadcast, or else the whole result. */
    double (*element)(double a, double b);
    void (*evaluate)(const struct tt_tensor *result, const float *const *inputs, float *values);
} tt_maths;

/* What a collective does within each group of chips, in this order. */
typedef struct tt_collective {
    bool joins;  /* the pieces, on arguments.dim */
    bool sums;   /* them, first to last */
    bool splits; /* that on arguments.split_dim, a part for each chip */
    bool passes; /* piece arguments.start[0] in place of piece arguments.start[1], and leaves the others */
} tt_collective;

typedef struct tt_op {
    const char *const *names; /* its own, then ttnn's others; ends with NULL */
    const char *help;
    uint32_t input_count; /* or TT_ANY_NUMBER, from one up */
    bool last_optional;   /* its last input may be left out */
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

    /* An op that only moves values has neither. */
    const tt_maths *maths;
    const tt_collective *collective;
} tt_op;

static inline tt_label tt_op_inputs_label(const tt_op *op) {
    if (op->input_count == TT_ANY_NUMBER)
        return tt_label_of("1 or more");
    return op->last_optional ? tt_label_of("%u or %u", op->input_count - 1, op->input_count)
                             : tt_label_of("%u", op->input_count);
}

extern const tt_op *const tt_ops[]; /* ends with NULL */

/* By any of its names, as a graph may write it. `spelling` is that name as the op has it. */
tt_status tt_op_find(const char *name, const tt_op **op, const char **spelling);

#endif
