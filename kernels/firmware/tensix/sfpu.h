/* Rounding on the SFPU, to the very bits of kernels/number.h. The packer's own rounds ties away from zero, cuts
 * bfloat4_b short, and turns NaN into infinity. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_SFPU_H
#define TT_KERNELS_FIRMWARE_TENSIX_SFPU_H

#include "kernels/firmware/tensix/thread.h"

/* The math core's address modes. */
enum { TT_MODE_STAY, TT_MODE_NEXT_LANES = SFP_NEXT_LANES >> TT_BY_CHIP(14, 13), TT_MODE_NEXT_ROWS = 3 };

/* Does the plan's finish to the first `rows` of the tile at the math core's Dst row. */
void tt_sfpu_finish(const tt_plan *plan, uint32_t rows);
void tt_sfpu_round_to_blocks(tt_dtype type, uint32_t rows);

#endif
