/* All that is done to one buffer on one chip, kept so that what a further access conflicts with is quickly found. */
#ifndef TT_HAL_TOUCHES_H
#define TT_HAL_TOUCHES_H

#include "base/arena.h"
#include "base/bits.h"

/* The numbers are the caller's own. Waiting for one epoch of an actor must cover its earlier ones. */
typedef struct tt_touch {
    uint32_t actor, epoch;
    const tt_bits *nodes;
} tt_touch;

enum { TT_TOUCHES_IN_RUN = 16 };

typedef struct tt_touch_run {
    struct tt_touch_run *next;
    uint32_t count;
    tt_bits nodes; /* of all its items */
    tt_touch items[TT_TOUCHES_IN_RUN];
} tt_touch_run;

typedef struct tt_touch_list {
    tt_touch_run *first, *last;
    uint32_t count, distinct; /* now, and when repeats were last merged */
} tt_touch_list;

typedef struct tt_touches {
    tt_touch_list lists[2]; /* writes, and reads */
} tt_touches;

/* The nodes are copied. Touches of the same nodes by one actor may be merged into the first, with the latest epoch, so
 * a buffer that is read again and again does not gather ever more. */
tt_status tt_touches_add(tt_touches *touches, tt_arena *arena, bool writes, tt_touch touch);

/* `touch` points to each write that shares a node with `some_nodes`, and then, `with_reads`, to each such read. */
#define TT_EACH_TOUCH(touch, touches, some_nodes, with_reads) /* NOLINTBEGIN(bugprone-macro-parentheses) */            \
    for (int list_ = 0; list_ <= (with_reads); list_++)                                                                \
        for (const tt_touch_run *run_ = (touches).lists[list_].first; run_; run_ = run_->next)                         \
            if (tt_bits_meet(&run_->nodes, some_nodes))                                                                \
                for (const tt_touch *touch = run_->items; touch < run_->items + run_->count; touch++)                  \
                    if (tt_bits_meet(touch->nodes, some_nodes))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
