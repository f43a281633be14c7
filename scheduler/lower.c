#include "scheduler/lower.h"

#include <string.h>

#include "hal/encode.h"
#include "hal/timing/costs.h"
#include "kernels/tensix.h"
#include "scheduler/block.h"

/* A piece on its way to being a move. */
typedef struct mover {
    const tt_lowering *lowering;
    tt_piece piece;
    tt_move_draft draft;
} mover;

/* The loops of a step, before they are simplified. */
typedef struct nest {
    uint32_t count;
    tt_loop loops[TT_BLOCK_AXES];
} nest;

static tt_end *end_of(mover *m, tt_side side) {
    return side == TT_SOURCE ? &m->draft.from : &m->draft.to;
}

/* ---- Ends ---- */

/* A stride of whole rounds of the banks stays in its bank. Returns whether it leaves. */
static bool settle(tt_offset *stride, const tt_storage *storage) {
    if (stride->chunks % storage->banks == 0)
        *stride =
            (tt_offset){0, stride->bytes + stride->chunks / storage->banks * (uint32_t)storage->layout.chunk_bytes};
    return stride->chunks;
}

static void find_end(mover *m, tt_side side) {
    const tt_lowering *lowering = m->lowering;
    const tt_storage *storage = lowering->storage[side];
    tt_piece *piece = &m->piece;
    const tt_offset start = *tt_start(piece, side);
    tt_end *end = end_of(m, side);
    if (!storage) {
        *end = (tt_end){TT_NO_BUFFER, 0, start.bytes, start.chunks, lowering->host_chunk_bytes};
        return;
    }
    bool wanders = tt_piece_rows(piece, side) > 1 && settle(&piece->pitch, storage);
    for (uint32_t i = 0; i < piece->rank; i++)
        wanders |= settle(tt_stride(&piece->loops[i], side), storage);
    const uint32_t chunk_bytes = (uint32_t)storage->layout.chunk_bytes, bank = start.chunks % storage->banks;
    *end = (tt_end){storage->buffer, storage->banks,
                    storage->address + start.bytes + start.chunks / storage->banks * chunk_bytes, bank, chunk_bytes};
    const uint8_t **nodes = side == TT_SOURCE ? &m->draft.from_nodes : &m->draft.to_nodes;
    *nodes = storage->nodes;
    if (!wanders) {
        *end = (tt_end){end->buffer, 1, end->address};
        *nodes += bank;
    }
    tt_start(piece, side)->bytes = end->address; /* Only its alignment matters from here on. */
}

static bool is_local(mover *m, tt_side side) {
    const uint8_t *nodes = side == TT_SOURCE ? m->draft.from_nodes : m->draft.to_nodes;
    return end_of(m, side)->banks == 1 && nodes[0] == m->lowering->node &&
           (side == TT_SOURCE || m->lowering->route == TT_NONE);
}

static uint32_t read_alignment(const mover *m) {
    const tt_storage *source = m->lowering->storage[TT_SOURCE];
    const bool dram = source && source->config.buffer_type == TT_DRAM;
    return dram ? m->lowering->plan->machine->arch->dram_alignment : TT_NOC_ALIGNMENT;
}

static void start_move(mover *m, const tt_lowering *lowering, const tt_piece *piece) {
    m->lowering = lowering;
    tt_piece_copy(&m->piece, piece);
    m->draft.pass = lowering->pass;
    m->draft.half_bytes = m->draft.loop_count = m->draft.step_count = 0;
    m->draft.from_nodes = m->draft.to_nodes = NULL;
    find_end(m, TT_SOURCE);
    find_end(m, TT_RESULT);
    if (lowering->corners) {
        m->draft.to.banks = 2;
        m->draft.to_nodes = lowering->corners;
    }
}

/* ---- Steps ---- */

static void add_loop(nest *n, uint32_t count, tt_offset from, tt_offset to) {
    if (count > 1)
        n->loops[n->count++] = (tt_loop){count, from, to};
}

/* Loops past the most that a step has go around it, which is only ever needed by a move of one step. */
static tt_step *add_step(mover *m, tt_step_kind kind, const nest *n, uint32_t first, uint32_t size) {
    tt_step *step = &m->draft.steps[m->draft.step_count++].step;
    const uint32_t count = (uint32_t)tt_min(n->count - first, TT_MOST_LOOPS);
    *step = (tt_step){.kind = (uint8_t)kind, .loop_count = (uint8_t)count, .size = size};
    memcpy(step->loops, n->loops + first, count * sizeof(tt_loop));
    for (uint32_t i = first + count; i < n->count; i++)
        m->draft.loops[m->draft.loop_count++] = n->loops[i];
    return step;
}

/* `gap`: bytes between runs that may be carried along with them. */
static void add_transfer(mover *m, tt_step_kind kind, nest *n, uint32_t run, uint32_t gap) {
    n->count = tt_loops_merge(n->loops, n->count);
    tt_loops_sort(n->loops, n->count, kind == TT_SEND ? TT_SOURCE : TT_RESULT);
    uint32_t first = 0;
    for (; first < n->count; first++) {
        const tt_loop *loop = &n->loops[first];
        if (loop->from.chunks || loop->to.chunks || loop->from.bytes != loop->to.bytes ||
            loop->from.bytes > (uint64_t)run + gap)
            break;
        run += (loop->count - 1) * loop->from.bytes;
    }
    tt_step *step = add_step(m, kind, n, first, run);
    step->from_type = step->to_type = TT_UINT8;
    step->value = kind == TT_SEND ? m->lowering->route : 0;
}

static void bring_forward(nest *n, uint32_t to, tt_side side, uint32_t bytes) {
    for (uint32_t i = to; i < n->count; i++) {
        const tt_loop loop = n->loops[i];
        if (!tt_stride_of(&loop, side).chunks && tt_stride_of(&loop, side).bytes == bytes) {
            memmove(n->loops + to + 1, n->loops + to, (i - to) * sizeof loop);
            n->loops[to] = loop;
            return;
        }
    }
}

/* The step that the core or the coprocessor does. `pitch` is between a tile's rows. */
static tt_step *add_work(mover *m, nest *n, tt_side order, uint32_t pitch) {
    const tt_piece *piece = &m->piece;
    n->count = tt_loops_merge(n->loops, n->count);
    tt_loops_sort(n->loops, n->count, order);
    uint32_t first = 0, size = pitch;
    if (piece->kind == TT_TILES) {
        const tt_side rows = piece->tiles.from_form == TT_ROWS ? TT_SOURCE : TT_RESULT;
        bring_forward(n, 0, rows, piece->units[rows]);
    } else {
        bring_forward(n, 0, TT_RESULT, piece->units[TT_RESULT]);
        const tt_loop *inner = n->loops;
        first = n->count && !inner->from.chunks && !inner->to.chunks && inner->from.bytes == piece->units[TT_SOURCE] &&
                inner->to.bytes == piece->units[TT_RESULT];
        size = first ? inner->count : 1;
        if (!first)
            bring_forward(n, 1, TT_SOURCE, piece->units[TT_SOURCE]);
    }
    tt_step *step = add_step(m, piece->kind, n, first, size);
    step->from_type = (uint8_t)piece->types[piece->kind == TT_FILL ? TT_RESULT : TT_SOURCE];
    step->to_type = (uint8_t)piece->types[TT_RESULT];
    step->value = piece->value;
    step->tiles = piece->tiles;
    return step;
}

static tt_step_kind outbound(const mover *m) {
    return m->lowering->corners ? TT_MULTICAST : m->lowering->route == TT_NONE ? TT_WRITE : TT_SEND;
}

static nest loops_of(const tt_piece *piece) {
    nest n = {piece->rank};
    memcpy(n.loops, piece->loops, piece->rank * sizeof(tt_loop));
    return n;
}

static tt_status finish(mover *m) {
    for (uint32_t i = 0; i < m->draft.step_count && m->lowering->plan; i++) {
        tt_step *step = &m->draft.steps[i].step;
        if (step->kind == TT_TILES && m->lowering->lane == 0)
            tt_tensix_choose_block(
                step, tt_ends_are_aligned(&m->draft.from, &m->draft.to, m->draft.loops, m->draft.loop_count));
    }
    return tt_encode_move(m->lowering->arena, m->lowering->commands, &m->draft);
}

/* ---- Through the stage ---- */

static tt_offset stride_in(const mover *m, const tt_block *block, tt_side side, uint32_t axis) {
    const tt_loop loop = tt_block_axis(&m->piece, block, side, axis);
    return block->stagings[side].used ? (tt_offset){0, block->stagings[side].strides[axis]} : tt_stride_of(&loop, side);
}

/* The read of the source into a staging, or the write of the result out of one. */
static void add_staged_transfer(mover *m, const tt_block *block, tt_side side, const tt_staging *staging) {
    nest n = {0};
    for (uint32_t axis = 0; axis <= m->piece.rank; axis++) {
        const tt_loop loop = tt_block_axis(&m->piece, block, side, axis);
        const tt_offset near = {0, staging->strides[axis]};
        if (side == TT_RESULT)
            add_loop(&n, loop.count, near, loop.to);
        else if (near.bytes)
            add_loop(&n, loop.count, loop.from, near);
    }
    add_transfer(m, side == TT_SOURCE ? TT_READ : outbound(m), &n, m->piece.units[side],
                 side == TT_SOURCE && staging->order == TT_SOURCE ? TT_SMALL_GAP : 0);
}

static void add_steps(mover *m, const tt_block *block, bool relay) {
    const tt_staging *in = &block->stagings[TT_SOURCE], *out = relay ? in : &block->stagings[TT_RESULT];
    if (in->used)
        add_staged_transfer(m, block, TT_SOURCE, in);
    if (!relay) {
        nest n = {0};
        for (uint32_t axis = 0; axis < m->piece.rank; axis++)
            add_loop(&n, block->counts[axis], stride_in(m, block, TT_SOURCE, axis),
                     stride_in(m, block, TT_RESULT, axis));
        const tt_side rows = m->piece.tiles.from_form == TT_ROWS ? TT_SOURCE : TT_RESULT;
        add_work(m, &n, TT_RESULT, stride_in(m, block, rows, m->piece.rank).bytes);
    }
    if (out->used)
        add_staged_transfer(m, block, TT_RESULT, out);
}

static tt_status lower_cut(const tt_lowering *lowering, const tt_piece *piece, uint32_t loop, uint32_t at) {
    tt_piece part;
    tt_piece_cut(&part, piece, loop, 0, at);
    TT_TRY((lowering->plan ? tt_lower : tt_lower_for_host)(lowering, &part));
    tt_piece_cut(&part, piece, loop, at, piece->loops[loop].count - at);
    return (lowering->plan ? tt_lower : tt_lower_for_host)(lowering, &part);
}

/* `whole` is the piece as it came, with the same loops as the mover's. What a loop has left after its last whole block
 * becomes a move of its own. */
static tt_status lower_staged(mover *m, const tt_piece *whole, tt_block *block, bool relay) {
    const tt_lowering *lowering = m->lowering;
    tt_block_choose(&m->piece, lowering->plan->half_bytes[lowering->lane] - TT_BUFFER_ALIGNMENT, block);
    tt_piece rest;
    tt_piece_copy(&rest, whole);
    nest outer = {0};
    for (uint32_t i = m->piece.rank; i-- > 0;) {
        const tt_loop *loop = &m->piece.loops[i];
        const uint32_t inner = block->counts[i], left = loop->count % inner;
        if (left) {
            tt_piece part;
            tt_piece_cut(&part, &rest, i, loop->count - left, left);
            TT_TRY(tt_lower(lowering, &part));
            rest.loops[i].count -= left;
        }
        add_loop(&outer, loop->count / inner, (tt_offset){loop->from.chunks * inner, loop->from.bytes * inner},
                 (tt_offset){loop->to.chunks * inner, loop->to.bytes * inner});
    }
    while (outer.count)
        m->draft.loops[m->draft.loop_count++] = outer.loops[--outer.count];
    const uint64_t bytes = tt_max(block->stagings[TT_SOURCE].bytes, block->stagings[TT_RESULT].bytes);
    m->draft.half_bytes = (uint32_t)tt_round_up(bytes + TT_BUFFER_ALIGNMENT - 1, TT_BUFFER_ALIGNMENT);
    add_steps(m, block, relay);
    return finish(m);
}

/* ---- Fills. The core stores one short line in the stage, and the NoC repeats that. ---- */

enum { FILL_LINE = 512 };

/* The elements that lie together in a tidy piece. */
static uint32_t fill_run(const tt_piece *piece) {
    const tt_offset stride = piece->loops->to;
    return piece->rank && !stride.chunks && stride.bytes == piece->units[TT_RESULT] ? piece->loops->count : 1;
}

static bool fills_by_noc(const tt_lowering *lowering, const tt_piece *piece) {
    if (piece->kind != TT_FILL || lowering->route != TT_NONE)
        return false;
    const tt_costs *costs = tt_costs_of(lowering->plan->machine->arch);
    const uint64_t bytes = tt_piece_bytes(piece), run = (uint64_t)fill_run(piece) * piece->units[TT_RESULT];
    uint32_t strides = 0;
    for (uint32_t i = fill_run(piece) > 1; i < piece->rank; i++)
        strides |= piece->loops[i].to.bytes;
    const uint64_t saved =
        (bytes - tt_min(run, FILL_LINE)) / 4 * costs->store + bytes / run * (costs->run - costs->write);
    return strides % TT_NOC_ALIGNMENT == 0 && saved > 3ULL * (costs->turn + costs->step);
}

static tt_status lower_fill(const tt_lowering *lowering, tt_piece *piece) {
    const uint32_t unit = piece->units[TT_RESULT], run = fill_run(piece),
                   line = (uint32_t)tt_min(run, FILL_LINE / unit);
    if (run % line)
        return lower_cut(lowering, piece, 0, run - run % line);
    if (run > 1)
        piece->loops[0] = (tt_loop){run / line, .to.bytes = line * unit};
    mover m;
    start_move(&m, lowering, piece);
    m.draft.from.banks = 0;
    m.draft.half_bytes = FILL_LINE + TT_BUFFER_ALIGNMENT;
    nest n = {0};
    add_loop(&n, line, (tt_offset){0}, (tt_offset){0, unit});
    add_work(&m, &n, TT_RESULT, 0);
    n.count = 0;
    for (uint32_t i = 0; i < m.piece.rank; i++)
        add_loop(&n, m.piece.loops[i].count, (tt_offset){0}, m.piece.loops[i].to);
    add_transfer(&m, TT_WRITE, &n, line * unit, 0);
    return finish(&m);
}

/* ---- The choice ---- */

/* Pages that are dealt to the banks in turn can only share a packet with others of their bank. */
static tt_status lower_by_bank(const tt_lowering *lowering, const tt_piece *piece, bool *done) {
    const uint32_t banks = lowering->storage[TT_RESULT]->banks;
    *done = false;
    if (lowering->route == TT_NONE || 2 * lowering->storage[TT_RESULT]->layout.chunk_bytes > lowering->max_payload ||
        !tt_piece_is_plain(piece))
        return TT_OK;
    uint32_t i = 0;
    while (i < piece->rank && !piece->loops[i].to.chunks)
        i++;
    const uint32_t period = i < piece->rank ? banks / tt_gcd(piece->loops[i].to.chunks % banks, banks) : 1;
    *done = period > 1 && piece->loops[i].count >= 2 * period;
    if (!*done)
        return TT_OK;
    const tt_loop loop = piece->loops[i];
    tt_piece part;
    if (loop.count % period) {
        tt_piece_cut(&part, piece, i, loop.count - loop.count % period, loop.count % period);
        TT_TRY(tt_lower(lowering, &part));
    }
    tt_piece_cut(&part, piece, i, 0, period);
    part.loops[part.rank++] = (tt_loop){loop.count / period,
                                        {loop.from.chunks * period, loop.from.bytes * period},
                                        {loop.to.chunks * period, loop.to.bytes * period}};
    settle(&part.loops[part.rank - 1].to, lowering->storage[TT_RESULT]);
    return tt_lower(lowering, &part);
}

/* A move has only so many loops. */
static bool is_too_deep(const tt_piece *piece, uint32_t *shortest) {
    *shortest = 0;
    for (uint32_t i = 1; i < piece->rank; i++)
        if (piece->loops[i].count < piece->loops[*shortest].count)
            *shortest = i;
    return piece->rank > TT_MOST_OUTER_LOOPS;
}

/* A packet takes a stretch of the source as it lies, so short runs that lie apart are gathered first. */
static bool sends_well(const mover *m) {
    const uint64_t run = tt_piece_run(&m->piece);
    return m->lowering->route == TT_NONE || 2 * run > m->lowering->max_payload || run == tt_piece_bytes(&m->piece);
}

tt_status tt_lower(const tt_lowering *lowering, const tt_piece *piece) {
    tt_piece tidy;
    tt_piece_copy(&tidy, piece);
    tt_piece_tidy(&tidy, TT_RESULT);
    uint32_t shortest = 0;
    if (is_too_deep(&tidy, &shortest))
        return lower_cut(lowering, &tidy, shortest, tidy.loops[shortest].count / 2);
    if (fills_by_noc(lowering, &tidy))
        return lower_fill(lowering, &tidy);
    bool done = false;
    TT_TRY(lower_by_bank(lowering, &tidy, &done));
    if (done)
        return TT_OK;

    mover m;
    start_move(&m, lowering, &tidy);
    const bool source_near = piece->kind == TT_FILL || is_local(&m, TT_SOURCE), result_near = is_local(&m, TT_RESULT);
    const uint32_t alignment = read_alignment(&m);
    tt_block block = {.stagings = {{!source_near, TT_SOURCE, TT_SOURCE, alignment},
                                   {!result_near, TT_RESULT, TT_RESULT, TT_NOC_ALIGNMENT}}};
    nest n = loops_of(&m.piece);
    if (tt_piece_is_plain(piece) && tt_piece_is_aligned(&m.piece, TT_NOC_ALIGNMENT)) {
        const bool writes = source_near && sends_well(&m);
        if (writes || (result_near && tt_piece_is_aligned(&m.piece, alignment))) {
            end_of(&m, writes ? TT_SOURCE : TT_RESULT)->banks = 0;
            add_transfer(&m, writes ? outbound(&m) : TT_READ, &n, piece->units[TT_RESULT], 0);
            return finish(&m);
        }
        block = (tt_block){.stagings = {{true, TT_SOURCE, TT_RESULT, alignment}}};
        block.packet = lowering->route == TT_NONE ? 0 : lowering->max_payload;
        return lower_staged(&m, &tidy, &block, true);
    }
    if (source_near)
        m.draft.from.banks = 0;
    if (result_near)
        m.draft.to.banks = 0;
    if (!source_near || !result_near)
        return lower_staged(&m, &tidy, &block, false);
    add_work(&m, &n, TT_RESULT, m.piece.pitch.bytes);
    return finish(&m);
}

tt_status tt_lower_for_host(const tt_lowering *lowering, const tt_piece *piece) {
    uint32_t shortest = 0;
    if (is_too_deep(piece, &shortest))
        return lower_cut(lowering, piece, shortest, piece->loops[shortest].count / 2);
    mover m;
    start_move(&m, lowering, piece);
    nest n = loops_of(&m.piece);
    add_work(&m, &n, lowering->storage[TT_RESULT] && piece->kind != TT_FILL ? TT_SOURCE : TT_RESULT,
             piece->pitch.bytes);
    return finish(&m);
}

tt_lowering tt_lane_lowering(const tt_work *work, const tt_vertex *leader, const tt_piece *piece, uint32_t node,
                             uint32_t lane) {
    return (tt_lowering){.pass = leader->round.birth - 1,
                         .storage = {piece->source ? tt_storage_of(piece->source) : NULL, tt_storage_of(leader)},
                         .plan = work->plan,
                         .node = node,
                         .lane = lane,
                         .route = TT_NONE,
                         .max_payload = work->program->max_payload};
}

tt_status tt_open_lowering(tt_work *work, const tt_vertex *leader, const tt_piece *piece, uint32_t chip, uint32_t node,
                           uint32_t lane, const tt_route *route, tt_lowering *lowering) {
    tt_job *job = NULL;
    TT_TRY(tt_work_open_job(work, chip, node, lane, &job));
    *lowering = tt_lane_lowering(work, leader, piece, node, lane);
    lowering->arena = work->arena;
    lowering->commands = &job->moves;
    lowering->route = route ? route->label : TT_NONE;
    return tt_job_use_route(work, job, route);
}
