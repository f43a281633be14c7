/* Choosing the ways of a pass's flows on one chip: which NoC, which lane and which DRAM ports each slice uses. */
#ifndef TT_SCHEDULER_STEER_H
#define TT_SCHEDULER_STEER_H

#include "scheduler/flow.h"

/* `loads` has been started, and ends with all the flows on it. */
void tt_steer(const tt_plan *plan, const tt_vertex *leader, const tt_flows *flows, tt_loads *loads);

/* Makes moves of steered flows in their lanes' open jobs, in an order in which few meet on a link. Uses up `loads`. */
tt_status tt_dispatch(tt_work *work, const tt_vertex *leader, uint32_t chip, const tt_flows *flows, tt_loads *loads,
                      tt_arena *scratch);

#endif
