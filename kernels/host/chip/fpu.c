/* The FPU's product of tiles.
 *
 * One instruction adds 16 products to a value of Dst. Each is of a few bits of either factor, which the phase chooses.
 * They are summed in two groups of 8, each cut off 10 bits below its largest exponent. An exponent of all ones is just
 * a large one, and denormals count as 0. */
#include "kernels/host/chip/units.h"
#include "kernels/number.h"

enum { GROUP = 8, PHASES = 4, BIAS = 127, NARROW_BITS = 13, NO_EXPONENT = -1000 };

/* Its value is digits * 2^(exponent - BIAS - 23), and they may be negative. */
typedef struct number {
    int32_t digits, exponent;
} number;

enum { QUAD = 4 };
typedef int32_t integers __attribute__((vector_size(QUAD * sizeof(int32_t))));
typedef float floats __attribute__((vector_size(QUAD * sizeof(float))));

/* The numbers of four columns. */
typedef struct quad {
    integers digits, exponents;
} quad;

static integers larger(integers a, integers b) {
    return a ^ ((a ^ b) & (b > a));
}

/* `count` bits of the significand, after the first `skipped`, filled up to `width`. */
static inline number part_of(uint32_t value, int skipped, int count, int width) {
    const int32_t digits = (int32_t)((value % TT_LEADING_ONE + TT_LEADING_ONE) >> (24 - skipped - count)) % (1 << count)
                           << (width - count);
    if (!TT_EXPONENT_FIELD(value))
        return (number){0, NO_EXPONENT};
    return (number){value & TT_SIGN_BIT ? -digits : digits, (int32_t)TT_EXPONENT_FIELD(value) - skipped};
}

/* Ties go away from zero, or up. */
static int32_t shift_down(int32_t digits, int32_t bits, bool away) {
    if (bits > 30)
        return 0;
    return (digits + ((1 << bits) - (away && digits < 0 && bits)) / 2) >> bits;
}

/* Of a row by four columns. Their products are small, so floats shift them exactly, each by its own amount. */
static quad sum_group(const number *left, const quad *right) {
    const int32_t half = 0x3f000000, most_shift = 30;
    integers top = {0}, digits = {0};
    for (int i = 0; i < GROUP; i++)
        top = larger(top, right[i].exponents + (left[i].exponent - BIAS));
    for (int i = 0; i < GROUP; i++) {
        const integers shift = larger(right[i].exponents + (left[i].exponent - BIAS) - top, (integers){0} - most_shift);
        const floats product =
            __builtin_convertvector(right[i].digits, floats) * (float)left[i].digits * (floats)((shift + BIAS) << 23);
        digits += __builtin_convertvector(product + (floats)(((integers)product & INT32_MIN) | half), integers);
    }
    return (quad){(digits & (top > 0)) * (1 << NARROW_BITS), top};
}

static uint32_t encode(number sum, bool wide) {
    const uint32_t magnitude = (uint32_t)(sum.digits < 0 ? -sum.digits : sum.digits);
    if (!magnitude)
        return 0;
    const int precision = wide ? 24 : 8, length = 32 - __builtin_clz(magnitude);
    const uint32_t kept = length > precision ? (uint32_t)shift_down((int32_t)magnitude, length - precision, true)
                                             : magnitude << (precision - length);
    const int32_t exponent = sum.exponent + length - 24 + (int32_t)(kept >> precision);
    if (exponent <= 0)
        return 0;
    const uint32_t bits = (uint32_t)exponent << 23 | (kept << (24 - precision)) % TT_LEADING_ONE;
    return (sum.digits < 0 ? TT_SIGN_BIT : 0) | (exponent < 0xff ? bits : TT_INFINITY_BITS);
}

static uint32_t accumulate(uint32_t dst, number first, number second, bool wide) {
    const number terms[] = {part_of(dst, 0, 24, 24), first, second};
    number sum = {0};
    for (int i = 0; i < 3; i++)
        if (terms[i].exponent > sum.exponent)
            sum.exponent = terms[i].exponent;
    for (int i = 0; i < 3; i++) {
        const int32_t digits = shift_down(terms[i].digits, sum.exponent - terms[i].exponent, i == 0);
        sum.digits += wide ? digits : shift_down(digits, NARROW_BITS, i == 0) * (1 << NARROW_BITS);
    }
    return encode(sum, wide);
}

static void add_products(uint32_t *values, const number *left, const quad *right, bool wide) {
    const quad first = sum_group(left, right), second = sum_group(left + GROUP, right + GROUP);
    for (int i = 0; i < QUAD; i++)
        values[i] = accumulate(values[i], (number){first.digits[i], first.exponents[i]},
                               (number){second.digits[i], second.exponents[i]}, wide);
}

/* The place of an element in a tile's faces. */
static uint32_t face_row(uint32_t row, uint32_t column) {
    return row / TT_FACE * TT_BAND_ROWS + column / TT_FACE * TT_FACE_ROWS + row % TT_FACE;
}

/* The left factor is split after 7 bits and has 4 more, and the right one after 5 and has 5 more. */
static void add_phase(const tt_face_row *left, const tt_face_row *right, tt_face_row *sum, int phase, bool wide) {
    number rows[TT_TILE][TT_TILE];
    quad columns[TT_TILE / QUAD][TT_TILE];
    for (uint32_t i = 0; i < TT_TILE; i++) {
        for (uint32_t j = 0; j < TT_TILE; j++) {
            const uint32_t a = left[face_row(i, j)][j % TT_FACE], b = right[face_row(i, j)][j % TT_FACE];
            rows[i][j] = phase & 2 ? part_of(a, 7, 4, 7) : part_of(a, 0, 7, 7);
            const number part = part_of(b, phase & 1 ? 5 : 0, 5, 5);
            columns[j / QUAD][i].digits[j % QUAD] = part.digits;
            columns[j / QUAD][i].exponents[j % QUAD] = part.exponent;
        }
    }
    for (uint32_t i = 0; i < TT_TILE; i++)
        for (uint32_t k = 0; k < TT_TILE; k += TT_FACE)
            for (uint32_t j = 0; j < TT_TILE; j += QUAD)
                add_products(&sum[face_row(i, j)][j % TT_FACE], rows[i] + k, columns[j / QUAD] + k, wide);
}

void tt_fpu_product(const tt_face_row *left, const tt_face_row *right, tt_face_row *sum, bool blackhole) {
    for (int i = 0; i < PHASES; i++)
        add_phase(left, right, sum, (PHASES - i - !blackhole) % PHASES, blackhole);
}
