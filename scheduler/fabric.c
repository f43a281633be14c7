/* Choosing routes. Each demand is cut into equal shares, and each share gets a tree in one plane. The trees of demands
 * that run at the same time are grown more than once, each time against the loads of all the others. */
#include "scheduler/fabric.h"

#include <math.h>

#include "scheduler/routers.h"

enum {
    BYTES_PER_TREE = 16 << 10,   /* in all of a wave, less is not worth another link, */
    BYTES_PER_DETOUR = 64 << 10, /* nor this a longer way */
    FEW_DEMANDS = 2,             /* More would only take each other's links by their detours. */
    MOST_TREES = 64,
    SWEEPS = 3
};

struct tt_fabric {
    tt_plan *plan;
    tt_arena *arena;
    tt_routers routers;
    TT_VECTOR(tt_plane *) planes;
    tt_link_loads *loads;
    uint32_t next_plane;
    tt_map known; /* routes, by their hops */
    TT_VECTOR(tt_route *) routes;
    tt_hops branch;
    tt_ids places; /* of a tree's hops in `branch` */
};

typedef struct share {
    tt_demand *demand;
    tt_plane *plane;
    tt_tree_wish wish;
    tt_hops hops;
} share;

typedef struct wave {
    tt_fabric *fabric;
    tt_arena *scratch;
    size_t demands;
    TT_VECTOR(share) shares;
} wave;

tt_status tt_fabric_create(tt_plan *plan, tt_program *program, tt_fabric **fabric) {
    TT_NEW(&plan->round_arena, *fabric, 1);
    **fabric = (tt_fabric){.plan = plan, .arena = &plan->round_arena};
    return tt_routers_make(plan, program, &(*fabric)->routers);
}

tt_status tt_fabric_finish(tt_fabric *fabric) {
    return tt_routers_finish(&fabric->routers);
}

static tt_status find_planes(tt_fabric *fabric) {
    const tt_machine *machine = fabric->plan->machine;
    uint32_t count = 1;
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            count = (uint32_t)tt_max(count, tt_links_between(machine, chip, machine->chips[chip].links[channel].chip));
    TT_NEW(fabric->arena, fabric->loads, machine->chip_count);
    for (uint32_t index = 0; index < count; index++) {
        tt_plane *plane = NULL;
        TT_TRY(tt_plane_make(fabric->plan, index, &plane));
        TT_PUSH(fabric->arena, fabric->planes, plane);
    }
    return TT_OK;
}

tt_status tt_fabric_check(const tt_fabric *fabric, const tt_demand *demand) {
    const tt_plan *plan = fabric->plan;
    const tt_machine *machine = plan->machine;
    bool faulty = false;
    TT_EACH_BIT (chip, &demand->to) {
        if (plan->hops[demand->from * machine->chip_count + chip] != TT_NONE)
            continue;
        for (uint32_t end = 0; end < machine->chip_count * TT_ETHERNET_CHANNELS; end++)
            faulty |= machine->chips[end / TT_ETHERNET_CHANNELS].links[end % TT_ETHERNET_CHANNELS].disabled;
        return tt_error(TT_INVALID, "chip %u cannot be reached from chip %u: no Ethernet links of %s join them%s", chip,
                        demand->from, machine->name, faulty ? " without those that are disabled" : "");
    }
    return TT_OK;
}

/* ---- Shares ---- */

typedef struct choice {
    uint32_t count;
    tt_plane *planes[MOST_TREES];
    bool detours;
} choice;

/* One tree in each plane that has a shortest way. A multicast gets two, which can then come to a chip from both sides,
 * and a large unicast that has the machine to itself gets one for each disjoint way. */
static tt_status choose_planes(const wave *w, const tt_demand *demand, choice *c) {
    const tt_fabric *fabric = w->fabric;
    const uint32_t planes = (uint32_t)tt_min(demand->links, fabric->planes.count);
    const uint32_t shortest = tt_plane_distance(fabric->planes.items[0], demand->from, &demand->to);
    const bool multicast = tt_bits_count(&demand->to) > 1;
    const bool lone = !multicast && w->demands <= FEW_DEMANDS && demand->links > planes;
    uint32_t ways[TT_ETHERNET_CHANNELS] = {0};
    for (uint32_t i = 0; i < planes; i++) {
        if (lone && demand->bytes > 2 * BYTES_PER_DETOUR)
            TT_TRY(tt_plane_ways(fabric->planes.items[i], demand->from, tt_bits_next(&demand->to, 0), &ways[i]));
        else if (tt_plane_distance(fabric->planes.items[i], demand->from, &demand->to) == shortest)
            ways[i] = 1 + multicast;
    }
    for (uint32_t way = 0; way < TT_ETHERNET_CHANNELS; way++) {
        for (uint32_t i = 0; i < planes && c->count < MOST_TREES; i++) {
            const uint32_t plane = (fabric->next_plane + i) % planes;
            const uint64_t least = way && lone
                                       ? BYTES_PER_DETOUR
                                       : tt_max(BYTES_PER_TREE / w->demands, fabric->routers.program->max_payload);
            if (way < ways[plane] && (!c->count || demand->bytes >= (c->count + 1) * least)) {
                c->planes[c->count++] = fabric->planes.items[plane];
                c->detours |= way && lone;
            }
        }
    }
    if (c->detours && c->count > demand->links && demand->links < TT_ETHERNET_CHANNELS)
        c->count = demand->links;
    return TT_OK;
}

static tt_status add_shares(wave *w, tt_demand *demand) {
    choice c = {0};
    TT_TRY(choose_planes(w, demand, &c));
    for (uint32_t i = 0; i < c.count; i++)
        TT_PUSH(w->scratch, w->shares,
                (share){demand, c.planes[i], {demand->from, &demand->to, (double)demand->bytes / c.count, c.detours}});
    w->fabric->next_plane += demand->bytes ? c.count : 0;
    demand->trees = (tt_trees){0};
    return TT_OK;
}

/* What was sent earlier may or may not be over by now, so it only settles ties. */
static void fade_loads(const wave *w) {
    const uint32_t ends = w->fabric->plan->machine->chip_count * TT_ETHERNET_CHANNELS;
    double *loads = (double *)w->fabric->loads, most = 0, largest = 0;
    TT_EACH (s, w->shares)
        largest = fmax(largest, s->wish.bytes);
    for (uint32_t end = 0; end < ends && largest > 0; end++)
        most = fmax(most, loads[end]);
    for (uint32_t end = 0; end < ends && 4 * most > largest; end++)
        loads[end] *= largest / (4 * most);
}

static void add_loads(const wave *w, const share *s, double sign) {
    TT_EACH (hop, s->hops)
        w->fabric->loads[hop->chip][hop->channel] += sign * s->wish.bytes;
}

/* ---- Routes ---- */

/* The hops of a tree that lie behind the one at `first`, which leaves its root. */
static tt_status take_branch(tt_fabric *fabric, const tt_hops *tree, size_t first) {
    fabric->branch.count = fabric->places.count = 0;
    for (size_t i = 0; i < tree->count; i++) {
        tt_hop hop = tree->items[i];
        if (hop.parent != TT_NONE)
            hop.parent = fabric->places.items[hop.parent];
        const bool taken = i == first || hop.parent != TT_NONE;
        TT_PUSH(fabric->arena, fabric->places, taken ? (uint32_t)fabric->branch.count : TT_NONE);
        if (taken)
            TT_PUSH(fabric->arena, fabric->branch, hop);
    }
    return TT_OK;
}

static tt_status find_route(tt_fabric *fabric, const tt_hops *hops, tt_route **found) {
    uint32_t id = (uint32_t)fabric->routes.count;
    TT_TRY(tt_map_intern(&fabric->known, fabric->arena, hops->items, hops->count * sizeof *hops->items, &id));
    if (id == fabric->routes.count) {
        tt_route *route = NULL;
        TT_NEW(fabric->arena, route, 1);
        *route = (tt_route){id, hops->items->chip, hops->items->channel};
        TT_EACH (hop, *hops)
            if (hop->delivers)
                tt_bits_add(&route->chips, fabric->plan->machine->chips[hop->chip].links[hop->channel].chip);
        TT_PUSH(fabric->arena, fabric->routes, route);
        TT_TRY(tt_routers_add(&fabric->routers, hops, route));
    }
    *found = fabric->routes.items[id];
    return TT_OK;
}

/* Each route ends with an increment, which holds up the routers on its way. A multicast has only a part of each link,
 * so a second gateway is worth that only if it is large. */
static bool is_fed_twice(const share *s) {
    return s->wish.bytes > (tt_bits_count(s->wish.to) > 1 ? 8 * BYTES_PER_TREE : 0);
}

static tt_status open_tree(const wave *w, const share *s, double bytes) {
    tt_fabric *fabric = w->fabric;
    tt_tree tree = {0};
    for (size_t first = 0; first < s->hops.count; first++) {
        if (s->hops.items[first].parent != TT_NONE)
            continue;
        tt_route *route = NULL;
        TT_TRY(take_branch(fabric, &s->hops, first));
        if (is_fed_twice(s))
            TT_TRY(tt_routers_next_gateway(&fabric->routers, fabric->branch.items));
        TT_TRY(find_route(fabric, &fabric->branch, &route));
        tt_routers_load(&fabric->routers, &fabric->branch, bytes);
        TT_PUSH(fabric->arena, tree, route);
    }
    TT_PUSH(fabric->arena, s->demand->trees, tree);
    return TT_OK;
}

static tt_status route_wave(wave *w, tt_demand *demands) {
    tt_fabric *fabric = w->fabric;
    if (!fabric->planes.count)
        TT_TRY(find_planes(fabric));
    for (size_t i = 0; i < w->demands; i++)
        TT_TRY(add_shares(w, &demands[i]));
    fade_loads(w);
    for (int sweep = 0; sweep < (w->demands > 1 ? SWEEPS : 1); sweep++) {
        TT_EACH (s, w->shares) {
            add_loads(w, s, -1);
            TT_TRY(tt_plane_grow(s->plane, &s->wish, (const tt_link_loads *)fabric->loads, w->scratch, &s->hops));
            add_loads(w, s, 1);
        }
    }
    TT_EACH (s, w->shares) {
        const uint32_t gateways = is_fed_twice(s) && s->wish.bytes >= TT_GATEWAYS * BYTES_PER_TREE ? TT_GATEWAYS : 1;
        for (uint32_t i = 0; i < gateways; i++)
            TT_TRY(open_tree(w, s, s->wish.bytes / gateways));
    }
    return TT_OK;
}

tt_status tt_fabric_route_all(tt_fabric *fabric, tt_demand *demands, size_t count) {
    tt_arena scratch = {0};
    tt_status status = count ? route_wave(&(wave){fabric, &scratch, count}, demands) : TT_OK;
    tt_arena_release(&scratch);
    return status;
}

tt_status tt_fabric_route(tt_fabric *fabric, uint32_t from, const tt_bits *to, uint64_t bytes, uint32_t links,
                          tt_trees *trees) {
    tt_demand demand = {from, *to, bytes, links};
    TT_TRY(tt_fabric_check(fabric, &demand));
    TT_TRY(tt_fabric_route_all(fabric, &demand, 1));
    *trees = demand.trees;
    return TT_OK;
}
