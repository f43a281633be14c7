#include "hal/routes.h"

#include <stdlib.h>

static int compare_routers(const void *a, const void *b) {
    const tt_router_program *x = a, *y = b;
    return x->chip != y->chip ? (x->chip > y->chip) - (x->chip < y->chip)
                              : (x->channel > y->channel) - (x->channel < y->channel);
}

const tt_router_program *tt_find_router(const tt_program *program, uint32_t chip, uint32_t node) {
    const tt_router_program key = {chip, node - TT_FIRST_ETHERNET};
    return program->routers.count
               ? bsearch(&key, program->routers.items, program->routers.count, sizeof key, compare_routers)
               : NULL;
}

const tt_router_program *tt_far_router(const tt_program *program, const tt_router_program *router) {
    const tt_link *link = &program->machine.chips[router->chip].links[router->channel];
    return tt_find_router(program, link->chip, TT_FIRST_ETHERNET + link->channel);
}

tt_arrival tt_outlet_arrival(const tt_program *program, uint32_t chip, const tt_outlet *outlet) {
    const tt_router_program *near = tt_find_router(program, chip, outlet->node);
    return (tt_arrival){tt_far_router(program, near), near->setup->senders[outlet->filled - TT_STREAM_FILLED].channel};
}

typedef struct follower {
    const tt_program *program;
    uint32_t route;
    tt_bits chips;                                   /* delivered on, and the first */
    tt_bits seen[TT_ETHERNET_CHANNELS][TT_CHANNELS]; /* by chip */
} follower;

static tt_status follow(follower *f, uint32_t chip, const tt_outlet *outlet) {
    const tt_arrival at = tt_outlet_arrival(f->program, chip, outlet);
    const tt_router_setup *setup = at.router->setup;
    const uint32_t here = at.router->chip,
                   actions = f->route < setup->route_count ? setup->table[f->route][at.channel] : 0;
    tt_bits *seen = &f->seen[at.router->channel][at.channel];
    if (!actions)
        return tt_error(TT_INVALID, "route %u leads nowhere from chip %u", f->route, here);
    if (tt_bits_has(seen, here) || (actions & TT_ROUTE_DELIVER && tt_bits_has(&f->chips, here)))
        return tt_error(TT_INVALID, "route %u comes to chip %u twice", f->route, here);
    tt_bits_add(seen, here);
    if (actions & TT_ROUTE_DELIVER)
        tt_bits_add(&f->chips, here);
    for (uint32_t i = 0; i < setup->outlet_count; i++)
        if (actions >> i & 1)
            TT_TRY(follow(f, here, &setup->outlets[i]));
    return TT_OK;
}

tt_status tt_route_chips(const tt_program *program, const tt_lane_program *lane, uint32_t route, tt_bits *chips) {
    if (!lane->outlet.slots)
        return tt_error(TT_INVALID, "it sends packets, but the lane has no outlet");
    follower f = {program, route, tt_bits_of(lane->chip)};
    TT_TRY(follow(&f, lane->chip, &lane->outlet));
    tt_bits_remove(&f.chips, lane->chip);
    *chips = f.chips;
    return TT_OK;
}

tt_label tt_lane_label(const tt_lane_program *lane) {
    return tt_label_of("chip %u, %s, lane %u", lane->chip, tt_node_label(lane->node).text, lane->lane);
}
