/* Following a program's packets through its routers. */
#ifndef TT_HAL_ROUTES_H
#define TT_HAL_ROUTES_H

#include "hal/program.h"

/* NULL if the program has none there. */
const tt_router_program *tt_find_router(const tt_program *program, uint32_t chip, uint32_t node);
const tt_router_program *tt_far_router(const tt_program *program, const tt_router_program *router);

/* A receiver queue. */
typedef struct tt_arrival {
    const tt_router_program *router;
    uint32_t channel;
} tt_arrival;

/* Where a packet that is put into an outlet on `chip` lands. The outlet has been verified. */
tt_arrival tt_outlet_arrival(const tt_program *program, uint32_t chip, const tt_outlet *outlet);

/* The chips on which a lane's packets with this route are delivered. The routers have been verified, but the route
 * need not be: it fails if the route leads nowhere, back to its start, or to one queue or chip twice. */
tt_status tt_route_chips(const tt_program *program, const tt_lane_program *lane, uint32_t route, tt_bits *chips);

tt_label tt_lane_label(const tt_lane_program *lane); /* "chip 0, core (1, 2), lane 0" */

#endif
