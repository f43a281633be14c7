/* Computes with random loops, streams and programs. */
#ifndef TT_TESTS_SUPPORT_RANDOM_COMPUTE_H
#define TT_TESTS_SUPPORT_RANDOM_COMPUTE_H

#include "tests/support/rig.h"

typedef struct compute_trial {
    tt_compute_draft draft;
    uint32_t results;
    uint32_t block_bytes[TT_MATH_STREAMS];
    bool far[TT_MATH_STREAMS];
    rig_buffer *buffers[TT_MATH_STREAMS];
} compute_trial;

/* Adds its buffers and its lane to an open rig. Values are so coarse that their sums are exact in any order, unless
 * they are to be `wild`: then they are of any size and kind, and go through exp, silu and gelu too. */
void add_random_compute(rig *r, compute_trial *it, uint32_t seed, bool wild);

/* After a run with coarse values: the results are the model's, to the sign of a zero if `signs` is set. */
void check_trial(rig *r, const compute_trial *it, uint32_t seed, bool signs);

#endif
