/* Each thread's part in a block of maths; see kernels/chip/recipe.h. None leaves the configuration as it found it. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_COMPUTE_H
#define TT_KERNELS_FIRMWARE_TENSIX_COMPUTE_H

#include "kernels/chip/recipe.h"
#include "kernels/firmware/tensix/thread.h"

/* A thread's own copy of the job, as private RAM is quicker than L1. */
typedef struct tt_math_job {
    tt_math math;
    tt_math_block block;
} tt_math_job;

void tt_fetch_job(tt_math_job *job);

TT_INLINE void tt_cook_job(tt_math_job *job, const tt_recipe_calls *calls, void *unit, tt_sfpu *sfpu) {
    tt_cook_block(&(tt_cook){calls, unit, sfpu, &job->math, TT_ON_BLACKHOLE, &job->block});
}

void tt_trays_start(void); /* Once, on the unpack core, which also drives the FPU. */
void tt_trays_fill(void);

#endif
