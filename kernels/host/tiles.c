/* Memory is only fast for long sequential reads, and for whole lines written close together. Tiles and rows disagree on
 * what is sequential, so out of cache the source is prefetched in its own order, a block ahead of its use. */
#include <string.h>

#include "kernels/host/kinds.h"

enum {
    BAND = 8,          /* rows that are in hand at once: at any pitch they fit a set of the first-level cache */
    GROUP_BYTES = 512, /* of each row, when untilizing */
    MOST_GROUP = GROUP_BYTES / TT_FACE,
    STAGE_PITCH = TT_CACHE_LINE + GROUP_BYTES,
    LEAST_STAGED = 1024, /* bytes of a row. Shorter ones are better written through the cache. */
    TILES_AHEAD = 4,
    SCRATCH_PITCH = TT_TILE * 4
};

typedef struct work {
    const tt_routines *routines;
    tt_tile_routine *move;
    tt_tile_job job;
    uint32_t end; /* of the rows that are written */
} work;

static tt_tile_strides strides_of(const tt_tile_job *job, tt_dtype type, bool rows, size_t pitch) {
    size_t line = tt_is_block_float(type) ? 1 : (size_t)TT_FACE * tt_element_bytes(type);
    if (rows)
        return (tt_tile_strides){pitch, line, TT_FACE * pitch};
    return (tt_tile_strides){line, tt_least(job->height, TT_FACE) * line, job->width * line};
}

/* Transposed faces are the ordinary faces of the transposed tile, which is what `flipped` gives. It is inlined,
 * as copying its result would wait for the stores of the step before. */
static inline __attribute__((always_inline)) work plan(const tt_routines *routines, const tt_step *step,
                                                       size_t from_pitch, size_t to_pitch, bool flipped) {
    const tt_tiles *tiles = &step->tiles;
    tt_tile_job job = {.from_type = step->from_type,
                       .to_type = step->to_type,
                       .height = flipped ? tiles->width : tiles->height,
                       .width = flipped ? tiles->height : tiles->width,
                       .rows = flipped ? tiles->columns : tiles->rows,
                       .columns = flipped ? tiles->rows : tiles->columns,
                       .pad = step->value,
                       .padded = tiles->to_form != TT_ROWS};
    job.row_bytes = tiles->from_form == TT_ROWS ? job.columns * tt_element_bytes(job.from_type)
                                                : tt_tile_bytes(job.from_type, job.height * job.width) / job.height;
    job.from = strides_of(&job, job.from_type, tiles->from_form == TT_ROWS, from_pitch);
    job.to = strides_of(&job, job.to_type, !job.padded, to_pitch);
    return (work){routines, routines->tiles(job.from_type, job.to_type), job, job.padded ? job.height : job.rows};
}

static tt_pairs part(const tt_pairs *pairs, size_t first, size_t most) {
    return (tt_pairs){pairs->from + first, pairs->to + first, tt_least(pairs->count - first, most)};
}

static void move_band(const work *it, const tt_pairs *tiles, uint32_t row, uint32_t rows, const uint8_t *ahead) {
    it->move(&it->job, tiles, row, (uint32_t)tt_least(row + rows, it->end), ahead);
}

static void move_tiles(const work *it, const tt_pairs *tiles, uint32_t band) {
    for (uint32_t row = 0; row < it->end; row += band)
        move_band(it, tiles, row, band, NULL);
}

/* How many tiles, from the first, lie side by side in rows. */
static size_t strip_length(uint8_t *const *addresses, size_t count, size_t tile_bytes) {
    size_t length = 1;
    while (length < count && addresses[length] == addresses[length - 1] + tile_bytes)
        length++;
    return length;
}

static bool are_on_lines(const tt_pairs *tiles, size_t stride) {
    uintptr_t bits = stride;
    for (size_t i = 0; i < tiles->count; i++)
        bits |= (uintptr_t)tiles->to[i];
    return bits % TT_CACHE_LINE == 0;
}

/* Brings in the first block, which nothing has prefetched. Unlike prefetches, loads are never dropped. */
static void warm(const volatile uint8_t *start, size_t bytes) {
    for (size_t i = 0; i < bytes; i += TT_CACHE_LINE)
        (void)start[i];
}

/* ---- Rows to tiles ---- */

/* While it moves a band, it prefetches the next one row by row. `next` is the next strip, or NULL. */
static void stream_strip_to_tiles(const work *it, const tt_pairs *strip, const uint8_t *next) {
    size_t pitch = it->job.from.row;
    for (uint32_t row = 0; row < it->end; row += BAND) {
        const uint8_t *ahead = row + BAND < it->job.rows ? strip->from[0] + (row + BAND) * pitch : next;
        for (size_t i = 0, column = 0; i < strip->count; i++) {
            tt_pairs tile = part(strip, i, 1);
            move_band(it, &tile, row, BAND, ahead ? ahead + column * it->job.row_bytes : NULL);
            for (column += BAND; ahead && column >= strip->count; column -= strip->count)
                ahead += pitch;
        }
    }
}

static void stream_rows_to_tiles(const work *it, const tt_pairs *tiles) {
    for (size_t first = 0, end; first < tiles->count; first = end) {
        end = first + strip_length(tiles->from + first, tiles->count - first, it->job.row_bytes);
        tt_pairs strip = part(tiles, first, end - first);
        for (uint32_t row = 0; !first && row < tt_least(BAND, it->job.rows); row++)
            warm(strip.from[0] + row * it->job.from.row, strip.count * it->job.row_bytes);
        stream_strip_to_tiles(it, &strip, end < tiles->count ? tiles->from[end] : NULL);
    }
}

/* ---- Tiles to rows ---- */

/* Rows that do not start on a line pass through a stage. Each row there begins with the last line of the group before,
 * so that only the ends of the strip are parts of lines. */
typedef struct stage {
    _Alignas(TT_CACHE_LINE) uint8_t rows[TT_TILE][STAGE_PITCH];
    uint8_t *tiles[MOST_GROUP];
    work into;
} stage;

static void flush_row(const work *it, uint8_t *staged, uint8_t *to, size_t bytes, bool first, bool last) {
    size_t before = first ? 0 : (uintptr_t)to % TT_CACHE_LINE;
    size_t after = last ? 0 : (uintptr_t)(to + bytes) % TT_CACHE_LINE;
    it->routines->copy(to - before, staged + TT_CACHE_LINE - before, before + bytes - after, true);
    if (!last)
        memcpy(staged, staged + bytes, TT_CACHE_LINE);
}

/* Walks the source's tiles in their stored order. */
typedef struct scout {
    uint8_t *const *tile, *const *end;
    size_t row;
} scout;

/* Returns where it was, or NULL after the last tile. */
static const uint8_t *scout_on(scout *it, const tt_tile_job *job, size_t rows) {
    const uint8_t *here = it->tile < it->end ? *it->tile + it->row * job->row_bytes : NULL;
    for (it->row += rows; it->row >= job->height && it->tile < it->end; it->tile++)
        it->row -= job->height;
    return here;
}

static size_t group_length(size_t row_bytes) {
    return row_bytes > TT_FACE ? GROUP_BYTES / row_bytes : MOST_GROUP;
}

/* Two rows at a time, as in a face of bfloat16 they share a line. */
static void stream_strip_to_rows(const work *it, const tt_pairs *strip, scout *ahead, stage *through) {
    size_t row_bytes = (size_t)it->job.columns * tt_element_bytes(it->job.to_type), most = group_length(row_bytes);
    for (size_t first = 0; first < strip->count; first += most) {
        tt_pairs group = part(strip, first, most);
        for (uint32_t row = 0; row < it->end; row += 2) {
            const uint8_t *next =
                scout_on(ahead, &it->job, group.count * (row + 2 < it->end ? 2 : it->job.height - row));
            if (!through) {
                move_band(it, &group, row, 2, next);
                continue;
            }
            move_band(&through->into, &(tt_pairs){group.from, through->tiles, group.count}, row, 2, next);
            for (uint32_t i = row; i < row + 2 && i < it->end; i++)
                flush_row(it, through->rows[i], group.to[0] + i * it->job.to.row, group.count * row_bytes, !first,
                          first + group.count == strip->count);
        }
    }
}

static void stream_tiles_to_rows(work *it, const tt_pairs *tiles) {
    size_t row_bytes = (size_t)it->job.columns * tt_element_bytes(it->job.to_type);
    it->job.streaming = it->job.columns == it->job.width && are_on_lines(tiles, it->job.to.row | row_bytes);
    stage through;
    through.into = *it;
    through.into.job.to = strides_of(&it->job, it->job.to_type, true, STAGE_PITCH);
    for (size_t i = 0; i < MOST_GROUP && i * row_bytes < GROUP_BYTES; i++)
        through.tiles[i] = through.rows[0] + TT_CACHE_LINE + i * row_bytes;
    scout ahead = {tiles->from, tiles->from + tiles->count, 0};
    for (size_t i = 0; i < group_length(row_bytes) && ahead.tile < ahead.end; i++, ahead.tile++)
        warm(*ahead.tile, it->job.height * it->job.row_bytes);
    for (size_t first = 0, length; first < tiles->count; first += length) {
        length = strip_length(tiles->to + first, tiles->count - first, row_bytes);
        tt_pairs strip = part(tiles, first, length);
        bool staged = !it->job.streaming && row_bytes >= TT_FACE && length * row_bytes >= LEAST_STAGED;
        stream_strip_to_rows(it, &strip, &ahead, staged ? &through : NULL);
    }
}

/* ---- Tiles to tiles ---- */

/* After the last tile, the best guess is what follows it. Where tiles are `dealt` to banks, what follows each in its
 * bank is wanted a round later. */
static void move_each_tile(const work *it, const tt_pairs *tiles, bool dealt) {
    const size_t guess = (size_t)(dealt ? 1 : TILES_AHEAD) * it->job.height * it->job.row_bytes;
    for (size_t i = 0; i < tiles->count; i++) {
        tt_pairs tile = part(tiles, i, 1);
        const uint8_t *next =
            !dealt && i + TILES_AHEAD < tiles->count ? tiles->from[i + TILES_AHEAD] : tiles->from[i] + guess;
        for (uint32_t row = 0; row < it->end; row += TT_FACE)
            move_band(it, &tile, row, TT_FACE, next + row * it->job.row_bytes);
    }
}

/* `dealt` as above. */
static void move_batch(work *it, const tt_tiles *tiles, const tt_pairs *batch, bool dealt, bool streaming) {
    const tt_form from = tiles->from_form, to = tiles->to_form;
    streaming &= it->job.rows && it->job.columns;
    if (streaming && to != TT_ROWS)
        it->job.streaming = are_on_lines(batch, tt_tile_bytes(it->job.to_type, it->job.height * it->job.width));
    if (from != TT_ROWS && to != TT_ROWS)
        move_each_tile(it, batch, dealt);
    else if (streaming && from == TT_ROWS)
        stream_rows_to_tiles(it, batch);
    else if (streaming)
        stream_tiles_to_rows(it, batch);
    else
        for (size_t first = 0; first < batch->count; first += BAND) {
            tt_pairs group = part(batch, first, BAND);
            move_tiles(it, &group, BAND);
        }
}

/* ---- Where only one side is transposed ---- */

static void turn_faces(const tt_routines *routines, uint32_t size, uint8_t *to, const uint8_t *from,
                       const uint8_t *later) {
    const size_t line = (size_t)TT_FACE * size, face = TT_FACE * line;
    for (size_t i = 0; i < 4; i++) {
        for (size_t at = 0; at < face; at += TT_CACHE_LINE)
            tt_prefetch(later + i * face + at);
        routines->transpose(to + i * face, from + (i % 2 * 2 + i / 2) * face, size, &(tt_span){TT_FACE, line, size},
                            &(tt_span){TT_FACE, size, line});
    }
}

/* Sources of four faces are turned a few at a time, and then moved like any others, unless that would be a copy. */
static void turn_batch(work *it, const tt_tiles *tiles, const tt_pairs *batch, bool streaming) {
    _Alignas(TT_CACHE_LINE) uint8_t scratch[BAND * TT_TILE * SCRATCH_PITCH];
    const uint32_t size = tt_element_bytes(it->job.from_type);
    const bool direct = !streaming && it->job.from_type == it->job.to_type && it->job.padded &&
                        tiles->rows == TT_TILE && tiles->columns == TT_TILE;
    uint8_t *turned[BAND];
    for (size_t first = 0; first < batch->count; first += BAND) {
        const tt_pairs group = part(batch, first, BAND);
        for (size_t i = 0; i < group.count; i++) {
            turned[i] = direct ? group.to[i] : scratch + i * TT_TILE * TT_TILE * size;
            turn_faces(it->routines, size, turned[i], group.from[i],
                       batch->from[tt_least(first + i + TILES_AHEAD, batch->count - 1)]);
        }
        if (!direct)
            move_batch(it, tiles, &(tt_pairs){turned, group.to, group.count}, false, streaming);
    }
}

/* Any other is laid out in rows, and those are transposed. */
static void transpose_tiles(const tt_routines *routines, const tt_step *step, size_t pitch, tt_points *points) {
    tt_step in = *step, out = *step;
    const tt_dtype unblocked = step->to_type == TT_BFLOAT16 ? TT_BFLOAT16 : TT_FLOAT32;
    in.to_type = out.from_type = tt_is_block_float(step->from_type) ? unblocked : step->from_type;
    in.tiles.to_form = out.tiles.from_form = TT_ROWS;
    work unpack = plan(routines, &in, pitch, SCRATCH_PITCH, step->tiles.from_form == TT_TRANSPOSED_FACES);
    work pack = plan(routines, &out, SCRATCH_PITCH, pitch, step->tiles.to_form == TT_TRANSPOSED_FACES);
    uint32_t size = tt_element_bytes(in.to_type);
    tt_span along = {unpack.job.rows, SCRATCH_PITCH, size}, across = {unpack.job.columns, size, SCRATCH_PITCH};
    _Alignas(TT_CACHE_LINE) uint8_t scratch[2][TT_TILE * SCRATCH_PITCH];
    uint8_t *rows = scratch[0], *columns = scratch[1];
    for (tt_pairs batch; tt_points_next(points, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            move_tiles(&unpack, &(tt_pairs){batch.from + i, &rows, 1}, TT_FACE);
            if (along.count && across.count)
                routines->transpose(columns, rows, size, &along, &across);
            move_tiles(&pack, &(tt_pairs){&columns, batch.to + i, 1}, TT_FACE);
        }
    }
}

void tt_host_tiles(const tt_routines *routines, const tt_step *step, tt_points *points, bool streaming) {
    tt_step typed = *step;
    typed.from_type = points->from->type;
    typed.to_type = points->to->type;
    tt_form from = step->tiles.from_form, to = step->tiles.to_form;
    const tt_host_place *rows = from == TT_ROWS ? points->from : points->to;
    size_t pitch = (size_t)step->size * (rows->place.banks ? 1 : rows->scale);
    const bool turns = tt_tiles_turn(&step->tiles);
    if (turns && (from == TT_ROWS || tt_is_block_float(typed.from_type) ||
                  step->tiles.height * step->tiles.width < TT_TILE * TT_TILE)) {
        transpose_tiles(routines, &typed, pitch, points);
        return;
    }
    work it = plan(routines, &typed, pitch, pitch, to == TT_TRANSPOSED_FACES);
    const tt_place *source = &points->from->place;
    const bool dealt = source->banks > 1 && source->chunk_bytes < 2 * it.job.height * it.job.row_bytes;
    for (tt_pairs batch; tt_points_next(points, &batch);) {
        if (turns)
            turn_batch(&it, &step->tiles, &batch, streaming);
        else
            move_batch(&it, &step->tiles, &batch, dealt, streaming);
    }
}
