/* Products of tiles. On every instruction set a sum runs along K in the order 1, 0, 3, 2 and so on, which is that of
 * AVX-512's products of pairs. */
#ifndef TT_KERNELS_HOST_SIMD_PRODUCTS_H
#define TT_KERNELS_HOST_SIMD_PRODUCTS_H

#include "kernels/host/simd/strips.h"

/* ---- Operands ---- */

INLINE words read_floats(uint8_t *tile, tt_dtype type, size_t index, size_t part) {
    const tt_tile_job shape = {.height = TT_TILE, .width = TT_TILE};
    return to_floats(read_part(&shape, (line){tile, index * tt_face_strides(type).row, type}, part, LANES), type);
}

INLINE void expand_typed(tt_float_tile *to, uint8_t *from, tt_dtype type) {
    for (size_t i = 0; i < TT_TILE_LINES; i++) {
        UNROLLED
        for (size_t part = 0; part < PARTS; part++)
            store_low((uint8_t *)&to->lines[i][part * LANES], read_floats(from, type, i, part), VECTOR_BYTES, false);
    }
}

static uint8_t *expand(tt_float_tile *room, uint8_t *from, tt_dtype type) {
    if (type == TT_BFLOAT16)
        expand_typed(room, from, TT_BFLOAT16);
    else if (type == TT_BFLOAT8_B)
        expand_typed(room, from, TT_BFLOAT8_B);
    else if (type == TT_BFLOAT4_B)
        expand_typed(room, from, TT_BFLOAT4_B);
    return type == TT_FLOAT32 ? from : (uint8_t *)room;
}

/* ---- Pairs ----
 * VDPBF16PS makes two multiply-adds of bfloat16 values, each rounded as in IEEE float32, but it flushes denormals. None
 * can arise if the total starts without any, and each factor is 0 or at least 2^-51. On AMD's processors it is as quick
 * as one multiply-add. */

#if VECTOR_BYTES == 64
enum { LEAST_PAIRED = (127 - 51) << 7 };

INLINE floats multiply_add_pairs(floats a, floats b, floats c) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
    return c;
}

INLINE bool has_denormals(const tt_float_tile *tile, size_t rows) {
    enum { DENORMAL = 0x20 };
    __mmask16 found = 0;
    for (size_t i = 0; i < TT_TILE_LINES; i++)
        if (i / TT_TILE * TT_FACE + i % TT_FACE < rows)
            found |= _mm512_fpclass_ps_mask(_mm512_loadu_ps(tile->lines[i]), DENORMAL);
    return found;
}

/* A left factor pairs neighbours in a row, as any bfloat16 tile does, and a right one those in a column. */
INLINE const void *pair_typed(uint8_t *room, uint8_t *from, tt_dtype type, bool right) {
    const words lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const bool in_place = type == TT_BFLOAT16 && !right;
    __m512i least = _mm512_set1_epi16(-1); /* magnitude, less 1 so that 0 does not count */
    for (size_t i = 0; i < TT_TILE_LINES / 2; i++) {
        words both;
        if (type == TT_BFLOAT16) {
            both = load_low(from + i * VECTOR_BYTES, VECTOR_BYTES);
            if (right)
                both = (words)_mm512_permutexvar_epi16((__m512i)(lanes * 0x10001 + 0x100000), (__m512i)both);
        } else {
            const words even = read_floats(from, type, 2 * i, 0), odd = read_floats(from, type, 2 * i + 1, 0);
            both = right ? even >> 16 | odd : upper_halves(even, odd);
        }
        least = _mm512_min_epu16(least, _mm512_sub_epi16((__m512i)(both & 0x7fff7fff), _mm512_set1_epi16(1)));
        if (!in_place)
            store_low(room + i * VECTOR_BYTES, both, VECTOR_BYTES, false);
    }
    return _mm512_cmplt_epu16_mask(least, _mm512_set1_epi16(LEAST_PAIRED - 1)) ? NULL : in_place ? from : room;
}

INLINE const void *pair_sided(uint8_t *room, uint8_t *from, tt_dtype type, bool right) {
    if (type == TT_BFLOAT16)
        return pair_typed(room, from, TT_BFLOAT16, right);
    return type == TT_BFLOAT8_B ? pair_typed(room, from, TT_BFLOAT8_B, right)
                                : pair_typed(room, from, TT_BFLOAT4_B, right);
}

static const void *pair(uint8_t *room, uint8_t *from, tt_dtype type, bool right) {
    if (!__builtin_cpu_supports("avx512bf16") || !__builtin_cpu_is("amd"))
        return NULL;
    return right ? pair_sided(room, from, type, true) : pair_sided(room, from, type, false);
}

#define PAIR pair
#else
#define PAIR NULL
#define multiply_add_pairs multiply_add /* Nothing is ever paired. */
#endif

/* ---- Products ---- */

/* A patch of the result, two vectors wide, takes half of the registers. */
enum { PATCH_ROWS = LANES == 16 ? 8 : 4, PATCH_COLUMNS = 2 * LANES, PATCH = 2 * PATCH_ROWS };

INLINE size_t element_at(size_t row, size_t column) {
    return (row / TT_FACE * 2 + column / TT_FACE) * TT_FACE * TT_FACE + row % TT_FACE * TT_FACE + column % TT_FACE;
}

INLINE floats load_floats(const float *from) {
    return (floats)load_low((const uint8_t *)from, VECTOR_BYTES);
}

/* A pair takes the place of a float32, so paired tiles are half as long along K. */
INLINE void multiply_patch(const tt_product *job, size_t row, size_t column, bool paired) {
    const size_t beside = element_at(0, LANES), depth = TT_FACE >> paired;
    float *total = (float *)job->total + element_at(row, column);
    floats sums[PATCH];
    EACH_OF (i, PATCH)
        sums[i] = job->fresh ? all(0) : load_floats(total + i / 2 * TT_FACE + i % 2 * beside);
    for (size_t face = 0; face < (size_t)2 * job->count; face++) {
        const float *a = (const float *)job->a[face / 2] + (element_at(row, face % 2 * TT_FACE) >> paired);
        const float *b = (const float *)job->b[face / 2] + (element_at(face % 2 * TT_FACE, column) >> paired);
        tt_look_ahead(job->ahead);
        for (const float *end = a + depth; a < end; a += 4, b += (size_t)4 * TT_FACE) {
            EACH_OF (turn, 4) {
                const size_t k = paired ? turn : turn ^ 1;
                const floats two[] = {load_floats(b + k * TT_FACE), load_floats(b + k * TT_FACE + (beside >> paired))};
                EACH_OF (i, PATCH) {
                    const floats factor = (floats)everywhere(((const uint32_t *)a)[i / 2 * depth + k]);
                    /* NOLINTNEXTLINE(bugprone-branch-clone): they are one function where nothing is paired. */
                    sums[i] = paired ? multiply_add_pairs(factor, two[i % 2], sums[i])
                                     : multiply_add(factor, two[i % 2], sums[i]);
                }
            }
        }
    }
    EACH_OF (i, PATCH)
        store_low((uint8_t *)(total + i / 2 * TT_FACE + i % 2 * beside), (words)sums[i], VECTOR_BYTES, false);
}

INLINE void multiply_patches(const tt_product *job, bool paired) {
    for (size_t column = 0; column < job->columns; column += PATCH_COLUMNS)
        for (size_t row = 0; row < job->rows; row += PATCH_ROWS)
            multiply_patch(job, row, column, paired);
}

static bool multiply(const tt_product *job) {
#if VECTOR_BYTES == 64
    if (job->paired) {
        if (job->carried && has_denormals(job->total, job->rows))
            return false;
        multiply_patches(job, true);
        return true;
    }
#endif
    multiply_patches(job, false);
    return true;
}

#endif
