#include "kernels/firmware/tensix/sfpu.h"

#include "kernels/chip/functions.h"

enum { LANE_ROWS = 4 };

/* Dst keeps bfloat16 with its fields swapped, and the packer only leaves alone what it takes for plain bits. A block
 * float always fits, so there is nothing to round, and a NaN keeps its payload. */
static void bfloat16_to_bits(uint32_t rows) {
    for (uint32_t row = 0; row < rows; row += LANE_ROWS) {
#pragma unroll
        for (int columns = 0; columns < 2; columns++) {
            ISSUE(SFP_LOAD(0, VIEW_BFLOAT16, 0));
            ISSUE(SFP_STORE_AND_STEP(0, VIEW_HIGH_HALF, 0));
        }
    }
}

/* Leaves bit `index` of `from` in `to`. */
#define TAKE_BIT(to, from, index)                                                                                      \
    do {                                                                                                               \
        ISSUE(SFP_MOVE(to, from));                                                                                     \
        ISSUE(SFP_SHIFT_NUMBER(to, 31 - (index)));                                                                     \
        ISSUE(SFP_SHIFT_NUMBER(to, -31));                                                                              \
    } while (0)

/* The values came straight from the unpacker, so the replay buffer is free. */
static void round_to_bfloat16(uint32_t rows) {
    const uint32_t length = tt_narrowing.length + 2;
    tt_narrowing.prepare(0);
    PUSH(RECORD(length));
    ISSUE(SFP_LOAD(TT_ARGUMENT, VIEW_32_BITS, 0));
    tt_narrowing.apply(0);
    PUSH(SFP_STORE_AND_STEP(tt_narrowing.result, VIEW_HIGH_HALF, TT_HALF_ROWS / 2));
    for (uint32_t row = 0; row < rows; row += LANE_ROWS / 2)
        PUSH(REPLAY(length));
}

/* ---- Block floats: a row of Dst is a block ---- */

enum { VALUE, ODD_VALUE, SHARED, SHIFT, REST, CODE, SPARE };

static void find_shared_exponent(void) {
    ISSUE(SFP_EXPONENT(SHARED, VALUE));
    ISSUE(SFP_EXPONENT(SPARE, ODD_VALUE));
    ISSUE(SFP_SORT(SPARE, SHARED));
#pragma unroll
    for (int lanes = 1; lanes < TT_FACE / 2; lanes *= 2) {
        ISSUE(SFP_ROTATE(SPARE, SHARED));
        ISSUE(SFP_NOP);
#pragma unroll
        for (int more = 1; more < lanes; more++) {
            ISSUE(SFP_ROTATE(SPARE, SPARE));
            ISSUE(SFP_NOP);
        }
        ISSUE(SFP_SORT(SPARE, SHARED));
    }
}

/* Stores the float32 that VALUE's code will stand for, which is what tt_block_encode gives it. */
TT_INLINE void round_in_block(const int bits) {
    const int dropped = 24 - bits;
    ISSUE(SFP_EXPONENT(SHIFT, VALUE));
    ISSUE(SFP_IF(SHIFT, IF_ZERO));
    ISSUE(SFP_MOVE(VALUE, SFP_ZERO));
    ISSUE(SFP_END_IF);
    ISSUE(SFP_TAKE_FROM(SHIFT, SHARED));
    ISSUE(SFP_SIGNIFICAND(CODE, VALUE));
    ISSUE(SFP_MOVE(REST, CODE));
    ISSUE(SFP_TAKE_FROM(REST, VALUE));

    ISSUE(SFP_MOVE(SPARE, SHIFT));
    ISSUE(SFP_TAKE_FROM(SPARE, SFP_ZERO));
    ISSUE(SFP_SHIFT(CODE, SPARE));
    TAKE_BIT(SPARE, CODE, dropped);
    ISSUE(SFP_ADD(CODE, SPARE));
    ISSUE(SFP_ADD_NUMBER(CODE, CODE, -1));
    ISSUE(SFP_SHIFT_NUMBER(CODE, 1 - dropped));
    ISSUE(SFP_ADD_NUMBER(CODE, CODE, 1));
    ISSUE(SFP_SHIFT_NUMBER(CODE, -1));
    ISSUE(SFP_IF_AT_LEAST(CODE, 1 << bits, SPARE));
    ISSUE(SFP_ADD_NUMBER(CODE, CODE, -1));
    ISSUE(SFP_END_IF);

    /* The code takes the significand's place. If it has rounded up to a power of two, that carries. */
    ISSUE(SFP_SHIFT_NUMBER(CODE, dropped));
    ISSUE(SFP_SHIFT(CODE, SHIFT));
    ISSUE(SFP_ADD(REST, CODE));
    ISSUE(SFP_IF(CODE, IF_ZERO));
    ISSUE(SFP_MOVE(REST, SFP_ZERO));
    ISSUE(SFP_END_IF);
    ISSUE(SFP_IF_AT_LEAST(SHIFT, bits + 1, SPARE));
    ISSUE(SFP_MOVE(REST, SFP_ZERO));
    ISSUE(SFP_END_IF);
    ISSUE(SFP_STORE_AND_STEP(REST, VIEW_32_BITS, 0));
}

TT_INLINE void round_to_blocks(uint32_t rows, const int bits) {
    for (uint32_t row = 0; row < rows; row += LANE_ROWS) {
        ISSUE(SFP_LOAD(VALUE, VIEW_32_BITS, 0));
        ISSUE(SFP_LOAD(ODD_VALUE, VIEW_32_BITS, 2));
        find_shared_exponent();
        round_in_block(bits);
        ISSUE(SFP_MOVE(VALUE, ODD_VALUE));
        round_in_block(bits);
    }
}

void tt_sfpu_round_to_blocks(tt_dtype type, uint32_t rows) {
    if (type == TT_BFLOAT8_B)
        round_to_blocks(rows, 7);
    else
        round_to_blocks(rows, 3);
}

void tt_sfpu_finish(const tt_plan *plan, uint32_t rows) {
    if (plan->finish == TT_FINISH_BITS)
        bfloat16_to_bits(rows);
    else if (plan->finish == TT_FINISH_BFLOAT16)
        round_to_bfloat16(rows);
    else
        tt_sfpu_round_to_blocks(plan->to_type, rows);
}
