#include "tests/support/random_compute.h"

#include <math.h>
#include <string.h>

#include "hal/verify/checks.h"
#include "kernels/local.h"
#include "kernels/number.h"
#include "tests/support/backends.h"
#include "tests/support/math_model.h"

enum { MOST_PARTS = 3, MOST_STAGE = 150 << 10, MOST_BUFFERS = 1 << 20, ELEMENTS = TT_TILE * TT_TILE };

#define EACH_STREAM(s, math)                                                                                           \
    for (uint32_t s = 0; (s) < TT_MATH_STREAMS; (s) = (s) + 1 == (math)->operand_count ? TT_MATH_RESULT : (s) + 1)

static uint64_t state;

static uint32_t below(uint32_t limit) {
    return (uint32_t)(tt_random(&state) % limit);
}

/* ---- Drawing a compute ---- */

static uint32_t reduced_operands(const tt_math *math) {
    return math->reduction == TT_MATMUL ? 2 : math->reduction != TT_NO_REDUCTION;
}

static void draw_program(tt_math *math, bool wild) {
    static const uint8_t unary[] = {TT_RELU, TT_SCALE, TT_ROUND, TT_EXP, TT_SILU, TT_GELU};
    const uint32_t first = reduced_operands(math), loadable = math->operand_count - first;
    for (uint32_t height = first > 0, left = below(9); left || height != 1; left -= left > 0) {
        tt_instruction *it = &math->instructions[math->instruction_count++];
        if (!height || (left && loadable && height < TT_MATH_STACK && below(2)))
            *it = (tt_instruction){TT_LOAD, (uint8_t)(first + below(loadable))}, height++;
        else if (height > 1 && (!left || below(2)))
            it->operation = (uint8_t)(TT_ADD + below(4)), height--;
        else
            it->operation = unary[below(wild ? TT_COUNT(unary) : 3)];
    }
}

/* Returns the bytes of a block. */
static uint32_t draw_stream(tt_math *math, uint32_t index) {
    static const uint8_t types[] = {TT_BFLOAT16, TT_FLOAT32, TT_BFLOAT16, TT_BFLOAT8_B, TT_BFLOAT4_B};
    tt_stream *stream = &math->streams[index];
    const bool reduced = index < reduced_operands(math), loaded = !reduced && index != TT_MATH_RESULT;
    stream->type = types[below(TT_COUNT(types))];
    stream->repeats = loaded && below(2) ? (uint8_t)below(4) : 0;
    const bool tiles = tt_is_block_float(stream->type) || (reduced && (math->within || math->reduction == TT_MATMUL));
    stream->form = tiles || below(2) ? TT_FACES : TT_ROWS;
    uint32_t bytes = tt_tile_bytes(stream->type, ELEMENTS);
    if (stream->form == TT_ROWS) {
        const uint32_t row =
            (math->columns > 16 && !(stream->repeats & TT_REPEAT_COLUMN) ? 32 : 16) * tt_element_bytes(stream->type);
        stream->pitch = row + 16 * below(3);
        bytes = row + (stream->repeats & TT_REPEAT_ROW ? 0 : math->rows - 1) * stream->pitch;
    }
    for (uint32_t i = reduced ? 0 : TT_REDUCE_LOOPS; i < TT_MATH_LOOPS; i++) {
        const bool still = reduced ? math->reduction == TT_MATMUL && i == TT_ACROSS_LOOP + index : loaded && !below(3);
        const bool window = reduced && stream->form == TT_ROWS && i == 0;
        stream->strides[i] = still ? 0 : window ? stream->pitch : bytes;
        bytes += (math->counts[i] - 1) * stream->strides[i];
    }
    return bytes;
}

static uint32_t block_count(const compute_trial *it, uint32_t stream) {
    return it->results * (stream == TT_MATH_RESULT ? 1 : it->draft.parts);
}

/* False if it is too large. */
static bool draw(compute_trial *it, bool wild) {
    *it = (compute_trial){.results = 1 + below(3)};
    tt_math *math = &it->draft.math;
    math->reduction = (uint8_t)below(4);
    math->within = reduced_operands(math) == 1 ? (uint8_t)below(3) : 0;
    math->depth = (uint8_t)(below(3) ? 1 + below(32) : 32);
    math->rows = (uint8_t)(math->within == TT_DOWN_ROWS ? 1 : below(2) ? 1 + below(32) : 32);
    math->columns = (uint8_t)(math->within == TT_ACROSS_COLUMNS ? 1 : below(2) ? 1 + below(32) : 32);
    math->operand_count = (uint8_t)tt_min(tt_max(1, reduced_operands(math)) + below(4), TT_MOST_OPERANDS);
    math->scale = bits_of(-0.3F);
    for (uint32_t i = 0; i < TT_MATH_LOOPS; i++)
        math->counts[i] =
            (i < TT_REDUCE_LOOPS && !math->reduction) || below(2) ? 1 : 2 + below(i > TT_DOWN_LOOP ? 1 : 4);
    it->draft.parts = math->reduction ? 1 + below(MOST_PARTS) : 1;
    draw_program(math, wild);
    uint32_t stage = it->draft.parts > 1 ? tt_math_result_tiles(math) * TT_CARRY_TILE_BYTES : 0, buffers = 0;
    EACH_STREAM (s, math) {
        it->block_bytes[s] = draw_stream(math, s);
        it->far[s] = below(2);
        stage += 2 * it->far[s] * it->block_bytes[s];
        buffers += block_count(it, s) * it->block_bytes[s];
    }
    const uint32_t products = tt_math_result_tiles(math) * math->counts[0] * math->counts[1] * block_count(it, 0);
    return stage < MOST_STAGE && buffers < MOST_BUFFERS && products <= (math->reduction == TT_MATMUL ? 60U : 200U);
}

static void fill(const tt_math *math, tt_dtype type, uint8_t *bytes, size_t count) {
    static const float rare[] = {NAN, -NAN, INFINITY, -INFINITY};
    const uint32_t size = tt_element_bytes(type), coarseness = math->reduction == TT_MAX && below(2) ? 2 : 65;
    for (size_t i = 0; i < count && !size; i++) /* The codes are random already. */
        if (i % tt_tile_bytes(type, ELEMENTS) < tt_exponent_bytes(ELEMENTS))
            bytes[i] = (uint8_t)(126 + below(3));
    for (size_t i = 0; i < count && size; i += size) {
        const float value = below(3000) ? (float)below(coarseness) / (below(2) ? 16.0F : -16.0F) : rare[below(4)];
        memcpy(bytes + i, &(uint32_t){tt_convert(bits_of(value), TT_FLOAT32, type)}, size);
    }
}

/* Of like size, or near either end of the range, or any bits; and now and then one that is not like the rest. */
static uint32_t wild_value(uint32_t kind, uint32_t rarity) {
    static const uint32_t exponents[] = {122, 122, 122, 0, 60, 186, 248};
    static const uint32_t rare[] = {0, 1, 0x10000, TT_INFINITY_BITS, TT_INFINITY_BITS + 0x10000, 0x7fffffff};
    const uint32_t bits = (uint32_t)tt_random(&state);
    if (!below(rarity))
        return (bits & TT_SIGN_BIT) | rare[below(TT_COUNT(rare))];
    return kind < TT_COUNT(exponents) ? (bits & 0x83ffffff) + (exponents[kind] << 23) : bits;
}

static void fill_wildly(tt_dtype type, uint8_t *bytes, size_t count) {
    const uint32_t kind = below(8), rarity = 4U << below(14), size = tt_element_bytes(type);
    const uint32_t tile_bytes = tt_tile_bytes(type, ELEMENTS);
    for (size_t i = 0; i < count && size; i += size)
        memcpy(bytes + i, &(uint32_t){wild_value(kind, rarity) >> (32 - 8 * size)}, size);
    for (size_t i = 0; !size && i + tile_bytes <= count; i += tile_bytes) {
        uint32_t values[ELEMENTS];
        for (uint32_t k = 0; k < ELEMENTS; k++)
            values[k] = wild_value(kind, rarity);
        tt_local_step(&(tt_step){TT_TILES, 0, TT_FLOAT32, type, .tiles = {TT_FACES, TT_FACES, 32, 32, 32, 32}},
                      (uint8_t *)values, bytes + i);
    }
}

static void add_feed(rig *r, compute_trial *it, uint32_t s, bool wild) {
    const bool result = s == TT_MATH_RESULT;
    const uint32_t bytes = it->block_bytes[s], blocks = block_count(it, s);
    rig_buffer *buffer = it->buffers[s] = rig_add_buffer(r, 0, it->far[s], 1, blocks * bytes);
    if (!result && wild)
        fill_wildly(it->draft.math.streams[s].type, buffer->before, buffer->bytes);
    else if (!result)
        fill(&it->draft.math, it->draft.math.streams[s].type, buffer->before, buffer->bytes);
    const tt_end end = it->far[s] ? rig_far(buffer, 0, 0) : rig_near(buffer, 0), none = {TT_NO_BUFFER};
    it->draft.feeds[s] = (tt_move_draft){.half_bytes = it->far[s] * (uint32_t)tt_round_up(bytes + 63, 64),
                                         .from = result ? none : end,
                                         .to = result ? end : none,
                                         .from_nodes = buffer->nodes,
                                         .to_nodes = buffer->nodes,
                                         .loop_count = 1,
                                         .step_count = it->far[s],
                                         .loops = {{blocks, {0, result ? 0 : bytes}, {0, result ? bytes : 0}}},
                                         .steps = {{{result ? TT_WRITE : TT_READ, .size = bytes}}}};
    /* Whole tiles may go one by one, in either order. */
    const uint32_t tile = tt_tile_bytes(it->draft.math.streams[s].type, ELEMENTS), tiles = bytes / tile;
    if (bytes % tile == 0 && below(2)) {
        const uint32_t group = tiles % 2 ? 1 : 2;
        const tt_loop inner = {group, {0, tile}, {0, tile}},
                      outer = {tiles / group, {0, group * tile}, {0, group * tile}};
        const bool in_order = below(2);
        it->draft.feeds[s].steps[0] = rig_step(&(tt_step){result ? TT_WRITE : TT_READ, .size = tile},
                                               (tt_loop[3]){in_order ? inner : outer, in_order ? outer : inner});
    }
}

void add_random_compute(rig *r, compute_trial *it, uint32_t seed, bool wild) {
    for (state = seed; !draw(it, wild);) {
    }
    EACH_STREAM (s, &it->draft.math)
        add_feed(r, it, s, wild);
    tt_lane_program *lane = rig_add_lane(r, 0, 0, 0);
    rig_note(r, tt_encode_compute(&r->program->arena, &lane->commands, &it->draft));
    rig_note(r, tt_verify_lane(r->program, lane));
}

/* ---- Checking it ---- */

/* Also copies the bytes that the tile may have changed, so that the rest can be compared. */
static void check_tile(const tt_math *math, uint8_t *(*blocks)[TT_MOST_OPERANDS], uint32_t parts, uint32_t tile,
                       const uint8_t *got, uint8_t *expected, uint32_t seed, bool signs) {
    const tt_stream *result = &math->streams[TT_MATH_RESULT], faces = {result->type, TT_FACES};
    _Alignas(16) float values[TT_TILE][TT_TILE] = {0};
    _Alignas(16) uint8_t wanted[sizeof values];
    bool finite = true;
    for (uint32_t i = 0; i < (uint32_t)math->rows * math->columns; i++) {
        const uint32_t row = i / math->columns, column = i % math->columns;
        finite &= isfinite(values[row][column] = model_value(math, blocks, parts, tile, row, column)) != 0;
    }
    const tt_step round = {
        TT_TILES, 0, TT_FLOAT32, result->type, sizeof *values, .tiles = {TT_ROWS, TT_FACES, 32, 32, 32, 32}};
    tt_local_step(&round, (uint8_t *)values, wanted);
    /* A block float shows a NaN's sign and payload, which are open. */
    for (uint32_t i = 0; i < ELEMENTS && (finite || !tt_is_block_float(result->type)); i++) {
        const uint32_t row = i / TT_TILE, column = i % TT_TILE;
        if (result->form == TT_ROWS && (row >= math->rows || column >= math->columns))
            continue;
        const float a = stream_value(result, got, row, column), b = stream_value(&faces, wanted, row, column);
        if ((signs ? bits_of(a) != bits_of(b) : a != b) && !(isnan(a) && isnan(b)))
            cr_assert_fail("seed %u, tile %u at (%u, %u): %a, expected %a", seed, tile, row, column, a, b);
    }
    if (result->form == TT_FACES)
        memcpy(expected, got, tt_tile_bytes(result->type, ELEMENTS));
    for (size_t row = 0; result->form == TT_ROWS && row < math->rows; row++)
        memcpy(expected + row * result->pitch, got + row * result->pitch,
               tt_round_up(math->columns, 16) * tt_element_bytes(result->type));
}

void check_trial(rig *r, const compute_trial *it, uint32_t seed, bool signs) {
    const tt_math *math = &it->draft.math;
    const rig_buffer *out = it->buffers[TT_MATH_RESULT];
    uint8_t *expected = expected_bytes(r, out);
    for (uint32_t result = 0, parts = it->draft.parts; result < it->results; result++) {
        uint8_t *blocks[MOST_PARTS][TT_MOST_OPERANDS];
        for (uint32_t part = 0; part < parts; part++)
            for (uint32_t s = 0; s < math->operand_count; s++)
                blocks[part][s] = it->buffers[s]->before + (size_t)(result * parts + part) * it->block_bytes[s];
        for (uint32_t tile = 0; tile < tt_math_result_tiles(math); tile++) {
            const uint32_t offset = result * it->block_bytes[TT_MATH_RESULT] + tile_offset(math, TT_MATH_RESULT, tile);
            check_tile(math, blocks, parts, tile, out->after + offset, expected + offset, seed, signs);
        }
    }
    if (!it->far[TT_MATH_RESULT]) /* The feed also writes what lies between the rows. */
        expect_buffer(out, expected, "the bytes around the result");
}
