/* Simulated time, in cycles. A zeroed clock stands at 0 with nothing to do. */
#ifndef TT_HAL_TIMING_CLOCK_H
#define TT_HAL_TIMING_CLOCK_H

#include "base/arithmetic.h"
#include "base/progress.h"
#include "base/queue.h"

/* The first member of whatever has something to do at a set time. */
typedef struct tt_alarm {
    tt_status (*ring)(struct tt_alarm *alarm);
} tt_alarm;

typedef struct tt_clock {
    tt_arena arena; /* for all that lasts as long as the simulation */
    tt_queue queue;
    uint64_t now;
} tt_clock;

static inline tt_status tt_clock_set(tt_clock *clock, tt_alarm *alarm, uint64_t time) {
    return tt_queue_put(&clock->queue, &clock->arena, tt_max(time, clock->now), alarm);
}

/* Until no alarm is set. */
static inline tt_status tt_clock_run(tt_clock *clock) {
    for (uint32_t events = 0; clock->queue.heap.count; events++) {
        TT_TRY(events % 1024 ? TT_OK : tt_progress_tell("estimating", 0, 0));
        const tt_event event = tt_queue_take(&clock->queue);
        tt_alarm *alarm = event.what;
        clock->now = event.time;
        TT_TRY(alarm->ring(alarm));
    }
    return TT_OK;
}

#endif
