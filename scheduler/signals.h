/* Ways for one job to wait for another. */
#ifndef TT_SCHEDULER_SIGNALS_H
#define TT_SCHEDULER_SIGNALS_H

#include "base/map.h"
#include "scheduler/work.h"

/* A counter that one lane adds to by one route. */
typedef struct tt_tally {
    uint32_t address;
    uint32_t count; /* so far */
} tt_tally;

typedef struct tt_signaller {
    tt_work *work;
    uint32_t (*counters)[TT_FIRST_ETHERNET]; /* how many each worker has, by chip and node */
    tt_map tally_of;
    TT_VECTOR(tt_tally) tallies;
} tt_signaller;

tt_status tt_signaller_make(tt_work *work, tt_signaller *signaller);

/* Whether the lane will know by the end of its jobs so far that `earlier`, on its chip, is done. */
bool tt_is_known_done(const tt_work_lane *lane, tt_mark earlier);

/* On one chip. `later` will be the next job of its lane. */
tt_status tt_wait_on_chip(tt_signaller *signaller, tt_job *later, tt_mark earlier);

/* The gateway's job `earlier` ends with an increment on each chip of the route, behind all that it has sent that way.
 * `wait` is what lane `lane` of `node` has to wait for there. */
tt_status tt_signal_by_route(tt_signaller *signaller, tt_job *earlier, const tt_route *route, uint32_t node,
                             uint32_t lane, struct tt_wait *wait);

#endif
