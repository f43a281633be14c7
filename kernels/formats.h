/* Sizes of elements and tiles. */
#ifndef TT_KERNELS_FORMATS_H
#define TT_KERNELS_FORMATS_H

#include <stdbool.h>
#include <stdint.h>

#include "tt_dtype.h"

enum {
    TT_DTYPES = TT_BFLOAT4_B + 1,
    TT_FACE = 16, /* columns of a face, and its most rows; also the values that share a block float's exponent */
    TT_TILE = 32  /* the most rows and columns of a tile */
};

static inline bool tt_is_block_float(tt_dtype type) {
    return type == TT_BFLOAT8_B || type == TT_BFLOAT4_B;
}

static inline bool tt_is_float(tt_dtype type) {
    return type == TT_BFLOAT16 || type == TT_FLOAT32 || tt_is_block_float(type);
}

/* 0 for a block float, whose elements have no address of their own. */
static inline uint32_t tt_element_bytes(tt_dtype type) {
    if (tt_is_block_float(type))
        return 0;
    return type == TT_UINT8 ? 1 : type == TT_BFLOAT16 || type == TT_UINT16 ? 2 : 4;
}

/* A block-float tile starts with one exponent for each block, zero-filled to a multiple of 16 bytes. */
static inline uint32_t tt_exponent_bytes(uint32_t elements) {
    return (elements / TT_FACE + 15) & ~15U;
}

static inline uint32_t tt_tile_bytes(tt_dtype type, uint32_t elements) {
    if (!tt_is_block_float(type))
        return elements * tt_element_bytes(type);
    return tt_exponent_bytes(elements) + (type == TT_BFLOAT8_B ? elements : elements / 2);
}

/* ttnn's twelve tiles. Only those of 16 or 32 rows can be transposed. */
static inline bool tt_is_tile(uint32_t height, uint32_t width, bool transposed) {
    return height >= (transposed ? TT_FACE : 1U) && height <= TT_TILE && !(height & (height - 1)) &&
           (width == TT_FACE || width == TT_TILE);
}

static inline const char *tt_dtype_name(tt_dtype type) {
    static const char *const names[TT_DTYPES] = {"bfloat16", "float32", "int32",     "uint32",
                                                 "uint16",   "uint8",   "bfloat8_b", "bfloat4_b"};
    return names[type];
}

#endif
