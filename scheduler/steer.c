/* Each slice in turn takes the way that costs least, given all the others. That is done for a few rounds, and from the
 * second on a few cores are tried as relays too. */
#include "scheduler/steer.h"

#include <string.h>

enum { ROUNDS = 4, RELAYS_TRIED = 8, RELAY_LATENCY = 200 };

/* A lane's work overlaps with that of the links, and so counts for less than theirs. */
static const float lane_weight = 0.7F, relay_weight = 0.8F;

typedef struct steerer {
    const tt_plan *plan;
    const tt_vertex *leader;
    tt_loads *loads;
    uint64_t *random;
    double relay_toll;
    uint32_t shunned; /* a lane, or TT_NONE */

    tt_flow *flow; /* at hand, */
    uint32_t slice;
    uint32_t placed; /* and how many of its slices have a way */
} steerer;

/* What the slice adds to a lane: its requests, and a command unless it can join another slice's. A relay also waits
 * for each block to come and to go. */
static float lane_cycles(const steerer *s, const tt_flow_way *way) {
    const tt_costs *costs = s->loads->costs;
    const tt_flow *flow = s->flow;
    bool joins = false;
    for (uint32_t i = 0; i < s->placed; i++)
        joins |= i != s->slice && !memcmp(&flow->ways[i], way, sizeof *way);
    const float start = (float)(flow->bank_count > 1 ? costs->step : costs->brief);
    const float issue = flow->requests * (float)(flow->bank_count > 1 ? costs->across : costs->write);
    if (!tt_is_relay(flow, way))
        return lane_weight * (issue + (joins ? 0 : (float)costs->command + start));
    const float turn = 2 * ((float)costs->turn + start) + RELAY_LATENCY;
    const float turns = flow->bytes / (float)s->plan->half_bytes[way->lane];
    return relay_weight * (2 * issue + flow->bytes / (float)costs->answer_rate + turns * turn + (joins ? 0 : turn));
}

static void add_hauls(const steerer *s, const tt_flow_way *way, uint32_t count, float times) {
    tt_haul haul;
    for (uint32_t index = 0; index < count; index++)
        if (tt_flow_haul(s->flow, way, index, &haul))
            tt_haul_add(s->loads, &haul, times);
}

static void place(const steerer *s, float times) {
    const tt_flow_way *way = &s->flow->ways[s->slice];
    add_hauls(s, way, s->flow->bank_count + 1, times);
    s->loads->lanes[tt_lane_of(way)] += times * lane_cycles(s, way);
}

/* Gives the way, and the haul, the best port if it is DRAM's. */
static double price_haul(const steerer *s, tt_flow_way *way, tt_haul *haul) {
    uint32_t *end = haul->read ? &haul->from : &haul->to;
    if (!tt_is_dram(*end))
        return tt_haul_price(s->loads, haul);
    const uint32_t bank = tt_dram_bank(*end);
    double least = 0;
    for (uint32_t port = 0; port < TT_DRAM_PORTS; port++) {
        *end = tt_dram_node(bank, port);
        const double price = tt_haul_price(s->loads, haul);
        if (!port || price < least) {
            least = price;
            way->ports[bank] = (uint8_t)port;
        }
    }
    *end = tt_dram_node(bank, way->ports[bank]);
    return least;
}

/* It stops once it has come to `enough`. The hauls of several banks share links, so each is priced on top of the last.
 */
static double price_way(const steerer *s, tt_flow_way *way, double enough) {
    const tt_flow *flow = s->flow;
    const double toll = tt_is_relay(flow, way) ? s->relay_toll : 1;
    double price = 0;
    uint32_t index = 0;
    for (tt_haul haul; index <= flow->bank_count && price < enough; index++) {
        if (!tt_flow_haul(flow, way, index, &haul))
            continue;
        price += toll * price_haul(s, way, &haul);
        if (flow->bank_count > 1)
            tt_haul_add(s->loads, &haul, 1);
    }
    add_hauls(s, way, flow->bank_count > 1 ? index : 0, -1);
    return price + tt_load_price(s->loads->lanes[tt_lane_of(way)], lane_cycles(s, way));
}

static void try_lane(const steerer *s, uint32_t node, uint32_t lane, double *least) {
    if (!tt_is_worker(node) || !tt_may_work(s->leader, node) || node * TT_LANES + lane == s->shunned)
        return;
    tt_flow_way way = {(uint8_t)node, (uint8_t)lane};
    const double price = price_way(s, &way, *least);
    if (price < *least) {
        *least = price;
        s->flow->ways[s->slice] = way;
    }
}

static void try_relays(steerer *s, double *least) {
    const tt_flow *flow = s->flow;
    for (uint32_t i = 0; i < flow->slice_count; i++)
        if (tt_is_relay(flow, &flow->ways[i]))
            try_lane(s, flow->ways[i].node, flow->ways[i].lane, least);
    for (uint32_t i = 0; i < RELAYS_TRIED; i++) {
        const uint64_t random = tt_random(s->random);
        const tt_core core = tt_plan_worker(s->plan, (uint32_t)(random / TT_LANES % tt_plan_workers(s->plan)));
        try_lane(s, tt_worker_node(core.x, core.y), random % TT_LANES, least);
    }
}

static void choose_way(steerer *s, bool again) {
    const tt_flow *flow = s->flow;
    double least = __builtin_inf();
    s->placed = again ? flow->slice_count : s->slice;
    if (again) {
        place(s, -1);
        try_relays(s, &least);
    }
    for (uint32_t lane = 0; lane < TT_LANES; lane++) {
        try_lane(s, flow->home, lane, &least);
        if (flow->bank_count == 1)
            try_lane(s, flow->banks->node, lane, &least);
    }
    place(s, 1);
}

static steerer steerer_of(tt_traffic *traffic) {
    return (steerer){traffic->work->plan, traffic->leader,     &traffic->loads,
                     &traffic->random,    traffic->relay_toll, TT_NONE};
}

void tt_load_errands(tt_traffic *traffic, const tt_errands *errands) {
    steerer s = steerer_of(traffic);
    memset(s.loads->links, 0, sizeof s.loads->links);
    tt_rewind_flows(&traffic->flows);
    TT_EACH (errand, *errands) {
        s.flow = errand->flow;
        add_hauls(&s, &errand->way, s.flow->bank_count + 1, (float)errand->slices);
        for (uint32_t i = 0; i < errand->slices; i++)
            s.flow->ways[s.flow->taken++] = errand->way;
    }
}

tt_flow_way tt_divert(tt_traffic *traffic, const tt_errand *errand) {
    steerer s = steerer_of(traffic);
    s.flow = errand->flow;
    s.shunned = tt_lane_of(&errand->way);
    while (memcmp(&s.flow->ways[s.slice], &errand->way, sizeof errand->way) != 0)
        s.slice++;
    choose_way(&s, true);
    return s.flow->ways[s.slice];
}

void tt_steer(tt_traffic *traffic) {
    steerer s = steerer_of(traffic);
    tt_loads_start(s.loads, s.plan->machine, traffic->chip);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (s.slice = 0; s.slice < TT_MOST_SLICES; s.slice++) {
            TT_EACH (flow, traffic->flows) {
                s.flow = *flow;
                if (s.slice < s.flow->slice_count)
                    choose_way(&s, round > 0);
            }
        }
    }
}
