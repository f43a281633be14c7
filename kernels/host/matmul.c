/* A matmul's result is made a panel of tiles at a time, and a panel a few tiles of K at a time, so that each tile of an
 * operand is converted once for all of the panel. */
#include <string.h>

#include "kernels/host/block.h"

enum {
    PANEL_DOWN = 4,
    PANEL_TILES = 16,
    FLOAT_DEPTH = 2, /* tiles of K that are in hand, as float32, */
    PAIR_DEPTH = 4   /* or as pairs of bfloat16 */
};

typedef struct panel {
    tt_block_work *work;
    uint32_t down, count;
    tt_target targets[PANEL_TILES]; /* column by column */
    TT_ON_A_LINE tt_float_tile totals[PANEL_TILES], rooms[PANEL_DOWN + 1][FLOAT_DEPTH];
} panel;

/* False if a tile cannot be paired. */
static bool take_tiles(panel *it, const tt_product *job, uint32_t operand, uint32_t target, uint32_t first,
                       const void **tiles) {
    const tt_block_work *work = it->work;
    const tt_dtype type = work->math->streams[operand].type;
    tt_float_tile *room = it->rooms[operand ? PANEL_DOWN : target];
    for (uint32_t i = 0; i < job->count; i++) {
        const uint32_t address =
            it->targets[target].addresses[operand] + tt_reduce_offset(work->math, operand, first + i);
        uint8_t *tile = tt_operand_at(work, operand, address);
        tiles[i] = job->paired ? work->routines->pair((uint8_t *)room + i * sizeof *room / 2, tile, type, operand)
                               : work->routines->expand(&room[i], tile, type);
        if (!tiles[i])
            return false;
    }
    return true;
}

/* Adds `count` points from `first` to the targets from `start` on. Returns the first that could not be done in pairs.
 */
static uint32_t multiply_points(panel *it, uint32_t first, uint32_t count, bool paired, uint32_t start) {
    tt_block_work *work = it->work;
    const void *a[PANEL_DOWN][PAIR_DEPTH], *b[PAIR_DEPTH];
    tt_product job = {.b = b,
                      .count = count,
                      .rows = work->math->rows,
                      .columns = work->math->columns,
                      .fresh = !first && work->block->first,
                      .paired = paired,
                      .carried = !first && !work->block->first,
                      .ahead = &work->ahead};
    for (uint32_t y = 0; y < it->down; y++)
        if (!take_tiles(it, &job, 0, y, first, a[y]))
            return start;
    for (uint32_t i = start; i < it->count; i++) {
        if ((i == start || i % it->down == 0) && !take_tiles(it, &job, 1, i, first, b))
            return i;
        job.a = a[i % it->down];
        job.total = tt_total_of(work, &it->targets[i], &it->totals[i]);
        if (!work->routines->multiply(&job))
            return i;
    }
    return it->count;
}

/* While the panel takes `count` points, it prefetches what comes after `end`. */
static void look_past(panel *it, uint32_t end, uint32_t count) {
    tt_block_work *work = it->work;
    tt_lookahead_clear(&work->ahead);
    for (uint32_t operand = 0; operand < 2; operand++)
        for (uint32_t i = 0; i < (operand ? it->count : it->down); i += operand ? it->down : 1)
            for (uint32_t k = end; k < end + count && k < work->points; k++)
                tt_want_tile(work, operand,
                             it->targets[i].addresses[operand] + tt_reduce_offset(work->math, operand, k));
    for (uint32_t i = 0; i < it->count && end == work->points; i++)
        tt_want_program(work, &it->targets[i]);
    tt_lookahead_spread(&work->ahead, it->count * count, it->count * count * tt_steps_of(work->math->rows));
}

static void multiply_panel(panel *it) {
    tt_block_work *work = it->work;
    const tt_stream *streams = work->math->streams;
    bool paired = work->routines->pair && streams[0].type != TT_FLOAT32 && streams[1].type != TT_FLOAT32;
    for (uint32_t k = 0, end = 0; k < work->points; k = end) {
        end = k + (uint32_t)tt_least(work->points - k, paired ? PAIR_DEPTH : FLOAT_DEPTH);
        if (work->feeds->prefetching)
            look_past(it, end, end - k);
        const uint32_t done = paired ? multiply_points(it, k, end - k, true, 0) : 0;
        paired = done == it->count;
        for (; !paired && k < end; k += (uint32_t)tt_least(end - k, FLOAT_DEPTH))
            multiply_points(it, k, (uint32_t)tt_least(end - k, FLOAT_DEPTH), false, done);
    }
    for (uint32_t i = 0; i < it->count && work->block->last; i++) {
        const tt_view total = tt_float_view(tt_total_of(work, &it->targets[i], &it->totals[i]));
        tt_finish_tile(work, &it->targets[i], &total);
    }
}

void tt_multiply_block(tt_block_work *work) {
    const uint32_t high = work->math->counts[TT_DOWN_LOOP], wide = work->math->counts[TT_ACROSS_LOOP];
    panel it;
    it.work = work;
    memset(it.targets, 0, sizeof it.targets);
    for (uint32_t row = 0; row < work->tiles / wide; row += it.down) {
        it.down = (uint32_t)tt_least(high - row % high, PANEL_DOWN);
        for (uint32_t column = 0; column < wide; column += it.count / it.down) {
            it.count = it.down * (uint32_t)tt_least(wide - column, PANEL_TILES / it.down);
            for (uint32_t i = 0; i < it.count; i++)
                tt_find_target(work, (row + i % it.down) * wide + column + i / it.down, &it.targets[i]);
            multiply_panel(&it);
        }
    }
}
