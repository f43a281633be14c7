#include "scheduler/bound.h"

#include "base/map.h"
#include "hal/access.h"
#include "hal/routes.h"
#include "kernels/walk.h"
#include "scheduler/network.h"

/* Bytes from one chip, which each of some others gets. */
typedef struct demand {
    uint32_t chip, route;
    tt_bits chips;
    uint64_t bytes;
} demand;

/* Bytes from one node of a chip to another. */
typedef struct flow {
    uint8_t ends[2];
    uint64_t bytes;
} flow;

typedef struct bounder {
    const tt_program *program;
    const tt_costs *costs;
    tt_arena arena;
    tt_bound *bound;
    TT_VECTOR(demand) demands;
    TT_VECTOR(flow) flows;
} bounder;

/* If so, the caller gives the reason. */
static bool is_worse(bounder *b, uint64_t bytes, double rate) {
    const uint64_t cycles = rate > 0 ? (uint64_t)((double)bytes / rate) : 0;
    if (cycles <= b->bound->cycles)
        return false;
    b->bound->cycles = cycles;
    return true;
}

/* ---- On a chip ---- */

enum { GROUPS = TT_MOST_NOC_HEIGHT + TT_DRAM_BANKS };

/* A node lies in a column, and in one of the groups: a row, or the rows of a DRAM bank's ports. */
typedef struct layout {
    uint8_t column[TT_NODES], group[TT_NODES];
    uint32_t rows[GROUPS];
} layout;

static void lay_out(const tt_arch *arch, const tt_chip *chip, layout *l) {
    *l = (layout){0};
    for (uint32_t node = 0; node < TT_NODES; node++) {
        if (!tt_chip_has_node(chip, node))
            continue;
        const tt_xy at = tt_node_position(arch, chip, node);
        l->column[node] = at.x;
        l->group[node] = (uint8_t)(tt_is_dram(node) ? TT_MOST_NOC_HEIGHT + tt_dram_bank(node) : at.y);
        l->rows[l->group[node]] |= 1U << at.y;
    }
}

static uint32_t ring_mask(uint32_t first, uint32_t count, uint32_t size) {
    const uint64_t mask = (((uint64_t)1 << count) - 1) << first;
    return (uint32_t)((mask | mask >> size) & (((uint64_t)1 << size) - 1));
}

/* All rectangles with these columns. `inner` is the end of the flows that lies inside. */
static void cut_columns(bounder *b, uint32_t chip, const layout *l, uint32_t x, uint32_t width, uint32_t inner) {
    const tt_arch *arch = b->program->machine.arch;
    const uint32_t columns = ring_mask(x, width, arch->noc_width);
    uint64_t bytes[GROUPS][GROUPS + 1] = {0}, totals[GROUPS] = {0}, total = 0;
    TT_EACH (f, b->flows) {
        const uint32_t in = f->ends[inner], out = f->ends[!inner];
        if (columns >> l->column[in] & 1) {
            bytes[l->group[in]][columns >> l->column[out] & 1 ? l->group[out] : GROUPS] += f->bytes;
            totals[l->group[in]] += f->bytes;
            total += f->bytes;
        }
    }
    for (uint32_t height = 1; height <= arch->noc_height; height++) {
        const uint32_t edge = (width < arch->noc_width ? height : 0) + (height < arch->noc_height ? width : 0);
        const uint64_t rate = (uint64_t)TT_NOCS * edge * b->costs->flit_bytes;
        for (uint32_t y = 0; total > rate * b->bound->cycles && y < arch->noc_height; y++) {
            const uint32_t rows = ring_mask(y, height, arch->noc_height);
            uint64_t crossing = 0;
            for (uint32_t in = 0; in < GROUPS; in++)
                for (uint32_t out = 0; totals[in] && !(l->rows[in] & ~rows) && out <= GROUPS; out++)
                    crossing += out == GROUPS || !(l->rows[out] & rows) ? bytes[in][out] : 0;
            if (is_worse(b, crossing, (double)rate))
                b->bound->reason = tt_label_of("the links %s the %u by %u routers from (%u, %u) of chip %u",
                                               inner ? "into" : "out of", width, height, x, y, chip);
        }
    }
}

static tt_status bound_nodes(bounder *b, uint32_t chip, const tt_chip_timing *timing) {
    uint64_t totals[TT_NODES][2] = {0};
    b->flows.count = 0;
    for (uint32_t from = 0; from < TT_NODES; from++) {
        for (uint32_t to = 0; to < TT_NODES; to++) {
            const uint64_t bytes = from == to ? 0 : timing->traffic[from][to];
            totals[from][0] += bytes;
            totals[to][1] += bytes;
            if (bytes)
                TT_PUSH(&b->arena, b->flows, (flow){{(uint8_t)from, (uint8_t)to}, bytes});
        }
    }
    for (uint32_t node = 0; node < TT_NODES; node++) {
        const uint64_t out = totals[node][0], in = totals[node][1];
        const bool dram = tt_is_dram(node);
        if (dram ? is_worse(b, in + out, b->costs->dram_peak)
                 : is_worse(b, tt_max(in, out), TT_NOCS * b->costs->flit_bytes))
            b->bound->reason = tt_label_of("the %s %s of chip %u",
                                           dram       ? "channel of"
                                           : in > out ? "ports into"
                                                      : "ports out of",
                                           tt_node_label(node).text, chip);
    }
    return TT_OK;
}

static tt_status bound_chip(bounder *b, uint32_t chip, const tt_chip_timing *timing) {
    const tt_arch *arch = b->program->machine.arch;
    layout l;
    lay_out(arch, &b->program->machine.chips[chip], &l);
    TT_TRY(bound_nodes(b, chip, timing));
    for (uint32_t width = 1; b->flows.count && width <= arch->noc_width; width++)
        for (uint32_t x = 0; x < (width < arch->noc_width ? arch->noc_width : 1); x++)
            for (uint32_t inner = 0; inner < 2; inner++)
                cut_columns(b, chip, &l, x, width, inner);
    return TT_OK;
}

/* ---- Between chips ---- */

static tt_status note_send(bounder *b, const tt_lane_program *lane, size_t first, const tt_move *move) {
    const tt_step *step = tt_first_step(move);
    for (uint32_t i = 1; i < move->step_count; i++)
        step = tt_next_step(step);
    if (!move->step_count || step->kind != TT_SEND)
        return TT_OK;
    size_t at = first;
    while (at < b->demands.count && b->demands.items[at].route != step->value)
        at++;
    if (at == b->demands.count) {
        TT_PUSH(&b->arena, b->demands, (demand){lane->chip, step->value});
        TT_TRY(tt_route_chips(b->program, lane, step->value, &b->demands.items[at].chips));
    }
    b->demands.items[at].bytes += (uint64_t)tt_point_count(move->loops, move->loop_count) *
                                  tt_point_count(step->loops, step->loop_count) * step->size;
    return TT_OK;
}

static void cut_chips(bounder *b, const tt_bits *inside) {
    const tt_machine *machine = &b->program->machine;
    uint64_t bytes[2] = {0}; /* into the set, and out of it */
    uint32_t links = 0;
    TT_EACH_BIT (chip, inside)
        for (const tt_link *link = machine->chips[chip].links; link < machine->chips[chip].links + TT_ETHERNET_CHANNELS;
             link++)
            links += link->up && !tt_bits_has(inside, link->chip);
    TT_EACH (d, b->demands) {
        const bool from_inside = tt_bits_has(inside, d->chip);
        if (from_inside ? !tt_bits_within(&d->chips, inside) : tt_bits_meet(&d->chips, inside))
            bytes[from_inside] += d->bytes;
    }
    if (!is_worse(b, tt_max(bytes[0], bytes[1]), links * b->costs->wire_rate))
        return;
    const uint32_t others = tt_bits_count(inside) - 1;
    b->bound->reason =
        tt_label_of("the %u Ethernet link%s %s chip %u%s", links, links == 1 ? "" : "s",
                    bytes[0] > bytes[1] ? "into" : "out of", tt_bits_next(inside, 0),
                    others ? tt_label_of(" and %u chip%s near it", others, others == 1 ? "" : "s").text : "");
}

/* Many links give the same cut. */
static tt_status cut_once(bounder *b, tt_map *done, const tt_bits *inside) {
    const size_t before = done->count;
    TT_TRY(tt_map_intern(done, &b->arena, inside, sizeof *inside, &(uint32_t){0}));
    if (done->count > before)
        cut_chips(b, inside);
    return TT_OK;
}

/* Each link parts the chips that are nearer to one end from the rest. */
static tt_status bound_machine(bounder *b) {
    const tt_machine *machine = &b->program->machine;
    const uint32_t count = machine->chip_count;
    tt_network network;
    tt_map done = {0};
    uint32_t *hops = NULL;
    TT_TRY(tt_chip_network(machine, &b->arena, &network, &hops));
    TT_EACH (edge, network.edges) {
        tt_bits near = tt_bits_of(edge->from);
        TT_TRY(cut_once(b, &done, &near));
        for (uint32_t chip = 0; chip < count; chip++)
            if (hops[edge->from * count + chip] < hops[edge->to * count + chip])
                tt_bits_add(&near, chip);
        TT_TRY(cut_once(b, &done, &near));
    }
    return TT_OK;
}

static tt_status find(bounder *b, const tt_timing *timing) {
    const tt_program *program = b->program;
    TT_EACH (lane, program->lanes) {
        const size_t first = b->demands.count;
        TT_EACH_COMMAND (command, lane->commands)
            if (tt_last_move(command))
                TT_TRY(note_send(b, lane, first, tt_last_move(command)));
    }
    if (b->demands.count)
        TT_TRY(bound_machine(b));
    for (uint32_t chip = 0; chip < program->machine.chip_count; chip++)
        if (timing->chips[chip].traffic)
            TT_TRY(bound_chip(b, chip, &timing->chips[chip]));
    return TT_OK;
}

tt_status tt_find_bound(const tt_program *program, const tt_timing *timing, tt_bound *bound) {
    *bound = (tt_bound){0, {"nothing leaves its core"}};
    bounder b = {program, tt_costs_of(program->machine.arch), .bound = bound};
    tt_status status = find(&b, timing);
    tt_arena_release(&b.arena);
    return status;
}
