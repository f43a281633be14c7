/* The routers that a program's routes pass through: their queues, tables and memory. */
#ifndef TT_SCHEDULER_ROUTERS_H
#define TT_SCHEDULER_ROUTERS_H

#include "scheduler/fabric.h"

/* One link of a route, in the direction of travel. */
typedef struct tt_hop {
    uint32_t chip, channel;   /* the router that sends */
    uint32_t virtual_channel; /* which of the link's it uses */
    uint32_t parent;          /* the hop that leads to `chip`; TT_NONE for the first */
    bool delivers;            /* on the chip that it reaches */
} tt_hop;

typedef struct tt_routers {
    tt_plan *plan;
    tt_program *program;
    struct tt_router_draft *(*drafts)[TT_ETHERNET_CHANNELS]; /* by chip and channel */
} tt_routers;

tt_status tt_routers_make(tt_plan *plan, tt_program *program, tt_routers *routers);

/* Opens a way along the hops, the first of which comes first, and gives `route` its gateway and label. */
tt_status tt_routers_add(tt_routers *routers, const tt_hop *hops, size_t count, tt_route *route);

tt_status tt_routers_finish(tt_routers *routers);

#endif
