/* A lower bound on a program's time: what its transfers need on any routes, in any order, at the hardware's peak. */
#ifndef TT_SCHEDULER_BOUND_H
#define TT_SCHEDULER_BOUND_H

#include "hal/timing/timing.h"

typedef struct tt_bound {
    uint64_t cycles;
    tt_label reason; /* such as "the ports out of core (0, 0) of chip 0" */
} tt_bound;

/* The worst of each core's ports, each DRAM channel, the links around each rectangle of a chip's routers, and the
 * Ethernet links around each chip and across the machine. Latency and work in L1 count as free. */
tt_status tt_find_bound(const tt_program *program, const tt_timing *timing, tt_bound *bound);

#endif
