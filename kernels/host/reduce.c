/* Sums and maxima: element by element over the reduce loops, and then within the tile. */
#include "kernels/host/block.h"

/* How many are taken at once. Memory is only fast for a few streams, but a window's points share theirs. */
enum { TILE_GROUP = 8, WINDOW_GROUP = 9 };

/* While a group of `count` points is taken, it prefetches as many after `end`. A window's rows are in cache by then,
 * so there it prefetches those of a later target. */
static void look_past(tt_block_work *it, const tt_target *at, const tt_target *next, uint32_t end, uint32_t count,
                      uint32_t rows) {
    const tt_math *math = it->math;
    const bool window = math->streams[0].form == TT_ROWS;
    tt_lookahead_clear(&it->ahead);
    for (uint32_t k = end - window * count, left = count; left; left--, k++) {
        const bool wraps = k >= it->points;
        if (!window || k % math->counts[0] == 0)
            tt_want_tile(it, 0,
                         (wraps || window ? next : at)->addresses[0] +
                             tt_reduce_offset(math, 0, wraps ? k - it->points : k));
    }
    if (end == it->points)
        tt_want_program(it, next);
    tt_lookahead_spread(&it->ahead, count, count * tt_steps_of(rows));
}

/* Takes the points from `first` up to `end` into the job's total. */
static void gather_points(tt_block_work *it, tt_gathering job, const tt_target *at, const tt_target *next,
                          uint32_t first, uint32_t end) {
    TT_ON_A_LINE tt_float_tile room;
    const tt_stream *stream = &it->math->streams[0];
    const uint32_t group = tt_is_block_float(stream->type) ? 1 : stream->form == TT_ROWS ? WINDOW_GROUP : TILE_GROUP;
    uint8_t *starts[WINDOW_GROUP];
    for (job.starts = starts; first < end; first += job.count, job.fresh = false) {
        job.count = (uint32_t)tt_least(end - first, group);
        for (uint32_t i = 0; i < job.count; i++)
            starts[i] = tt_plain_operand(it, 0, at->addresses[0] + tt_reduce_offset(it->math, 0, first + i), &room);
        if (it->feeds->prefetching)
            look_past(it, at, next, first + job.count, job.count, job.rows);
        it->routines->gather(&job);
    }
}

/* Takes the first `depth` rows or columns of a tile into row 0 of `into`. */
static void fold(tt_block_work *it, tt_float_tile *tile, uint32_t depth, tt_float_tile *into, bool fresh) {
    TT_ON_A_LINE tt_float_tile turned;
    const tt_tile_strides faces = tt_face_strides(TT_FLOAT32);
    if (it->math->within == TT_ACROSS_COLUMNS) {
        for (size_t face = 0; face < 4; face++)
            it->routines->transpose((uint8_t *)turned.lines[(face % 2 * 2 + face / 2) * TT_FACE],
                                    (uint8_t *)tile->lines[face * TT_FACE], sizeof(float),
                                    &(tt_span){TT_FACE, faces.row, sizeof(float)},
                                    &(tt_span){TT_FACE, sizeof(float), faces.row});
        tile = &turned;
    }
    uint8_t *rows[TT_TILE];
    for (uint32_t row = 0; row < TT_TILE; row++)
        rows[row] = (uint8_t *)tile + row / TT_FACE * faces.down + row % TT_FACE * faces.row;
    it->routines->gather(
        &(tt_gathering){it->math->reduction, tt_float_view(tile), rows, depth, 1, into, fresh, &it->ahead});
}

static void reduce_tile(tt_block_work *it, const tt_target *at, const tt_target *next) {
    TT_ON_A_LINE tt_float_tile room, folded;
    const tt_math *math = it->math;
    const bool ragged = math->within && it->block->last && math->depth < TT_TILE;
    const uint32_t whole = it->points - ragged;
    tt_gathering job = {math->reduction,
                        it->evaluation.views[0],
                        .rows = math->within == TT_DOWN_ROWS ? TT_TILE : math->rows,
                        .total = tt_total_of(it, at, &room),
                        .fresh = it->block->first,
                        .ahead = &it->ahead};
    gather_points(it, job, at, next, 0, whole);
    if (!it->block->last)
        return;
    const bool empty = job.fresh && !whole;
    if (math->within && !empty)
        fold(it, job.total, TT_TILE, &folded, true);
    if (ragged) {
        job.fresh = true;
        gather_points(it, job, at, next, whole, it->points);
        fold(it, job.total, math->depth, &folded, empty);
    }
    tt_view reduced = tt_float_view(math->within ? &folded : job.total);
    if (math->within == TT_ACROSS_COLUMNS) /* Row 0 is read as a column. */
        reduced = (tt_view){reduced.start, {sizeof(float), 0, reduced.strides.right}, TT_FLOAT32, true};
    tt_finish_tile(it, at, &reduced);
}

void tt_reduce_block(tt_block_work *it) {
    const uint32_t distance = it->math->streams[0].form == TT_ROWS ? 2 : 1;
    for (uint32_t i = 0; i < it->tiles; i++) {
        tt_target at, next = {0};
        tt_find_target(it, i, &at);
        if (it->feeds->prefetching)
            tt_find_target(it, i + distance, &next);
        reduce_tile(it, &at, &next);
    }
}
