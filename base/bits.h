/* A set of numbers below 256: chips, or the nodes of one chip. */
#ifndef TT_BASE_BITS_H
#define TT_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>

enum { TT_BITS = 256, TT_BITS_WORDS = TT_BITS / 64 };

typedef struct tt_bits {
    uint64_t words[TT_BITS_WORDS];
} tt_bits;

/* The sets of one member. Copying one is faster than setting a word and then reading all. */
extern const tt_bits tt_bits_alone[TT_BITS];

static inline void tt_bits_add(tt_bits *set, uint32_t bit) {
    set->words[bit / 64] |= (uint64_t)1 << (bit % 64);
}

static inline void tt_bits_remove(tt_bits *set, uint32_t bit) {
    set->words[bit / 64] &= ~((uint64_t)1 << (bit % 64));
}

static inline bool tt_bits_has(const tt_bits *set, uint32_t bit) {
    return set->words[bit / 64] >> (bit % 64) & 1;
}

static inline tt_bits tt_bits_of(uint32_t bit) {
    return tt_bits_alone[bit];
}

static inline void tt_bits_join(tt_bits *set, const tt_bits *other) {
    for (int i = 0; i < TT_BITS_WORDS; i++)
        set->words[i] |= other->words[i];
}

static inline bool tt_bits_meet(const tt_bits *a, const tt_bits *b) {
    uint64_t common = 0;
    for (int i = 0; i < TT_BITS_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common;
}

static inline bool tt_bits_within(const tt_bits *part, const tt_bits *whole) {
    uint64_t outside = 0;
    for (int i = 0; i < TT_BITS_WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return !outside;
}

static inline uint32_t tt_bits_count(const tt_bits *set) {
    uint32_t count = 0;
    for (int i = 0; i < TT_BITS_WORDS; i++)
        count += (uint32_t)__builtin_popcountll(set->words[i]);
    return count;
}

/* The first member that is `from` or more; TT_BITS if there is none. */
static inline uint32_t tt_bits_next(const tt_bits *set, uint32_t from) {
    for (; from < TT_BITS; from = (from | 63) + 1) {
        uint64_t rest = set->words[from / 64] >> (from % 64);
        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return TT_BITS;
}

#define TT_EACH_BIT(bit, set) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                         \
    for (uint32_t bit = tt_bits_next(set, 0); bit < TT_BITS; bit = tt_bits_next(set, bit + 1))

#endif
