/* Lane 1 does these, so that they can go on while lane 0 does maths on the last ones. A multicast reserves all its
 * links, so those along rows and those down columns take turns if they share a NoC: lane 0 does what it has time for.
 */
#include "scheduler/multicast.h"

#include "scheduler/lower.h"

enum { FEWEST_COPIES = 3 };

typedef struct caster {
    tt_work *work;
    const tt_vertex *leader;
    uint32_t turn, lane;
} caster;

static uint32_t copying_loop(const tt_piece *piece) {
    for (uint32_t i = 0; i < piece->rank; i++) {
        const tt_loop *loop = &piece->loops[i];
        if (!loop->from.chunks && !loop->from.bytes && loop->to.chunks && !loop->to.bytes &&
            loop->count >= FEWEST_COPIES)
            return i;
    }
    return TT_NONE;
}

static bool has_row(const tt_bits *nodes, uint32_t first, uint32_t width) {
    bool all = tt_is_worker(first);
    for (uint32_t x = 0; x < width && all; x++)
        all = tt_bits_has(nodes, first + x);
    return all;
}

/* Takes the rectangle that starts at the lowest node, as wide and then as tall as it can be, out of the set. */
static void take_rectangle(tt_bits *nodes, uint8_t *corners) {
    const uint32_t first = tt_bits_next(nodes, 0);
    uint32_t width = 1, row = first;
    while ((first + width) % TT_GRID_PITCH && tt_bits_has(nodes, first + width))
        width++;
    for (; has_row(nodes, row, width); row += TT_GRID_PITCH)
        for (uint32_t x = 0; x < width; x++)
            tt_bits_remove(nodes, row + x);
    corners[0] = (uint8_t)first;
    corners[1] = (uint8_t)(row - TT_GRID_PITCH + width - 1);
}

/* One of the receivers sends, a different one each time. */
static tt_status cast(caster *c, const tt_piece *piece, uint32_t loop) {
    const tt_storage *result = tt_storage_of(c->leader);
    const tt_loop copies = piece->loops[loop];
    tt_bits nodes = {0};
    for (uint32_t i = 0; i < copies.count; i++)
        tt_bits_add(&nodes, result->nodes[piece->start.to.chunks + i * copies.to.chunks]);
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no loop is empty. */
    const uint32_t sender = result->nodes[piece->start.to.chunks + c->turn++ % copies.count * copies.to.chunks];
    tt_piece one;
    tt_piece_cut(&one, piece, loop, 0, 1);
    tt_job *job = NULL;
    TT_TRY(tt_work_open_job(c->work, c->leader->tensor.chip, sender, c->lane, &job));
    job->lane->last_cast = c->leader->round.birth;
    while (tt_bits_count(&nodes)) {
        uint8_t corners[2];
        take_rectangle(&nodes, corners);
        TT_TRY(tt_lower(&(tt_lowering){.arena = c->work->arena,
                                       .commands = &job->moves,
                                       .pass = c->leader->round.birth - 1,
                                       .storage = {tt_storage_of(piece->source), result},
                                       .plan = c->work->plan,
                                       .node = sender,
                                       .lane = c->lane,
                                       .route = TT_NONE,
                                       .corners = corners},
                        &one));
    }
    return TT_OK;
}

/* Each other loop over the result's shards is another group of cores. A few of each share the sending. */
static tt_status cast_to_groups(caster *c, const tt_piece *piece, uint32_t senders) {
    const uint32_t copies = copying_loop(piece);
    uint32_t loop = 0;
    while (loop < piece->rank && (loop == copies || !piece->loops[loop].to.chunks))
        loop++;
    const bool shares = loop == piece->rank;
    for (uint32_t i = 0; i < piece->rank && shares; i++)
        loop = i != copies && i && senders > 1 ? i : loop;
    if (loop == piece->rank)
        return cast(c, piece, copies);
    const uint64_t count = piece->loops[loop].count, cuts = shares ? tt_min(count, senders) : count;
    for (uint64_t i = 0; i < cuts; i++) {
        tt_piece part;
        tt_piece_cut(&part, piece, loop, (uint32_t)(count * i / cuts),
                     (uint32_t)(count * (i + 1) / cuts - count * i / cuts));
        TT_TRY(cast_to_groups(c, &part, (uint32_t)(shares ? senders / cuts : senders)));
    }
    return TT_OK;
}

tt_status tt_multicast_copies(tt_work *work, const tt_vertex *leader, tt_pieces *pieces) {
    enum { SENDERS = 6 }; /* enough to keep a multicast's path full */
    const tt_storage *result = tt_storage_of(leader);
    if (!tt_has_owners(result) || result->layout.chunk_count > result->banks || leader->round.next_twin ||
        leader->tensor.workers.count || !work->plan->half_bytes[1])
        return TT_OK;
    caster c = {work, leader, leader->round.birth, !leader->idle_lane};
    size_t kept = 0;
    TT_EACH (next, *pieces) {
        tt_piece *piece = *next;
        if (tt_piece_is_plain(piece) && piece->source->tensor.chip == leader->tensor.chip &&
            tt_piece_is_aligned(piece, TT_NOC_ALIGNMENT) && copying_loop(piece) != TT_NONE)
            TT_TRY(cast_to_groups(&c, piece, SENDERS));
        else
            pieces->items[kept++] = piece;
    }
    pieces->count = kept;
    return TT_OK;
}
