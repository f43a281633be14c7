/* What the two plans for a pool share: in slabs (pool.c), and in place (pool_bands.c). */
#ifndef TT_SCHEDULER_REWRITE_POOL_H
#define TT_SCHEDULER_REWRITE_POOL_H

#include "graph/ops/ops.h"
#include "scheduler/rewrite/rewrite.h"

enum { N, H, W, C };

/* How much of the input `count` windows cover. */
static inline int64_t tt_window_reach(const tt_arguments *window, int dim, int64_t count) {
    return (count - 1) * window->step[dim] + (int64_t)(window->window[dim] - 1) * window->dilation[dim] + 1;
}

/* Whether it is less work to go along one dimension first, and then along the other. */
static inline bool tt_is_separable(const tt_arguments *window, int first) {
    enum { COST_OF_A_PASS = 4 }; /* in loads for each value */
    const int second = H + W - first;
    const uint64_t one = window->window[first], other = window->window[second];
    return one * window->step[second] + other + COST_OF_A_PASS < one * other;
}

/* The same values in rows, as [N, H, W, C]. */
tt_vertex *tt_derive_images(tt_deriver *d, tt_vertex *input, const uint32_t *shape);

/* The node's result; NULL, with nothing derived, if slabs are the better plan. */
tt_vertex *tt_pool_in_place(tt_deriver *d, tt_vertex *input);

#endif
