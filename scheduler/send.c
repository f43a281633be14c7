/* Routes are balanced for all of a wave's traffic at once, so a gateway must not finish one before it starts the next.
 * Each tree's share is cut into slices, and the gateway takes a slice from each of its routes in turn. */
#include "scheduler/send.h"

#include <stdlib.h>

#include "scheduler/lower.h"

enum { SMALLEST_SLICE = 16 << 10, BYTES_PER_BANK = 16 << 10, MOST_SLICES = 16 };

/* What one pass takes from one chip. */
typedef struct transfer {
    const tt_vertex *leader;
    tt_pieces pieces;
} transfer;

typedef struct slice {
    const tt_vertex *leader;
    const tt_tree *tree;
    tt_piece *piece;
    double time;   /* the share of its transfer that comes before its middle */
    uint64_t turn; /* among those of the same time */
} slice;

typedef struct sender {
    tt_work *work;
    tt_arena *scratch;
    TT_VECTOR(transfer) transfers;
    TT_VECTOR(tt_demand) demands; /* one for each */
    TT_VECTOR(slice) slices;
} sender;

static tt_status add_transfers(sender *s, const tt_vertex *leader, const tt_pieces *pieces) {
    uint32_t index[TT_MOST_CHIPS] = {0}; /* by chip, and 1 more than that of its transfer */
    TT_EACH (piece, *pieces) {
        if (!(*piece)->source)
            continue;
        const uint32_t chip = (*piece)->source->tensor.chip;
        tt_bits others = leader->round.chips;
        tt_bits_remove(&others, chip);
        if (!tt_bits_count(&others))
            continue;
        if (!index[chip]) {
            TT_PUSH(s->scratch, s->transfers, (transfer){leader});
            TT_PUSH(s->scratch, s->demands, (tt_demand){chip, others, 0, leader->round.links});
            index[chip] = (uint32_t)s->demands.count;
        }
        TT_PUSH(s->scratch, s->transfers.items[index[chip] - 1].pieces, *piece);
        s->demands.items[index[chip] - 1].bytes += tt_piece_bytes(*piece);
    }
    return TT_OK;
}

/* ---- Slices ---- */

typedef struct dealer {
    sender *sender;
    const transfer *transfer;
    const tt_demand *demand;
    uint64_t slices, dealt; /* in all, and the bytes so far */
} dealer;

/* The slice that a byte belongs to. */
static uint64_t slice_at(const dealer *d, uint64_t byte) {
    return tt_min(byte / tt_ceil_div(d->demand->bytes, d->slices), d->slices - 1);
}

/* Chips start with different partners, so that they do not all crowd toward one. */
static tt_status add_slice(dealer *d, const tt_piece *piece) {
    sender *s = d->sender;
    const tt_demand *demand = d->demand;
    const uint64_t index = slice_at(d, d->dealt + tt_piece_bytes(piece) / 2), trees = demand->trees.count;
    const uint64_t round = index / trees, rounds = d->slices / trees;
    const uint64_t partner = (tt_bits_next(&demand->to, 0) - demand->from) % TT_MOST_CHIPS;
    tt_piece *copy = tt_piece_keep(s->scratch, piece);
    if (!copy)
        return tt_no_memory();
    TT_PUSH(s->scratch, s->slices,
            (slice){d->transfer->leader, &demand->trees.items[index % trees], copy,
                    ((double)round + 0.5) / (double)rounds, partner << 32 | s->slices.count});
    d->dealt += tt_piece_bytes(piece);
    return TT_OK;
}

/* Cuts the outermost loop where a slice ends, and a run between whole lines. A slice may be off by an eighth of a
 * packet, or by a small part of itself. */
static tt_status deal(dealer *d, const tt_piece *piece) {
    const uint64_t size = tt_ceil_div(d->demand->bytes, d->slices);
    const uint64_t slack = tt_max(d->sender->work->program->max_payload / 8, size / 128);
    tt_piece rest, part;
    tt_piece_copy(&rest, piece);
    while (rest.rank) {
        const uint32_t loop = rest.rank - 1, count = rest.loops[loop].count;
        const uint64_t bytes = tt_piece_bytes(&rest), each = bytes / count, index = slice_at(d, d->dealt + slack);
        const uint64_t room = (index + 1) * size - d->dealt + slack;
        const uint32_t unit = rest.kind != TT_TILES && !loop ? TT_BUFFER_ALIGNMENT : 1;
        if (bytes <= room || index + 1 == d->slices || count <= unit)
            break;
        const uint32_t taken =
            (uint32_t)tt_max(tt_min((room - slack + tt_min(slack, each / 2)) / each, count - 1) / unit, 1) * unit;
        tt_piece_cut(&part, &rest, loop, 0, taken);
        TT_TRY(taken == 1 ? deal(d, &part) : add_slice(d, &part));
        tt_piece_cut(&rest, &rest, loop, taken, count - taken);
    }
    return add_slice(d, &rest);
}

/* Interleaved pages only fill packets if a slice has several for each bank. */
static tt_status cut_transfer(sender *s, const transfer *t, const tt_demand *demand) {
    const uint64_t trees = demand->trees.count, most = s->demands.count > 1 ? MOST_SLICES : 1;
    const tt_storage *result = tt_storage_of(t->leader);
    const uint64_t least =
        tt_max(SMALLEST_SLICE, result->config.shard_rank ? 0 : (uint64_t)result->banks * BYTES_PER_BANK);
    dealer d = {s, t, demand, trees * tt_max(tt_min(demand->bytes / trees / least, most), 1)};
    TT_EACH (piece, t->pieces) {
        tt_piece tidy;
        tt_piece_copy(&tidy, *piece);
        tt_piece_tidy(&tidy, TT_RESULT);
        TT_TRY(deal(&d, &tidy));
    }
    return TT_OK;
}

static int compare_slices(const void *a, const void *b) {
    const slice *x = a, *y = b;
    return x->time != y->time ? (x->time > y->time) - (x->time < y->time) : (x->turn > y->turn) - (x->turn < y->turn);
}

static tt_status give(tt_work *work, const slice *it, const tt_route *route) {
    tt_lowering lowering;
    TT_TRY(tt_open_lowering(work, it->leader, it->piece, route->chip, route->gateway, 0, route, &lowering));
    return tt_lower(&lowering, it->piece);
}

tt_status tt_send_wave(tt_work *work, tt_vertices leaders, const tt_pieces *pieces, tt_arena *scratch) {
    sender s = {work, scratch};
    for (size_t i = 0; i < leaders.count; i++)
        TT_TRY(add_transfers(&s, leaders.items[i], &pieces[i]));
    if (!s.demands.count)
        return TT_OK;
    for (size_t i = 0; i < s.demands.count; i++)
        TT_TRY(tt_item_blame(s.transfers.items[i].leader->tensor.item,
                             tt_fabric_check(work->fabric, &s.demands.items[i])));
    TT_TRY(tt_item_blame(leaders.items[0]->tensor.item,
                         tt_fabric_route_all(work->fabric, s.demands.items, s.demands.count)));
    for (size_t i = 0; i < s.demands.count; i++)
        TT_TRY(cut_transfer(&s, &s.transfers.items[i], &s.demands.items[i]));
    if (s.slices.count)
        qsort(s.slices.items, s.slices.count, sizeof *s.slices.items, compare_slices);
    TT_EACH (it, s.slices)
        TT_EACH (route, *it->tree)
            TT_TRY(give(work, it, *route));
    return TT_OK;
}
