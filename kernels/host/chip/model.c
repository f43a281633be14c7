#include "kernels/host/chip/model.h"

#include <string.h>

#include "kernels/chip/recipe.h"
#include "kernels/host/chip/units.h"
#include "kernels/host/step.h"

typedef struct model {
    tt_sfpu sfpu;
    tt_sfpu_state state;
    uint8_t *l1;
    const tt_stream *stream;
    uint32_t fetched, multiplied;
    uint32_t factors[2][2]; /* the addresses of the pairs in Src */
    tt_dst dst;
} model;

/* Between a stream's tile and float32 faces. The unpacker and the SFPU's rounding of blocks agree with a move's. */
static void convert(const model *it, const tt_stream *stream, uint32_t address, tt_face_row *faces, bool stores) {
    const tt_math *math = it->sfpu.math;
    const tt_host_place places[2] = {{.base = it->l1 + address, .scale = 1, .type = stream->type},
                                     {.base = (uint8_t *)faces, .scale = 1, .type = TT_FLOAT32}};
    tt_step step = {TT_TILES, .size = stream->pitch, .tiles = {TT_FACES, TT_FACES, TT_TILE, TT_TILE, TT_TILE, TT_TILE}};
    if (stream->form == TT_ROWS) {
        *(stores ? &step.tiles.to_form : &step.tiles.from_form) = TT_ROWS;
        step.tiles.rows = (uint8_t)tt_stream_rows(math, stream);
        step.tiles.columns = (uint8_t)tt_stream_columns(math, stream);
    }
    tt_host_step(&step, &places[stores], &places[!stores], false);
}

static tt_face_row *rows_of(model *it, tt_spot spot) {
    return tt_dst_rows(&it->dst, spot.view) + spot.row;
}

static void prepare(void *unit, const tt_stream *stream) {
    ((model *)unit)->stream = stream;
}

static void place(void *unit, uint32_t address, tt_spot to) {
    model *it = unit;
    convert(it, it->stream, address, rows_of(it, to), false);
}

static void fetch(void *unit, uint32_t left, uint32_t right) {
    model *it = unit;
    uint32_t *pair = it->factors[it->fetched++ % 2];
    pair[0] = left;
    pair[1] = right;
}

static void multiply(void *unit, tt_spot to, bool adds) {
    model *it = unit;
    const uint32_t *pair = it->factors[it->multiplied++ % 2];
    tt_face_row factors[2][TT_SLOT_ROWS];
    for (int i = 0; i < 2; i++)
        convert(it, &it->sfpu.math->streams[i], pair[i], factors[i], false);
    if (!adds)
        memset(rows_of(it, to), 0, sizeof *factors);
    tt_fpu_product(factors[0], factors[1], rows_of(it, to), it->state.blackhole);
}

/* The packer copies a bfloat16's bits, where a conversion would make a NaN quiet. */
static void deliver_halves(model *it, const tt_stream *stream, uint32_t address, const tt_face_row *faces) {
    const tt_math *math = it->sfpu.math;
    for (uint32_t i = 0; i < TT_SLOT_ROWS; i++) {
        const uint32_t row = i / TT_BAND_ROWS * TT_FACE + i % TT_FACE, column = i % TT_BAND_ROWS / TT_FACE * TT_FACE;
        uint16_t halves[TT_FACE];
        for (int c = 0; c < TT_FACE; c++)
            halves[c] = (uint16_t)(faces[i][c] >> 16);
        if (stream->form == TT_FACES)
            memcpy(it->l1 + address + i * sizeof halves, halves, sizeof halves);
        else if (row < math->rows && column < math->columns)
            memcpy(it->l1 + address + row * stream->pitch + column * sizeof *halves, halves, sizeof halves);
    }
}

static void deliver(void *unit, const tt_stream *stream, uint32_t address) {
    tt_face_row *faces = rows_of(unit, tt_result_spot(stream->type));
    if (stream->type == TT_BFLOAT16)
        deliver_halves(unit, stream, address, faces);
    else
        convert(unit, stream, address, faces, true);
}

static void emit(tt_sfpu *sfpu, uint32_t instruction) {
    tt_sfpu_interpret(&((model *)sfpu)->state, instruction);
}

void tt_chip_math(const tt_math *math, const tt_math_block *block, uint8_t *l1, bool blackhole) {
    static const tt_recipe_calls calls = {
        .prepare = prepare, .place = place, .fetch = fetch, .multiply = multiply, .deliver = deliver};
    model it = {{emit}, {&it.dst, blackhole}, l1};
    tt_sfpu_reset(&it.state);
    tt_sfpu_start(&it.sfpu, math);
    tt_math_block moving = *block;
    tt_cook cook = {&calls, &it, &it.sfpu, math, blackhole, &moving};
    tt_cook_block(&cook);
}
