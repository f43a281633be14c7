/* What the routines for maths work on. */
#ifndef TT_KERNELS_HOST_VIEWS_H
#define TT_KERNELS_HOST_VIEWS_H

#include "kernels/host/lookahead.h"

enum {
    TT_TILE_LINES = TT_TILE * TT_TILE / TT_FACE,
    TT_REDUCED = TT_MATH_STREAMS /* the view of what a reduction has given */
};

/* In faces. The carry is made of these. */
struct tt_float_tile {
    float lines[TT_TILE_LINES][TT_FACE];
};

static inline tt_tile_strides tt_face_strides(tt_dtype type) {
    const size_t row = tt_is_block_float(type) ? 1 : (size_t)TT_FACE * tt_element_bytes(type);
    return (tt_tile_strides){row, TT_FACE * row, (size_t)2 * TT_FACE * row};
}

/* Rows of 32 values in bfloat16 or float32. A stride of 0 repeats a row, or the left half in a narrow view. */
typedef struct tt_view {
    uint8_t *start;
    tt_tile_strides strides;
    tt_dtype type;
    bool repeats_column;
} tt_view;

/* For each tile that it takes, a routine calls tt_look_ahead at least this often, unless the tile is narrow. */
static inline uint32_t tt_steps_of(uint32_t rows) {
    return (rows + 3) / 4;
}

/* Runs a program that starts with a load, and writes `rows` rows, with +0 after the first `columns` values. */
struct tt_evaluation {
    tt_view views[TT_REDUCED + 1];
    tt_instruction instructions[TT_MOST_INSTRUCTIONS + 1];
    uint32_t instruction_count, scale, rows, columns;
    bool flat;      /* the result is a whole bfloat16 tile, and so is each operand unless it repeats */
    bool streaming; /* only if it is flat */
    tt_lookahead *ahead;
};

/* Takes `count` tiles into a sum or maximum. They are like the view, but for their starts. */
struct tt_gathering {
    tt_reduction kind;
    tt_view view;
    uint8_t *const *starts;
    uint32_t count, rows;
    tt_float_tile *total;
    bool fresh; /* the total holds nothing yet */
    tt_lookahead *ahead;
};

/* Adds `count` products of tiles to at least the first `rows` by `columns` of the total. */
struct tt_product {
    const void *const *a, *const *b; /* float32 tiles, or what the routine `pair` gave */
    uint32_t count, rows, columns;
    tt_float_tile *total;
    bool fresh, paired;
    bool carried; /* the total comes from an earlier block, so it may hold denormals */
    tt_lookahead *ahead;
};

#endif
