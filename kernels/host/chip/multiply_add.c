/* The SFPU's multiply-add. It is nearly fused: the product is cut to three bits more than a float32 has, and the sum is
 * rounded to even. Denormals count as 0, going in and coming out. */
#include "kernels/host/chip/units.h"
#include "kernels/number.h"

enum { GUARD_BITS = 3, TOP_BIT = 23 + GUARD_BITS, ALL_ONES = 0xff, BIAS = 127 };

/* Its value is digits * 2^(exponent - BIAS - TOP_BIT). */
typedef struct term {
    uint32_t sign, digits;
    int exponent;
} term;

static uint32_t digits_of(uint32_t value) {
    return TT_EXPONENT_FIELD(value) ? value % TT_LEADING_ONE + TT_LEADING_ONE : 0;
}

/* What is shifted out sets the last bit, unless nothing else is left. */
static uint32_t shorten(uint64_t digits, int bits) {
    const uint32_t kept = bits < 32 ? (uint32_t)(digits >> bits) : 0;
    return kept ? kept | ((uint64_t)kept << bits != digits) : 0;
}

static term sum_of(term p, term q) {
    const int exponent = p.exponent > q.exponent ? p.exponent : q.exponent;
    const uint32_t a = shorten(p.digits, exponent - p.exponent), b = shorten(q.digits, exponent - q.exponent);
    return (term){a < b ? q.sign : p.sign, p.sign == q.sign ? a + b : a < b ? b - a : a - b, exponent};
}

/* The bits of its magnitude. The two chips lose different bits when they shift a carry back in. */
static uint32_t rounded(term sum, bool blackhole) {
    int excess = 31 - __builtin_clz(sum.digits) - TOP_BIT, exponent = sum.exponent + excess;
    if (exponent >= ALL_ONES)
        return TT_INFINITY_BITS;
    if (blackhole && exponent <= 0) {
        excess++;
        exponent = 0;
    }
    if (exponent < 0)
        return 0;
    const uint32_t noticed = blackhole ? (uint32_t)excess | 1 : 1;
    const uint32_t digits = excess > 0 ? sum.digits >> excess | !!(sum.digits & noticed) : sum.digits << -excess;
    const uint32_t bits = ((uint32_t)exponent << 23) + TT_SHIFT_TO_EVEN(digits % (1U << TOP_BIT), GUARD_BITS);
    return bits < TT_LEADING_ONE ? 0 : bits;
}

/* Blackhole has one NaN. Wormhole's has the sign of what caused it, and the sum's digits get into its payload. */
static uint32_t not_a_number(uint32_t sign, term product, term addend, bool blackhole) {
    if (blackhole)
        return 0x7fc00000;
    if (product.exponent > ALL_ONES)
        product.exponent = ALL_ONES;
    const term sum = sum_of(product, addend);
    return sign | TT_INFINITY_BITS | 1 | (sum.digits ? rounded(sum, false) : 0);
}

uint32_t tt_sfpu_multiply_add(uint32_t a, uint32_t b, uint32_t c, bool blackhole) {
    const term addend = {c & TT_SIGN_BIT, digits_of(c) << GUARD_BITS, (int)TT_EXPONENT_FIELD(c)};
    term product = {(a ^ b) & TT_SIGN_BIT, shorten((uint64_t)digits_of(a) * digits_of(b), 23 - GUARD_BITS),
                    (int)(TT_EXPONENT_FIELD(a) + TT_EXPONENT_FIELD(b)) - BIAS};
    const bool infinite = TT_EXPONENT_FIELD(a) == ALL_ONES || TT_EXPONENT_FIELD(b) == ALL_ONES;
    const bool overflows = infinite || product.exponent >= ALL_ONES;
    const bool cancels =
        (c & ~TT_SIGN_BIT) == TT_INFINITY_BITS && addend.sign != product.sign && (blackhole ? infinite : overflows);
    if (!product.digits || product.exponent < 0)
        product = (term){product.sign};

    if (tt_is_nan(a) || tt_is_nan(b) || (infinite && !product.digits) || cancels)
        return not_a_number(product.sign, product, addend, blackhole);
    if (tt_is_nan(c))
        return not_a_number(addend.sign, product, addend, blackhole);
    if (addend.exponent == ALL_ONES || (!product.digits && addend.digits))
        return c;
    if (overflows)
        return product.sign | TT_INFINITY_BITS;

    const term sum = sum_of(product, addend);
    if (!sum.digits)
        return blackhole ? product.sign & addend.sign : 0;
    const uint32_t magnitude = rounded(sum, blackhole);
    return magnitude || blackhole ? sum.sign | magnitude : 0;
}
