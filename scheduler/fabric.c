/* Choosing routes.
 *
 * Chips are ranked by their distance from one of them, so each link leads up or down. A route goes up and then down on
 * virtual channel 0, and may do so once more on channel 1. Waits between queues then follow a fixed order and cannot
 * form a cycle; on a mesh or torus, every shortest distance can still be kept.
 *
 * A route keeps to one plane: the n-th of the parallel links between each two neighbours. */
#include "scheduler/fabric.h"

#include "base/map.h"
#include "scheduler/network.h"
#include "scheduler/routers.h"

enum {
    PHASES = 2 * TT_CHANNELS, /* up and down on each channel */
    BYTES_PER_TREE = 16 << 10 /* less is not worth another link */
};

/* The links from a chip to one neighbour. */
typedef struct bundle {
    uint32_t chip, count;
    uint8_t channels[TT_ETHERNET_CHANNELS];
} bundle;

typedef struct known_tree {
    tt_tree routes;
    TT_VECTOR(double *) loads; /* of its links */
} known_tree;

struct tt_fabric {
    tt_plan *plan;
    tt_arena *arena;
    tt_routers routers;
    tt_network states;                 /* a vertex for each chip and phase */
    TT_VECTOR(const bundle *) bundles; /* one for each of its edges */
    uint32_t planes;
    double (*loads)[TT_ETHERNET_CHANNELS]; /* bytes sent, by chip and channel */
    tt_map known;
    TT_VECTOR(known_tree) trees;
    uint32_t route_count;
    uint32_t *next_plane; /* by chip */
};

static uint32_t rank_of(const tt_plan *plan, uint32_t chip) {
    const uint32_t chips = plan->machine->chip_count, *hops = plan->hops + (size_t)chip * chips;
    uint32_t root = 0;
    while (hops[root] == TT_NONE)
        root++;
    return hops[root] * chips + chip;
}

static tt_status add_bundle(tt_fabric *fabric, uint32_t chip, uint32_t neighbour) {
    bundle *links = NULL;
    TT_NEW(fabric->arena, links, 1);
    links->chip = chip;
    /* Both ends must count the links in the same order: that of the lower chip's channels. */
    const tt_link *lower = fabric->plan->machine->chips[tt_min(chip, neighbour)].links;
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        if (lower[channel].up && lower[channel].chip == tt_max(chip, neighbour))
            links->channels[links->count++] = (uint8_t)(chip < neighbour ? channel : lower[channel].channel);
    fabric->planes = (uint32_t)tt_max(fabric->planes, links->count);
    const uint32_t down = rank_of(fabric->plan, neighbour) > rank_of(fabric->plan, chip);
    for (uint32_t phase = 0; phase < PHASES; phase++) {
        const uint32_t next = phase + (phase % 2 != down);
        if (next < PHASES) {
            TT_PUSH(fabric->arena, fabric->states.edges, (tt_edge){chip * PHASES + phase, neighbour * PHASES + next});
            TT_PUSH(fabric->arena, fabric->bundles, links);
        }
    }
    return TT_OK;
}

static tt_status find_states(tt_fabric *fabric) {
    const uint32_t chips = fabric->plan->machine->chip_count;
    fabric->states.vertex_count = chips * PHASES;
    TT_NEW(fabric->arena, fabric->loads, chips);
    TT_NEW(fabric->arena, fabric->next_plane, chips);
    for (uint32_t chip = 0; chip < chips; chip++)
        for (uint32_t other = 0; other < chips; other++)
            if (fabric->plan->hops[chip * chips + other] == 1)
                TT_TRY(add_bundle(fabric, chip, other));
    return TT_OK;
}

tt_status tt_fabric_create(tt_plan *plan, tt_program *program, tt_fabric **fabric) {
    TT_NEW(&plan->round_arena, *fabric, 1);
    **fabric = (tt_fabric){.plan = plan, .arena = &plan->round_arena};
    return tt_routers_make(plan, program, &(*fabric)->routers);
}

tt_status tt_fabric_finish(tt_fabric *fabric) {
    return tt_routers_finish(&fabric->routers);
}

static uint32_t channel_of(const tt_fabric *fabric, uint32_t edge, uint32_t plane) {
    const bundle *links = fabric->bundles.items[edge];
    return links->channels[plane % links->count];
}

static double *load_of(const tt_fabric *fabric, uint32_t edge, uint32_t plane) {
    return &fabric->loads[fabric->bundles.items[edge]->chip][channel_of(fabric, edge, plane)];
}

/* Fewest hops first, then the least loaded links, and the second channel only if it saves something. */
static void weigh(tt_fabric *fabric, uint32_t plane) {
    double most = 1;
    for (uint32_t edge = 0; edge < fabric->states.edges.count; edge++)
        most = *load_of(fabric, edge, plane) > most ? *load_of(fabric, edge, plane) : most;
    for (uint32_t edge = 0; edge < fabric->states.edges.count; edge++) {
        tt_edge *e = &fabric->states.edges.items[edge];
        e->weight = 1 + 0.1 * *load_of(fabric, edge, plane) / most + 0.01 * (e->to % PHASES >= 2);
    }
}

typedef struct search {
    uint32_t root, plane;
    uint32_t *last_edge;
    uint32_t *hop_of; /* by state, within the route that is being made */
    TT_VECTOR(tt_hop) hops;
} search;

static uint32_t nearest_state(const tt_fabric *fabric, const search *s, uint32_t chip) {
    uint32_t best = TT_NONE;
    double shortest = 0;
    for (uint32_t state = chip * PHASES; state < (chip + 1) * PHASES; state++) {
        double length = 0;
        for (uint32_t at = state; s->last_edge[at] != TT_NONE; at = fabric->states.edges.items[s->last_edge[at]].from)
            length += fabric->states.edges.items[s->last_edge[at]].weight;
        if (length > 0 && (best == TT_NONE || length < shortest)) {
            best = state;
            shortest = length;
        }
    }
    return best;
}

static uint32_t first_edge(const tt_fabric *fabric, const search *s, uint32_t state) {
    while (fabric->states.edges.items[s->last_edge[state]].from != s->root)
        state = fabric->states.edges.items[s->last_edge[state]].from;
    return s->last_edge[state];
}

/* Adds the hops that lead to a state and are not in the route yet. hop_of is 1 more than their index. */
static tt_status add_hops(tt_fabric *fabric, search *s, uint32_t state, known_tree *tree) {
    if (state == s->root || s->hop_of[state])
        return TT_OK;
    const uint32_t edge = s->last_edge[state], before = fabric->states.edges.items[edge].from;
    TT_TRY(add_hops(fabric, s, before, tree));
    TT_PUSH(fabric->arena, s->hops,
            (tt_hop){before / PHASES, channel_of(fabric, edge, s->plane), state % PHASES / 2, s->hop_of[before] - 1});
    TT_PUSH(fabric->arena, tree->loads, load_of(fabric, edge, s->plane));
    s->hop_of[state] = (uint32_t)s->hops.count;
    return TT_OK;
}

/* Takes the chips that are reached by the same first link as the lowest of `left` out of it, as one route. */
static tt_status add_route(tt_fabric *fabric, search *s, tt_bits *left, known_tree *tree) {
    const uint32_t first = first_edge(fabric, s, nearest_state(fabric, s, tt_bits_next(left, 0)));
    tt_route *route = NULL;
    TT_NEW(fabric->arena, route, 1);
    *route = (tt_route){fabric->route_count++, s->root / PHASES, channel_of(fabric, first, s->plane)};
    s->hops.count = 0;
    TT_EACH_BIT (chip, left) {
        const uint32_t state = nearest_state(fabric, s, chip);
        if (first_edge(fabric, s, state) == first) {
            TT_TRY(add_hops(fabric, s, state, tree));
            s->hops.items[s->hop_of[state] - 1].delivers = true;
            tt_bits_add(&route->chips, chip);
            tt_bits_remove(left, chip);
        }
    }
    TT_PUSH(fabric->arena, tree->routes, route);
    return tt_routers_add(&fabric->routers, s->hops.items, s->hops.count, route);
}

static tt_status find_tree(tt_fabric *fabric, uint32_t from, const tt_bits *to, uint32_t plane, known_tree **found) {
    const struct {
        tt_bits to;
        uint32_t from, plane;
    } key = {*to, from, plane};
    uint32_t index = (uint32_t)fabric->trees.count;
    TT_TRY(tt_map_intern(&fabric->known, fabric->arena, &key, sizeof key, &index));
    if (index == fabric->trees.count) {
        search s = {from * PHASES, plane};
        known_tree tree = {0};
        TT_NEW(fabric->arena, s.last_edge, fabric->states.vertex_count);
        TT_NEW(fabric->arena, s.hop_of, fabric->states.vertex_count);
        weigh(fabric, plane);
        TT_TRY(tt_network_path_tree(&fabric->states, s.root, s.last_edge));
        for (tt_bits left = *to; tt_bits_count(&left);)
            TT_TRY(add_route(fabric, &s, &left, &tree));
        TT_PUSH(fabric->arena, fabric->trees, tree);
    }
    *found = &fabric->trees.items[index];
    return TT_OK;
}

tt_status tt_fabric_route(tt_fabric *fabric, uint32_t from, const tt_bits *to, uint64_t bytes, uint32_t links,
                          tt_trees *trees) {
    const tt_machine *machine = fabric->plan->machine;
    TT_EACH_BIT (chip, to)
        if (fabric->plan->hops[from * machine->chip_count + chip] == TT_NONE)
            return tt_error(TT_INVALID, "chip %u cannot be reached from chip %u: no Ethernet links of %s join them",
                            chip, from, machine->name);
    if (!fabric->planes)
        TT_TRY(find_states(fabric));
    const uint32_t planes = (uint32_t)tt_min(links, fabric->planes);
    const uint32_t count = (uint32_t)tt_min(planes, bytes / BYTES_PER_TREE + 1);
    *trees = (tt_trees){0};
    for (uint32_t i = 0; i < count; i++) {
        known_tree *tree = NULL;
        TT_TRY(find_tree(fabric, from, to, (fabric->next_plane[from] + i) % planes, &tree));
        TT_EACH (load, tree->loads)
            **load += (double)bytes / count;
        TT_PUSH(fabric->arena, *trees, tree->routes);
    }
    fabric->next_plane[from] += bytes ? count : 0;
    return TT_OK;
}
