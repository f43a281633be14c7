#include <math.h>
#include <string.h>

#include "graph/reference.h"

enum { SIGN = 31, FRACTION_BITS = 23, FRACTION = (1 << FRACTION_BITS) - 1 };

static float float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint32_t round_to_bfloat16(uint32_t bits) {
    const uint32_t lost = bits & 0xffff, kept = bits - lost;
    const uint32_t odd = kept >> 16 & 1, nearest = lost + odd > 0x8000 ? kept + 0x10000 : kept;
    return lost && isnan(float_of(bits)) ? kept | 0x400000 : nearest;
}

static uint32_t largest(tt_dtype type) {
    return type == TT_INT32 ? INT32_MAX : (uint32_t)(((uint64_t)1 << 8 * tt_element_bytes(type)) - 1);
}

uint32_t tt_reference_constant(double value, tt_dtype type) {
    if (tt_is_float(type))
        return type == TT_BFLOAT16 ? round_to_bfloat16(bits_of((float)value)) : bits_of((float)value);
    if (isnan(value))
        return 0;
    return (uint32_t)(int64_t)fmin(fmax(value, type == TT_INT32 ? INT32_MIN : 0), largest(type));
}

/* With an integer on at least one side. */
static uint32_t convert(uint32_t element, tt_dtype from, tt_dtype to) {
    if (tt_is_float(from))
        return tt_reference_constant(float_of(element), to);
    if (tt_is_float(to))
        return tt_reference_constant(from == TT_INT32 ? (double)(int32_t)element : (double)element, to);
    return to == TT_INT32 ? element : element & largest(to);
}

void tt_reference_convert(uint32_t *elements, size_t count, tt_dtype from, tt_dtype to) {
    if (from == to)
        return;
    if (!tt_is_float(from) || !tt_is_float(to))
        for (size_t i = 0; i < count; i++)
            elements[i] = convert(elements[i], from, to);
    else if (to == TT_BFLOAT16)
        for (size_t i = 0; i < count; i++)
            elements[i] = round_to_bfloat16(elements[i]);
}

static int exponent_of(uint32_t bits) {
    return (int)(bits >> FRACTION_BITS & 0xff);
}

/* What one value reads back as from a block whose largest exponent is `shared`, with `bits` bits of magnitude. */
static uint32_t round_in_block(uint32_t value, int shared, int bits) {
    if (!exponent_of(value))
        return 0;
    const uint32_t aligned = ((value & FRACTION) | 1U << FRACTION_BITS) >> tt_min(shared - exponent_of(value), 31);
    const float magnitude = (float)tt_min(lrintf((float)aligned / (float)(1 << (24 - bits))), (1 << bits) - 1);
    const int exponent = magnitude > 0 ? shared - (bits - 1) + exponent_of(bits_of(magnitude)) - 127 : -1;
    if (exponent < 0)
        return 0;
    return (value >> SIGN << SIGN) | (uint32_t)exponent << FRACTION_BITS | (bits_of(magnitude) & FRACTION);
}

static void round_block(const tt_type *type, uint32_t *first, size_t stride, uint32_t count) {
    int shared = count < TT_FACE ? exponent_of(bits_of((float)type->pad_value)) : 0;
    for (uint32_t i = 0; i < count; i++)
        shared = exponent_of(first[i * stride]) > shared ? exponent_of(first[i * stride]) : shared;
    for (uint32_t i = 0; i < count; i++)
        first[i * stride] = round_in_block(first[i * stride], shared, type->dtype == TT_BFLOAT8_B ? 7 : 3);
}

/* A block runs along a row, or in a transposed tile down a column. */
void tt_reference_round_blocks(const tt_type *type, uint32_t *elements) {
    const size_t height = tt_height(type), width = tt_width(type), matrices = tt_matrix_count(type);
    const size_t lines = type->transposed ? width : height, length = type->transposed ? height : width;
    const size_t line_stride = type->transposed ? 1 : width, stride = type->transposed ? width : 1;
    for (size_t matrix = 0; matrix < matrices; matrix++)
        for (size_t line = 0; line < lines; line++)
            for (size_t at = 0; at < length; at += TT_FACE)
                round_block(type, elements + matrix * height * width + line * line_stride + at * stride, stride,
                            (uint32_t)tt_min(TT_FACE, length - at));
}
