/* Blocks of maths on host memory, in IEEE float32. */
#ifndef TT_KERNELS_HOST_MATH_H
#define TT_KERNELS_HOST_MATH_H

#include "kernels/host/step.h"
#include "kernels/math.h"

/* Of an operand's block into the stage. Without a step there is none. */
typedef struct tt_host_read {
    const tt_step *step;
    tt_host_place from, to;
} tt_host_read;

/* What is known of a block's streams. It may all be zero. */
typedef struct tt_host_feeds {
    tt_host_read skipped[TT_MOST_OPERANDS]; /* not done, so the block takes the tiles from their source */
    bool streaming;                         /* of the result, as for tt_host_step */

    /* For prefetching, which pays if the program's data is too large for the caches. */
    bool prefetching;
    bool cold[TT_MATH_STREAMS];           /* the stream is not in the stage, */
    uint32_t next_block[TT_MATH_STREAMS]; /* and its next block is likely to lie this many bytes on */
    tt_host_read next[TT_MOST_OPERANDS];
} tt_host_feeds;

bool tt_can_skip_read(const tt_math *math, uint32_t operand, const tt_step *read);

/* Does a block that the verifier has accepted, at once. `l1` is where the core's address 0 would be. */
void tt_host_math(const tt_math *math, const tt_math_block *block, uint8_t *l1, const tt_host_feeds *feeds);

#endif
