/* The instructions of the SFPU and its thread, which are the same on both chips, after Tenstorrent's ISA documentation.
 *
 * The SFPU has 32 lanes. They load and store the even or, 2 further on, the odd columns of four rows of Dst. */
#ifndef TT_KERNELS_CHIP_SFPU_CODE_H
#define TT_KERNELS_CHIP_SFPU_CODE_H

#include <stdint.h>

#define OPCODE(code, fields) ((uint32_t)(code) << 24 | (fields))

enum {
    NOP_CODE = 0x02,
    REPLAY_CODE = 0x04,
    SETRWC_CODE = 0x37,
    SFPLOAD = 0x70,
    SFPLOADI,
    SFPSTORE,
    SFPEXEXP = 0x77,
    SFPEXMAN,
    SFPIADD,
    SFPSHFT,
    SFPSETCC,
    SFPMOV,
    SFPAND = 0x7e,
    SFPOR,
    SFPMAD = 0x84,
    SFPSETSGN = 0x89,
    SFPENCC,
    SFPTRANSP = 0x8c,
    SFPNOP = 0x8f,
    SFPSWAP = 0x92,
    SFPSHFT2 = 0x94,
    SETC16_CODE = 0xb2
};

/* ---- Of the thread ---- */

#define NOP OPCODE(NOP_CODE, 0)

/* The next `length` instructions are kept for REPLAY, and only run now if WHILE_RUNNING is added. */
enum { TT_MOST_RECORDED = 32, RECORDS = 1, WHILE_RUNNING = 2 };
#define REPLAY(length) OPCODE(REPLAY_CODE, (length) << 4)
#define RECORD(length) (REPLAY(length) | RECORDS)

/* The FPU and the SFPU add the thread's row and its row counter to the rows that they are given. */
#define SETC16(word, value) OPCODE(SETC16_CODE, (word) << 16 | (value))
#define SET_DST_ROW(row) SETC16(1, row)
#define SETRWC(release) OPCODE(SETRWC_CODE, (release) << 22 | 15) /* zeroes the counters */

/* ---- Of the SFPU ---- */

/* Registers 0 to 7 can be written. These cannot. */
enum { SFP_REGISTERS = 8, SFP_ZERO = 9, SFP_ONE = 10, SFP_TWICE_THE_LANE = 15 };

/* Only the first view is of the 32-bit rows of Dst. A store as bfloat16 flushes denormals; the others keep all bits. */
typedef enum tt_view { VIEW_32_BITS = 4, VIEW_BFLOAT16 = 2, VIEW_LOW_HALF = 6, VIEW_HIGH_HALF = 15 } tt_view;

/* Moves the row counter on by 2 after a store. To Wormhole this is address mode 1, and to Blackhole mode 2. */
enum { SFP_NEXT_LANES = 1 << 14 };

enum { SFP_NEXT_REGISTER = 1 << 20 }; /* added to a load or store */
#define SFP_LOAD(to, view, row) OPCODE(SFPLOAD, (to) << 20 | (view) << 16 | (row))
#define SFP_STORE(from, view, row) OPCODE(SFPSTORE, (from) << 20 | (view) << 16 | (row))
#define SFP_STORE_AND_STEP(from, view, row) (SFP_STORE(from, view, row) | SFP_NEXT_LANES)

#define SFP_MINUS_ONE 0xbf800000U
enum { SET_HIGH = 0, SET_LOW = 2, CHANGE_LOW = 10 };
#define SFP_SET_HIGH(to, bits) OPCODE(SFPLOADI, (to) << 20 | SET_HIGH << 16 | (uint32_t)(bits) >> 16)
#define SFP_SET_LOW(to, bits) OPCODE(SFPLOADI, (to) << 20 | SET_LOW << 16 | (bits))
#define SFP_SET(to, bits) SFP_SET_HIGH(to, bits), OPCODE(SFPLOADI, (to) << 20 | CHANGE_LOW << 16 | ((bits)&0xffff))

#define SFP(code, to, from, number, mode) OPCODE(code, ((number)&0xfff) << 12 | (from) << 8 | (to) << 4 | (mode))
#define SFP_NOP OPCODE(SFPNOP, 0)
#define SFP_MOVE(to, from) SFP(SFPMOV, to, from, 0, 0)
#define SFP_AND(to, from) SFP(SFPAND, to, from, 0, 0)
#define SFP_OR(to, from) SFP(SFPOR, to, from, 0, 0)
#define SFP_SHIFT(to, left_by) SFP(SFPSHFT, to, left_by, 0, 0)
#define SFP_SHIFT_NUMBER(to, left) SFP(SFPSHFT, to, 0, left, 1)
#define SFP_SHIFTED(to, from, left_by) SFP(SFPSHFT2, to, left_by, from, 5)
#define SFP_EXPONENT(to, from) SFP(SFPEXEXP, to, from, 0, 1)
#define SFP_SIGNIFICAND(to, from) SFP(SFPEXMAN, to, from, 0, 0)
#define SFP_MAGNITUDE(to, from) SFP(SFPSETSGN, to, from, 0, 1)
#define SFP_MINUS_MAGNITUDE(to, from) SFP(SFPSETSGN, to, from, 1, 1)

/* Integers. Without ADD_KEEPS_LANES, only the lanes whose sum is negative go on working, or only the others. */
enum { ADD_NUMBER = 1, ADD_SUBTRACTS = 2, ADD_KEEPS_LANES = 4, ADD_INVERTS = 8 };
#define SFP_ADD(to, from) SFP(SFPIADD, to, from, 0, ADD_KEEPS_LANES)
#define SFP_ADD_NUMBER(to, from, number) SFP(SFPIADD, to, from, number, ADD_NUMBER | ADD_KEEPS_LANES)
#define SFP_TAKE_FROM(to, from) SFP(SFPIADD, to, from, 0, ADD_SUBTRACTS | ADD_KEEPS_LANES) /* to = from - to */

/* By sign and magnitude, so -0 is less than +0 and a NaN lies beyond the infinity of its sign. It takes two cycles. */
#define SFP_SORT(least, most) SFP(SFPSWAP, least, most, 0, 1)

/* Swaps row i of register j with row j of register i, in registers 0 to 3 and likewise in 4 to 7. */
#define SFP_TRANSPOSE OPCODE(SFPTRANSP, 0)

/* The next instruction cannot use the result of these two, and nothing checks that. After a rotation it is a NOP. */
enum { SHIFT_ROTATES = 3 };
#define SFP_MAD(to, a, b, plus) SFP(SFPMAD, to, plus, (a) << 4 | (b), 0)
#define SFP_ROTATE(to, from) SFP(SFPSHFT2, to, from, 0, SHIFT_ROTATES) /* up by one lane, in each row */

/* These leave only some lanes working, until SFP_END_IF. They compare integers, and overwrite `spoilt`. */
enum { IF_NEGATIVE = 0, IF_NOT_NEGATIVE = 4, IF_ZERO = 6 };
#define SFP_IF(from, condition) SFP(SFPSETCC, 0, from, 0, condition)
#define SFP_IF_GREATER(spoilt, than) SFP(SFPIADD, spoilt, than, 0, ADD_SUBTRACTS)
#define SFP_IF_AT_MOST(spoilt, limit) SFP(SFPIADD, spoilt, limit, 0, ADD_SUBTRACTS | ADD_INVERTS)
#define SFP_IF_AT_LEAST(from, number, spoilt) SFP(SFPIADD, spoilt, from, -(number), ADD_NUMBER | ADD_INVERTS)
#define SFP_END_IF SFP(SFPENCC, 0, 0, 3, 10)

#endif
