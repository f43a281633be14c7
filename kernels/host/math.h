/* Blocks of maths on host memory, in IEEE float32. */
#ifndef TT_KERNELS_HOST_MATH_H
#define TT_KERNELS_HOST_MATH_H

#include "kernels/host/step.h"
#include "kernels/math.h"

typedef struct tt_host_read {
    const tt_step *step;
    tt_host_place from, to;
} tt_host_read;

/* They change only the speed. */
typedef struct tt_math_hints {
    bool prefetching; /* the program's data is too large for the caches */
    bool cold[TT_MATH_STREAMS];           /* the stream is not in the stage, */
    uint32_t next_block[TT_MATH_STREAMS]; /* and its next block is likely to lie this many bytes on */
    bool streaming;                       /* of the result, as for tt_host_step */
    uint32_t read_count;
    tt_host_read reads[TT_MOST_OPERANDS]; /* that will be done after the block */
} tt_math_hints;

/* Does a block that the verifier has accepted, at once. `l1` is where the core's address 0 would be. */
void tt_host_math(const tt_math *math, const tt_math_block *block, uint8_t *l1, const tt_math_hints *hints);

#endif
