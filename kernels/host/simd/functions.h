/* Functions of float32 values. Each keeps a NaN, and works on denormals as on other values. The polynomials are minimax
 * fits for the least relative error. */
#ifndef TT_KERNELS_HOST_SIMD_FUNCTIONS_H
#define TT_KERNELS_HOST_SIMD_FUNCTIONS_H

#include "kernels/host/simd/numbers.h"

INLINE floats all(float value) {
    return value - (floats){0}; /* An addition would lose the sign of -0, and so could not be left out. */
}

/* The highest power comes first. */
INLINE floats polynomial(floats x, const float *factors, size_t count) {
    floats sum = all(factors[0]);
    UNROLLED
    for (size_t i = 1; i < count; i++)
        sum = multiply_add(sum, x, all(factors[i]));
    return sum;
}

/* e^x = 2^n e^r, where n is the whole number nearest to x / ln 2. */
INLINE floats exponential(floats x) {
    static const float factors[] = {0.00138145627F, 0.0083687352F, 0.041668389F, 0.166665211F, 0.49999994F, 1, 1};
    const float rounder = 0x1.8p23F, log2_e = 1.44269502F, ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;
    x = bounded(x, all(-105), all(89)); /* Past these the result is 0 or infinite. */
    const floats shifted = multiply_add(x, all(log2_e), all(rounder)), n = shifted - rounder;
    const floats r = multiply_add(n, all(-ln2_low), multiply_add(n, all(-ln2_high), x));
    const floats power = polynomial(r, factors, sizeof factors / sizeof *factors);
    /* n is in the low bits of `shifted`. Unlike 2^n, each half of it is a normal number. */
    const words half = (words)shifted >> 1, rest = (words)shifted - half;
    return power * (floats)((half + 127) << 23) * (floats)((rest + 127) << 23);
}

INLINE floats silu(floats x) {
    return x / (1 + exponential(-x));
}

/* The normal distribution's tail beyond |x| is e^(-x^2 / 2) times a polynomial in 1 / (1 + 5 |x| / 16). */
INLINE floats gelu(floats x) {
    static const float factors[] = {0.0353809148F, -0.136031449F, 0.14076899F,  -0.00491935201F,
                                    0.105621912F,  0.109602436F,  0.124915108F, 0.124661542F};
    const floats t = 1 / multiply_add((floats)((words)x & ~TT_SIGN_BIT), all(0.3125F), all(1));
    const floats tail = exponential(x * x * -0.5F) * (t * polynomial(t, factors, sizeof factors / sizeof *factors));
    return x * (floats)choose((integers)x >> 31, (words)tail, (words)(1 - tail));
}

INLINE floats relu(floats x) {
    return (floats)((words)x & ~(words)(x <= 0));
}

/* Unsigned keys in the order of the values, from 0 for -infinity up to +infinity, and then every NaN. */
INLINE words key_of(words value) {
    return (value ^ ((words)((integers)value >> 31) | TT_SIGN_BIT)) - (TT_LEADING_ONE - 1);
}

INLINE words value_of(words key) {
    key += TT_LEADING_ONE - 1;
    return key ^ (~(words)((integers)key >> 31) | TT_SIGN_BIT);
}

#endif
