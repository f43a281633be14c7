/* Choosing the ways of a pass's flows on one chip: which NoC, which lane and which DRAM ports each slice uses. */
#ifndef TT_SCHEDULER_STEER_H
#define TT_SCHEDULER_STEER_H

#include "scheduler/flow.h"

/* The flows of a pass on one chip. */
typedef struct tt_traffic {
    tt_work *work;
    const tt_vertex *leader;
    uint32_t chip;
    tt_flows flows;
    tt_arena *scratch;
    uint64_t random;
    double relay_toll; /* A relay's hauls are priced at so many times those of a direct way. */
    tt_loads loads;
} tt_traffic;

/* Slices of a flow that go the same way. They become one move. */
typedef struct tt_errand {
    tt_flow *flow;
    tt_flow_way way;
    uint32_t slices;
} tt_errand;

/* Each lane does its own in the order in which they stand. */
typedef TT_VECTOR(tt_errand) tt_errands;

static inline uint32_t tt_lane_of(const tt_flow_way *way) {
    return way->node * (uint32_t)TT_LANES + way->lane;
}

/* Gives each slice a way, and leaves them all on the loads. */
void tt_steer(tt_traffic *traffic);

/* Makes errands of the steered flows, in an order in which few meet on a link. Uses up the loads. */
tt_status tt_dispatch(tt_traffic *traffic, tt_errands *ordered);

/* Makes these the flows' ways, and all that the links carry. */
void tt_load_errands(tt_traffic *traffic, const tt_errands *errands);

/* Moves one slice of a loaded errand to the best way that another lane has, if there is any, and returns its way. The
 * errand is left as it was. */
tt_flow_way tt_divert(tt_traffic *traffic, const tt_errand *errand);

/* Steers and dispatches the flows, and makes moves of them in their lanes' open jobs. */
tt_status tt_schedule_traffic(tt_traffic *traffic);

#endif
