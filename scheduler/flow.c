#include "scheduler/flow.h"

#include <string.h>

enum { SMALLEST_FLOW = 4096, SMALLEST_DRAM_FLOW = 2048, SMALLEST_SLICE = 2048 }; /* bytes */

typedef struct cutter {
    const tt_storage *near, *far;
    tt_side far_side;
    uint32_t packet_bytes;
    tt_arena *arena;
    tt_flows *flows;
} cutter;

/* Lane 1 needs a stage for a transfer that turns out not to be aligned for DRAM. */
bool tt_is_transfer(const tt_plan *plan, const tt_piece *piece) {
    if (!plan->half_bytes[1] || !piece->source || !tt_piece_is_plain(piece))
        return false;
    tt_piece tidy;
    tt_piece_copy(&tidy, piece);
    tt_piece_tidy(&tidy, TT_RESULT);
    return tt_piece_is_aligned(&tidy, TT_NOC_ALIGNMENT);
}

/* After how many steps a loop is back in the same bank. */
static uint32_t period_of(const cutter *c, const tt_loop *loop) {
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every storage has a bank. */
    return c->far->banks / tt_gcd(tt_stride_of(loop, c->far_side).chunks % c->far->banks, c->far->banks);
}

static tt_status count_banks(const cutter *c, tt_flow *flow) {
    const uint32_t banks = c->far->banks;
    float bytes[TT_BITS], before[TT_BITS];
    memset(bytes, 0, banks * sizeof *bytes);
    bytes[tt_start(&flow->piece, c->far_side)->chunks % banks] = flow->bytes;
    uint32_t most = 1;
    for (const tt_loop *loop = flow->piece.loops; loop < flow->piece.loops + flow->piece.rank; loop++) {
        const uint32_t period = period_of(c, loop), stride = tt_stride_of(loop, c->far_side).chunks % banks;
        const uint32_t reached = (uint32_t)tt_min(period, loop->count);
        most = (uint32_t)tt_min((uint64_t)most * reached, banks);
        memcpy(before, bytes, banks * sizeof *bytes);
        memset(bytes, 0, banks * sizeof *bytes);
        for (uint32_t bank = 0; bank < banks; bank++)
            for (uint32_t i = 0; before[bank] > 0 && i < reached; i++)
                /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): bank is less than banks. */
                bytes[(bank + i * stride) % banks] +=
                    before[bank] * (float)tt_ceil_div(loop->count - i, period) / (float)loop->count;
    }
    TT_NEW(c->arena, flow->banks, most);
    for (uint32_t bank = 0; bank < banks; bank++)
        if (bytes[bank] > 0)
            flow->banks[flow->bank_count++] = (struct tt_flow_bank){c->far->nodes[bank], bytes[bank]};
    return TT_OK;
}

/* Slices are cut across the outermost loop: in so many units, of so many of its steps. */
static uint64_t count_units(const tt_piece *piece, uint32_t *steps) {
    const bool run = piece->rank == 1 && tt_piece_run(piece) > piece->units[TT_RESULT];
    *steps = run ? (uint32_t)tt_ceil_div(SMALLEST_SLICE, piece->units[TT_RESULT]) : 1;
    return piece->rank ? tt_ceil_div(piece->loops[piece->rank - 1].count, *steps) : 1;
}

void tt_flow_part(const tt_flow *flow, uint32_t first, uint32_t end, tt_piece *part) {
    tt_piece_copy(part, &flow->piece);
    if (end - first == flow->slice_count)
        return;
    uint32_t steps = 0;
    const uint64_t units = count_units(part, &steps), low = units * first / flow->slice_count * steps;
    const uint64_t high = tt_min(units * end / flow->slice_count * steps, part->loops[part->rank - 1].count);
    tt_piece_cut(part, part, part->rank - 1, (uint32_t)low, (uint32_t)(high - low));
}

static tt_status add_flow(const cutter *c, const tt_piece *piece, uint32_t most_slices) {
    const uint64_t bytes = tt_piece_bytes(piece);
    const tt_offset near = c->far_side == TT_SOURCE ? piece->start.to : piece->start.from;
    uint32_t steps = 0;
    tt_flow *flow = NULL;
    TT_NEW(c->arena, flow, 1);
    tt_piece_copy(&flow->piece, piece);
    flow->far = c->far;
    flow->far_side = c->far_side;
    flow->home = c->near->nodes[near.chunks % c->near->banks];
    flow->slice_count =
        (uint32_t)tt_min(tt_min(most_slices, count_units(piece, &steps)), tt_ceil_div(bytes, SMALLEST_SLICE));
    flow->bytes = (float)bytes / (float)flow->slice_count;
    flow->requests = flow->bytes / (float)tt_min(tt_piece_run(piece), c->packet_bytes);
    TT_PUSH(c->arena, *c->flows, flow);
    return count_banks(c, flow);
}

/* Into halves with fewer banks, as long as each is worth a command. A loop that goes round the banks several times is
 * first made two: one round, and the rounds. */
static tt_status cut(const cutter *c, tt_piece *piece) {
    tt_piece_tidy(piece, TT_RESULT);
    uint32_t i = 0;
    while (i < piece->rank && period_of(c, &piece->loops[i]) == 1)
        i++;
    if (i == piece->rank)
        return add_flow(c, piece, TT_MOST_SLICES);
    if (tt_piece_bytes(piece) / 2 < (tt_is_dram(*c->far->nodes) ? SMALLEST_DRAM_FLOW : SMALLEST_FLOW))
        return add_flow(c, piece, 1);
    const tt_loop loop = piece->loops[i];
    const uint32_t period = period_of(c, &loop), left = loop.count % period;
    tt_piece part;
    if (loop.count >= 2 * period && piece->rank < TT_MOST_OUTER_LOOPS) {
        if (left) {
            tt_piece_cut(&part, piece, i, loop.count - left, left);
            TT_TRY(cut(c, &part));
        }
        piece->loops[i].count = period;
        piece->loops[piece->rank++] = (tt_loop){loop.count / period,
                                                {loop.from.chunks * period, loop.from.bytes * period},
                                                {loop.to.chunks * period, loop.to.bytes * period}};
    }
    const uint32_t count = piece->loops[i].count;
    tt_piece_cut(&part, piece, i, 0, count / 2);
    TT_TRY(cut(c, &part));
    tt_piece_cut(&part, piece, i, count / 2, count - count / 2);
    return cut(c, &part);
}

tt_status tt_cut_into_flows(const tt_plan *plan, const tt_vertex *leader, const tt_piece *piece, tt_arena *arena,
                            tt_flows *flows) {
    const tt_storage *ends[TT_SIDES] = {tt_storage_of(piece->source), tt_storage_of(leader)};
    const tt_side far = tt_has_owners(ends[TT_RESULT]) ? TT_SOURCE : TT_RESULT;
    tt_piece copy;
    tt_piece_copy(&copy, piece);
    return cut(&(cutter){ends[!far], ends[far], far, plan->machine->arch->noc_packet_bytes, arena, flows}, &copy);
}

bool tt_flow_haul(const tt_flow *flow, const tt_flow_way *way, uint32_t index, tt_haul *haul) {
    const bool home = index == flow->bank_count, read = home == (flow->far_side == TT_RESULT);
    uint32_t node = home ? flow->home : flow->banks[index].node;
    if (tt_is_dram(node))
        node += way->ports[tt_dram_bank(node)];
    *haul = (tt_haul){way->lane, read ? node : way->node, read ? way->node : node, read,
                      home ? flow->bytes : flow->banks[index].bytes};
    return home ? way->node != flow->home : way->node == flow->home || tt_is_relay(flow, way);
}
