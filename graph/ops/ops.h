/* What an op's file needs, and every op. */
#ifndef TT_GRAPH_OPS_OPS_H
#define TT_GRAPH_OPS_OPS_H

#include <math.h>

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
    OP(add)                                                                                                            \
    OP(sub)                                                                                                            \
    OP(mul)                                                                                                            \
    OP(relu)                                                                                                           \
    OP(silu)                                                                                                           \
    OP(gelu)                                                                                                           \
    OP(exp)                                                                                                            \
    OP(sum)                                                                                                            \
    OP(mean)                                                                                                           \
    OP(max)                                                                                                            \
    OP(max_pool2d)                                                                                                     \
    OP(matmul)                                                                                                         \
    OP(linear)                                                                                                         \
    OP(all_gather)                                                                                                     \
    OP(reduce_scatter)                                                                                                 \
    OP(all_reduce)                                                                                                     \
    OP(all_to_all)                                                                                                     \
    OP(point_to_point)                                                                                                 \
    OP(send)                                                                                                           \
    OP(recv)

#define TT_DECLARE_OP(name) extern const tt_op tt_op_##name;
TT_OP_LIST(TT_DECLARE_OP)

#define TT_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TT_KEYS(...) ((const tt_key[]){__VA_ARGS__, {0}})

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

/* NumPy's broadcasting: shapes are lined up at their ends, and a size of 1 stands for any. */
tt_status tt_broadcast_infer(tt_tensor *result);
void tt_broadcast_map(const tt_tensor *result, uint32_t input, tt_nests *nests);

/* Broadcasts all but the last `kept` dimensions of `type` with those of `other`. */
tt_status tt_broadcast_shapes(tt_type *type, const tt_type *other, uint32_t kept);
size_t tt_broadcast_position(const tt_type *input, const tt_type *result, size_t position, uint32_t kept);

/* A reduction. Where arguments.window is not 0, the input's index is index * step + place * dilation, for each place in
 * the window. Inference leaves such dimensions out unless they are kept, but the map needs them. */
#define TT_REDUCTION_KEYS                                                                                              \
    TT_KEYS({.name = "dim", .kind = TT_KEY_INTEGER, .help = "The dimension to reduce; default: all"},                  \
            {.name = "keepdim", .kind = TT_KEY_TRUTH, .help = "Keep that dimension, with a size of 1"}, TT_DTYPE_KEY)
tt_status tt_reduction_infer(tt_tensor *result);
void tt_window_map(const tt_tensor *result, uint32_t input, tt_nests *nests);
void tt_reduction_evaluate(const tt_tensor *result, const float *const *inputs, float *values);

/* Without branches, which random values would defeat. */
static inline float tt_reference_max(float a, float b) {
    return (a != a) | (a > b) | ((a == b) & !!signbit(b)) ? a : b;
}

/* A pool's `window`, `step` and `dilation` are for [N, H, W, C]. */
typedef struct tt_pool {
    uint32_t in[4], out[4];
    uint32_t padding[4]; /* before */
} tt_pool;
tt_pool tt_pool_of(const tt_tensor *result);

/* With arguments.step[i] not 0, input i has copies along a new first dimension: one for each arguments.step[0] columns
 * of the result, or arguments.step[1] rows. */
tt_status tt_matmul_infer(tt_tensor *result);
void tt_matmul_evaluate(const tt_tensor *result, const float *const *inputs, float *values);

/* Collectives. A `dim` key is joined or split as the op's tt_collective says. */
#define TT_GROUP_KEYS                                                                                                  \
    {.name = "cluster_axis",                                                                                           \
     .kind = TT_KEY_INTEGER,                                                                                           \
     .least = 0,                                                                                                       \
     .most = 1,                                                                                                        \
     .help = "0 for each column of the mesh, 1 for each row; default: the whole mesh"},                                \
        TT_LINK_KEYS
#define TT_LINK_KEYS                                                                                                   \
    TT_NUM_LINKS_KEY, {                                                                                                \
        .name = "topology", .kind = TT_KEY_CHOICE, .choices = tt_topology_choices,                                     \
        .help = "A hint; routes follow the real links"                                                                 \
    }
#define TT_NUM_LINKS_KEY                                                                                               \
    {                                                                                                                  \
        .name = "num_links", .kind = TT_KEY_INTEGER, .least = 1, .most = 16,                                           \
        .help = "The most Ethernet links to use side by side; default: all"                                            \
    }
#define TT_SUM_KEY                                                                                                     \
    { .name = "math_op", .kind = TT_KEY_CHOICE, .choices = TT_NAMES("Sum"), .help = "Only sums are done" }
extern const char *const tt_topology_choices[];
tt_status tt_collective_infer(tt_tensor *result, const char *join_key, const char *split_key);

#endif
