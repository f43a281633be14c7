/* The routers that a program's routes pass through: their queues, tables and memory. */
#ifndef TT_SCHEDULER_ROUTERS_H
#define TT_SCHEDULER_ROUTERS_H

#include "scheduler/fabric.h"
#include "scheduler/plane.h"

typedef struct tt_routers {
    tt_plan *plan;
    tt_program *program;
    struct tt_router_draft *(*drafts)[TT_ETHERNET_CHANNELS]; /* by chip and channel */
} tt_routers;

tt_status tt_routers_make(tt_plan *plan, tt_program *program, tt_routers *routers);

/* Whose turn it is among the gateways of a link. */
tt_status tt_routers_next_gateway(tt_routers *routers, tt_hop *first);

/* Opens a way along the hops, the first of which comes first, and gives `route` its gateway and label. */
tt_status tt_routers_add(tt_routers *routers, const tt_hops *way, tt_route *route);

/* Notes what an open way carries. Queues get slots by that. */
void tt_routers_load(tt_routers *routers, const tt_hops *hops, double bytes);

tt_status tt_routers_finish(tt_routers *routers);

#endif
