/* Conversions of single values, in integer arithmetic: the cores have no floating point. A value is its bits, in the
 * low end of a word. A value of a block float is float32 until it is encoded with the rest of its block. */
#ifndef TT_KERNELS_NUMBER_H
#define TT_KERNELS_NUMBER_H

#include "kernels/formats.h"

#define TT_SIGN_BIT 0x80000000U
#define TT_INFINITY_BITS 0x7f800000U
#define TT_LEADING_ONE 0x800000U /* of a float32's 24-bit significand */

/* Drops the low `bits` bits, rounding to nearest with ties to even. This and the next also take vectors. */
#define TT_SHIFT_TO_EVEN(value, bits) (((value) + ((1U << ((bits)-1)) - 1) + ((value) >> (bits)&1)) >> (bits))
#define TT_EXPONENT_FIELD(value) ((value) >> 23 & 0xff)

static inline bool tt_is_nan(uint32_t value) {
    return (value & ~TT_SIGN_BIT) > TT_INFINITY_BITS;
}

static inline uint32_t tt_float_to_bfloat16(uint32_t value) {
    /* Rounding a NaN could carry into the sign, and cutting one could leave infinity. */
    return tt_is_nan(value) ? value >> 16 | 0x40 : TT_SHIFT_TO_EVEN(value, 16);
}

static inline uint32_t tt_largest_integer(tt_dtype type) {
    return type == TT_UINT8 ? UINT8_MAX : type == TT_UINT16 ? UINT16_MAX : type == TT_INT32 ? INT32_MAX : UINT32_MAX;
}

/* A word of as many elements as fit, all equal to `value`. */
static inline uint32_t tt_repeat_in_word(uint32_t value, tt_dtype type) {
    uint32_t bytes = tt_element_bytes(type);
    return bytes == 1 ? (value & 0xff) * 0x1010101 : bytes == 2 ? (value & 0xffff) * 0x10001 : value;
}

/* Toward zero, saturating. NaN gives 0. */
static inline uint32_t tt_float_to_integer(uint32_t value, tt_dtype type) {
    uint32_t exponent = TT_EXPONENT_FIELD(value);
    bool negative = value & TT_SIGN_BIT;
    if (exponent < 127 || tt_is_nan(value) || (negative && type != TT_INT32))
        return 0;
    uint32_t magnitude = exponent > 127 + 31 ? UINT32_MAX : (value << 8 | TT_SIGN_BIT) >> (127 + 31 - exponent);
    uint32_t limit = tt_largest_integer(type) + negative;
    if (magnitude > limit)
        magnitude = limit;
    return negative ? 0 - magnitude : magnitude;
}

/* To nearest, ties to even. */
static inline uint32_t tt_integer_to_float(uint32_t value, tt_dtype type) {
    if (!value)
        return 0;
    uint32_t sign = type == TT_INT32 ? value & TT_SIGN_BIT : 0;
    uint32_t magnitude = sign ? 0 - value : value;
    uint32_t exponent = 127 + 31;
    for (uint32_t shift = 16; shift; shift /= 2) {
        if (!(magnitude >> (32 - shift))) {
            magnitude <<= shift;
            exponent -= shift;
        }
    }
    /* A fraction that rounds up to 1 carries into the exponent. */
    return sign | ((exponent << 23) + TT_SHIFT_TO_EVEN(magnitude & ~TT_SIGN_BIT, 8));
}

/* Equal types keep every bit. Between integers a value wraps, and an integer reaches bfloat16 through float32. */
static inline uint32_t tt_convert(uint32_t value, tt_dtype from, tt_dtype to) {
    if (from == to)
        return value;
    if (!tt_is_float(from) && !tt_is_float(to))
        return to == TT_INT32 ? value : value & tt_largest_integer(to);
    if (tt_is_block_float(from) && to == TT_BFLOAT16)
        return value >> 16; /* It fits, and a NaN keeps its payload. */
    uint32_t wide = from == TT_BFLOAT16 ? value << 16 : tt_is_float(from) ? value : tt_integer_to_float(value, from);
    return to == TT_BFLOAT16 ? tt_float_to_bfloat16(wide) : tt_is_float(to) ? wide : tt_float_to_integer(wide, to);
}

/* ---- Block floats ----
 * A code is a sign above a magnitude of this many bits. A block's exponent is the largest exponent field in it. */

static inline uint32_t tt_magnitude_bits(tt_dtype type) {
    return type == TT_BFLOAT8_B ? 7 : 3;
}

/* As in ttnn, bits that the shift to the shared exponent loses take no part in rounding. */
static inline uint32_t tt_block_encode(uint32_t value, uint32_t shared, uint32_t bits) {
    uint32_t exponent = TT_EXPONENT_FIELD(value);
    if (!exponent || shared - exponent >= 24)
        return 0;
    uint32_t significand = ((value & (TT_LEADING_ONE - 1)) | TT_LEADING_ONE) >> (shared - exponent);
    uint32_t magnitude = TT_SHIFT_TO_EVEN(significand, 24 - bits);
    magnitude -= magnitude >> bits;
    return magnitude ? value >> 31 << bits | magnitude : 0;
}

static inline uint32_t tt_block_decode(uint32_t code, uint32_t shared, uint32_t bits) {
    uint32_t sign = code >> bits << 31;
    uint32_t significand = (code & ((1U << bits) - 1)) << (24 - bits);
    if (!significand)
        return sign;
    for (; significand < TT_LEADING_ONE; significand <<= 1, shared--)
        if (!shared)
            return 0;
    return sign | shared << 23 | (significand - TT_LEADING_ONE);
}

#endif
