/* What an op's file needs, and every op. */
#ifndef TT_GRAPH_OPS_OPS_H
#define TT_GRAPH_OPS_OPS_H

#include "graph/model.h"
#include "graph/nest.h"

#define TT_OP_LIST(OP)                                                                                                 \
    OP(tilize)                                                                                                         \
    OP(untilize)                                                                                                       \
    OP(to_layout)                                                                                                      \
    OP(tilize_with_val_padding)                                                                                        \
    OP(untilize_with_unpadding)                                                                                        \
    OP(to_memory_config)                                                                                               \
    OP(typecast)                                                                                                       \
    OP(concat)                                                                                                         \
    OP(split)                                                                                                          \
    OP(slice)                                                                                                          \
    OP(pad)                                                                                                            \
    OP(permute)                                                                                                        \
    OP(transpose)                                                                                                      \
    OP(reshape)                                                                                                        \
    OP(repeat)                                                                                                         \
    OP(upsample)                                                                                                       \
    OP(send)                                                                                                           \
    OP(recv)

#define TT_DECLARE_OP(name) extern const tt_op tt_op_##name;
TT_OP_LIST(TT_DECLARE_OP)

#define TT_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TT_KEYS(...) ((const tt_key[]){__VA_ARGS__, {0}})
#define TT_NO_KEYS ((const tt_key[]){{0}})

/* Maps and references that several ops have in common. */

/* The input's index is arguments.start + index * arguments.step. */
void tt_slice_map(const tt_tensor *result, uint32_t input, tt_nests *nests);
uint32_t tt_slice_source(const tt_tensor *result, uint32_t *index);

/* The input lies at arguments.start, with arguments.fill all around. */
void tt_pad_map(const tt_tensor *result, uint32_t input, tt_nests *nests);
uint32_t tt_pad_source(const tt_tensor *result, uint32_t *index);

/* Dimension d is the input's dimension arguments.step[d]. */
void tt_permute_shape(tt_tensor *result);
void tt_permute_map(const tt_tensor *result, uint32_t input, tt_nests *nests);
uint32_t tt_permute_source(const tt_tensor *result, uint32_t *index);

#endif
