#include "scheduler/block.h"

typedef struct chooser {
    const tt_piece *piece;
    tt_block *block;
    uint8_t order[TT_SIDES][TT_BLOCK_AXES]; /* the axes by their strides on each side */
    bool full[TT_BLOCK_AXES];
} chooser;

tt_loop tt_block_axis(const tt_piece *piece, const tt_block *block, tt_side side, uint32_t axis) {
    if (axis == piece->rank)
        return (tt_loop){tt_piece_rows(piece, side), piece->pitch, piece->pitch};
    return (tt_loop){block->counts[axis], piece->loops[axis].from, piece->loops[axis].to};
}

static void sort_axes(chooser *c, tt_side side) {
    tt_loop loops[TT_BLOCK_AXES];
    for (uint32_t axis = 0; axis <= c->piece->rank; axis++) {
        loops[axis] = tt_block_axis(c->piece, c->block, side, axis);
        loops[axis].count = axis;
    }
    tt_loops_sort(loops, c->piece->rank + 1, side);
    for (uint32_t i = 0; i <= c->piece->rank; i++)
        c->order[side][i] = (uint8_t)loops[i].count;
}

static bool extends(tt_offset stride, uint64_t run, tt_side side) {
    return !stride.chunks && stride.bytes <= run + (side == TT_SOURCE ? TT_SMALL_GAP : 0);
}

/* While an axis continues the far side's run, the stage mirrors that. Any other gets the smallest stride that agrees
 * with the far one, or none if it only repeats what is read. */
static void lay_out(const chooser *c, tt_staging *staging) {
    uint64_t bytes = c->piece->units[staging->far];
    bool mirrors = staging->far == staging->order;
    for (uint32_t i = 0; i <= c->piece->rank; i++) {
        const uint32_t axis = c->order[staging->order][i];
        const tt_loop loop = tt_block_axis(c->piece, c->block, staging->far, axis);
        const tt_offset far = tt_stride_of(&loop, staging->far);
        uint64_t stride = bytes + (far.bytes - bytes) % staging->alignment;
        if (loop.count > 1 && (far.chunks || far.bytes))
            mirrors &= extends(far, bytes, staging->far);
        if (loop.count > 1 && (mirrors || (!far.chunks && !far.bytes)))
            stride = far.bytes;
        staging->strides[axis] = (uint32_t)stride;
        bytes += (loop.count - 1) * stride;
    }
    staging->bytes = bytes;
}

static bool fits(const chooser *c, uint32_t bytes) {
    uint32_t loops = 0;
    for (uint32_t axis = 0; axis < c->piece->rank; axis++)
        loops += c->block->counts[axis] > 1;
    bool fit = loops < TT_MOST_LOOPS; /* One is kept for a tile's rows. */
    for (tt_staging *staging = c->block->stagings; staging < c->block->stagings + TT_SIDES; staging++) {
        if (staging->used) {
            lay_out(c, staging);
            fit &= staging->bytes <= bytes;
        }
    }
    return fit;
}

/* How long the block's runs are on a side, and the axis that would lengthen them; TT_NONE if none can. */
static uint32_t next_on(const chooser *c, tt_side side, uint64_t *run) {
    *run = c->piece->units[side];
    for (uint32_t i = 0; i <= c->piece->rank && *run; i++) {
        const uint32_t axis = c->order[side][i];
        const tt_loop loop = tt_block_axis(c->piece, c->block, side, axis);
        const tt_offset stride = tt_stride_of(&loop, side);
        if ((!stride.chunks && !stride.bytes) || (axis == c->piece->rank && loop.count == 1))
            continue;
        if (!extends(stride, *run, side))
            break;
        *run += (uint64_t)(loop.count - 1) * stride.bytes;
        if (axis < c->piece->rank && !c->full[axis])
            return axis;
    }
    return TT_NONE;
}

static uint32_t next_axis(const chooser *c) {
    uint64_t runs[TT_SIDES];
    const uint32_t source = next_on(c, TT_SOURCE, &runs[TT_SOURCE]), result = next_on(c, TT_RESULT, &runs[TT_RESULT]);
    if (source != TT_NONE && (result == TT_NONE || runs[TT_SOURCE] < runs[TT_RESULT]))
        return source;
    for (uint32_t axis = 0; axis < c->piece->rank && result == TT_NONE; axis++)
        if (!c->full[axis])
            return axis;
    return result;
}

/* What is left over at the end of a loop needs a command of its own, so a somewhat smaller block that leaves nothing
 * is better. */
static uint32_t dividing_count(uint32_t count, uint32_t total) {
    for (uint32_t smaller = count; 4 * smaller >= 3 * count && count <= 2 * TT_TILE; smaller--)
        if (total % smaller == 0)
            return smaller;
    return count;
}

/* A run that is cut is cut between packets. */
static void fill_packets(const chooser *c, uint32_t bytes) {
    const uint32_t unit = c->piece->units[TT_RESULT], before = c->block->counts[0];
    const uint32_t count = (uint32_t)tt_min(bytes / c->block->packet * c->block->packet / unit, c->piece->loops->count);
    c->block->counts[0] = count;
    if (!count || tt_piece_run(c->piece) == unit || !fits(c, bytes))
        c->block->counts[0] = before;
}

void tt_block_choose(const tt_piece *piece, uint32_t bytes, tt_block *block) {
    chooser c = {piece, block};
    for (uint32_t axis = 0; axis < piece->rank; axis++)
        block->counts[axis] = piece->loops[axis].count;
    sort_axes(&c, TT_SOURCE);
    sort_axes(&c, TT_RESULT);
    if (fits(&c, bytes))
        return;
    for (uint32_t axis = 0; axis < piece->rank; axis++)
        block->counts[axis] = 1;
    for (uint32_t axis = next_axis(&c); axis != TT_NONE; axis = next_axis(&c)) {
        const uint32_t before = block->counts[axis], total = piece->loops[axis].count;
        block->counts[axis] = (uint32_t)tt_min(2 * (uint64_t)before, total);
        c.full[axis] = block->counts[axis] == total;
        if (!fits(&c, bytes)) {
            block->counts[axis] = dividing_count(before, total);
            c.full[axis] = true;
            if (!axis && block->packet)
                fill_packets(&c, bytes);
        }
    }
    (void)fits(&c, bytes);
}
