/* Chips are ranked by their distance from one of them, so each link leads up or down. A route goes up and then down on
 * virtual channel 0, and may do so once more on channel 1. Waits between queues then follow a fixed order and cannot
 * form a cycle; on a mesh, ring or torus, every shortest distance can still be kept. Ways are therefore looked for
 * among states: a chip, and the phase that a packet is in when it gets there. */
#include "scheduler/plane.h"

#include <math.h>
#include <string.h>

#include "scheduler/network.h"

enum {
    PHASES = 2 * TT_CHANNELS, /* up and down on each channel */
    CHIPS_PER_SEARCH = 32     /* On larger machines, one search from a chip has to serve several trees. */
};

struct tt_plane {
    tt_arena *arena;
    tt_network chips, states;
    uint32_t *hops;  /* between chips */
    tt_ids channels; /* by edge between states */
    struct chip_state {
        tt_ids inbound;      /* edges */
        uint32_t *last_edge; /* by state, in the latest search from the chip */
        uint32_t searches_saved;
    } * of;
    const struct chip_state *searched; /* last */
    uint32_t *hop_of; /* by state: 1 more than the index of the hop that leads there in the tree at hand; or 0 */
};

static uint32_t distance(const tt_plane *plane, uint32_t from, uint32_t to) {
    return plane->hops[from * plane->chips.vertex_count + to];
}

static uint32_t rank_of(const tt_plane *plane, uint32_t chip) {
    uint32_t root = 0;
    while (distance(plane, chip, root) == TT_NONE)
        root++;
    return distance(plane, chip, root) * plane->chips.vertex_count + chip;
}

/* Both ends must count the links in the same order: that of the lower chip's channels. */
static tt_status find_links(tt_plane *plane, const tt_machine *machine, uint32_t index, tt_ids *channels) {
    for (uint32_t chip = 0; chip < machine->chip_count; chip++) {
        uint8_t counts[TT_MOST_CHIPS] = {0};
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++) {
            const tt_link link = machine->chips[chip].links[channel];
            if (!link.up || link.chip < chip || counts[link.chip]++ != index)
                continue;
            TT_PUSH(plane->arena, plane->chips.edges, (tt_edge){chip, link.chip});
            TT_PUSH(plane->arena, *channels, channel);
            TT_PUSH(plane->arena, plane->chips.edges, (tt_edge){link.chip, chip});
            TT_PUSH(plane->arena, *channels, link.channel);
        }
    }
    return TT_OK;
}

static tt_status add_states(tt_plane *plane, const tt_edge *link, uint32_t channel) {
    const uint32_t down = rank_of(plane, link->to) > rank_of(plane, link->from);
    for (uint32_t phase = 0; phase < PHASES; phase++) {
        const uint32_t next = phase + (phase % 2 != down);
        if (next < PHASES) {
            TT_PUSH(plane->arena, plane->of[link->to].inbound, (uint32_t)plane->states.edges.count);
            TT_PUSH(plane->arena, plane->states.edges,
                    (tt_edge){link->from * PHASES + phase, link->to * PHASES + next});
            TT_PUSH(plane->arena, plane->channels, channel);
        }
    }
    return TT_OK;
}

tt_status tt_plane_make(tt_plan *plan, uint32_t index, tt_plane **made) {
    const uint32_t chips = plan->machine->chip_count;
    tt_arena *arena = &plan->round_arena;
    tt_plane *plane = NULL;
    tt_ids channels = {0};
    TT_NEW(arena, plane, 1);
    *plane = (tt_plane){arena, {chips}, {chips * PHASES}};
    TT_NEW(arena, plane->hops, (size_t)chips * chips);
    TT_NEW(arena, plane->of, chips);
    TT_NEW(arena, plane->hop_of, plane->states.vertex_count);
    TT_TRY(find_links(plane, plan->machine, index, &channels));
    TT_TRY(tt_network_hops(&plane->chips, plane->hops));
    for (size_t i = 0; i < channels.count; i++)
        TT_TRY(add_states(plane, &plane->chips.edges.items[i], channels.items[i]));
    *made = plane;
    return TT_OK;
}

uint32_t tt_plane_distance(const tt_plane *plane, uint32_t from, const tt_bits *to) {
    uint32_t most = 0;
    TT_EACH_BIT (chip, to)
        most = (uint32_t)tt_max(most, distance(plane, from, chip));
    return most;
}

tt_status tt_plane_ways(const tt_plane *plane, uint32_t from, uint32_t to, uint32_t *count) {
    return tt_network_flow(&plane->chips, from, to, count);
}

/* ---- Trees ---- */

typedef struct grower {
    tt_plane *plane;
    const tt_tree_wish *wish;
    const tt_link_loads *loads;
    tt_arena *arena;
    tt_hops *hops;
    const uint32_t *last_edge; /* NULL until a search is needed */
} grower;

static const tt_edge *edge_at(const grower *g, uint32_t edge) {
    return &g->plane->states.edges.items[edge];
}

static double load_of(const grower *g, uint32_t edge) {
    return g->loads[edge_at(g, edge)->from / PHASES][g->plane->channels.items[edge]];
}

static bool is_in_tree(const grower *g, uint32_t state) {
    return state == g->wish->from * PHASES || g->plane->hop_of[state];
}

static tt_status add_hop(grower *g, uint32_t edge) {
    const tt_edge *e = edge_at(g, edge);
    uint32_t *hop_of = g->plane->hop_of;
    TT_PUSH(g->arena, *g->hops,
            (tt_hop){e->from / PHASES, g->plane->channels.items[edge], e->to % PHASES / 2, hop_of[e->from] - 1});
    hop_of[e->to] = (uint32_t)g->hops->count;
    return TT_OK;
}

/* Fewest hops first, then the fullest links least, and the second channel only if it saves something. Returns whether
 * any weight has changed. */
static bool weigh(const grower *g) {
    tt_plane *plane = g->plane;
    bool changed = false;
    double most = 1;
    for (uint32_t edge = 0; edge < plane->states.edges.count; edge++)
        most = fmax(most, load_of(g, edge));
    for (uint32_t edge = 0; edge < plane->states.edges.count; edge++) {
        tt_edge *e = &plane->states.edges.items[edge];
        const double full = load_of(g, edge) / fmax(most, g->wish->bytes), squared = full * full;
        const double weight = 1 + (g->wish->detours ? 64 : 0.125) * squared * squared + 1e-4 * (e->to % PHASES >= 2);
        changed |= weight != e->weight;
        e->weight = weight;
    }
    return changed;
}

static tt_status search(grower *g) {
    tt_plane *plane = g->plane;
    struct chip_state *from = &plane->of[g->wish->from];
    const uint32_t size = plane->chips.vertex_count / CHIPS_PER_SEARCH;
    const bool reuses = from->last_edge && !g->wish->detours && ++from->searches_saved < size * size * size;
    if (!from->last_edge)
        TT_NEW(plane->arena, from->last_edge, plane->states.vertex_count);
    g->last_edge = from->last_edge;
    if (reuses)
        return TT_OK;
    from->searches_saved = g->wish->detours ? size * size * size : 0;
    if (!weigh(g) && plane->searched == from)
        return TT_OK;
    plane->searched = from;
    return tt_network_path_tree(&plane->states, g->wish->from * PHASES, from->last_edge);
}

/* TT_NONE if every way there makes too many turns. */
static uint32_t nearest_state(const grower *g, uint32_t chip) {
    uint32_t best = TT_NONE;
    double shortest = INFINITY;
    for (uint32_t state = chip * PHASES; state < (chip + 1) * PHASES; state++) {
        double length = 0;
        for (uint32_t at = state; g->last_edge[at] != TT_NONE; at = edge_at(g, g->last_edge[at])->from)
            length += edge_at(g, g->last_edge[at])->weight;
        if (length > 0 && length < shortest) {
            best = state;
            shortest = length;
        }
    }
    return best;
}

static tt_status add_way(grower *g, uint32_t state) {
    if (is_in_tree(g, state))
        return TT_OK;
    TT_TRY(add_way(g, edge_at(g, g->last_edge[state])->from));
    return add_hop(g, g->last_edge[state]);
}

/* The least loaded link by which the tree can reach a chip without a detour; TT_NONE if there is none. */
static uint32_t nearest_branch(const grower *g, uint32_t chip) {
    const tt_plane *plane = g->plane;
    uint32_t best = TT_NONE;
    double lightest = INFINITY;
    TT_EACH (edge, plane->of[chip].inbound) {
        const tt_edge *e = edge_at(g, *edge);
        const double load = load_of(g, *edge) + (g->wish->bytes + 1) / 16 * (e->to % PHASES);
        if (is_in_tree(g, e->from) && load < lightest &&
            distance(plane, g->wish->from, e->from / PHASES) < distance(plane, g->wish->from, chip)) {
            best = *edge;
            lightest = load;
        }
    }
    return best;
}

static tt_status reach(grower *g, uint32_t chip) {
    const uint32_t branch = g->wish->detours ? TT_NONE : nearest_branch(g, chip);
    if (branch == TT_NONE && !g->last_edge)
        TT_TRY(search(g));
    const uint32_t state = branch == TT_NONE ? nearest_state(g, chip) : edge_at(g, branch)->to;
    if (state == TT_NONE)
        return tt_error(TT_INTERNAL, "no route leads from chip %u to chip %u", g->wish->from, chip);
    if (!is_in_tree(g, state))
        TT_TRY(branch == TT_NONE ? add_way(g, state) : add_hop(g, branch));
    g->hops->items[g->plane->hop_of[state] - 1].delivers = true;
    return TT_OK;
}

/* The nearest chips come first, so that the farther can branch off from them. */
tt_status tt_plane_grow(tt_plane *plane, const tt_tree_wish *wish, const tt_link_loads *loads, tt_arena *arena,
                        tt_hops *hops) {
    grower g = {plane, wish, loads, arena, hops};
    hops->count = 0;
    memset(plane->hop_of, 0, plane->states.vertex_count * sizeof *plane->hop_of);
    for (uint32_t away = 1, farthest = tt_plane_distance(plane, wish->from, wish->to); away <= farthest; away++)
        TT_EACH_BIT (chip, wish->to)
            if (distance(plane, wish->from, chip) == away)
                TT_TRY(reach(&g, chip));
    return TT_OK;
}
