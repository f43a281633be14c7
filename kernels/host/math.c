/* A reduction leaves a float32 tile for each tile of the result, and the program then takes that as one more operand.
 */
#include "kernels/host/math.h"

#include <string.h>

#include "kernels/host/step.h"
#include "kernels/host/views.h"

enum {
    GROUP = 12,      /* tiles that are gathered at once: as many streams as the processor prefetches well */
    PANEL_DOWN = 4,  /* A matmul's result is made a panel at a time, which is at most this many tiles high */
    PANEL_TILES = 16 /* and has at most this many. */
};

#define ALIGNED _Alignas(TT_CACHE_LINE)

typedef struct work {
    const tt_routines *routines;
    const tt_math *math;
    const tt_math_block *block;
    uint8_t *l1;
    uint32_t loaded; /* a bit for each operand */
    tt_evaluation evaluation;
} work;

/* A tile of the result. */
typedef struct spot {
    uint32_t index;
    uint32_t addresses[TT_MATH_STREAMS];
} spot;

static spot advanced(const work *it, spot from, uint32_t loop, uint32_t times) {
    for (uint32_t s = 0; s < TT_MATH_STREAMS; s++)
        from.addresses[s] += times * it->math->streams[s].strides[loop];
    for (uint32_t inner = TT_REDUCE_LOOPS; inner < loop; inner++)
        times *= it->math->counts[inner];
    from.index += times;
    return from;
}

static uint32_t reduce_offset(const tt_math *math, uint32_t operand, uint32_t point) {
    const uint32_t *strides = math->streams[operand].strides;
    return point % math->counts[0] * strides[0] + point / math->counts[0] * strides[1];
}

/* A block in parts works in the carry. */
static tt_float_tile *total_of(const work *it, const spot *at, tt_float_tile *room) {
    return it->block->first && it->block->last ? room : (tt_float_tile *)(it->l1 + it->block->carry) + at->index;
}

/* ---- Views ---- */

static tt_view float_view(tt_float_tile *tile) {
    return (tt_view){(uint8_t *)tile, tt_face_strides(TT_FLOAT32), TT_FLOAT32};
}

/* Block floats are seen through a float32 tile. */
static tt_view stream_view(const tt_math *math, const tt_stream *stream) {
    tt_view view = {.type = tt_is_block_float(stream->type) ? TT_FLOAT32 : stream->type,
                    .repeats_column = stream->repeats & TT_REPEAT_COLUMN};
    view.strides = tt_face_strides(view.type);
    if (stream->form == TT_ROWS)
        view.strides = (tt_tile_strides){stream->pitch, math->columns > TT_FACE ? view.strides.row : 0,
                                         (size_t)TT_FACE * stream->pitch};
    if (stream->repeats & TT_REPEAT_ROW)
        view.strides.row = view.strides.down = 0;
    return view;
}

static uint8_t *expanded(const work *it, uint32_t operand, uint32_t address, tt_float_tile *room) {
    it->routines->expand(room, it->l1 + address, it->math->streams[operand].type);
    return (uint8_t *)room;
}

/* ---- The program ---- */

static void encode_blocks(tt_float_tile *values, uint8_t *to, tt_dtype type) {
    const tt_step step = {TT_TILES, .tiles = {TT_FACES, TT_FACES, TT_TILE, TT_TILE, TT_TILE, TT_TILE},
                          .from_type = TT_FLOAT32, .to_type = type};
    tt_host_step(&step, &(tt_host_place){.base = (uint8_t *)values, .scale = 1, .type = TT_FLOAT32},
                 &(tt_host_place){.base = to, .scale = 1, .type = type}, false);
}

static void finish(work *it, const spot *at) {
    ALIGNED tt_float_tile room[TT_MATH_STREAMS];
    const tt_math *math = it->math;
    const tt_stream *result = &math->streams[TT_MATH_RESULT];
    tt_view *views = it->evaluation.views;
    for (uint32_t i = 0; i < math->operand_count; i++)
        views[i].start = it->loaded >> i & 1 && tt_is_block_float(math->streams[i].type)
                             ? expanded(it, i, at->addresses[i], &room[i])
                             : it->l1 + at->addresses[i];
    uint8_t *to = it->l1 + at->addresses[TT_MATH_RESULT];
    views[TT_MATH_RESULT].start = tt_is_block_float(result->type) ? (uint8_t *)&room[TT_MATH_RESULT] : to;
    if (result->form == TT_FACES && math->rows < TT_TILE)
        memset(views[TT_MATH_RESULT].start, 0, tt_tile_bytes(views[TT_MATH_RESULT].type, TT_TILE * TT_TILE));
    it->routines->evaluate(&it->evaluation);
    if (tt_is_block_float(result->type))
        encode_blocks(&room[TT_MATH_RESULT], to, result->type);
}

/* ---- Sums and maxima ---- */

/* Takes the points from `first` up to `end` into the job's total. */
static void gather_points(const work *it, tt_gathering *job, uint32_t address, uint32_t first, uint32_t end) {
    ALIGNED tt_float_tile room;
    const bool blocks = tt_is_block_float(it->math->streams[0].type);
    uint32_t offsets[GROUP] = {0};
    for (job->offsets = offsets; first < end; first += job->count, job->fresh = false) {
        job->count = blocks ? 1 : (uint32_t)tt_least(end - first, GROUP);
        job->view.start =
            blocks ? expanded(it, 0, address + reduce_offset(it->math, 0, first), &room) : it->l1 + address;
        for (uint32_t i = 0; i < job->count && !blocks; i++)
            offsets[i] = reduce_offset(it->math, 0, first + i);
        it->routines->gather(job);
    }
    job->offsets = NULL;
    job->view.start = NULL;
}

/* Takes the first `depth` rows or columns of a tile into row 0 of `into`. */
static void fold(const work *it, tt_float_tile *tile, uint32_t depth, tt_float_tile *into, bool fresh) {
    ALIGNED tt_float_tile turned;
    const tt_tile_strides faces = tt_face_strides(TT_FLOAT32);
    if (it->math->within == TT_ACROSS_COLUMNS) {
        for (size_t face = 0; face < 4; face++)
            it->routines->transpose((uint8_t *)turned.lines[(face % 2 * 2 + face / 2) * TT_FACE],
                                    (uint8_t *)tile->lines[face * TT_FACE], sizeof(float),
                                    &(tt_span){TT_FACE, faces.row, sizeof(float)},
                                    &(tt_span){TT_FACE, sizeof(float), faces.row});
        tile = &turned;
    }
    uint32_t offsets[TT_TILE];
    for (uint32_t row = 0; row < TT_TILE; row++)
        offsets[row] = (uint32_t)(row / TT_FACE * faces.down + row % TT_FACE * faces.row);
    it->routines->gather(&(tt_gathering){it->math->reduction, float_view(tile), offsets, depth, 1, into, fresh});
}

static void reduce(work *it, const spot *at) {
    ALIGNED tt_float_tile room, folded;
    const tt_math *math = it->math;
    const uint32_t points = math->counts[0] * math->counts[1];
    const bool ragged = math->within && it->block->last && math->depth < TT_TILE;
    tt_gathering job = {math->reduction, it->evaluation.views[0],
                        .rows = math->within == TT_DOWN_ROWS ? TT_TILE : math->rows, .total = total_of(it, at, &room),
                        .fresh = it->block->first};
    gather_points(it, &job, at->addresses[0], 0, points - ragged);
    if (!it->block->last)
        return;
    const bool empty = job.fresh;
    if (math->within && !empty)
        fold(it, job.total, TT_TILE, &folded, true);
    if (ragged) {
        job.fresh = true;
        gather_points(it, &job, at->addresses[0], points - 1, points);
        fold(it, job.total, math->depth, &folded, empty);
    }
    tt_view *reduced = &it->evaluation.views[TT_REDUCED];
    *reduced = float_view(math->within ? &folded : job.total);
    if (math->within == TT_ACROSS_COLUMNS) /* Row 0 is read as a column. */
        *reduced = (tt_view){reduced->start, {sizeof(float), 0, reduced->strides.right}, TT_FLOAT32, true};
    finish(it, at);
    reduced->start = NULL;
}

/* ---- Matmul ---- */

/* The float32 tiles of an operand for `count` points from `first`. */
static void take_tiles(const work *it, const spot *at, uint32_t operand, uint32_t first, uint32_t count,
                       tt_float_tile *room, const tt_float_tile **tiles) {
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t address = at->addresses[operand] + reduce_offset(it->math, operand, first + i);
        tiles[i] =
            (tt_float_tile *)(it->math->streams[operand].type == TT_FLOAT32 ? it->l1 + address
                                                                            : expanded(it, operand, address, &room[i]));
    }
}

static void multiply_panel(work *it, spot corner, uint32_t down, uint32_t across) {
    ALIGNED tt_float_tile totals[PANEL_TILES], a_room[PANEL_DOWN][TT_MOST_MULTIPLIED], b_room[TT_MOST_MULTIPLIED];
    const tt_float_tile *a[PANEL_DOWN][TT_MOST_MULTIPLIED], *b[TT_MOST_MULTIPLIED];
    const tt_math *math = it->math;
    spot spots[PANEL_TILES];
    for (uint32_t y = 0; y < down; y++)
        for (uint32_t x = 0; x < across; x++)
            spots[x * down + y] = advanced(it, advanced(it, corner, TT_DOWN_LOOP, y), TT_ACROSS_LOOP, x);
    tt_product job = {.b = b, .rows = math->rows, .columns = math->columns, .fresh = it->block->first};
    for (uint32_t k = 0, points = math->counts[0] * math->counts[1]; k < points; k += job.count, job.fresh = false) {
        job.count = (uint32_t)tt_least(points - k, TT_MOST_MULTIPLIED);
        for (uint32_t y = 0; y < down; y++)
            take_tiles(it, &spots[y], 0, k, job.count, a_room[y], a[y]);
        for (uint32_t i = 0; i < down * across; i++) {
            if (i % down == 0)
                take_tiles(it, &spots[i], 1, k, job.count, b_room, b);
            job.a = a[i % down];
            job.total = total_of(it, &spots[i], &totals[i]);
            it->routines->multiply(&job);
        }
    }
    for (uint32_t i = 0; i < down * across && it->block->last; i++) {
        it->evaluation.views[TT_REDUCED] = float_view(total_of(it, &spots[i], &totals[i]));
        finish(it, &spots[i]);
    }
    it->evaluation.views[TT_REDUCED].start = NULL;
}

static void multiply(work *it, const spot *at) {
    const uint32_t high = it->math->counts[TT_DOWN_LOOP], wide = it->math->counts[TT_ACROSS_LOOP];
    for (uint32_t y = 0, down = 0; y < high; y += down) {
        down = (uint32_t)tt_least(high - y, PANEL_DOWN);
        for (uint32_t x = 0, most = PANEL_TILES / down; x < wide; x += most)
            multiply_panel(it, advanced(it, advanced(it, *at, TT_DOWN_LOOP, y), TT_ACROSS_LOOP, x), down,
                           (uint32_t)tt_least(wide - x, most));
    }
}

/* ---- Blocks ---- */

static void run_loop(work *it, const spot *start, uint32_t loop) {
    const tt_reduction reduction = it->math->reduction;
    if (reduction == TT_MATMUL && loop == TT_DOWN_LOOP) {
        multiply(it, start);
        return;
    }
    for (uint32_t i = 0; i < it->math->counts[loop]; i++) {
        const spot at = advanced(it, *start, loop, i);
        if (loop > TT_REDUCE_LOOPS)
            run_loop(it, &at, loop - 1);
        else if (reduction)
            reduce(it, &at);
        else
            finish(it, &at);
    }
}

void tt_host_math(const tt_math *math, const tt_math_block *block, uint8_t *l1) {
    work it = {tt_host_routines(), math, block, l1,
               .evaluation = {.scale = math->scale, .rows = math->rows, .columns = math->columns}};
    tt_evaluation *program = &it.evaluation;
    for (uint32_t s = 0; s < TT_MATH_STREAMS; s++)
        if (s < math->operand_count || s == TT_MATH_RESULT)
            program->views[s] = stream_view(math, &math->streams[s]);
    if (math->reduction)
        program->instructions[program->instruction_count++] = (tt_instruction){TT_LOAD, TT_REDUCED};
    for (const tt_instruction *next = math->instructions; next < math->instructions + math->instruction_count; next++) {
        program->instructions[program->instruction_count++] = *next;
        it.loaded |= next->operation == TT_LOAD ? 1U << next->operand : 0;
    }
    spot first = {0};
    memcpy(first.addresses, block->addresses, sizeof first.addresses);
    run_loop(&it, &first, TT_MATH_LOOPS - 1);
}
