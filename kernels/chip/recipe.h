/* The order of the coprocessor's work on a block of maths, one result tile after another.
 *
 * One thread fills the trays of Dst with the unpacker and the FPU, one works on them with the SFPU, and one packs.
 * They follow this recipe, as do the host's model of the chip and the timing model. It is all inline, so that a thread
 * pays nothing for the calls that it leaves out. */
#ifndef TT_KERNELS_CHIP_RECIPE_H
#define TT_KERNELS_CHIP_RECIPE_H

#include "kernels/chip/sweep.h"

#define TT_RECIPE static inline __attribute__((always_inline))

/* Each is given the cook's `unit`, and any may be NULL. */
typedef struct tt_recipe_calls {
    void (*open)(void *unit, uint32_t tray);              /* before a tray is filled, */
    void (*close)(void *unit, uint32_t tray);             /* and after */
    void (*prepare)(void *unit, const tt_stream *stream); /* for placing its tiles, or with NULL for products */
    void (*place)(void *unit, uint32_t address, tt_spot to);
    /* Up to two pairs of factors wait in Src. A product takes the older, and is added to `to` or replaces it. */
    void (*fetch)(void *unit, uint32_t left, uint32_t right);
    void (*multiply)(void *unit, tt_spot to, bool adds);
    /* The result's spot holds a tile for `address`. */
    void (*deliver)(void *unit, const tt_stream *stream, uint32_t address);
} tt_recipe_calls;

/* All that is not named starts as 0. */
typedef struct tt_cook {
    const tt_recipe_calls *calls;
    void *unit;
    tt_sfpu *sfpu; /* NULL for a thread that has nothing to do with it */
    const tt_math *math;
    bool blackhole;
    tt_math_block *block; /* with the addresses of the tile in hand */
    uint32_t tray;
} tt_cook;

#define TT_COOK(cook, call, ...) ((cook)->calls->call ? (cook)->calls->call((cook)->unit, __VA_ARGS__) : (void)0)

/* Operands 0 and 1 at a point of the reduce loops. */
typedef struct tt_term {
    uint32_t left; /* in loop 0 */
    uint32_t addresses[2];
} tt_term;

TT_RECIPE void tt_next_term(tt_term *term, const tt_math *math) {
    for (uint32_t i = 0; i < 2; i++)
        term->addresses[i] += math->streams[i].strides[0];
    if (__builtin_expect(--term->left != 0, 1))
        return;
    term->left = math->counts[0];
    for (uint32_t i = 0; i < 2; i++)
        term->addresses[i] += math->streams[i].strides[1] - term->left * math->streams[i].strides[0];
}

TT_RECIPE tt_spot tt_open_tray(tt_cook *cook, bool wide) {
    const uint32_t tray = cook->tray;
    cook->tray = (tray + 1) % TT_TRAYS;
    if (cook->sfpu)
        tt_sfpu_vacate(cook->sfpu, tray);
    TT_COOK(cook, open, tray);
    return tt_tray_spot(tray, wide);
}

TT_RECIPE void tt_push_tray(tt_cook *cook, tt_spot tile, const tt_stream *stream) {
    TT_COOK(cook, close, tile.tray);
    if (cook->sfpu)
        tt_sfpu_push(cook->sfpu, tile, stream);
}

TT_RECIPE void tt_load_tile(tt_cook *cook, const tt_stream *stream, uint32_t address) {
    const tt_spot tile = tt_open_tray(cook, stream->type == TT_FLOAT32);
    TT_COOK(cook, prepare, stream);
    TT_COOK(cook, place, address, tile);
    tt_push_tray(cook, tile, stream);
}

/* The next factors are unpacked while the FPU works on these. */
TT_RECIPE void tt_multiply_term(tt_cook *cook, tt_term *term, bool more, tt_spot to, bool adds) {
    tt_next_term(term, cook->math);
    if (more)
        TT_COOK(cook, fetch, term->addresses[0], term->addresses[1]);
    TT_COOK(cook, multiply, to, adds);
}

/* Blackhole's FPU sums the products itself, in 32 bits. */
TT_RECIPE void tt_sum_on_fpu(tt_cook *cook, tt_term term, uint32_t terms) {
    const tt_spot sum = tt_open_tray(cook, true);
    if (!cook->block->first) {
        TT_COOK(cook, prepare, tt_carry_stream());
        TT_COOK(cook, place, cook->block->carry, sum);
    }
    TT_COOK(cook, prepare, 0);
    TT_COOK(cook, fetch, term.addresses[0], term.addresses[1]);
    for (uint32_t i = 0; i < terms && cook->calls->multiply; i++)
        tt_multiply_term(cook, &term, i + 1 < terms, sum, i || !cook->block->first);
    tt_push_tray(cook, sum, tt_carry_stream());
}

/* Wormhole's FPU gets a sum wrong in 32 bits if it comes to minus one unit of the last place, which no order of the
 * terms rules out. It cannot in 16 bits, so each product of two tiles is left in those, and the SFPU sums them. */
TT_RECIPE void tt_fold_on_sfpu(tt_cook *cook, tt_term term, uint32_t terms) {
    const tt_stream *stream = &cook->math->streams[0];
    const bool products = cook->math->reduction == TT_MATMUL, wide = !products && stream->type == TT_FLOAT32;
    if (!cook->block->first)
        tt_load_tile(cook, tt_carry_stream(), cook->block->carry);
    TT_COOK(cook, prepare, products ? 0 : stream);
    if (products)
        TT_COOK(cook, fetch, term.addresses[0], term.addresses[1]);
    while (terms) {
        const uint32_t count = terms < tt_tray_room(wide) ? terms : tt_tray_room(wide);
        const tt_spot first = tt_open_tray(cook, wide);
        tt_spot tile = first;
        terms -= count;
        for (uint32_t left = cook->calls->place ? count : 0; left; left--, tile.row += TT_SLOT_ROWS) {
            if (products) {
                tt_multiply_term(cook, &term, terms + left > 1, tile, false);
            } else {
                TT_COOK(cook, place, term.addresses[0], tile);
                tt_next_term(&term, cook->math);
            }
        }
        TT_COOK(cook, close, first.tray);
        if (cook->sfpu)
            tt_sfpu_fold(cook->sfpu, first, count, cook->block->last && !terms);
    }
}

TT_RECIPE void tt_cook_tile(tt_cook *cook) {
    const tt_math *math = cook->math;
    const tt_math_block *block = cook->block;
    const tt_term term = {math->counts[0], {block->addresses[0], block->addresses[1]}};
    if (math->reduction == TT_MATMUL && cook->blackhole)
        tt_sum_on_fpu(cook, term, math->counts[0] * math->counts[1]);
    else if (math->reduction)
        tt_fold_on_sfpu(cook, term, math->counts[0] * math->counts[1]);
    if (block->last && math->within && cook->sfpu)
        tt_sfpu_fold_within(cook->sfpu);
    for (uint32_t i = 0; block->last && i < math->instruction_count; i++) {
        const tt_instruction it = math->instructions[i];
        if (it.operation == TT_LOAD)
            tt_load_tile(cook, &math->streams[it.operand], block->addresses[it.operand]);
        else if (cook->sfpu)
            tt_sfpu_operate(cook->sfpu, it.operation);
    }
    const tt_stream *packed = tt_packed_stream(math, block->last);
    if (cook->sfpu)
        tt_sfpu_leave(cook->sfpu, packed);
    TT_COOK(cook, deliver, packed, tt_packed_address(block));
}

TT_RECIPE void tt_advance_streams(const tt_math *math, tt_math_block *block, uint32_t loop, uint32_t times) {
    TT_UNROLL for (uint32_t s = 0; s < TT_MATH_STREAMS; s++) block->addresses[s] +=
        times * math->streams[s].strides[loop];
}

/* False after the last. `index` has an entry for each loop, and starts as zeros. */
TT_RECIPE bool tt_next_result(const tt_math *math, uint32_t *index, tt_math_block *block) {
    block->carry += TT_CARRY_TILE_BYTES;
    for (uint32_t loop = TT_REDUCE_LOOPS; loop < TT_MATH_LOOPS; loop++) {
        if (++index[loop] < math->counts[loop]) {
            tt_advance_streams(math, block, loop, 1);
            return true;
        }
        if (index[loop] > 1)
            tt_advance_streams(math, block, loop, 1 - index[loop]);
        index[loop] = 0;
    }
    return false;
}

TT_RECIPE void tt_cook_block(tt_cook *cook) {
    uint32_t index[TT_MATH_LOOPS] = {0};
    do
        tt_cook_tile(cook);
    while (tt_next_result(cook->math, index, cook->block));
}

#endif
