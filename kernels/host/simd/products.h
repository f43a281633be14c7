/* Products of float32 tiles. Each sum runs along K in order, whatever the instruction set. */
#ifndef TT_KERNELS_HOST_SIMD_PRODUCTS_H
#define TT_KERNELS_HOST_SIMD_PRODUCTS_H

#include "kernels/host/simd/strips.h"

/* ---- Operands ---- */

INLINE void expand_typed(tt_float_tile *to, uint8_t *from, tt_dtype type) {
    const tt_tile_job shape = {.height = TT_TILE, .width = TT_TILE};
    const size_t step = tt_face_strides(type).row;
    for (size_t i = 0; i < TT_TILE_LINES; i++) {
        UNROLLED
        for (size_t part = 0; part < PARTS; part++)
            store_low((uint8_t *)&to->lines[i][part * LANES],
                      to_floats(read_part(&shape, (line){from, i * step, type}, part, LANES), type), VECTOR_BYTES,
                      false);
    }
}

static void expand(tt_float_tile *to, uint8_t *from, tt_dtype type) {
    if (type == TT_BFLOAT16)
        expand_typed(to, from, TT_BFLOAT16);
    else if (type == TT_BFLOAT8_B)
        expand_typed(to, from, TT_BFLOAT8_B);
    else
        expand_typed(to, from, TT_BFLOAT4_B);
}

/* ---- Products ---- */

/* A patch of the result, two vectors wide, takes half of the registers. */
enum { PATCH_ROWS = LANES == 16 ? 8 : 4, PATCH_COLUMNS = 2 * LANES };

INLINE size_t element_at(size_t row, size_t column) {
    return (row / TT_FACE * 2 + column / TT_FACE) * TT_FACE * TT_FACE + row % TT_FACE * TT_FACE + column % TT_FACE;
}

INLINE floats load_floats(const float *from) {
    return (floats)load_low((const uint8_t *)from, VECTOR_BYTES);
}

INLINE void multiply_patch(const tt_product *job, size_t row, size_t column) {
    const size_t beside = element_at(0, LANES);
    float *total = (float *)job->total + element_at(row, column);
    floats sums[PATCH_ROWS][2];
    UNROLLED
    for (size_t i = 0; i < (size_t)2 * PATCH_ROWS; i++)
        sums[i / 2][i % 2] = job->fresh ? all(0) : load_floats(total + i / 2 * TT_FACE + i % 2 * beside);
    for (size_t face = 0; face < (size_t)2 * job->count; face++) {
        const float *a = (const float *)job->a[face / 2] + element_at(row, face % 2 * TT_FACE);
        const float *b = (const float *)job->b[face / 2] + element_at(face % 2 * TT_FACE, column);
        _Pragma("GCC unroll 4") for (size_t k = 0; k < TT_FACE; k++) {
            const floats left = load_floats(b + k * TT_FACE), right = load_floats(b + k * TT_FACE + beside);
            UNROLLED
            for (size_t i = 0; i < PATCH_ROWS; i++) {
                sums[i][0] = multiply_add(all(a[i * TT_FACE + k]), left, sums[i][0]);
                sums[i][1] = multiply_add(all(a[i * TT_FACE + k]), right, sums[i][1]);
            }
        }
    }
    UNROLLED
    for (size_t i = 0; i < (size_t)2 * PATCH_ROWS; i++)
        store_low((uint8_t *)(total + i / 2 * TT_FACE + i % 2 * beside), (words)sums[i / 2][i % 2], VECTOR_BYTES,
                  false);
}

static void multiply(const tt_product *job) {
    for (size_t column = 0; column < job->columns; column += PATCH_COLUMNS)
        for (size_t row = 0; row < job->rows; row += PATCH_ROWS)
            multiply_patch(job, row, column);
}

#endif
