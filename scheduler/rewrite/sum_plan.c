/* Sending straight to the owners takes one step, but every part crosses the mesh on its own. A chain carries one sum in
 * place of many parts, but takes a step for each chip. Summing one axis of the mesh at a time lies between them. */
#include "scheduler/rewrite/sum_plan.h"

#include <math.h>

#include "graph/mesh.h"
#include "hal/timing/costs.h"
#include "scheduler/fabric.h"

enum {
    LARGEST_GROUP = 64,    /* Passes grow with the square of a group, so a larger one is split if it can be. */
    PACKET_TILES = 4,      /* the most that a packet holds */
    ADD_CYCLES = 1200,     /* what the timing model gives one core for a tile of a + b */
    WORKER_BYTES = 8 << 10 /* A pass is not cut finer than this. */
};

/* What a dimension can be cut into without cutting a tile. */
static uint32_t cut_unit(const tt_type *type, uint32_t dim) {
    return dim + 2 >= type->rank ? TT_TILE : 1;
}

static uint64_t unit_count(const tt_type *type, uint32_t dim) {
    return tt_ceil_div(type->shape[dim], cut_unit(type, dim));
}

tt_range tt_cut_range(const tt_type *type, uint32_t dim, uint32_t index, uint32_t parts) {
    const uint64_t units = unit_count(type, dim), unit = cut_unit(type, dim);
    const uint64_t start = units * index / parts * unit;
    return (tt_range){(uint32_t)start,
                      (uint32_t)(tt_min(units * (index + 1) / parts * unit, type->shape[dim]) - start)};
}

static double largest_share(const tt_type *type, uint32_t dim, uint32_t parts) {
    return (double)tt_ceil_div(unit_count(type, dim), parts) / (double)unit_count(type, dim);
}

/* Of dims that cut as evenly, the innermost whose ranges still fill packets. Shards are mostly cut from the outer ones,
 * so each range then lies on many cores. */
uint32_t tt_cut_dim(const tt_type *type, uint32_t parts) {
    uint32_t best = 0;
    for (uint32_t dim = 1; dim < type->rank; dim++) {
        const double share = largest_share(type, dim, parts), least = largest_share(type, best, parts);
        if (share < least || (share == least && unit_count(type, dim) >= (uint64_t)PACKET_TILES * parts))
            best = dim;
    }
    return best;
}

/* ---- Costs, in cycles ---- */

typedef struct planner {
    const tt_plan *plan;
    const tt_tensor *origin;
    const uint32_t *chips;
    uint32_t pieces, links;
    double rate;       /* of a link, in bytes a cycle */
    double hop, pass;  /* the latency of a link, and of a pass with its signals */
    double add;        /* by one core, for each byte of a partial sum */
    double adders;     /* cores that are not gateways */
    double bytes;      /* of a whole piece as partial sums */
    double narrowness; /* of the pieces as they come, beside that */
} planner;

/* What the chips of the first group have between them. */
typedef struct survey {
    double links, fewest;  /* in all, one way; and of one chip */
    double hops, farthest; /* between all pairs, and between one */
} survey;

static double links_between(const planner *p, uint32_t piece, uint32_t other) {
    return (double)tt_min(tt_links_between(p->plan->machine, p->chips[piece], p->chips[other]), p->links);
}

static survey survey_group(const planner *p, const tt_sum_stage *stage) {
    survey s = {.fewest = INFINITY};
    for (const uint32_t *a = stage->order; a < stage->order + stage->members; a++) {
        double links = 0;
        for (const uint32_t *b = stage->order; b < stage->order + stage->members; b++) {
            const double hops = p->plan->hops[p->chips[*a] * p->plan->machine->chip_count + p->chips[*b]];
            links += hops == 1 ? links_between(p, *a, *b) : 0;
            s.hops += hops;
            s.farthest = fmax(s.farthest, hops);
        }
        s.links += fmax(links, 1);
        s.fewest = fmin(s.fewest, fmax(links, 1));
    }
    return s;
}

/* Each member gets `bytes` from each other. In an exchange, the middle of a mesh carries half as much again as the
 * average link. */
static double spread_cycles(const planner *p, const tt_sum_stage *stage, double bytes, bool multicast) {
    const survey s = survey_group(p, stage);
    const double in = (stage->members - 1) / s.fewest, load = multicast ? in : fmax(in, 1.5 * s.hops / s.links);
    return p->pass + s.farthest * p->hop + fmax(load * bytes / p->rate, multicast ? 0 : in * p->hop);
}

static double add_cycles(const planner *p, double bytes, double cores) {
    return p->add * fmax(bytes / cores, fmin(bytes, WORKER_BYTES));
}

static double direct_cycles(const planner *p, const tt_sum_stage *stage, double bytes, double narrowness,
                            bool multicast) {
    const double levels = ceil(log(stage->members) / log(TT_MOST_OPERANDS));
    return spread_cycles(p, stage, bytes * narrowness, multicast) + levels * p->pass +
           add_cycles(p, bytes, p->adders) * (stage->members - 1) / 2;
}

static double chain_cycles(const planner *p, const tt_sum_stage *stage, double bytes) {
    const bool closed = stage->chain == TT_CLOSED_CHAIN;
    double links = INFINITY;
    for (uint32_t i = !closed; i < stage->members; i++)
        links = fmin(links, links_between(p, stage->order[i], stage->order[(i ? i : stage->members) - 1]));
    const double part = bytes / stage->parts, wire = part / (links * p->rate);
    const double adding =
        stage->fused ? fmax(add_cycles(p, part, links) - wire, 0) : p->pass + add_cycles(p, 2 * part, p->adders);
    const double steps = closed ? stage->members / 2 : stage->members - 1;
    const double crossings = !closed ? steps : stage->parts > 1 ? (stage->members - 1) / 2.0 : steps;
    const double busy = crossings * stage->parts * (stage->fused ? wire + adding : wire);
    return fmax(steps * (p->pass + p->hop + wire + adding), busy + p->pass + p->hop) + p->pass +
           add_cycles(p, bytes, p->adders);
}

/* ---- Stages ---- */

/* `axis` is a cluster_axis, or TT_NONE for the whole mesh. */
static void list_groups(const planner *p, uint32_t axis, tt_sum_stage *stage) {
    tt_tensor grouped = *p->origin;
    grouped.arguments.axis = axis;
    uint32_t count = 0;
    for (uint32_t piece = 0; piece < p->pieces; piece++) {
        const tt_group group = tt_group_of(&grouped, piece);
        stage->members = group.count;
        for (uint32_t i = 0; !group.own && i < group.count; i++)
            stage->order[count++] = group.first + i * group.stride;
    }
}

/* Puts each group in the order of its links. */
static tt_chain find_chains(const planner *p, tt_sum_stage *stage) {
    tt_chain worst = TT_CLOSED_CHAIN;
    for (uint32_t *group = stage->order; group < stage->order + p->pieces && worst; group += stage->members) {
        uint32_t piece_on[TT_MOST_CHIPS], chain[TT_MOST_CHIPS];
        tt_bits among = {0};
        for (uint32_t i = 0; i < stage->members; i++) {
            tt_bits_add(&among, p->chips[group[i]]);
            piece_on[p->chips[group[i]]] = group[i];
        }
        worst = (tt_chain)tt_min(worst, tt_machine_chain(p->plan->machine, &among, stage->members, chain));
        for (uint32_t i = 0; worst && i < stage->members; i++)
            group[i] = piece_on[chain[i]];
    }
    return worst;
}

/* `bytes` is the largest range's. */
static void choose_method(const planner *p, const tt_sum_plan *plan, tt_sum_stage *stage, double bytes,
                          double narrowness) {
    stage->cycles = direct_cycles(p, stage, bytes, narrowness, false);
    if (plan->ragged || stage->members < 3 || stage->members > LARGEST_GROUP)
        return;
    tt_sum_stage other = *stage;
    other.chain = find_chains(p, &other);
    for (uint32_t variant = 0; other.chain && variant < 4; variant++) {
        other.parts = 1 + variant / 2;
        other.fused = variant % 2;
        other.cycles = chain_cycles(p, &other, bytes);
        if (other.cycles < stage->cycles)
            *stage = other;
    }
}

/* The range that member `index` of `count` ends up with. */
static tt_range own_range(const planner *p, const tt_sum_plan *plan, uint32_t index, uint32_t count) {
    const uint32_t size = p->origin->type.shape[plan->dim];
    return plan->gathers ? tt_cut_range(&p->origin->type, plan->dim, index, count) : (tt_range){index * size, size};
}

static double plan_at_once(const planner *p, tt_sum_plan *plan, double bytes) {
    tt_sum_stage *stage = &plan->stages[plan->stage_count++];
    list_groups(p, p->origin->arguments.axis, stage);
    for (uint32_t i = 0; i < p->pieces; i++)
        stage->ranges[stage->order[i]] = own_range(p, plan, i % stage->members, stage->members);
    choose_method(p, plan, stage, bytes, p->narrowness);
    return stage->cycles;
}

/* First each column sums the ranges of each row, and then each row sums those. */
static double plan_by_axes(const planner *p, tt_sum_plan *plan, double bytes) {
    const uint32_t columns = p->origin->mesh.columns;
    for (uint32_t piece = 0; piece < p->pieces; piece++) {
        const tt_range own = own_range(p, plan, piece, p->pieces);
        const tt_range first = own_range(p, plan, piece - piece % columns, p->pieces);
        const tt_range last = own_range(p, plan, piece - piece % columns + columns - 1, p->pieces);
        plan->stages[0].ranges[piece] = (tt_range){first.start, last.start + last.count - first.start};
        plan->stages[1].ranges[piece] = (tt_range){own.start - first.start, own.count};
    }
    for (; plan->stage_count < 2; plan->stage_count++)
        list_groups(p, plan->stage_count, &plan->stages[plan->stage_count]);
    choose_method(p, plan, &plan->stages[0], bytes * columns, p->narrowness);
    choose_method(p, plan, &plan->stages[1], bytes, 1);
    return plan->stages[0].cycles + plan->stages[1].cycles;
}

static double plan_scatter(const planner *p, tt_sum_plan *plan, double bytes) {
    const tt_mesh mesh = p->origin->mesh;
    tt_sum_plan by_axes = *plan;
    const double at_once = plan_at_once(p, plan, bytes);
    if (p->origin->arguments.axis != TT_NONE || mesh.rows < 2 || mesh.columns < 2 || plan->ragged)
        return at_once;
    const double cycles = plan_by_axes(p, &by_axes, bytes);
    if (cycles >= at_once && p->pieces <= LARGEST_GROUP)
        return at_once;
    *plan = by_axes;
    return cycles;
}

/* Each member can get all pieces and sum them alike, or else sum one range and pass that round. */
static void plan_all_reduce(const planner *p, tt_sum_plan *plan) {
    const tt_type *type = &p->origin->type;
    tt_sum_plan scattered = *plan;
    tt_sum_stage *whole = &plan->stages[plan->stage_count++];
    list_groups(p, p->origin->arguments.axis, whole);
    for (uint32_t piece = 0; piece < p->pieces; piece++)
        whole->ranges[piece] = (tt_range){0, type->shape[0]};
    scattered.gathers = true;
    scattered.dim = tt_cut_dim(type, whole->members);
    const double bytes = p->bytes * largest_share(type, scattered.dim, whole->members);
    if (plan_scatter(p, &scattered, bytes) + spread_cycles(p, whole, bytes * p->narrowness, true) <
            direct_cycles(p, whole, p->bytes, p->narrowness, true) ||
        whole->members > LARGEST_GROUP)
        *plan = scattered;
}

static planner planner_for(const tt_deriver *d, const uint32_t *chips, tt_dtype wire) {
    const tt_costs *costs = tt_costs_of(d->plan->machine->arch);
    const tt_type *input = &d->origin->inputs[0]->type;
    const double tile = tt_tile_bytes(wire, TT_TILE * TT_TILE);
    const double packet =
        tt_wire_cycles(costs, TT_PACKET_HEADER + TT_USUAL_PAYLOAD) + 2 * tt_wire_cycles(costs, TT_NOC_ALIGNMENT);
    const double narrowness = tt_tile_bytes(input->dtype, TT_TILE * TT_TILE) / tile;
    return (planner){.plan = d->plan,
                     .origin = d->origin,
                     .chips = chips,
                     .pieces = tt_piece_count(d->origin->mesh),
                     .links = (uint32_t)tt_item_number(d->origin->item, "num_links", TT_ETHERNET_CHANNELS),
                     .rate = TT_USUAL_PAYLOAD / packet,
                     .hop = costs->wire_latency + 2 * packet,
                     .pass = 4.0 * (costs->step + costs->job),
                     .add = (double)ADD_CYCLES / tt_tile_bytes(TT_BFLOAT16, TT_TILE * TT_TILE),
                     .adders = d->plan->columns * fmax((double)d->plan->rows - TT_GATEWAY_ROWS, 1),
                     .bytes = (double)tt_padded_bytes(input) / narrowness,
                     .narrowness = narrowness};
}

void tt_plan_sum(const tt_deriver *d, const uint32_t *chips, tt_sum_plan *plan) {
    const tt_tensor *origin = d->origin;
    const bool wide = origin->type.dtype == TT_FLOAT32 || origin->inputs[0]->type.dtype == TT_FLOAT32;
    *plan = (tt_sum_plan){.wire = wide ? TT_FLOAT32 : TT_BFLOAT16};
    const planner p = planner_for(d, chips, plan->wire);
    if (!origin->op->collective->splits) {
        plan_all_reduce(&p, plan);
        return;
    }
    plan->dim = origin->arguments.split_dim;
    plan->ragged = origin->type.shape[plan->dim] % cut_unit(&origin->type, plan->dim);
    plan_scatter(&p, plan, p.bytes / tt_group_of(origin, 0).count);
}
