/* What a graph means, by plain loops over logical tensors. It shares no map, layout or rounding with the device. */
#ifndef TT_GRAPH_REFERENCE_H
#define TT_GRAPH_REFERENCE_H

#include "graph/model.h"

/* The arrays have been checked against the model's inputs and outputs. */
tt_status tt_model_evaluate(const tt_model *model, const tt_array *inputs, const tt_array *outputs);

/* The reference holds each element as 32 bits: a float32 for any float type, or an integer. */

/* One piece of a node's result, from `values` by tensor id. Block floats are not rounded yet. */
void tt_reference_node(const tt_tensor *tensor, uint32_t *const *values, uint32_t piece, uint32_t *result);

static inline size_t tt_reference_position(const uint32_t *shape, uint32_t rank, const uint32_t *index) {
    size_t at = 0;
    for (uint32_t d = 0; d < rank; d++)
        at = at * shape[d] + index[d];
    return at;
}

/* Moves on in all dimensions but the last; false after the last row. */
static inline bool tt_reference_next_row(const tt_type *type, uint32_t *index) {
    for (uint32_t d = type->rank - 1; d-- > 0; index[d] = 0)
        if (++index[d] < type->shape[d])
            return true;
    return false;
}

/* Block floats are left as float32, for tt_reference_round_blocks. */
void tt_reference_convert(uint32_t *elements, size_t count, tt_dtype from, tt_dtype to);
uint32_t tt_reference_constant(double value, tt_dtype type);
void tt_reference_round_blocks(const tt_type *type, uint32_t *elements);

#endif
