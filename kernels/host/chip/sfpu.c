/* The instructions that sweeps use. */
#include <string.h>

#include "kernels/host/chip/units.h"
#include "kernels/number.h"

enum { ROW_LANES = 8 };

#define EACH_WORKING_LANE(lane, state)                                                                                 \
    for (uint32_t lane = 0; (lane) < TT_SFPU_LANES; (lane)++)                                                          \
        if (!((state)->resting >> (lane)&1))

typedef struct fields {
    uint32_t code, to, from, mode;
    int32_t number;
} fields;

void tt_sfpu_reset(tt_sfpu_state *state) {
    for (uint32_t lane = 0; lane < TT_SFPU_LANES; lane++) {
        state->registers[SFP_ONE][lane] = 0x3f800000;
        state->registers[SFP_TWICE_THE_LANE][lane] = 2 * lane;
    }
}

/* ---- Loads, stores and constants ---- */

static void transfer(tt_sfpu_state *state, uint32_t word) {
    const uint32_t view = word >> 16 & 15, row = state->row + state->counter + (word & 0x3ff);
    const uint32_t kept = view == VIEW_32_BITS ? UINT32_MAX : 0xffff0000, shift = view == VIEW_LOW_HALF ? 16 : 0;
    uint32_t *values = state->registers[word >> 20 & 15];
    tt_face_row *rows = tt_dst_rows(state->dst, view) + (row & ~3U);
    EACH_WORKING_LANE (lane, state) {
        uint32_t *place = &rows[lane / ROW_LANES][lane % ROW_LANES * 2 + (row >> 1 & 1)];
        if (word >> 24 == SFPLOAD)
            values[lane] = *place >> shift;
        else
            *place = values[lane] << shift & kept;
    }
    state->counter += word & SFP_NEXT_LANES ? 2 : 0;
}

static void set(tt_sfpu_state *state, uint32_t word) {
    const uint32_t mode = word >> 16 & 15, half = word & 0xffff;
    uint32_t *values = state->registers[word >> 20 & 15];
    EACH_WORKING_LANE (lane, state)
        values[lane] = mode == SET_HIGH ? half << 16 : mode == SET_LOW ? half : (values[lane] & 0xffff0000) | half;
}

/* ---- Within each lane ---- */

static uint32_t shifted(uint32_t value, int32_t left) {
    return left < 0 ? value >> (-(uint32_t)left & 31) : value << (left & 31);
}

static int32_t rank(uint32_t value) {
    return (int32_t)(value & TT_SIGN_BIT ? value ^ ~TT_SIGN_BIT : value);
}

/* Returns whether the lane goes on working. */
static bool work_in_lane(tt_sfpu_state *state, fields it, uint32_t lane) {
    uint32_t *to = &state->registers[it.to][lane], *other = &state->registers[it.from][lane];
    const uint32_t from = *other;
    switch (it.code) {
    case SFPIADD:
        *to = from + (it.mode & ADD_NUMBER ? (uint32_t)it.number : it.mode & ADD_SUBTRACTS ? -*to : *to);
        return it.mode & ADD_KEEPS_LANES || !(*to & TT_SIGN_BIT) == !!(it.mode & ADD_INVERTS);
    case SFPSETCC:
        return !(from & TT_SIGN_BIT) == (it.mode == IF_NOT_NEGATIVE);
    case SFPSWAP:
        if (rank(from) < rank(*to)) {
            *other = *to;
            *to = from;
        }
        return true;
    case SFPSHFT:
        *to = shifted(*to, it.number);
        return true;
    case SFPSHFT2:
        *to = shifted(state->registers[it.number][lane], (int32_t)from);
        return true;
    case SFPSETSGN:
        *to = (from & ~TT_SIGN_BIT) | (uint32_t)it.number << 31;
        return true;
    default:
        *to = it.code == SFPAND ? *to & from : it.code == SFPOR ? *to | from : from;
        return true;
    }
}

static void transpose(tt_sfpu_state *state) {
    uint32_t before[SFP_REGISTERS][TT_SFPU_LANES];
    memcpy(before, state->registers, sizeof before);
    for (uint32_t i = 0; i < SFP_REGISTERS; i++)
        EACH_WORKING_LANE (lane, state)
            state->registers[i][lane] = before[(i & ~3U) + lane / ROW_LANES][i % 4 * ROW_LANES + lane % ROW_LANES];
}

/* ---- Instructions ----
 * A slow result only lands after the next instruction, as on silicon. On ttsim it lands at once, so a sweep that uses
 * one too soon shows up as a difference between the two. */

static void start_slow(const tt_sfpu_state *state, fields it, tt_slow_result *slow) {
    const uint32_t *from = state->registers[it.from];
    const uint32_t *a = state->registers[it.number >> 4 & 15], *b = state->registers[it.number & 15];
    slow->lanes = ~state->resting;
    slow->to = it.to;
    EACH_WORKING_LANE (lane, state)
        slow->values[lane] = it.code == SFPMAD ? tt_sfpu_multiply_add(a[lane], b[lane], from[lane], state->blackhole)
                                               : from[lane % ROW_LANES ? lane - 1 : lane + ROW_LANES - 1];
}

static void execute(tt_sfpu_state *state, uint32_t word, tt_slow_result *slow) {
    const fields it = {word >> 24, word >> 4 & 15, word >> 8 & 15, word & 15, (int32_t)(word << 8) >> 20};
    slow->lanes = 0;
    if (it.code == SFPLOAD || it.code == SFPSTORE) {
        transfer(state, word);
    } else if (it.code == SFPLOADI) {
        set(state, word);
    } else if (it.code == SFPMAD || (it.code == SFPSHFT2 && it.mode == SHIFT_ROTATES)) {
        start_slow(state, it, slow);
    } else if (it.code == SFPTRANSP) {
        transpose(state);
    } else if (it.code == SFPENCC) {
        state->resting = 0;
    } else if (it.code != SFPNOP) {
        EACH_WORKING_LANE (lane, state)
            state->resting |= (uint32_t)!work_in_lane(state, it, lane) << lane;
    }
}

static void run(tt_sfpu_state *state, uint32_t word) {
    execute(state, word, &state->slow[state->executed++ % 2]);
    const tt_slow_result *due = &state->slow[state->executed % 2];
    for (uint32_t lanes = due->lanes; lanes; lanes &= lanes - 1)
        state->registers[due->to][__builtin_ctz(lanes)] = due->values[__builtin_ctz(lanes)];
}

/* Sweeps only record while they run. */
void tt_sfpu_interpret(tt_sfpu_state *state, uint32_t instruction) {
    const uint32_t code = instruction >> 24, length = instruction >> 4 & 0x3f;
    if (state->recording < state->length)
        state->recorded[state->recording++] = instruction;
    if (code == SETC16_CODE) {
        state->row = instruction & 0xffff;
    } else if (code == SETRWC_CODE) {
        state->counter = 0;
    } else if (code == REPLAY_CODE && instruction & RECORDS) {
        state->recording = 0;
        state->length = length;
    } else if (code == REPLAY_CODE) {
        for (uint32_t i = 0; i < length; i++)
            run(state, state->recorded[i]);
    } else if (code != NOP_CODE) {
        run(state, instruction);
    }
}
