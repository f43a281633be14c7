/* Each thread's part in a block of maths; see kernels/chip/recipe.h. None leaves the configuration as it found it. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_COMPUTE_H
#define TT_KERNELS_FIRMWARE_TENSIX_COMPUTE_H

#include "kernels/chip/recipe.h"
#include "kernels/firmware/tensix/thread.h"

/* A cook for the job's block. `copy` is for the maths, as private RAM is quicker than L1. */
TT_INLINE tt_cook tt_job_cook(const tt_recipe_calls *calls, void *unit, tt_math *copy) {
    *copy = *TT_TILE_JOB->math;
    return (tt_cook){calls, unit, .math = copy, .blackhole = TT_ON_BLACKHOLE,
                     .block = *(const tt_math_block *)&TT_TILE_JOB->block};
}

void tt_trays_start(void); /* Once, on the unpack core, which also drives the FPU. */
void tt_trays_fill(void);
void tt_sfpu_compute(void);

#endif
