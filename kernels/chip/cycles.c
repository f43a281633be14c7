/* Follows the recipe for one tile. The three threads overlap, so the slowest sets the pace.
 *
 * The rates are those of the ISA documentation: the FPU and SFPU take an instruction a cycle, and a sort takes two; the
 * unpackers share 64 bytes a cycle. Blackhole's are taken to share twice that, as ttsim has it. */
#include "kernels/chip/cycles.h"

#include "kernels/chip/recipe.h"

/* Cycles of the instructions in kernels/firmware/tensix/trays.c, */
enum { PRODUCT = 4 * 16 + 5, CLEAR = 5, AIM = 6, CONFIGURE = 60, MOVE_TO_DST = 10, ROW_OF_FACE = 2, HAND_OVER = 7 };
/* and of the RISC-V code that builds and queues a sweep while the last one runs. */
enum { SWEEP = 80, BUILD_WORD = 8, QUEUE_WORD = 3 };

typedef struct tally {
    tt_sfpu sfpu;
    uint32_t unpack_rate, packing;
    const void *configured;
    uint32_t fetched; /* pairs that wait in Src */
    uint64_t trays, filling, sweeping, packed;
} tally;

static uint64_t most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint32_t unpacking(const tally *it, const tt_stream *stream) {
    const tt_math *math = it->sfpu.math;
    if (stream->form == TT_FACES)
        return tt_tile_bytes(stream->type, TT_TILE * TT_TILE) / it->unpack_rate;
    const uint32_t rows = tt_stream_rows(math, stream);
    return tt_stream_columns(math, stream) / TT_FACE * (rows * ROW_OF_FACE + (rows > TT_FACE ? 2 : 1) * AIM);
}

static uint32_t unpacking_factors(const tally *it) {
    return unpacking(it, &it->sfpu.math->streams[0]) + unpacking(it, &it->sfpu.math->streams[1]);
}

static void configure(tally *it, const void *user) {
    it->filling += it->configured == user ? 0 : CONFIGURE;
    it->configured = user;
}

static void close_tray(void *unit, uint32_t tray) {
    (void)tray;
    tally *it = unit;
    it->trays++;
    it->filling += HAND_OVER;
}

static void place(void *unit, const tt_stream *stream, uint32_t address, tt_spot to) {
    (void)address;
    tally *it = unit;
    configure(it, stream);
    it->filling += AIM + unpacking(it, stream) + (to.view == VIEW_32_BITS ? 0 : MOVE_TO_DST);
}

/* Only the first pair of a tile has no product to hide behind. */
static void fetch(void *unit, uint32_t left, uint32_t right) {
    (void)left, (void)right;
    tally *it = unit;
    configure(it, it->sfpu.math);
    it->filling += it->fetched++ ? 0 : unpacking_factors(it);
}

static void multiply(void *unit, tt_spot to, bool adds) {
    (void)to;
    tally *it = unit;
    const tt_stream *streams = it->sfpu.math->streams;
    const uint32_t aims = tt_is_block_float(streams[0].type) + tt_is_block_float(streams[1].type);
    it->filling += most(PRODUCT + (adds ? 0 : CLEAR) + aims * AIM, --it->fetched ? unpacking_factors(it) : 0);
}

static void sweep(tt_sfpu *sfpu, const tt_sweep *what) {
    const uint32_t length = what->count - what->setup;
    const uint32_t unrecorded = length > TT_REPLAY_WORDS ? length - TT_REPLAY_WORDS : 0;
    uint32_t turn = length, running = what->count - unrecorded, issuing = SWEEP + BUILD_WORD * what->count;
    for (uint32_t i = what->setup; i < what->count; i++)
        turn += what->words[i] >> 24 == SFPSWAP;
    for (uint32_t face = 0; face < TT_FACES_IN_TILE; face++) {
        running += what->times[face] ? what->times[face] * turn + 2 : 0;
        issuing += what->times[face] * (unrecorded + 1) * QUEUE_WORD;
    }
    ((tally *)sfpu)->sweeping += most(running, issuing);
}

static void deliver(void *unit, const tt_stream *stream, uint32_t address) {
    (void)address;
    tally *it = unit;
    const uint32_t rows = stream->form == TT_ROWS ? it->sfpu.math->rows : TT_TILE;
    it->sweeping += HAND_OVER + (tt_is_block_float(stream->type) ? TT_BLOCK_ROUNDING_CYCLES : 0);
    it->packed = HAND_OVER + AIM + (it->packing << (stream->type == TT_FLOAT32)) * rows / TT_TILE;
}

uint64_t tt_chip_cycles(const tt_math *math, const tt_math_block *block, bool blackhole, uint32_t packing) {
    static const tt_recipe_calls calls = {0, close_tray, place, fetch, multiply, deliver};
    static const tt_sfpu_calls sfpu_calls = {sweep};
    tally it = {{&sfpu_calls, math}, blackhole ? 128 : 64, packing};
    tt_cook cook = {&calls, &it, &it.sfpu, math, blackhole, *block};
    tt_cook_tile(&cook);
    /* A lone result spot makes the SFPU wait for the packer, where nothing comes before its last sweep. */
    const uint64_t pace = most(it.filling, it.sweeping + (it.trays == 1 ? it.packed : 0));
    const uint64_t first = most(it.filling / it.trays + it.sweeping, it.filling + it.sweeping / it.trays) + it.packed;
    return first + (tt_math_result_tiles(math) - 1) * pace;
}
