/* Follows the recipe for one tile. The threads overlap, and each RISC-V core runs ahead of the instructions that it has
 * queued, so the slowest of them all sets the pace.
 *
 * The rates are those of the ISA documentation: a core, the FPU and the SFPU each take an instruction a cycle, and a
 * sort takes two; the unpackers share 64 bytes a cycle. Blackhole's share twice that, as ttsim has it. */
#include "kernels/chip/cycles.h"

#include "kernels/chip/recipe.h"

/* Cycles of the Tensix instructions in kernels/firmware/tensix/trays.c. */
enum { PRODUCT = 4 * 16 + 5, CLEAR = 5, AIM = 6, MOVE_TO_DST = 10, FACE = 3, ROW_OF_FACE = 2, HAND_OVER = 7 };

/* RISC-V instructions, as tests/chip_cycles_test.c counts them. */
enum {
    START = 250,
    CONFIGURE = 290, /* once for each unpacker. Nothing else is queued meanwhile. */
    FILL_TILE = 80,
    FILL_TRAY = 40,
    FILL_PLACE = 70,
    FILL_FACE = 25,
    FILL_PRODUCT = 35,
    SWEEP_TILE = 110,
    SWEEP_TRAY = 90,
    SWEEP_INSTRUCTION = 30,
    SWEEP = 55
};

typedef struct thread {
    uint64_t core, tensix;
} thread;

typedef struct tally {
    tt_sfpu sfpu;
    uint32_t unpack_rate, packing;
    const tt_stream *stream, *first_stream;
    uint32_t fetched;         /* pairs that wait in Src */
    uint32_t recording, turn; /* instructions still to be recorded, and the cycles of those that have been */
    uint64_t trays, configuring, packed;
    thread filling, sweeping;
} tally;

static uint64_t most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint32_t unpacking(const tally *it, const tt_stream *stream) {
    return tt_tile_bytes(stream->type, TT_TILE * TT_TILE) / it->unpack_rate;
}

static uint32_t unpacking_factors(const tally *it) {
    return unpacking(it, &it->sfpu.math->streams[0]) + unpacking(it, &it->sfpu.math->streams[1]);
}

static uint32_t configuring(const tt_stream *stream) {
    return stream ? CONFIGURE : 2 * CONFIGURE;
}

static void close_tray(void *unit, uint32_t tray) {
    (void)tray;
    tally *it = unit;
    it->trays++;
    it->filling.core += FILL_TRAY;
    it->filling.tensix += HAND_OVER;
    it->sweeping.core += SWEEP_TRAY;
    it->sweeping.tensix += HAND_OVER;
}

static void prepare(void *unit, const tt_stream *stream) {
    tally *it = unit;
    if (!it->filling.tensix)
        it->first_stream = stream;
    else if (!tt_unpacked_alike(it->stream, stream))
        it->configuring += configuring(stream);
    it->stream = stream;
}

static void place(void *unit, uint32_t address, tt_spot to) {
    (void)address;
    tally *it = unit;
    it->filling.core += FILL_PLACE;
    it->filling.tensix += AIM + (to.view == VIEW_32_BITS ? 0 : MOVE_TO_DST);
    if (it->stream->form == TT_FACES) {
        it->filling.tensix += unpacking(it, it->stream);
        return;
    }
    const uint32_t rows = tt_stream_rows(it->sfpu.math, it->stream), bands = rows > TT_FACE ? 2 : 1;
    const uint32_t across = tt_stream_columns(it->sfpu.math, it->stream) / TT_FACE;
    it->filling.core += across * bands * FILL_FACE;
    it->filling.tensix += across * (bands * FACE + rows * ROW_OF_FACE);
}

/* Only the first pair of a tile has no product to hide behind. */
static void fetch(void *unit, uint32_t left, uint32_t right) {
    (void)left, (void)right;
    tally *it = unit;
    it->filling.tensix += it->fetched++ ? 0 : unpacking_factors(it);
}

static void multiply(void *unit, tt_spot to, bool adds) {
    (void)to;
    tally *it = unit;
    const tt_stream *streams = it->sfpu.math->streams;
    const uint32_t aims = tt_is_block_float(streams[0].type) + tt_is_block_float(streams[1].type);
    const uint32_t extra = (adds ? 0 : CLEAR) + aims * AIM;
    it->filling.core += FILL_PRODUCT + 3 * extra;
    it->filling.tensix += most(PRODUCT + extra, --it->fetched ? unpacking_factors(it) : 0);
}

static void emit(tt_sfpu *sfpu, uint32_t instruction) {
    tally *it = (tally *)sfpu;
    const uint32_t code = instruction >> 24, cycles = code == SFPSWAP ? 2 : 1;
    const bool records = code == REPLAY_CODE && instruction & RECORDS, replays = code == REPLAY_CODE && !records;
    it->sweeping.core += records ? SWEEP : code == SFPSTORE ? 8 : code == SETRWC_CODE ? 10 : 1;
    it->sweeping.tensix += replays ? it->turn : cycles;
    if (records) {
        it->recording = instruction >> 4 & 0x3f;
        it->turn = 0;
    } else if (it->recording) {
        it->recording--;
        it->turn += cycles;
    }
}

static void deliver(void *unit, const tt_stream *stream, uint32_t address) {
    (void)address;
    tally *it = unit;
    const uint32_t rows = stream->form == TT_ROWS ? it->sfpu.math->rows : TT_TILE;
    const uint32_t rounding = tt_is_block_float(stream->type) ? TT_BLOCK_ROUNDING_CYCLES : 0;
    it->sweeping.core += rounding;
    it->sweeping.tensix += rounding + HAND_OVER;
    it->packed = HAND_OVER + AIM + (it->packing << (stream->type == TT_FLOAT32)) * rows / TT_TILE;
}

uint64_t tt_chip_cycles(const tt_math *math, const tt_math_block *block, bool blackhole, uint32_t packing) {
    static const tt_recipe_calls calls = {0, close_tray, prepare, place, fetch, multiply, deliver};
    tally it = {{emit},
                blackhole ? 128 : 64,
                packing,
                .filling = {FILL_TILE},
                .sweeping = {SWEEP_TILE + (block->last ? math->instruction_count * SWEEP_INSTRUCTION : 0)}};
    tt_math_block own = *block;
    tt_cook cook = {&calls, &it, &it.sfpu, math, blackhole, &own};
    tt_sfpu_start(&it.sfpu, math);
    tt_cook_tile(&cook);
    const uint64_t filling = most(it.filling.core, it.filling.tensix) + it.configuring;
    const uint64_t sweeping = most(it.sweeping.core, it.sweeping.tensix);
    const uint64_t first = START + configuring(it.first_stream) +
                           most(filling / it.trays + sweeping, filling + sweeping / it.trays) + it.packed;
    /* With one result spot, a tile that has only its last sweep also waits for the packer. */
    const bool waits = it.trays == 1 && !math->reduction && math->instruction_count == 1;
    const uint64_t back = tt_unpacked_alike(it.stream, it.first_stream) ? 0 : configuring(it.first_stream);
    return first + (tt_math_result_tiles(math) - 1) * most(filling + back, sweeping + (waits ? it.packed : 0));
}
