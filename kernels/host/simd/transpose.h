/* Transposition, in squares whose rows are 16 bytes: shuffles within those are cheap on every instruction set. */
#ifndef TT_KERNELS_HOST_SIMD_TRANSPOSE_H
#define TT_KERNELS_HOST_SIMD_TRANSPOSE_H

#include "kernels/host/simd/layer.h"

enum { SQUARE_BYTES = 16 };
typedef VECTOR(uint8_t, SQUARE_BYTES) square_row;

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (square_row){__VA_ARGS__})
#endif

/* The source of byte `i` when elements of `size` bytes are taken from two rows in turn, starting at byte `start`. */
#define ZIPPED(i, size, start) ((start) + (i) / (size) % 2 * SQUARE_BYTES + (i) / (size) / 2 * (size) + (i) % (size))
#define ZIPPED_4(i, ...)                                                                                               \
    ZIPPED(i, __VA_ARGS__), ZIPPED((i) + 1, __VA_ARGS__), ZIPPED((i) + 2, __VA_ARGS__), ZIPPED((i) + 3, __VA_ARGS__)
#define ZIP(a, b, ...)                                                                                                 \
    SHUFFLE(a, b, ZIPPED_4(0, __VA_ARGS__), ZIPPED_4(4, __VA_ARGS__), ZIPPED_4(8, __VA_ARGS__),                        \
            ZIPPED_4(12, __VA_ARGS__))

INLINE void zip(square_row a, square_row b, size_t size, square_row *pair) {
    pair[0] = size == 1 ? ZIP(a, b, 1, 0) : size == 2 ? ZIP(a, b, 2, 0) : ZIP(a, b, 4, 0);
    pair[1] = size == 1 ? ZIP(a, b, 1, 8) : size == 2 ? ZIP(a, b, 2, 8) : ZIP(a, b, 4, 8);
}

typedef union wide_row {
    words wide;
    square_row row;
} wide_row;

/* The counts are at most the square's side. */
INLINE void transpose_square(uint8_t *to, const uint8_t *from, size_t size, tt_span along, tt_span across) {
    size_t side = SQUARE_BYTES / size;
    square_row rows[SQUARE_BYTES], zipped[SQUARE_BYTES];
    UNROLLED
    for (size_t i = 0; i < side; i++) {
        if (i >= along.count)
            rows[i] = (square_row){0};
        else if (across.count == side)
            memcpy(&rows[i], from + i * along.from, SQUARE_BYTES);
        else
            rows[i] = (wide_row){load_low(from + i * along.from, across.count * size)}.row;
    }
    UNROLLED
    for (int round = 0; round < __builtin_ctzl(side); round++) {
        UNROLLED
        for (size_t i = 0; i < side / 2; i++)
            zip(rows[i], rows[i + side / 2], size, &zipped[2 * i]);
        UNROLLED
        for (size_t i = 0; i < side; i++)
            rows[i] = zipped[i];
    }
    UNROLLED
    for (size_t i = 0; i < side; i++) {
        if (i >= across.count)
            break;
        if (along.count == side)
            memcpy(to + i * across.to, &rows[i], SQUARE_BYTES);
        else
            store_low(to + i * across.to, (wide_row){.row = rows[i]}.wide, along.count * size, false);
    }
}

/* Squares of `wide` by `high` elements. The last in each direction steps back over its neighbour to stay that large. */
INLINE void transpose_squares(uint8_t *to, const uint8_t *from, size_t size, tt_span along, tt_span across, size_t wide,
                              size_t high) {
    for (size_t down = 0; down < across.count; down += high) {
        size_t y = tt_least(down, across.count - high);
        for (size_t right = 0; right < along.count; right += wide) {
            size_t x = tt_least(right, along.count - wide);
            transpose_square(to + y * across.to + x * size, from + x * along.from + y * size, size,
                             (tt_span){wide, along.from, size}, (tt_span){high, size, across.to});
        }
    }
}

INLINE void transpose_sized(uint8_t *to, const uint8_t *from, size_t size, tt_span along, tt_span across) {
    size_t side = SQUARE_BYTES / size;
    if (along.count >= side && across.count >= side)
        transpose_squares(to, from, size, along, across, side, side);
    else
        transpose_squares(to, from, size, along, across, tt_least(along.count, side), tt_least(across.count, side));
}

#if VECTOR_BYTES == 64
/* A face of values of 2 or 4 bytes. Zipping its halves rotates the bits of each value's index by one. */
INLINE void transpose_face(uint8_t *to, const uint8_t *from, size_t size) {
    const words shorts = (words){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x10001 + 0x200000;
    const words longs = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    const size_t vectors = (size_t)TT_FACE * TT_FACE * size / VECTOR_BYTES;
    __m512i values[TT_FACE], zipped[TT_FACE];
    UNROLLED
    for (size_t i = 0; i < vectors; i++)
        values[i] = _mm512_loadu_si512(from + i * VECTOR_BYTES);
    UNROLLED
    for (int round = 0; round < 4; round++) {
        UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            const __m512i a = values[i / 2], b = values[i / 2 + vectors / 2];
            zipped[i] = size == 2 ? _mm512_permutex2var_epi16(a, (__m512i)(i % 2 ? shorts + 0x100010 : shorts), b)
                                  : _mm512_permutex2var_epi32(a, (__m512i)(i % 2 ? longs + 8 : longs), b);
        }
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            values[i] = zipped[i];
    }
    UNROLLED
    for (size_t i = 0; i < vectors; i++)
        _mm512_storeu_si512(to + i * VECTOR_BYTES, values[i]);
}
#endif

static void transpose(uint8_t *to, const uint8_t *from, uint32_t element_bytes, const tt_span *along,
                      const tt_span *across) {
#if VECTOR_BYTES == 64
    if (element_bytes > 1 && along->count == TT_FACE && across->count == TT_FACE &&
        along->from == element_bytes * (size_t)TT_FACE && across->to == along->from) {
        element_bytes == 2 ? transpose_face(to, from, 2) : transpose_face(to, from, 4);
        return;
    }
#endif
    if (element_bytes == 1)
        transpose_sized(to, from, 1, *along, *across);
    else if (element_bytes == 2)
        transpose_sized(to, from, 2, *along, *across);
    else
        transpose_sized(to, from, 4, *along, *across);
}

#endif
