/* How lane 0 hands a step or a block of maths to the coprocessor's three cores. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_JOB_H
#define TT_KERNELS_FIRMWARE_TENSIX_JOB_H

#include "kernels/firmware/chip.h"
#include "kernels/math.h"

typedef enum tt_core { TT_LANE_CORE, TT_UNPACK_CORE, TT_MATH_CORE, TT_PACK_CORE } tt_core;

typedef struct tt_tile_job {
    const tt_step *step;
    uint32_t from, to;
    const tt_math *math; /* NULL for a step */
    tt_math_block block;
    union {
        uint8_t of[4]; /* by core: each clears its own when it has finished */
        uint32_t any;
    } busy;
    uint32_t scratch;
    uint32_t results; /* changes with each tile of maths, so that the host does not take a long block for stuck */
} tt_tile_job;

#define TT_TILE_JOB ((volatile tt_tile_job *)0x40)

/* A store goes to `core`. A load waits for one from `core`. */
#define TT_MAILBOX(core) TT_REGISTER(0xffec0000U + 0x1000 * (core))

TT_INLINE bool tt_tile_job_runs(void) {
    tt_refresh();
    return TT_TILE_JOB->busy.any;
}

/* Its fields may only be filled in once the last job has finished. */
TT_INLINE void tt_tile_job_start(void) {
    TT_TILE_JOB->busy.any = 1 << 8 * TT_UNPACK_CORE | 1 << 8 * TT_MATH_CORE | 1 << 8 * TT_PACK_CORE;
    tt_settle(&TT_TILE_JOB->scratch);
    TT_MAILBOX(TT_UNPACK_CORE) = 1;
}

#endif
