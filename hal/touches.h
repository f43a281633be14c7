/* All that is done to one buffer on one chip, kept so that what a further access conflicts with is quickly found. */
#ifndef TT_HAL_TOUCHES_H
#define TT_HAL_TOUCHES_H

#include "base/arena.h"
#include "base/bits.h"

typedef struct tt_touch {
    uint32_t actor, epoch; /* numbers of the caller's own */
    bool writes;
    tt_bits nodes;
} tt_touch;

enum { TT_TOUCHES_IN_RUN = 12 };

typedef struct tt_touch_run {
    struct tt_touch_run *next;
    uint32_t count;
    tt_bits nodes[2]; /* that are written, and that are touched in any way */
    tt_touch items[TT_TOUCHES_IN_RUN];
} tt_touch_run;

typedef struct tt_touches {
    tt_touch_run *first, *last;
} tt_touches;

tt_status tt_touches_add(tt_touches *touches, tt_arena *arena, const tt_touch *touch);

/* `touch` points to each that shares a node with `some_nodes`, and that writes unless `with_reads`. */
#define TT_EACH_TOUCH(touch, touches, some_nodes, with_reads) /* NOLINTBEGIN(bugprone-macro-parentheses) */            \
    for (const tt_touch_run *run_ = (touches).first; run_; run_ = run_->next)                                          \
        if (tt_bits_meet(&run_->nodes[with_reads], some_nodes))                                                        \
            for (const tt_touch *touch = run_->items; touch < run_->items + run_->count; touch++)                      \
                if ((touch->writes || (with_reads)) && tt_bits_meet(&touch->nodes, some_nodes))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
