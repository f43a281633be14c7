/* Small sums on sizes. */
#ifndef TT_BASE_ARITHMETIC_H
#define TT_BASE_ARITHMETIC_H

#include <stdint.h>

#define TT_COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))
#define TT_NONE UINT32_MAX /* no index */

static inline uint64_t tt_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t tt_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t tt_capped_product(uint64_t a, uint64_t b, uint64_t cap) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? cap : tt_min(product, cap);
}

static inline uint64_t tt_ceil_div(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

static inline uint64_t tt_round_up(uint64_t a, uint64_t unit) {
    return tt_ceil_div(a, unit) * unit;
}

static inline uint32_t tt_gcd(uint32_t a, uint32_t b) {
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#define TT_RANDOM_STEP 0x9e3779b97f4a7c15 /* Adding this to the state skips a number. */

/* SplitMix64: the next of a sequence that `state` decides. */
static inline uint64_t tt_random(uint64_t *state) {
    uint64_t z = *state += TT_RANDOM_STEP;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

#endif
