/* A piece is done by the cores that hold its result, or else by those that hold its source, since neither needs a
 * stage for that end. Otherwise it is spread evenly, as is what would keep one core busy long after the rest. Large
 * transfers to or from such cores are steered over both NoCs.
 */
#include "scheduler/distribute.h"

#include "scheduler/lower.h"
#include "scheduler/steer.h"

enum {
    SMALLEST_SHARE = 16 << 10,
    LONG_RUN = 64,
    MOST_OWN_SHARES =
        5, /* of work that an owner keeps. What it gives away is copied twice more, also by the emulator. */

    /* Above this the emulator runs from main memory, where cutting up a shard's moves costs it a sixth of its speed. */
    MOST_STEERED_BYTES = 16 << 20,
    STEERED_BYTES = 8 << 10 /* Steering takes time, so a pass needs this many bytes for each pass that the plan has. */
};

typedef struct distributor {
    tt_work *work;
    const tt_vertex *leader;
    uint32_t chip; /* where the work is done */
    uint32_t node, next_lane;
    bool is_huge, steers;
    tt_arena *scratch;
    tt_flows *flows;
    uint64_t share;                       /* of the pass's weight, for one core */
    uint64_t own_work[TT_FIRST_ETHERNET]; /* the weight that each owner has of more than transfers */
} distributor;

typedef tt_status (*assignment)(distributor *d, const tt_piece *part);

static tt_status assign(distributor *d, const tt_piece *piece, uint32_t node, uint32_t lane) {
    tt_lowering lowering;
    TT_TRY(tt_open_lowering(d->work, d->leader, piece, d->chip, node, lane, NULL, &lowering));
    return tt_lower(&lowering, piece);
}

/* ---- Evenly ---- */

/* Cuts the outermost loops, so that each part lies together. A run is cut between whole lines. */
static tt_status split(distributor *d, const tt_piece *piece, uint32_t parts, assignment give) {
    if (parts < 2 || !piece->rank)
        return give(d, piece);
    const uint32_t loop = piece->rank - 1, count = piece->loops[loop].count;
    const uint32_t unit =
        piece->kind != TT_TILES && !loop && count / parts >= TT_BUFFER_ALIGNMENT ? TT_BUFFER_ALIGNMENT : 1;
    const uint64_t units = tt_ceil_div(count, unit), cuts = tt_min(parts, units);
    for (uint64_t i = 0; i < cuts; i++) {
        const uint64_t first = units * i / cuts * unit, end = tt_min(units * (i + 1) / cuts * unit, count);
        tt_piece part;
        tt_piece_cut(&part, piece, loop, (uint32_t)first, (uint32_t)(end - first));
        TT_TRY(split(d, &part, (uint32_t)(parts / cuts), give));
    }
    return TT_OK;
}

static tt_status give_to_next_lane(distributor *d, const tt_piece *part) {
    return assign(d, part, d->node, d->next_lane++ % TT_LANES);
}

/* A transfer that is worth two commands is shared between the core's two NoCs. */
static tt_status give_to_core(distributor *d, const tt_piece *part, uint32_t node) {
    if (tt_piece_bytes(part) < SMALLEST_SHARE || !tt_is_transfer(d->work->plan, part))
        return assign(d, part, node, 0);
    d->node = node;
    return split(d, part, TT_LANES, give_to_next_lane);
}

static tt_status give_to_next_worker(distributor *d, const tt_piece *part) {
    return give_to_core(d, part, tt_work_next_worker(d->work, d->leader, d->chip));
}

static tt_status spread(distributor *d, const tt_piece *piece) {
    return split(d, piece, (uint32_t)tt_ceil_div(tt_piece_weight(d->work->plan, piece), d->share), give_to_next_worker);
}

/* ---- By owner ---- */

/* All of a core's moves take one lane. DRAM is best read by NoC 0 and written by NoC 1. */
static uint32_t lane_for_huge(const distributor *d, const tt_piece *piece, uint32_t node) {
    if (!piece->source || !tt_is_transfer(d->work->plan, piece) || tt_is_dram(*tt_storage_of(piece->source)->nodes))
        return 0;
    return tt_is_dram(*tt_storage_of(d->leader)->nodes) || (node + node / TT_GRID_PITCH) % TT_LANES;
}

/* It stays whole, unless its runs are so short that two lanes together would not fill one link. */
static tt_status give_huge_to_core(distributor *d, const tt_piece *piece, uint32_t node) {
    const tt_costs *costs = tt_costs_of(d->work->plan->machine->arch);
    tt_piece tidy;
    tt_piece_copy(&tidy, piece);
    tt_piece_tidy(&tidy, TT_RESULT);
    if (TT_LANES * tt_piece_run(&tidy) > (uint64_t)costs->write * costs->flit_bytes)
        return assign(d, piece, node, lane_for_huge(d, piece, node));
    return give_to_core(d, &tidy, node);
}

static tt_status give_to_owners(distributor *d, const tt_piece *piece, const tt_storage *storage, tt_side side) {
    for (uint32_t loop = 0; loop < piece->rank; loop++) {
        if (!tt_stride_of(&piece->loops[loop], side).chunks)
            continue;
        for (uint32_t i = 0; i < piece->loops[loop].count; i++) {
            tt_piece part;
            tt_piece_cut(&part, piece, loop, i, 1);
            TT_TRY(give_to_owners(d, &part, storage, side));
        }
        return TT_OK;
    }
    const tt_offset start = side == TT_SOURCE ? piece->start.from : piece->start.to;
    const uint32_t owner = storage->nodes[start.chunks % storage->banks];
    if (!tt_may_work(d->leader, owner))
        return give_to_next_worker(d, piece);
    const uint64_t weight = tt_piece_weight(d->work->plan, piece);
    if (weight > tt_piece_bytes(piece)) {
        if (d->own_work[owner] + weight > MOST_OWN_SHARES * d->share)
            return spread(d, piece);
        d->own_work[owner] += weight;
    }
    if (d->is_huge)
        return give_huge_to_core(d, piece, owner);
    const bool is_home = side == TT_RESULT || !tt_has_owners(tt_storage_of(d->leader)); /* as a flow has it */
    if (!d->steers || !is_home || !tt_is_transfer(d->work->plan, piece))
        return give_to_core(d, piece, owner);
    return tt_cut_into_flows(d->work->plan, d->leader, piece, d->scratch, d->flows);
}

/* The bytes that lie together on one side, in the whole piece or in what one core of the other side has of it. */
static uint64_t run_on(const tt_piece *piece, tt_side side, bool whole) {
    tt_piece sorted;
    tt_piece_copy(&sorted, piece);
    tt_loops_sort(sorted.loops, sorted.rank, side);
    uint64_t run = piece->units[side];
    for (const tt_loop *loop = sorted.loops; loop < sorted.loops + sorted.rank; loop++)
        if (!tt_stride_of(loop, side).chunks && tt_stride_of(loop, side).bytes == run &&
            (whole || !tt_stride_of(loop, !side).chunks))
            run *= loop->count;
    return run;
}

/* In a transposition, each of the result's cores may want only an element or two of every row. The source's cores can
 * write long runs instead, if there are enough of them and they hold little else. */
static bool is_better_at_source(const tt_piece *piece, const tt_storage *source, const tt_storage *result) {
    if (piece->kind != TT_COPY || source->banks < result->banks ||
        source->bytes * source->banks > 2 * result->bytes * result->banks)
        return false;
    return run_on(piece, TT_SOURCE, false) < TT_NOC_ALIGNMENT && run_on(piece, TT_SOURCE, true) >= LONG_RUN &&
           run_on(piece, TT_RESULT, false) >= LONG_RUN;
}

static tt_status do_on_chip(distributor *d, const tt_piece *piece) {
    const tt_storage *result = tt_storage_of(d->leader), *source = piece->source ? tt_storage_of(piece->source) : NULL;
    if (source && tt_has_owners(source) && (!tt_has_owners(result) || is_better_at_source(piece, source, result)))
        return give_to_owners(d, piece, source, TT_SOURCE);
    if (tt_has_owners(result))
        return give_to_owners(d, piece, result, TT_RESULT);
    return spread(d, piece);
}

/* ---- A pass ---- */

static bool comes_from(const tt_piece *piece, uint32_t chip) {
    return piece->source && piece->source->tensor.chip == chip;
}

static tt_status distribute(tt_work *work, const tt_vertex *leader, const tt_pieces *pieces, tt_arena *scratch) {
    tt_flows *flows = NULL;
    TT_NEW(scratch, flows, work->plan->machine->chip_count);
    uint64_t from[TT_MOST_CHIPS] = {0}, weights[TT_MOST_CHIPS] = {0}, filled = 0;
    tt_bits chips = leader->round.chips;
    TT_EACH (piece, *pieces) {
        *((*piece)->source ? &from[(*piece)->source->tensor.chip] : &filled) += tt_piece_bytes(*piece);
        if ((*piece)->source) {
            tt_bits_add(&chips, (*piece)->source->tensor.chip);
            weights[(*piece)->source->tensor.chip] += tt_piece_weight(work->plan, *piece);
        }
    }
    TT_EACH_BIT (chip, &chips) {
        const uint64_t worth =
            (uint64_t)STEERED_BYTES * work->plan->leaders.count * tt_bits_count(&leader->round.chips);
        distributor d = {work,    leader,      chip, .is_huge = from[chip] > MOST_STEERED_BYTES, from[chip] >= worth,
                         scratch, &flows[chip]};
        d.share = tt_max(tt_ceil_div(weights[chip] + filled, tt_worker_count(work->plan, leader)), SMALLEST_SHARE);
        TT_EACH (piece, *pieces)
            if (tt_bits_has(&leader->round.chips, chip) && (!(*piece)->source || comes_from(*piece, chip)))
                TT_TRY(do_on_chip(&d, *piece));
    }
    tt_choose_ports(work);
    TT_EACH_BIT (chip, &chips)
        if (flows[chip].count)
            TT_TRY(tt_schedule_traffic(&(tt_traffic){work, leader, chip, flows[chip], scratch}));
    return TT_OK;
}

tt_status tt_distribute(tt_work *work, const tt_vertex *leader, const tt_pieces *pieces) {
    tt_arena scratch = {0};
    tt_status status = distribute(work, leader, pieces, &scratch);
    tt_arena_release(&scratch);
    return status;
}
