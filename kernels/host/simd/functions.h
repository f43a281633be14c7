/* Functions of float32 values. Each keeps a NaN, and works on denormals as on other values. The polynomials are minimax
 * fits for the least relative error. */
#ifndef TT_KERNELS_HOST_SIMD_FUNCTIONS_H
#define TT_KERNELS_HOST_SIMD_FUNCTIONS_H

#include "kernels/host/simd/numbers.h"
#include "kernels/math.h"

INLINE floats all(float value) {
    return value - (floats){0}; /* An addition would lose the sign of -0, and so could not be left out. */
}

/* The functions take a few vectors at once, each step on all of them, as one alone would wait on its own results. */
enum { BUNCH = 4 };
#define EACH_OF(i, count) UNROLLED for (size_t i = 0; (i) < (count); (i)++)

/* The highest power comes first. */
INLINE void polynomial(floats *sum, const floats *x, size_t count, const float *factors, size_t terms) {
    EACH_OF (term, terms)
        EACH_OF (i, count)
            sum[i] = term ? multiply_add(sum[i], x[i], all(factors[term])) : all(factors[0]);
}

#define ROUNDER 0x1.8p23F /* Adding it leaves the nearest whole number in the low bits. */

INLINE floats times_power_of_two(floats value, floats whole) {
#if VECTOR_BYTES == 64
    return _mm512_scalef_ps(value, whole);
#else
    /* Unlike the power, each half of it is a normal number. */
    const words bits = (words)(whole + ROUNDER), half = bits >> 1;
    return value * (floats)((half + 127) << 23) * (floats)((bits - half + 127) << 23);
#endif
}

/* e^x = 2^n e^r, where n is the whole number nearest to x / ln 2. Below -105 it is 0, and above 89 infinite. */
INLINE void exponential(floats *x, size_t count) {
    static const float factors[] = {0.00138145627F, 0.0083687352F, 0.041668389F, 0.166665211F, 0.49999994F, 1, 1};
    const float log2_e = 1.44269502F, ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;
    floats n[BUNCH], r[BUNCH];
    EACH_OF (i, count)
        r[i] = bounded(x[i], all(-105), all(89));
    EACH_OF (i, count)
        n[i] = multiply_add(r[i], all(log2_e), all(ROUNDER)) - ROUNDER;
    EACH_OF (i, count)
        r[i] = multiply_add(n[i], all(-ln2_low), multiply_add(n[i], all(-ln2_high), r[i]));
    polynomial(x, r, count, factors, sizeof factors / sizeof *factors);
    EACH_OF (i, count)
        x[i] = times_power_of_two(x[i], n[i]);
}

INLINE void silu(floats *x, size_t count) {
    floats power[BUNCH];
    EACH_OF (i, count)
        power[i] = -x[i];
    exponential(power, count);
    EACH_OF (i, count)
        x[i] /= 1 + power[i];
}

/* e^(-x^2 / 2) = 2^n 2^r, likewise. The square is rounded, so it needs no finer reduction. Of a NaN it is 0. */
INLINE void bell_curve(floats *bell, const floats *x, size_t count) {
    static const float factors[] = {0.00132647273F, 0.00967151299F, 0.0555073358F, 0.240222424F, 0.693147004F, 1};
    const floats scale = all(-0.721347511F); /* -1 / (2 ln 2) */
    floats n[BUNCH], r[BUNCH];
    EACH_OF (i, count)
        r[i] = (floats)smaller((words)(x[i] * x[i]), (words)all(256));
    EACH_OF (i, count)
        n[i] = multiply_add(r[i], scale, all(ROUNDER)) - ROUNDER;
    EACH_OF (i, count)
        r[i] = multiply_add(r[i], scale, -n[i]);
    polynomial(bell, r, count, factors, sizeof factors / sizeof *factors);
    EACH_OF (i, count)
        bell[i] = times_power_of_two(bell[i], n[i]);
}

/* The normal distribution's tail beyond |x| is e^(-x^2 / 2) times a polynomial in 1 / (1 + 5 |x| / 16). */
INLINE void gelu(floats *x, size_t count) {
    static const float factors[] = {0.0353809148F, -0.136031449F, 0.14076899F,  -0.00491935201F,
                                    0.105621912F,  0.109602436F,  0.124915108F, 0.124661542F};
    floats t[BUNCH], power[BUNCH], sum[BUNCH];
    EACH_OF (i, count)
        t[i] = 1 / multiply_add((floats)((words)x[i] & ~TT_SIGN_BIT), all(0.3125F), all(1));
    bell_curve(power, x, count);
    polynomial(sum, t, count, factors, sizeof factors / sizeof *factors);
    EACH_OF (i, count) {
        const floats tail = power[i] * t[i] * sum[i];
        x[i] *= (floats)choose((integers)x[i] >> 31, (words)tail, (words)(1 - tail));
    }
}

/* `count` is a constant power of two. */
INLINE void apply_function(tt_operation function, floats *x, size_t count) {
    const size_t bunch = tt_least(count, BUNCH), bunches = count / bunch;
    if (function == TT_SILU)
        EACH_OF (i, bunches)
            silu(x + i * bunch, bunch);
    else if (function == TT_GELU)
        EACH_OF (i, bunches)
            gelu(x + i * bunch, bunch);
    else
        EACH_OF (i, bunches)
            exponential(x + i * bunch, bunch);
}

INLINE floats relu(floats x) {
#if VECTOR_BYTES == 64
    return _mm512_maskz_mov_ps(_mm512_cmpnle_ps_mask(x, all(0)), x);
#else
    return (floats)((words)x & ~(words)(x <= 0));
#endif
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
