#include "kernels/host/routines.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define VECTOR_BYTES 32
#include "kernels/host/simd/layer.h"

INLINE words load_low(const uint8_t *from, size_t bytes) {
    if (bytes == 32)
        return (words)_mm256_loadu_si256((const void *)from);
    if (bytes == 16)
        return (words)_mm256_castsi128_si256(_mm_loadu_si128((const void *)from));
    if (bytes == 8)
        return (words)_mm256_castsi128_si256(_mm_loadu_si64(from));
    words value = {0};
    memcpy(&value, from, bytes);
    return value;
}

INLINE void store_low(uint8_t *to, words value, size_t bytes, bool streaming) {
    __m128i half = _mm256_castsi256_si128((__m256i)value);
    if (bytes == 32) {
        streaming ? _mm256_stream_si256((void *)to, (__m256i)value) : _mm256_storeu_si256((void *)to, (__m256i)value);
    } else if (bytes == 16) {
        streaming ? _mm_stream_si128((void *)to, half) : _mm_storeu_si128((void *)to, half);
    } else if (bytes == 8) {
        _mm_storeu_si64(to, half);
    } else {
        words spilled = value;
        memcpy(to, &spilled, bytes);
    }
}

INLINE words widen(words packed, uint32_t element_bytes) {
    __m128i half = _mm256_castsi256_si128((__m256i)packed);
    if (element_bytes == 4)
        return packed;
    return (words)(element_bytes == 1 ? _mm256_cvtepu8_epi32(half) : _mm256_cvtepu16_epi32(half));
}

INLINE words narrow(words value, uint32_t element_bytes) {
    if (element_bytes == 4)
        return value;
    /* Bytes are picked within each half, and then the halves are joined. */
    words bytes = {0x0c080400, 0, 0, 0, 0x0c080400}, pairs = {0x05040100, 0x0d0c0908, 0, 0, 0x05040100, 0x0d0c0908};
    __m256i picked = _mm256_shuffle_epi8((__m256i)value, (__m256i)(element_bytes == 1 ? bytes : pairs));
    return (words)_mm256_permutevar8x32_epi32(picked,
                                              (__m256i)(element_bytes == 1 ? (words){0, 4} : (words){0, 1, 4, 5}));
}

INLINE words upper_halves(words a, words b) {
    return (words)_mm256_permute4x64_epi64(_mm256_packus_epi32((__m256i)(a >> 16), (__m256i)(b >> 16)), 0xd8);
}

INLINE words larger(words a, words b) {
    return (words)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

INLINE words smaller(words a, words b) {
    return (words)_mm256_min_epu32((__m256i)a, (__m256i)b);
}

INLINE words largest_lane(words value) {
    value = larger(value, (words)_mm256_permute4x64_epi64((__m256i)value, 0x4e));
    value = larger(value, (words)_mm256_shuffle_epi32((__m256i)value, 0x4e));
    return larger(value, (words)_mm256_shuffle_epi32((__m256i)value, 0xb1));
}

INLINE floats multiply_add(floats a, floats b, floats c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE floats bounded(floats value, floats least, floats most) {
    return _mm256_min_ps(most, _mm256_max_ps(least, value));
}

#include "kernels/host/simd/all.h"

const tt_routines tt_avx2_routines = ROUTINES("avx2", NULL, NULL);

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
