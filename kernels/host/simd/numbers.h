/* The rules of kernels/number.h, for a vector of values at once. */
#ifndef TT_KERNELS_HOST_SIMD_NUMBERS_H
#define TT_KERNELS_HOST_SIMD_NUMBERS_H

#include "kernels/host/simd/layer.h"
#include "kernels/number.h"

typedef VECTOR(int32_t, VECTOR_BYTES) integers;

INLINE words everywhere(uint32_t value) {
    return (words){0} + value;
}

INLINE words choose(integers mask, words yes, words no) {
    return ((words)mask & yes) | (~(words)mask & no);
}

INLINE integers are_nan(words value) {
    return (integers)(value & ~TT_SIGN_BIT) > (int32_t)TT_INFINITY_BITS;
}

INLINE words floats_to_integers(words value, tt_dtype type) {
    integers shift = 127 + 31 - (integers)TT_EXPONENT_FIELD(value), negative = (integers)value >> 31;
    words magnitude = (value << 8 | TT_SIGN_BIT) >> ((words)shift & 31) | (words)(shift < 0);
    words limit = tt_largest_integer(type) - (words)negative;
    magnitude = smaller(magnitude, limit) & ~(words)((shift > 31) | are_nan(value));
    return choose(negative, type == TT_INT32 ? -magnitude : (words){0}, magnitude);
}

INLINE words to_floats(words value, tt_dtype type) {
    if (tt_is_float(type))
        return type == TT_BFLOAT16 ? value << 16 : value;
    return (words)(type == TT_UINT32 ? __builtin_convertvector(value, floats)
                                     : __builtin_convertvector((integers)value, floats));
}

/* Leaves the nearest bfloat16 in the upper half of each lane. A NaN stays one only if its lower half is 0. GCC makes
 * poor use of AVX-512's masks by itself. */
INLINE words round_number(words value) {
#if VECTOR_BYTES == 64
    const __m512i bits = (__m512i)value;
    return (words)_mm512_mask_add_epi32((__m512i)(value + 0x7fff),
                                        _mm512_test_epi32_mask(bits, _mm512_set1_epi32(0x10000)), bits,
                                        _mm512_set1_epi32(0x8000));
#else
    return value + 0x7fff + (value >> 16 & 1);
#endif
}

/* The same for any NaN. */
INLINE words round_upper_half(words value) {
#if VECTOR_BYTES == 64
    return (words)_mm512_mask_or_epi32((__m512i)round_number(value),
                                       _mm512_cmpunord_ps_mask((floats)value, (floats)value), (__m512i)value,
                                       _mm512_set1_epi32(0x400000));
#else
    return choose(are_nan(value), value | 0x400000, round_number(value));
#endif
}

/* Integers wrap later, when they are narrowed. */
INLINE words convert(words value, tt_dtype from, tt_dtype to) {
    if (from == to || (!tt_is_float(from) && !tt_is_float(to)))
        return value;
    value = to_floats(value, from);
    if (to == TT_BFLOAT16)
        return (tt_is_block_float(from) ? value : round_upper_half(value)) >> 16;
    return tt_is_float(to) ? value : floats_to_integers(value, to);
}

INLINE words encode_codes(words value, words shared, uint32_t bits) {
    words exponent = TT_EXPONENT_FIELD(value);
    words significand = ((value & (TT_LEADING_ONE - 1)) | TT_LEADING_ONE) & (words)(exponent != 0);
    significand >>= smaller(shared - exponent, everywhere(31));
    words magnitude = smaller(TT_SHIFT_TO_EVEN(significand, 24 - bits), everywhere((1U << bits) - 1));
    /* Only a magnitude above 0 has a negative with its top bit set, and only that keeps its sign. */
    return ((value & -magnitude) >> (31 - bits) & 1U << bits) | magnitude;
}

INLINE words decode_codes(words code, uint32_t shared, uint32_t bits) {
    words magnitude = code & ((1U << bits) - 1), sign = code >> bits << 31;
    words value = to_floats(magnitude, TT_INT32) + ((shared - 127 - (bits - 1)) << 23);
    /* An exponent below 0 has borrowed from the sign. */
    return choose(magnitude == 0, sign, (value | sign) & ~(words)((integers)value >> 31));
}

/* Up to LANES elements. */
INLINE words load_elements(const uint8_t *from, tt_dtype type, size_t count) {
    return widen(load_low(from, count * tt_element_bytes(type)), tt_element_bytes(type));
}

INLINE void store_elements(uint8_t *to, words value, tt_dtype type, size_t count, bool streaming) {
    store_low(to, narrow(value, tt_element_bytes(type)), count * tt_element_bytes(type), streaming);
}

/* `bytes` is a constant power of two. */
INLINE void copy_piece(uint8_t *to, const uint8_t *from, size_t bytes, bool streaming) {
    size_t each = tt_least(bytes, VECTOR_BYTES);
    if (bytes < 16) {
        memcpy(to, from, bytes);
        return;
    }
    UNROLLED
    for (size_t i = 0; i < bytes; i += each)
        store_low(to + i, load_low(from + i, each), each, streaming);
}

#endif
