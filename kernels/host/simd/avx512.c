#include "kernels/host/routines.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl,bmi2")
#endif

#define VECTOR_BYTES 64
#include "kernels/host/simd/layer.h"

INLINE words load_low(const uint8_t *from, size_t bytes) {
    if (bytes == 64)
        return (words)_mm512_loadu_si512(from);
    if (bytes == 32)
        return (words)_mm512_castsi256_si512(_mm256_loadu_si256((const void *)from));
    if (bytes == 16)
        return (words)_mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    if (bytes == 8)
        return (words)_mm512_castsi128_si512(_mm_loadu_si64(from));
    return (words)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (uint32_t)bytes), from);
}

INLINE void store_low(uint8_t *to, words value, size_t bytes, bool streaming) {
    __m512i all = (__m512i)value;
    if (bytes == 64)
        streaming ? _mm512_stream_si512((void *)to, all) : _mm512_storeu_si512(to, all);
    else if (bytes == 32)
        streaming ? _mm256_stream_si256((void *)to, _mm512_castsi512_si256(all))
                  : _mm256_storeu_si256((void *)to, _mm512_castsi512_si256(all));
    else if (bytes == 16)
        streaming ? _mm_stream_si128((void *)to, _mm512_castsi512_si128(all))
                  : _mm_storeu_si128((void *)to, _mm512_castsi512_si128(all));
    else if (bytes == 8)
        _mm_storeu_si64(to, _mm512_castsi512_si128(all));
    else
        _mm512_mask_storeu_epi8(to, _bzhi_u64(UINT64_MAX, (uint32_t)bytes), all);
}

INLINE words widen(words packed, uint32_t element_bytes) {
    if (element_bytes == 1)
        return (words)_mm512_cvtepu8_epi32(_mm512_castsi512_si128((__m512i)packed));
    return element_bytes == 2 ? (words)_mm512_cvtepu16_epi32(_mm512_castsi512_si256((__m512i)packed)) : packed;
}

INLINE words narrow(words value, uint32_t element_bytes) {
    if (element_bytes == 1)
        return (words)_mm512_castsi128_si512(_mm512_cvtepi32_epi8((__m512i)value));
    return element_bytes == 2 ? (words)_mm512_castsi256_si512(_mm512_cvtepi32_epi16((__m512i)value)) : value;
}

INLINE words upper_halves(words a, words b) {
    const words lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (words)_mm512_permutex2var_epi16((__m512i)a, (__m512i)(lanes * 0x40004 + 0x30001), (__m512i)b);
}

INLINE words larger(words a, words b) {
    return (words)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

INLINE words smaller(words a, words b) {
    return (words)_mm512_min_epu32((__m512i)a, (__m512i)b);
}

INLINE words largest_lane(words value) {
    value = larger(value, (words)_mm512_shuffle_i32x4((__m512i)value, (__m512i)value, 0x4e));
    value = larger(value, (words)_mm512_shuffle_i32x4((__m512i)value, (__m512i)value, 0xb1));
    value = larger(value, (words)_mm512_shuffle_epi32((__m512i)value, _MM_PERM_BADC));
    return larger(value, (words)_mm512_shuffle_epi32((__m512i)value, _MM_PERM_CDAB));
}

INLINE floats multiply_add(floats a, floats b, floats c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE floats bounded(floats value, floats least, floats most) {
    return _mm512_min_ps(most, _mm512_max_ps(least, value));
}

#include "kernels/host/simd/all.h"

const tt_routines tt_avx512_routines = ROUTINES("avx512", tt_avx512_combs, tt_avx512_weave);

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
