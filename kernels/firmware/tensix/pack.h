/* The packers: Wormhole has four, each with an address of its own; Blackhole has one, with four read ports. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_PACK_H
#define TT_KERNELS_FIRMWARE_TENSIX_PACK_H

#include "kernels/firmware/tensix/thread.h"

enum { TT_PACKERS = TT_BY_CHIP(4, 1), TT_ADDRESS_GPR = 4 };

/* Packer `index` starts `row` into Dst and `offset` bytes after packer 0. Its exponents take `exponent_bytes`. */
void tt_packer_configure(const tt_plan *plan, uint32_t index, uint32_t row, uint32_t offset, uint32_t exponent_bytes);

/* The rows of Dst that Y and Z count. W counts bands. */
void tt_packer_set_strides(const tt_plan *plan, uint32_t y_rows, uint32_t z_rows);

/* Where the next stream of values goes, and which band of Dst it starts in. A packer takes its address when the first
 * PACR of a stream starts, so the last stream need not have drained. */
TT_INLINE void tt_packer_aim(uint32_t address, uint32_t row) {
    if (TT_ON_BLACKHOLE) {
        TT_WRITE_CONFIG(PACK_ADDRESS, address / TT_LINE - 1, 0);
    } else {
        /* Bit 31 makes the other packers' addresses count from this one. */
        tt_tensix_set_gpr(TT_ADDRESS_GPR, 1U << 31 | (address / TT_LINE - 1));
        ISSUE(REG2FLOP(PACK_ADDRESS, TT_ADDRESS_GPR));
    }
    PUSH(SETADC(PACKERS, IN_W, row / TT_BAND_ROWS));
}

/* ---- Pack untilize, which each chip does in its own way ----
 * Y counts faces and Z rows, so PACR's own steps walk along a row of tiles, and one MOP does up to 16 rows. */

typedef struct tt_untilizer {
    uint32_t ct;      /* the width that a row has been recorded for */
    uint32_t packers; /* Wormhole: how many share the rows, */
    bool gap;         /* and whether the rows are apart */
} tt_untilizer;

void tt_untilize_configure(tt_untilizer *it, const tt_plan *plan);
void tt_untilize_record(tt_untilizer *it, const tt_plan *plan);

/* A row of `it->ct` tiles, from `row` of Dst. */
void tt_untilize(const tt_untilizer *it, const tt_plan *plan, uint32_t row, uint32_t address);

#endif
