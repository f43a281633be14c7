/* The vertices are gathered into communities, and those into about one group a chip. The groups are placed by
 * annealing. Then each community, and at last each vertex, moves where that lowers the cost:
 *
 *     the sum over edges of weight * hops  +  crowding * the sum over chips of load^2 */
#include "scheduler/mapping.h"

#include <math.h>
#include <stdlib.h>

typedef struct link {
    uint32_t to;
    double weight;
} link;

typedef struct group {
    uint32_t chip;
    bool pinned;
    double work;
    uint32_t parent; /* in the next coarser level */
    struct {
        link *items;
        size_t count;
    } links;
} group;

typedef struct level {
    group *groups;
    uint32_t count;
} level;

typedef struct mapper {
    const tt_mapping *problem;
    tt_arena *arena;
    double crowding, fair_share;
    double load[TT_MOST_CHIPS];
    uint64_t random;
} mapper;

/* ---- Levels ---- */

/* Turns each group's count of links into room for them. */
static tt_status make_room_for_links(mapper *m, const level *l) {
    for (group *g = l->groups; g < l->groups + l->count; g++) {
        TT_NEW(m->arena, g->links.items, g->links.count);
        g->links.count = 0;
    }
    return TT_OK;
}

static void add_link(group *g, uint32_t to, double weight) {
    g->links.items[g->links.count++] = (link){to, weight};
}

static tt_status finest_level(mapper *m, level *fine) {
    const tt_mapping *problem = m->problem;
    fine->count = problem->network.vertex_count;
    TT_NEW(m->arena, fine->groups, fine->count);
    for (uint32_t i = 0; i < fine->count; i++)
        fine->groups[i] = (group){problem->chip[i], problem->chip[i] != TT_NONE, problem->work[i]};
    TT_EACH (edge, problem->network.edges) {
        fine->groups[edge->from].links.count++;
        fine->groups[edge->to].links.count++;
    }
    TT_TRY(make_room_for_links(m, fine));
    TT_EACH (edge, problem->network.edges) {
        add_link(&fine->groups[edge->from], edge->to, edge->weight);
        add_link(&fine->groups[edge->to], edge->from, edge->weight);
    }
    return TT_OK;
}

/* `slots` is scratch, with a zero for each group. */
static void merge_parallel_links(group *g, uint32_t *slots) {
    size_t kept = 0;
    TT_EACH (next, g->links) {
        if (slots[next->to]) {
            g->links.items[slots[next->to] - 1].weight += next->weight;
        } else {
            g->links.items[kept] = *next;
            slots[next->to] = (uint32_t)++kept;
        }
    }
    g->links.count = kept;
    TT_EACH (next, g->links)
        slots[next->to] = 0;
}

/* Joins the groups that have the same label, which is below their count. */
static tt_status contract(mapper *m, const level *fine, const uint32_t *labels, level *coarse) {
    uint32_t *numbers = NULL, *slots = NULL;
    TT_NEW(m->arena, numbers, fine->count);
    for (uint32_t i = 0; i < fine->count; i++) {
        if (!numbers[labels[i]])
            numbers[labels[i]] = ++coarse->count;
        fine->groups[i].parent = numbers[labels[i]] - 1;
    }
    TT_NEW(m->arena, coarse->groups, coarse->count);
    for (const group *g = fine->groups; g < fine->groups + fine->count; g++) {
        group *parent = &coarse->groups[g->parent];
        parent->work += g->work;
        parent->chip = parent->pinned ? parent->chip : g->chip;
        parent->pinned |= g->pinned;
        TT_EACH (next, g->links)
            parent->links.count += fine->groups[next->to].parent != g->parent;
    }
    TT_TRY(make_room_for_links(m, coarse));
    for (const group *g = fine->groups; g < fine->groups + fine->count; g++)
        TT_EACH (next, g->links)
            if (fine->groups[next->to].parent != g->parent)
                add_link(&coarse->groups[g->parent], fine->groups[next->to].parent, next->weight);
    TT_NEW(m->arena, slots, coarse->count);
    for (uint32_t i = 0; i < coarse->count; i++)
        merge_parallel_links(&coarse->groups[i], slots);
    return TT_OK;
}

/* Pinned vertices stay alone. */
static tt_status find_communities(mapper *m, const level *fine, level *coarse) {
    tt_network free_part = {fine->count};
    uint32_t *labels = NULL;
    TT_EACH (edge, m->problem->network.edges)
        if (!fine->groups[edge->from].pinned && !fine->groups[edge->to].pinned)
            TT_PUSH(m->arena, free_part.edges, *edge);
    TT_NEW(m->arena, labels, fine->count);
    TT_TRY(tt_network_clusters(&free_part, labels));
    return contract(m, fine, labels, coarse);
}

static int heaviest_first(const void *a, const void *b) {
    const tt_edge *x = a, *y = b;
    if (x->weight != y->weight)
        return x->weight > y->weight ? -1 : 1;
    return x->from != y->from ? (x->from > y->from) - (x->from < y->from) : (x->to > y->to) - (x->to < y->to);
}

static uint32_t root_of(uint32_t *labels, uint32_t i) {
    while (labels[i] != i)
        i = labels[i] = labels[labels[i]];
    return i;
}

/* Joins along the heaviest links first, up to a chip's fair share, and never across two pins. */
static tt_status find_shares(mapper *m, const level *fine, level *coarse) {
    tt_network network = {fine->count};
    uint32_t *labels = NULL;
    group *sets = tt_arena_copy(m->arena, fine->groups, fine->count * sizeof *sets);
    if (!sets)
        return tt_no_memory();
    TT_NEW(m->arena, labels, fine->count);
    for (uint32_t i = 0; i < fine->count; i++) {
        labels[i] = i;
        TT_EACH (next, fine->groups[i].links)
            if (next->to > i)
                TT_PUSH(m->arena, network.edges, (tt_edge){i, next->to, next->weight});
    }
    if (network.edges.count)
        qsort(network.edges.items, network.edges.count, sizeof(tt_edge), heaviest_first);
    TT_EACH (edge, network.edges) {
        const uint32_t a = root_of(labels, edge->from), b = root_of(labels, edge->to);
        const double crowds = 2 * m->crowding * sets[a].work * sets[b].work;
        if (a == b || (sets[a].pinned && sets[b].pinned && sets[a].chip != sets[b].chip) ||
            (sets[a].work + sets[b].work > m->fair_share && edge->weight < crowds))
            continue;
        const uint32_t root = sets[a].pinned ? a : b;
        sets[root].work = sets[a].work + sets[b].work;
        labels[a] = labels[b] = root;
    }
    for (uint32_t i = 0; i < fine->count; i++)
        labels[i] = root_of(labels, i);
    return contract(m, fine, labels, coarse);
}

/* ---- Costs ---- */

static double distance(const mapper *m, uint32_t a, uint32_t b) {
    const uint32_t hops = m->problem->hops[a * m->problem->chips + b];
    return hops == TT_NONE ? 1e12 : hops;
}

static void put(mapper *m, group *g, uint32_t chip) {
    if (g->chip != TT_NONE)
        m->load[g->chip] -= g->work;
    if (chip != TT_NONE)
        m->load[chip] += g->work;
    g->chip = chip;
}

static double crowding_cost(const mapper *m, const group *g, uint32_t chip) {
    return 2 * m->crowding * g->work * m->load[chip];
}

/* Moves a placed group, and returns what that adds to the cost. */
static double move(mapper *m, const level *l, group *g, uint32_t chip) {
    const uint32_t before = g->chip;
    put(m, g, TT_NONE);
    double change = crowding_cost(m, g, chip) - crowding_cost(m, g, before);
    TT_EACH (next, g->links) {
        const uint32_t other = l->groups[next->to].chip;
        change += next->weight * (distance(m, other, chip) - distance(m, other, before));
    }
    put(m, g, chip);
    return change;
}

/* ---- Greedy placement ---- */

/* Puts a group on its cheapest chip, and says whether that is another than before. A group that has a chip only
 * considers those of its neighbours. */
static bool settle(mapper *m, const level *l, group *g) {
    const uint32_t before = g->chip;
    link pulls[TT_MOST_CHIPS]; /* towards chips */
    uint32_t count = 0;
    TT_EACH (next, g->links) {
        uint32_t chip = l->groups[next->to].chip, i = 0;
        while (i < count && pulls[i].to != chip)
            i++;
        if (i == count && chip != TT_NONE)
            pulls[count++] = (link){chip, 0};
        if (i < count)
            pulls[i].weight += next->weight;
    }
    put(m, g, TT_NONE);
    uint32_t best = 0;
    double least = INFINITY;
    for (uint32_t i = 0; i < (before == TT_NONE ? m->problem->chips : count + 1); i++) {
        const uint32_t chip = before == TT_NONE ? i : i ? pulls[i - 1].to : before;
        double cost = crowding_cost(m, g, chip);
        for (const link *pull = pulls; pull < pulls + count; pull++)
            cost += pull->weight * distance(m, pull->to, chip);
        if (cost < least) {
            least = cost;
            best = chip;
        }
    }
    put(m, g, best);
    return best != before;
}

/* Breadth first from the pins, and then from each group that they do not reach, so that neighbours see each other. */
static tt_status place_greedily(mapper *m, const level *l) {
    uint32_t *queue = NULL, queued = 0;
    TT_NEW(m->arena, queue, l->count);
    for (uint32_t i = 0; i < l->count; i++) {
        if (l->groups[i].pinned) {
            m->load[l->groups[i].chip] += l->groups[i].work;
            queue[queued++] = i;
        }
    }
    for (uint32_t head = 0, seed = 0; head < l->count; head++) {
        if (head == queued) {
            while (l->groups[seed].chip != TT_NONE)
                seed++;
            settle(m, l, &l->groups[seed]);
            queue[queued++] = seed;
        }
        TT_EACH (next, l->groups[queue[head]].links) {
            if (l->groups[next->to].chip == TT_NONE) {
                settle(m, l, &l->groups[next->to]);
                queue[queued++] = next->to;
            }
        }
    }
    return TT_OK;
}

static void refine(mapper *m, const level *l, const level *coarse) {
    enum { SWEEPS = 4 };
    for (uint32_t i = 0; i < l->count; i++)
        l->groups[i].chip = coarse->groups[l->groups[i].parent].chip;
    bool moved = true;
    for (int sweep = 0; sweep < SWEEPS && moved; sweep++) {
        moved = false;
        for (uint32_t i = 0; i < l->count; i++)
            moved |= !l->groups[i].pinned && settle(m, l, &l->groups[i]);
    }
}

/* ---- Annealing ---- */

static uint32_t below(mapper *m, size_t count) {
    return (uint32_t)((tt_random(&m->random) >> 32) * count >> 32);
}

/* Swaps two groups or moves one, keeps that by the Metropolis rule, and returns what it adds to the cost. */
static double try_change(mapper *m, const level *l, const tt_ids *movable, double temperature) {
    group *a = &l->groups[movable->items[below(m, movable->count)]];
    group *b = below(m, 4) ? &l->groups[movable->items[below(m, movable->count)]] : NULL;
    const uint32_t from = a->chip, to = b ? b->chip : below(m, m->problem->chips);
    double change = move(m, l, a, to);
    change += b ? move(m, l, b, from) : 0;
    if (change <= 0 || (change < 16 * temperature && below(m, 1 << 24) < (1 << 24) * exp(-change / temperature)))
        return change;
    if (b)
        put(m, b, to);
    put(m, a, from);
    return 0;
}

/* Cools several times, from about the weight of a link, and keeps the best. */
static tt_status anneal(mapper *m, const level *l) {
    enum { COOLINGS = 4, STAGES = 16, MOST_TRIES = 4096 };
    tt_ids movable = {0};
    uint32_t *best = NULL;
    double weights = 0, links = 0;
    TT_NEW(m->arena, best, l->count);
    for (uint32_t i = 0; i < l->count; i++) {
        best[i] = l->groups[i].chip;
        if (l->groups[i].pinned || !l->groups[i].links.count)
            continue;
        TT_PUSH(m->arena, movable, i);
        links += (double)l->groups[i].links.count;
        TT_EACH (next, l->groups[i].links)
            weights += next->weight;
    }
    const uint64_t tries = tt_min(4 * movable.count * movable.count, MOST_TRIES);
    double cost = 0, least = 0;
    for (int stage = 0; stage < COOLINGS * STAGES && tries; stage++) {
        const double temperature = 2 * weights / links * pow(0.88, stage % STAGES);
        for (uint64_t i = 0; i < tries; i++)
            cost += try_change(m, l, &movable, stage % STAGES == STAGES - 1 ? 0 : temperature);
        for (uint32_t i = 0; i < l->count && cost < least - 1; i++)
            best[i] = l->groups[i].chip;
        least = fmin(least, cost);
    }
    for (uint32_t i = 0; i < l->count; i++)
        put(m, &l->groups[i], best[i]);
    return TT_OK;
}

/* Two fair shares on one chip cost as much as one share's work, less the part that could not run side by side. */
tt_status tt_map_onto_chips(const tt_mapping *problem, tt_arena *scratch) {
    mapper m = {problem, scratch};
    double total = 1;
    for (uint32_t i = 0; i < problem->network.vertex_count; i++)
        total += problem->work[i];
    m.fair_share = fmax(total / problem->chips, problem->serial_work);
    m.crowding = (1 - problem->serial_work / total) / (2 * m.fair_share);

    level vertices = {0}, communities = {0}, shares = {0};
    TT_TRY(finest_level(&m, &vertices));
    TT_TRY(find_communities(&m, &vertices, &communities));
    TT_TRY(find_shares(&m, &communities, &shares));
    TT_TRY(place_greedily(&m, &shares));
    TT_TRY(anneal(&m, &shares));
    refine(&m, &communities, &shares);
    refine(&m, &vertices, &communities);
    for (uint32_t i = 0; i < vertices.count; i++)
        problem->chip[i] = vertices.groups[i].chip;
    return TT_OK;
}
