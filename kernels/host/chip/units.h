/* The coprocessor's arithmetic. Every value is the bits of a float32. */
#ifndef TT_KERNELS_HOST_CHIP_UNITS_H
#define TT_KERNELS_HOST_CHIP_UNITS_H

#include "kernels/chip/sweep.h"

enum { TT_SFPU_LANES = 32 };

/* A tile is 64 of these, face after face. */
typedef uint32_t tt_face_row[TT_FACE];

/* No row is used in both widths at once, so the two are kept apart. 16 bits are a value's high half. */
typedef struct tt_dst {
    tt_face_row wide[TT_HALF_ROWS], narrow[2 * TT_HALF_ROWS];
} tt_dst;

static inline tt_face_row *tt_dst_rows(tt_dst *dst, uint32_t view) {
    return view == VIEW_32_BITS ? dst->wide : dst->narrow;
}

typedef struct tt_slow_result {
    uint32_t lanes, to;
    uint32_t values[TT_SFPU_LANES];
} tt_slow_result;

/* Starts as zeros, but for the first two fields. */
typedef struct tt_sfpu_state {
    tt_dst *dst;
    bool blackhole;
    uint32_t resting; /* a bit for each lane that is not working */
    uint32_t row, counter;
    uint32_t registers[SFP_TWICE_THE_LANE + 1][TT_SFPU_LANES];
    tt_slow_result slow[2]; /* of this instruction and the last, in turn */
    uint32_t executed;
    uint32_t recorded[TT_MOST_RECORDED], recording, length;
} tt_sfpu_state;

void tt_sfpu_reset(tt_sfpu_state *state);
void tt_sfpu_interpret(tt_sfpu_state *state, uint32_t instruction);

/* The SFPU's a * b + c. */
uint32_t tt_sfpu_multiply_add(uint32_t a, uint32_t b, uint32_t c, bool blackhole);

/* Adds left times right to `sum` in all four phases, as the firmware does on each chip: in 32 bits on Blackhole, and in
 * 16 on Wormhole. */
void tt_fpu_product(const tt_face_row *left, const tt_face_row *right, tt_face_row *sum, bool blackhole);

#endif
