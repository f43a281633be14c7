/* What a tensor is, wherever it lies. */
#ifndef TT_GRAPH_TYPE_H
#define TT_GRAPH_TYPE_H

#include "base/arithmetic.h"
#include "base/text.h"
#include "graph/keys.h"
#include "kernels/formats.h"

/* It has no gaps, and unused parts are zero, so equal types have equal bytes. */
typedef struct tt_type {
    tt_dtype dtype;
    uint32_t rank;
    uint32_t shape[TT_MAX_RANK];
    uint32_t tile_height, tile_width; /* 0 in row-major layout */
    uint64_t transposed;
    double pad_value;
} tt_type;

#define TT_MOST_ELEMENTS UINT32_MAX /* of one tensor, padding included */

static inline bool tt_is_tiled(const tt_type *type) {
    return type->tile_height;
}

static inline uint32_t tt_width(const tt_type *type) {
    return type->shape[type->rank - 1];
}

/* Of one matrix. A vector is one row. */
static inline uint32_t tt_height(const tt_type *type) {
    return type->rank > 1 ? type->shape[type->rank - 2] : 1;
}

static inline uint32_t tt_padded_width(const tt_type *type) {
    return (uint32_t)tt_round_up(tt_width(type), tt_max(type->tile_width, 1));
}

static inline uint32_t tt_padded_height(const tt_type *type) {
    return (uint32_t)tt_round_up(tt_height(type), tt_max(type->tile_height, 1));
}

static inline bool tt_same_tiles(const tt_type *a, const tt_type *b) {
    return a->tile_height == b->tile_height && a->tile_width == b->tile_width && a->transposed == b->transposed;
}

uint32_t tt_matrix_count(const tt_type *type);
uint32_t tt_element_count(const tt_type *type);
uint64_t tt_padded_bytes(const tt_type *type);
bool tt_same_shape(const tt_type *a, const tt_type *b);

/* Tiles are 32 x 32 unless the type has some already. Block floats become bfloat16 in row-major layout. */
void tt_type_set_layout(tt_type *type, tt_layout_kind layout);

/* Fails if a size is not positive, or the tensor is too large. */
tt_status tt_type_set_shape(tt_type *type, const int64_t *shape, size_t rank);
tt_status tt_type_check(const tt_type *type);

/* Fails if an integer type cannot hold the value. */
tt_status tt_check_constant(const char *key, double value, tt_dtype dtype);

tt_label tt_list_label(const uint32_t *values, uint32_t count); /* "[1, 64]" */
tt_label tt_shape_label(const tt_type *type);
tt_label tt_type_label(const tt_type *type); /* "bfloat16 [1, 64] TILE" */

#endif
