/* Appending commands to a list. */
#ifndef TT_HAL_ENCODE_H
#define TT_HAL_ENCODE_H

#include "hal/program.h"
#include "kernels/math.h"

typedef struct tt_move_draft {
    uint32_t pass, half_bytes;
    tt_end from, to;
    const uint8_t *from_nodes, *to_nodes;
    uint32_t loop_count, step_count;
    tt_loop loops[TT_MOST_OUTER_LOOPS];
    tt_step_draft steps[TT_MOST_STEPS];
} tt_move_draft;

typedef struct tt_compute_draft {
    uint32_t pass, parts;
    tt_math math;
    tt_move_draft feeds[TT_MATH_STREAMS]; /* by stream */
} tt_compute_draft;

tt_status tt_encode_compute(tt_arena *arena, tt_words *list, const tt_compute_draft *draft);
tt_status tt_encode_move(tt_arena *arena, tt_words *list, const tt_move_draft *draft);
tt_status tt_encode_fence(tt_arena *arena, tt_words *list);
tt_status tt_encode_post(tt_arena *arena, tt_words *list, tt_post post);

/* Any number of items, in as many commands as that takes. */
tt_status tt_encode_signals(tt_arena *arena, tt_words *list, const struct tt_signal *items, size_t count);
tt_status tt_encode_waits(tt_arena *arena, tt_words *list, const struct tt_wait *items, size_t count);

#endif
