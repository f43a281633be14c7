/* What a piece is to a move: a nest of loops over tiles of maths, with the place of each in every stream. */
#ifndef TT_SCHEDULER_MATHS_TASK_H
#define TT_SCHEDULER_MATHS_TASK_H

#include "scheduler/piece.h"

typedef struct tt_task_loop {
    uint32_t count;
    tt_offset strides[TT_MATH_STREAMS];
} tt_task_loop;

typedef struct tt_task {
    tt_math math;                               /* without its counts, pitches and strides */
    const tt_vertex *vertices[TT_MATH_STREAMS]; /* NULL for an operand that it lacks */
    tt_offset starts[TT_MATH_STREAMS], pitches[TT_MATH_STREAMS];
    uint32_t reduce_rank; /* the first loops; the last place in each is in the last tile of the reduction */
    uint32_t rank;
    tt_task_loop loops[TT_MOST_AXES];
} tt_task;

typedef TT_VECTOR(tt_task *) tt_tasks;

#define TT_EACH_STREAM(stream, task) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                  \
    for (uint32_t stream = 0; stream < TT_MATH_STREAMS;                                                                \
         (stream) = (stream) + 1 == (task)->math.operand_count ? TT_MATH_RESULT : (stream) + 1)

/* For putting loops in order. */
static inline uint64_t tt_result_stride(const tt_task_loop *loop) {
    return tt_stride_length(loop->strides[TT_MATH_RESULT]);
}

size_t tt_task_bytes(const tt_task *task);
void tt_task_copy(tt_task *to, const tt_task *from);
void tt_task_drop_loop(tt_task *task, uint32_t loop);

/* The part from `first` to `first + count` of a loop over the result. A loop that is left to run once goes. */
void tt_task_cut(tt_task *part, const tt_task *task, uint32_t loop, uint32_t first, uint32_t count);

/* The same result tiles in the fewest loops. */
void tt_task_merge(tt_task *task);

uint64_t tt_task_tiles(const tt_task *task, uint32_t first_loop, uint32_t end_loop);

/* Roughly, the cycles that one core takes over it. */
uint64_t tt_task_cycles(const tt_task *task);

#endif
