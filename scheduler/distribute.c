/* A piece is done by the cores that hold its result, or else by those that hold its source, since neither needs a
 * stage for that end. Otherwise it is spread evenly. What goes to another chip is done by the routes' gateways. */
#include "scheduler/distribute.h"

#include "scheduler/lower.h"

enum { SMALLEST_SHARE = 16 << 10, MOST_SHARDS_PER_CORE = 4 };

typedef struct distributor {
    tt_work *work;
    const tt_vertex *leader;
    uint32_t chip; /* where the work is done */
    tt_trees trees;
    uint32_t next_tree;
} distributor;

typedef tt_status (*assignment)(distributor *d, const tt_piece *part);

static tt_status assign(distributor *d, const tt_piece *piece, uint32_t node, const tt_route *route) {
    tt_work *work = d->work;
    tt_job *job = NULL;
    TT_TRY(tt_work_open_job(work, d->chip, node, 0, &job));
    bool listed = !route;
    TT_EACH (known, job->routes)
        listed |= *known == route;
    if (!listed)
        TT_PUSH(work->arena, job->routes, route);
    const tt_lowering lowering = {
        .arena = work->arena,
        .commands = &job->moves,
        .pass = d->leader->round.birth - 1,
        .storage = {piece->source ? tt_storage_of(piece->source) : NULL, tt_storage_of(d->leader)},
        .plan = work->plan,
        .node = node,
        .route = route ? route->label : TT_NONE,
        .max_payload = work->program->max_payload};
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

/* The parts that a piece is worth, where `takers` share `total` bytes. */
static uint32_t share(const tt_piece *piece, uint64_t total, uint64_t takers) {
    return (uint32_t)tt_ceil_div(tt_piece_bytes(piece), tt_max(tt_ceil_div(total, takers), SMALLEST_SHARE));
}

static uint32_t worker_count(const distributor *d) {
    return d->leader->tensor.workers.count ? d->leader->tensor.workers.count : tt_plan_workers(d->work->plan);
}

static tt_status give_to_next_worker(distributor *d, const tt_piece *part) {
    const tt_cores allowed = d->leader->tensor.workers;
    const uint32_t turn = d->work->next_worker[d->chip]++ % worker_count(d);
    const tt_core core = allowed.count ? allowed.items[turn] : tt_plan_worker(d->work->plan, turn);
    return assign(d, part, tt_worker_node(core.x, core.y), NULL);
}

static tt_status give_to_next_tree(distributor *d, const tt_piece *part) {
    const tt_tree *tree = &d->trees.items[d->next_tree++ % d->trees.count];
    TT_EACH (route, *tree)
        TT_TRY(assign(d, part, (*route)->gateway, *route));
    return TT_OK;
}

/* ---- By owner ---- */

static bool may_work(const distributor *d, uint32_t node) {
    const tt_cores allowed = d->leader->tensor.workers;
    bool found = !allowed.count;
    for (uint32_t i = 0; i < allowed.count; i++)
        found |= tt_worker_node(allowed.items[i].x, allowed.items[i].y) == node;
    return found;
}

static bool has_owners(const tt_storage *storage) {
    return storage && storage->config.buffer_type == TT_L1 && storage->config.shard_rank &&
           storage->layout.chunk_count <= (uint64_t)MOST_SHARDS_PER_CORE * storage->banks;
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
    return may_work(d, owner) ? assign(d, piece, owner, NULL) : give_to_next_worker(d, piece);
}

static tt_status do_on_chip(distributor *d, const tt_piece *piece, uint64_t total) {
    const tt_storage *result = tt_storage_of(d->leader), *source = piece->source ? tt_storage_of(piece->source) : NULL;
    if (has_owners(result))
        return give_to_owners(d, piece, result, TT_RESULT);
    if (has_owners(source))
        return give_to_owners(d, piece, source, TT_SOURCE);
    return split(d, piece, share(piece, total, worker_count(d)), give_to_next_worker);
}

/* ---- A pass ---- */

static bool comes_from(const tt_piece *piece, uint32_t chip) {
    return piece->source && piece->source->tensor.chip == chip;
}

static tt_status send_from(distributor *d, const tt_pieces *pieces, uint64_t bytes) {
    tt_bits others = d->leader->round.chips;
    tt_bits_remove(&others, d->chip);
    if (!bytes || !tt_bits_count(&others))
        return TT_OK;
    TT_TRY(tt_fabric_route(d->work->fabric, d->chip, &others, bytes, d->leader->round.links, &d->trees));
    TT_EACH (piece, *pieces)
        if (comes_from(*piece, d->chip))
            TT_TRY(split(d, *piece, (uint32_t)tt_min(share(*piece, 0, 1), d->trees.count), give_to_next_tree));
    return TT_OK;
}

tt_status tt_distribute(tt_work *work, const tt_vertex *leader, const tt_pieces *pieces) {
    uint64_t from[TT_MOST_CHIPS] = {0}, filled = 0;
    tt_bits chips = leader->round.chips;
    TT_EACH (piece, *pieces) {
        *((*piece)->source ? &from[(*piece)->source->tensor.chip] : &filled) += tt_piece_bytes(*piece);
        if ((*piece)->source)
            tt_bits_add(&chips, (*piece)->source->tensor.chip);
    }
    TT_EACH_BIT (chip, &chips) {
        distributor d = {work, leader, chip};
        TT_TRY(send_from(&d, pieces, from[chip]));
        TT_EACH (piece, *pieces)
            if (tt_bits_has(&leader->round.chips, chip) && (!(*piece)->source || comes_from(*piece, chip)))
                TT_TRY(do_on_chip(&d, *piece, from[chip] + filled));
    }
    return TT_OK;
}
