/* Putting vertices on chips. The cost is in bytes of work on one chip: a chip's load, and a toll on crossing a link. */
#include <math.h>

#include "scheduler/network.h"
#include "scheduler/plan.h"

enum {
    LINK_TOLL = 16,          /* a chip moves about this many bytes inside while its links to a neighbour move one */
    LATENCY_BYTES = 16 << 10 /* what a link could carry in the time that a hop takes */
};

/* Stored vertices that are placed together. */
typedef struct cluster {
    uint32_t chip; /* TT_NONE until it is placed */
    double work;
    TT_VECTOR(tt_edge) edges;
} cluster;

typedef struct placer {
    tt_plan *plan;
    uint32_t chips;
    tt_network network; /* of all vertices; only the stored have edges */
    uint32_t *cluster_of;
    cluster *clusters;
    uint32_t cluster_count;
    double load[TT_MOST_CHIPS];
} placer;

static tt_status find_hops(tt_plan *plan) {
    const tt_machine *machine = plan->machine;
    tt_network cables = {machine->chip_count};
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            if (machine->chips[chip].links[channel].up)
                TT_PUSH(&plan->round_arena, cables.edges, (tt_edge){chip, machine->chips[chip].links[channel].chip});
    TT_NEW(&plan->arena, plan->hops, (size_t)machine->chip_count * machine->chip_count);
    return tt_network_hops(&cables, plan->hops);
}

static double bytes_of(const tt_vertex *vertex) {
    return (double)tt_padded_bytes(&vertex->tensor.type);
}

/* The steps of one node belong together. */
static double edge_bytes(const tt_vertex *source, const tt_vertex *reader) {
    enum { WITHIN_NODE = 1 << 10 };
    const double bytes = tt_does_maths(reader) ? bytes_of(source) : fmin(bytes_of(source), bytes_of(reader));
    return (bytes + LATENCY_BYTES) * (source->derived ? WITHIN_NODE : 1);
}

static tt_status find_edges(placer *p) {
    p->network.vertex_count = (uint32_t)p->plan->vertices.count;
    TT_EACH (next, p->plan->vertices) {
        tt_vertex *vertex = *next;
        if (!vertex->stored)
            continue;
        TT_TRY(tt_find_sources(p->plan, vertex));
        TT_EACH (source, vertex->round.sources)
            TT_PUSH(&p->plan->round_arena, p->network.edges,
                    (tt_edge){(*source)->tensor.id, vertex->tensor.id, edge_bytes(*source, vertex)});
    }
    return TT_OK;
}

/* Cluster c below the chip count is what is pinned to chip c. The free vertices are clustered among themselves. */
static tt_status find_clusters(placer *p) {
    tt_plan *plan = p->plan;
    tt_arena *arena = &plan->round_arena;
    tt_network free_part = {p->network.vertex_count};
    TT_EACH (edge, p->network.edges)
        if (plan->vertices.items[edge->from]->tensor.chip == TT_NONE &&
            plan->vertices.items[edge->to]->tensor.chip == TT_NONE)
            TT_PUSH(arena, free_part.edges, *edge);
    uint32_t *renumbered = NULL;
    TT_NEW(arena, p->cluster_of, free_part.vertex_count);
    TT_NEW(arena, renumbered, free_part.vertex_count);
    TT_NEW(arena, p->clusters, (size_t)free_part.vertex_count + p->chips);
    TT_TRY(tt_network_clusters(&free_part, p->cluster_of));

    for (; p->cluster_count < p->chips; p->cluster_count++)
        p->clusters[p->cluster_count] = (cluster){.chip = p->cluster_count};
    TT_EACH (next, plan->vertices) {
        const tt_tensor *tensor = &(*next)->tensor;
        if (!(*next)->stored)
            continue;
        uint32_t *number = &renumbered[p->cluster_of[tensor->id]];
        if (tensor->chip == TT_NONE && !*number) {
            *number = p->cluster_count++;
            p->clusters[*number].chip = TT_NONE;
        }
        p->cluster_of[tensor->id] = tensor->chip == TT_NONE ? *number : tensor->chip;
        p->clusters[p->cluster_of[tensor->id]].work += bytes_of(*next);
    }
    TT_EACH (edge, p->network.edges) {
        const uint32_t a = p->cluster_of[edge->from], b = p->cluster_of[edge->to];
        if (a != b) {
            TT_PUSH(arena, p->clusters[a].edges, (tt_edge){a, b, edge->weight});
            TT_PUSH(arena, p->clusters[b].edges, (tt_edge){b, a, edge->weight});
        }
    }
    return TT_OK;
}

static double distance(const placer *p, uint32_t a, uint32_t b) {
    const uint32_t hops = p->plan->hops[a * p->chips + b];
    return hops == TT_NONE ? 1e30 : hops;
}

/* What a cluster's edges to each chip weigh, as things stand. */
static void weigh_edges(const placer *p, const cluster *c, double *to_chip) {
    TT_EACH (edge, c->edges)
        if (p->clusters[edge->to].chip != TT_NONE)
            to_chip[p->clusters[edge->to].chip] += edge->weight;
}

/* Puts a cluster on its cheapest chip, and says whether that is another than before. */
static bool settle(placer *p, cluster *c) {
    const uint32_t before = c->chip;
    double to_chip[TT_MOST_CHIPS] = {0}, cost[TT_MOST_CHIPS];
    weigh_edges(p, c, to_chip);
    if (before != TT_NONE)
        p->load[before] -= c->work;
    for (uint32_t chip = 0; chip < p->chips; chip++)
        cost[chip] = p->load[chip];
    for (uint32_t other = 0; other < p->chips; other++)
        for (uint32_t chip = 0; chip < p->chips && to_chip[other] > 0; chip++)
            cost[chip] += LINK_TOLL * to_chip[other] * distance(p, chip, other);
    c->chip = before == TT_NONE ? 0 : before;
    for (uint32_t chip = 0; chip < p->chips; chip++)
        if (cost[chip] < cost[c->chip])
            c->chip = chip;
    p->load[c->chip] += c->work;
    return c->chip != before;
}

/* Breadth first from the pins, and then from each cluster that they do not reach, so that neighbours see each other. */
static tt_status assign_clusters(placer *p) {
    enum { SWEEPS = 4 };
    tt_ids queue = {0};
    for (uint32_t chip = 0; chip < p->chips; chip++) {
        p->load[chip] = p->clusters[chip].work;
        TT_PUSH(&p->plan->round_arena, queue, chip);
    }
    for (uint32_t head = 0, seed = p->chips; head < p->cluster_count; head++) {
        if (head == queue.count) {
            while (p->clusters[seed].chip != TT_NONE)
                seed++;
            settle(p, &p->clusters[seed]);
            TT_PUSH(&p->plan->round_arena, queue, seed);
        }
        TT_EACH (edge, p->clusters[queue.items[head]].edges) {
            if (p->clusters[edge->to].chip == TT_NONE) {
                settle(p, &p->clusters[edge->to]);
                TT_PUSH(&p->plan->round_arena, queue, edge->to);
            }
        }
    }
    bool moved = true;
    for (int sweep = 0; sweep < SWEEPS && moved; sweep++) {
        moved = false;
        for (uint32_t c = p->chips; c < p->cluster_count; c++)
            moved |= settle(p, &p->clusters[c]);
    }
    return TT_OK;
}

/* A fused vertex takes the chip of one that uses it, in case it is stored after all. */
static void place_fused(tt_plan *plan) {
    for (size_t n = plan->vertices.count; n-- > 0;) {
        const tt_tensor *tensor = &plan->vertices.items[n]->tensor;
        for (uint32_t i = 0; i < tensor->input_count; i++)
            if (tensor->inputs[i]->chip == TT_NONE)
                tensor->inputs[i]->chip = tensor->chip;
    }
}

tt_status tt_plan_place(tt_plan *plan) {
    placer p = {plan, plan->machine->chip_count};
    if (p.chips > 1) {
        TT_TRY(find_hops(plan));
        TT_TRY(find_edges(&p));
        TT_TRY(find_clusters(&p));
        TT_TRY(assign_clusters(&p));
    }
    TT_EACH (vertex, plan->vertices)
        if ((*vertex)->stored)
            (*vertex)->tensor.chip = p.chips > 1 ? p.clusters[p.cluster_of[(*vertex)->tensor.id]].chip : 0;
    place_fused(plan);
    return TT_OK;
}
