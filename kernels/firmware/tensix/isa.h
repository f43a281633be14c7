/* The Tensix instructions and configuration words in use, after Tenstorrent's ISA documentation. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_ISA_H
#define TT_KERNELS_FIRMWARE_TENSIX_ISA_H

#include "kernels/chip/sfpu_code.h"
#include "kernels/firmware/chip.h"

/* Two ways to give the core's thread an instruction. A constant one can stand in the RISC-V code, rotated by two bits.
 * On ttsim only that form waits for room in the queue, so every loop has one, at most 400 instructions apart. */
#define PUSH(instruction) (TT_REGISTER(0xffe40000U) = (instruction))
#define ISSUE(instruction)                                                                                             \
    __asm__ volatile(".word %0" ::"i"((uint32_t)(instruction) << 2 | (uint32_t)(instruction) >> 30) : "memory")

/* ---- Control ---- */

#define MOP(times) OPCODE(0x01, ((times)-1) << 16)
#define AT_PLACE(place) ((place) << 14) /* of the replay buffer */
#define STALLWAIT(blocked, until_idle) OPCODE(0xa2, (blocked) << 15 | (until_idle))
#define SEMINIT(semaphore, most) OPCODE(0xa3, (most) << 20 | 4 << (semaphore))
#define SEMPOST(semaphore) OPCODE(0xa4, 4 << (semaphore))
#define SEMGET(semaphore) OPCODE(0xa5, 4 << (semaphore))
#define SEMWAIT(semaphore, condition) OPCODE(0xa6, BLOCK_ALL << 15 | 4 << (semaphore) | (condition))

enum { BLOCK_CONFIG = 0x80, BLOCK_ALL = 0x1ff };
enum { WHILE_ZERO = 1, WHILE_FULL = 2 };
enum {
    SCALAR_IDLE = 1,
    UNPACKERS_IDLE = 6,
    PACKERS_IDLE = TT_BY_CHIP(0x78, 0x8),
    FPU_IDLE = TT_BY_CHIP(0x80, 0x10),
    SFPU_IDLE = TT_BY_CHIP(0x4000, 0x800)
};

/* ---- Registers and counters ---- */

#define SETDMAREG(gpr, half, value) OPCODE(0x45, (value) << 8 | (2 * (gpr) + (half)))
#define REG2FLOP(word, gpr) OPCODE(0x48, 1 << 22 | ((word)-UNPACK_DESCRIPTOR) << 6 | (gpr)) /* Wormhole */
#define ADDDMAREG(sum, a, b) OPCODE(0x58, (sum) << 12 | (b) << 6 | (a))
#define WRCFG(word, gpr) OPCODE(0xb0, (gpr) << 16 | (word))

#define SETADC(unit, counter, value) OPCODE(0x50, (unit) << 21 | (counter) << 18 | (value))
#define CLEAR_ADC_XY(unit) OPCODE(0x51, (unit) << 21 | 15)
#define CLEAR_ADC_ZW(unit) OPCODE(0x54, (unit) << 21 | 15)
#define SETADCXX(unit, values) OPCODE(0x5e, (unit) << 21 | ((values)-1) << 10)

enum { UNPACKER_A = 1, UNPACKER_B = 2, PACKERS = 4 };
enum { IN_Y = 1, IN_Z = 2, IN_W = 3, OUT_Y = 5 };

/* ---- Unpackers, FPU and packers ---- */

#define UNPACR(last_of_tile) OPCODE(0x42, 1 << 7 | (last_of_tile) << 6 | 1)
enum { ON_UNPACKER_B = 1 << 23, UNPACK_NEXT_ROW = 1 << 21 | 1 << 17 }; /* The second steps both Y counters. */
#define UNPACR_NOP_A(what) OPCODE(0x43, what)
#define UNPACR_NOP_B(what) OPCODE(0x43, ON_UNPACKER_B | (what))
enum { SOURCE_CLEAR = 1, SOURCE_HAND_OVER = TT_BY_CHIP(7, 1 << 8) };

#define MOVA2D(row) OPCODE(0x12, (row) << 17 | 2 << 12 | (row)) /* eight rows */
#define ELWADD(mode) OPCODE(0x28, (mode) << TT_BY_CHIP(15, 14))
#define MVMUL(mode, row) OPCODE(0x26, TT_BY_CHIP((mode) % 4 << 15, (mode) << 14) | (row))
#define ZEROACC(wide, face) OPCODE(0x10, (wide) << TT_BY_CHIP(21, 18) | 1 << 19 | (face)) /* 16 rows */
enum { RELEASE_A = 1, RELEASE_B = 2 };                                                    /* for SETRWC */

/* `units` is a mask of Wormhole's packers, or of the read ports of Blackhole's one, where 0 means all four. */
#define PACR(mode, units, flags) OPCODE(0x41, (mode) << 15 | (units) << 8 | (flags))
enum { PACK_LAST = 1, PACK_FLUSH = 2, PACK_STRIDED = 1 << 17 };

/* Fields of a packer's address mode. Bits 3:0 are added to Y. */
enum { Y_CLEAR = 1 << 5, OUT_Y_STEP = 1 << 6, Z_STEP = 1 << 12, Z_CLEAR = 1 << 13 };

/* ---- Configuration ---- */

typedef enum tt_format {
    FORMAT_FLOAT32 = 0,
    FORMAT_TF32 = 4,
    FORMAT_BFLOAT16 = 5,
    FORMAT_BFLOAT8 = 6,
    FORMAT_BFLOAT4 = 7,
    FORMAT_16_BITS = 9, /* not interpreted */
    FORMAT_INT8 = 14
} tt_format;

/* Words that the threads share. */
enum {
    ALU_FORMATS = 1,
    ALU_ZEROS = 2,
    PACK_IN_XY = TT_BY_CHIP(8, 12),
    PACK_IN_ZW = TT_BY_CHIP(9, 13),
    PACK_OUT_XY = 14, /* Blackhole */
    PACK_READ = TT_BY_CHIP(14, 18),
    PACK_EDGE = TT_BY_CHIP(20, 24),
    PACK_COUNTERS = TT_BY_CHIP(24, 28), /* one for each packer */
    UNPACK_OUT_COUNTED = TT_BY_CHIP(41, 50),
    UNPACK_OUT_XY = TT_BY_CHIP(44, 56),
    UNPACK_DESCRIPTOR = TT_BY_CHIP(52, 64),
    UNPACK_DIMENSIONS = UNPACK_DESCRIPTOR + 1,
    PACK_ADDRESS = UNPACK_DESCRIPTOR + 5, /* of packer 0; its sections come before it, and its formats after */
    UNPACK_MODE = UNPACK_DESCRIPTOR + 8,
    UNPACK_FLAGS = UNPACK_DESCRIPTOR + 9,
    UNPACK_ADDRESS = UNPACK_DESCRIPTOR + 12,
    UNPACK_OUT_START = UNPACK_DESCRIPTOR + 20,
    UNPACK_X_SIZE = UNPACK_DESCRIPTOR + 22,
    UNPACKER_B_WORDS = TT_BY_CHIP(40, 48), /* from the descriptor, mode, flags and address of A to those of B */
    PACK_FIRST_ROW = TT_BY_CHIP(152, 180), /* one for each packer */
    DST_ACCESS = 220                       /* Blackhole */
};

#define ALU_FORMATS_OF(source, packed, wide) ((wide)*3U << 29 | (packed) << 25 | (source) << 21 | (source) << 17)
enum { KEEP_DENORMALS = 1 }; /* in ALU_ZEROS */
enum { UNPACK_UNCOMPRESSED = 1 << 4, UNPACK_FULL_SPEED = 2 << 4 };
enum { UNPACK_REACH = 1 << 13 }; /* of an unpacker's Y counter */

/* Words that each thread has to itself. The modes are the first of several. */
enum {
    CONFIG_BANK = 0,
    IGNORE_FORMAT_OF_A = 2, /* Blackhole */
    IGNORE_FORMAT_OF_B = 3,
    SOURCE_A_ADDRESSING = TT_BY_CHIP(3, 5),
    FIRST_PHASE = 6,     /* Wormhole */
    MATH_MODE_SWAP = 48, /* likewise */
    MATH_SOURCE_MODE = TT_BY_CHIP(7, 12),
    MATH_SOURCE_MODE_STEP = TT_BY_CHIP(2, 1),
    MATH_DST_MODE = TT_BY_CHIP(23, 28),
    PACK_MODE = TT_BY_CHIP(31, 37)
};

#endif
