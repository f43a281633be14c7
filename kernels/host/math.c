#include "kernels/host/math.h"

#include <string.h>

#include "kernels/host/block.h"
#include "kernels/number.h"

enum { TILES_AHEAD = 2, ELEMENTS = TT_TILE * TT_TILE };

/* Each address is stored once: to read back what is half stored would wait for the last tile's streaming stores. */
void tt_find_target(const tt_block_work *it, uint32_t index, tt_target *at) {
    uint32_t places[TT_MATH_LOOPS], blocks = index;
#pragma GCC unroll 4
    for (uint32_t loop = TT_REDUCE_LOOPS; loop < TT_MATH_LOOPS; loop++) {
        const uint32_t count = it->math->counts[loop], outer = count <= 1       ? blocks
                                                               : blocks < count ? 0
                                                                                : blocks / count;
        places[loop] = blocks - outer * count;
        blocks = outer;
    }
    at->index = index;
    for (uint32_t s = 0; s < TT_MATH_STREAMS; s++) {
        const uint32_t *strides = it->math->streams[s].strides;
        at->addresses[s] = it->block->addresses[s] + blocks * it->feeds->next_block[s] + places[2] * strides[2] +
                           places[3] * strides[3] + places[4] * strides[4] + places[5] * strides[5];
    }
    _Static_assert(TT_REDUCE_LOOPS == 2 && TT_MATH_LOOPS == 6, "the sum has a term for each loop over the result");
}

/* ---- Skipped reads ---- */

/* Its runs must be whole tiles that fill the stage in order, and the maths must take only those. */
bool tt_can_skip_read(const tt_math *math, uint32_t operand, const tt_step *read) {
    const tt_stream *stream = &math->streams[operand];
    const uint32_t tile = tt_tile_bytes(stream->type, ELEMENTS);
    bool whole = stream->form == TT_FACES && read->size % tile == 0;
    uint64_t filled = read->size, reach = tile;
    for (const tt_loop *loop = read->loops; loop < read->loops + read->loop_count; filled *= loop++->count)
        whole &= loop->count == 1 || loop->to.bytes == filled;
    for (uint32_t i = 0; i < TT_MATH_LOOPS; i++) {
        whole &= math->counts[i] == 1 || stream->strides[i] % tile == 0;
        reach += (uint64_t)(math->counts[i] - 1) * stream->strides[i];
    }
    return whole && reach <= filled && filled <= (uint64_t)TT_BATCH * read->size;
}

static void find_runs(const tt_host_read *read, uint8_t **runs) {
    tt_points points;
    tt_pairs batch;
    tt_points_start(&points, read->step, &read->from, &read->to);
    tt_points_next(&points, &batch);
    memcpy(runs, batch.from, batch.count * sizeof *runs);
}

/* ---- Prefetching ---- */

void tt_want_tile(tt_block_work *it, uint32_t index, uint32_t address) {
    const tt_stream *stream = &it->math->streams[index];
    if (!it->feeds->cold[index] || stream->repeats & TT_REPEAT_ROW)
        return;
    if (stream->form == TT_FACES)
        tt_lookahead_add(&it->ahead, it->l1 + address, tt_tile_bytes(stream->type, ELEMENTS), TT_PIECE);
    else
        tt_lookahead_add(&it->ahead, it->l1 + address, (size_t)it->math->rows * stream->pitch,
                         stream->pitch > TT_PIECE ? stream->pitch : TT_PIECE);
}

static bool streams_result(const tt_block_work *it) {
    const tt_stream *result = &it->math->streams[TT_MATH_RESULT];
    return it->feeds->streaming && result->form == TT_FACES && !tt_is_block_float(result->type);
}

void tt_want_program(tt_block_work *it, const tt_target *at) {
    if (!it->block->last)
        return;
    for (uint32_t i = 0; i < it->math->operand_count; i++)
        if (it->loaded >> i & 1)
            tt_want_tile(it, i, at->addresses[i]);
    if (!streams_result(it))
        tt_want_tile(it, TT_MATH_RESULT, at->addresses[TT_MATH_RESULT]);
}

/* ---- The program ---- */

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

static void encode_blocks(tt_float_tile *values, uint8_t *to, tt_dtype type) {
    const tt_step step = {TT_TILES, .tiles = {TT_FACES, TT_FACES, TT_TILE, TT_TILE, TT_TILE, TT_TILE},
                          .from_type = TT_FLOAT32, .to_type = type};
    tt_host_step(&step, &(tt_host_place){.base = (uint8_t *)values, .scale = 1, .type = TT_FLOAT32},
                 &(tt_host_place){.base = to, .scale = 1, .type = type}, false);
}

void tt_finish_tile(tt_block_work *it, const tt_target *at, const tt_view *reduced) {
    TT_ON_A_LINE tt_float_tile room[TT_MATH_STREAMS];
    const tt_math *math = it->math;
    const tt_stream *result = &math->streams[TT_MATH_RESULT];
    tt_view *views = it->evaluation.views, *out = &views[TT_MATH_RESULT];
    for (uint32_t i = 0; i < math->operand_count; i++)
        if (it->loaded >> i & 1)
            views[i].start = tt_plain_operand(it, i, at->addresses[i], &room[i]);
    if (reduced)
        views[TT_REDUCED] = *reduced;
    uint8_t *to = it->l1 + at->addresses[TT_MATH_RESULT];
    const bool blocks = tt_is_block_float(result->type), streaming = streams_result(it) && !it->evaluation.streaming;
    out->start = blocks || streaming ? (uint8_t *)&room[TT_MATH_RESULT] : to;
    if (result->form == TT_FACES && math->rows < TT_TILE)
        memset(out->start, 0, tt_tile_bytes(out->type, ELEMENTS));
    it->routines->evaluate(&it->evaluation);
    if (blocks)
        encode_blocks(&room[TT_MATH_RESULT], to, result->type);
    else if (streaming)
        it->routines->copy(to, out->start, tt_tile_bytes(out->type, ELEMENTS), true);
    for (uint32_t i = 0; i <= TT_REDUCED; i++)
        views[i].start = NULL;
}

static void evaluate_block(tt_block_work *it) {
    for (uint32_t i = 0; i < it->tiles; i++) {
        tt_target at;
        if (it->feeds->prefetching) {
            tt_find_target(it, i + TILES_AHEAD, &at);
            tt_lookahead_clear(&it->ahead);
            tt_want_program(it, &at);
            tt_lookahead_spread(&it->ahead, 1, tt_steps_of(it->math->rows));
        }
        tt_find_target(it, i, &at);
        tt_finish_tile(it, &at, NULL);
    }
}

static bool is_flat(const tt_block_work *it) {
    const tt_math *math = it->math;
    bool flat = !math->reduction && math->rows == TT_TILE && math->columns == TT_TILE &&
                (math->scale & ~TT_SIGN_BIT) <= TT_INFINITY_BITS;
    for (uint32_t s = 0; s < TT_MATH_STREAMS; s++)
        if (it->loaded >> s & 1 || s == TT_MATH_RESULT)
            flat &= math->streams[s].type == TT_BFLOAT16 && math->streams[s].form == TT_FACES;
    return flat;
}

/* Streaming stores need it. */
static bool result_is_on_lines(const tt_block_work *it) {
    uintptr_t bits = (uintptr_t)(it->l1 + it->block->addresses[TT_MATH_RESULT]);
    for (uint32_t loop = TT_REDUCE_LOOPS; loop < TT_MATH_LOOPS; loop++)
        bits |= it->math->streams[TT_MATH_RESULT].strides[loop];
    return bits % TT_CACHE_LINE == 0;
}

static void prepare_program(tt_block_work *it) {
    const tt_math *math = it->math;
    tt_evaluation *program = &it->evaluation;
    program->scale = math->scale;
    program->rows = math->rows;
    program->columns = math->columns;
    program->ahead = &it->ahead;
    program->instruction_count = it->loaded = 0;
    for (uint32_t s = 0; s < TT_MATH_STREAMS; s++)
        if (s < math->operand_count || s == TT_MATH_RESULT)
            program->views[s] = stream_view(math, &math->streams[s]);
    if (math->reduction)
        program->instructions[program->instruction_count++] = (tt_instruction){TT_LOAD, TT_REDUCED};
    for (const tt_instruction *next = math->instructions; next < math->instructions + math->instruction_count; next++) {
        program->instructions[program->instruction_count++] = *next;
        it->loaded |= next->operation == TT_LOAD ? 1U << next->operand : 0;
    }
    program->flat = is_flat(it);
    program->streaming = program->flat && streams_result(it) && result_is_on_lines(it);
}

void tt_host_math(const tt_math *math, const tt_math_block *block, uint8_t *l1, const tt_host_feeds *feeds) {
    tt_block_work it; /* Zeroing the lookahead would take as long as a small block. */
    it.routines = tt_host_routines();
    it.math = math;
    it.block = block;
    it.feeds = feeds;
    it.l1 = l1;
    it.tiles = tt_math_result_tiles(math);
    it.points = math->counts[0] * math->counts[1];
    for (uint32_t i = 0; i < math->operand_count; i++)
        if (feeds->skipped[i].step)
            find_runs(&feeds->skipped[i], it.runs[i]);
    prepare_program(&it);
    tt_lookahead_start(&it.ahead, feeds, (uint64_t)it.tiles * it.points);
    if (math->reduction == TT_MATMUL)
        tt_multiply_block(&it);
    else if (math->reduction)
        tt_reduce_block(&it);
    else
        evaluate_block(&it);
}
