/* The predicted time of a block of maths on the coprocessor, from the instructions that the firmware issues. */
#ifndef TT_KERNELS_CHIP_CYCLES_H
#define TT_KERNELS_CHIP_CYCLES_H

#include "kernels/math.h"

/* For the SFPU to round a tile to a block float. */
enum { TT_BLOCK_ROUNDING_CYCLES = 1400 };

/* `packing` is what the packer takes for a whole tile of 16-bit values. The job's own start and end are not counted. */
uint64_t tt_chip_cycles(const tt_math *math, const tt_math_block *block, bool blackhole, uint32_t packing);

#endif
