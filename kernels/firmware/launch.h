/* What the host and the firmware agree on: where a core finds its orders, and how it says how far it has come. */
#ifndef TT_KERNELS_FIRMWARE_LAUNCH_H
#define TT_KERNELS_FIRMWARE_LAUNCH_H

#include "kernels/firmware/registers.h"
#include "kernels/lane.h"

enum { TT_CORE_RUNS = TT_LANE_WAITS_FOR_SLOT + 1 }; /* a state, beside those of a lane */

/* A core writes this when it has ended, and now and then while it waits; never while it works. */
typedef struct tt_report {
    uint32_t state;
    uint32_t rounds; /* reports so far */
    struct tt_progress {
        uint32_t work, command, item; /* one of these changes whenever the core gets anywhere */
    } progress;
    struct tt_wait wait; /* of a lane that waits for a counter, */
    uint32_t reached;    /* and what it has */
    uint32_t clocks;     /* that a lane took, once it has ended */
} tt_report;

typedef struct __attribute__((aligned(64))) tt_launch {
    tt_report report;
    uint32_t stop;    /* the host sets it to end a router */
    uint32_t scratch; /* for the core's own use */
    uint32_t router;  /* the address of its setup */
    tt_lane_setup lane;
    tt_noc_name nodes[TT_NODES];
} tt_launch;

/* Addresses in L1. The link scripts put the code around them. */
enum {
    TT_LANE_LAUNCH = 0x100, /* one for each lane */
    TT_ROUTER_LAUNCH = 0x10000,
    TT_ROUTER_FLAG = 0x9004, /* Wormhole's base firmware calls the router when this becomes 1 */
    TT_ROUTER_ENTRY = 0x9040
};
_Static_assert(TT_LANE_LAUNCH + TT_LANES * sizeof(tt_launch) <= 0x1000, "the lanes' code starts there");

#endif
