/* Blocks of maths on host memory, to the very bits that the coprocessor gives. */
#ifndef TT_KERNELS_HOST_CHIP_MODEL_H
#define TT_KERNELS_HOST_CHIP_MODEL_H

#include "kernels/math.h"

/* Does a block that the verifier has accepted, at once. `l1` is where the core's address 0 would be. */
void tt_chip_math(const tt_math *math, const tt_math_block *block, uint8_t *l1, bool blackhole);

#endif
