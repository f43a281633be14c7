/* What a graph means, by plain loops over logical tensors. It shares no map, layout or rounding with the device. */
#ifndef TT_GRAPH_REFERENCE_H
#define TT_GRAPH_REFERENCE_H

#include "graph/model.h"

/* The arrays have been checked against the model's inputs and outputs. */
tt_status tt_model_evaluate(const tt_model *model, const tt_array *inputs, const tt_array *outputs);

/* The reference holds each element as 32 bits: a float32 for any float type, or an integer. */

/* Block floats are left as float32, for tt_reference_round_blocks. */
uint32_t tt_reference_convert(uint32_t element, tt_dtype from, tt_dtype to);
uint32_t tt_reference_constant(double value, tt_dtype type);
void tt_reference_round_blocks(const tt_type *type, uint32_t *elements);

#endif
