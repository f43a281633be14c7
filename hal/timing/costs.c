/* Sources:
 *   ISA       Tenstorrent's tt-isa-documentation: the NoC, DRAM tile, Ethernet tile and baby RISC-V pages
 *   latency   tt-metal's noc_latencies.yaml, which was measured on cards
 *   npe       the device models of Tenstorrent's tt-npe
 *   llk       the measurements in tt-llk's issues 130 and 131
 *   guide     tt-metal's BasicEthernetGuide.md
 *   traces    NoC traces of ttnn on a Wormhole card
 *   fitted    chosen for the least error in replaying those traces
 *   firmware  the instructions of kernels/firmware/, with the ISA's latencies for loads, stores and divisions
 * Where Blackhole has no figure of its own, it has Wormhole's. */
#include "hal/timing/costs.h"

#include <inttypes.h>

#include "kernels/chip/cycles.h"
#include "kernels/walk.h"

// clang-format off
#define BOTH_CHIPS                                                                                                     \
    .launch = 180,         /* traces: with a brief move, 360 to 400 to the first request */                            \
    .hop = 9, .entry = 5,  /* ISA */                                                                                   \
    .buffer_flits = 10,    /* fitted; ISA: 1 of a virtual channel's own, and up to 15 that it may borrow */            \
    .command = 100, .turn = 260, .brief = 75, .step = 300, .row = 20, .alone = 26,             /* firmware */          \
    .across = 36, .word = 24, .poll = 9, .packet = 110,                                        /* firmware */          \
    .store = 5, .copy = 12, .convert = 75, .run = 50, .line = 110, .job = 300,                 /* firmware */          \
    .round = 90, .packets = 50, .header = 16, .delivery = 24, .link_write = 10,                               /* firmware */          \
    .link_buffer = 4500,   /* assumed: three frames */ \
    .frame_bytes = 1500, .frame_overhead = 50 /* guide */

static const tt_costs chips[TT_ARCHS] = {
    [TT_WORMHOLE] = {
        BOTH_CHIPS,
        .flit_bytes = 32,                       /* ISA */
        .link_rate = 31.1, .answer_rate = 28.6, /* latency: streams of 8 KiB writes and of reads, less their headers */
        .l1_rate = 83,                          /* fitted */
        .dram_rate = 22.3, .dram_peak = 24,     /* ISA: measured, and in theory */
        .l1_latency = 50, .dram_latency = 154,  /* latency: one read, less its hops and its issue */
        .read = 17, .write = 20,                /* latency: stateful requests. Our loop alone would take 13. */
        .tilize = 52, .untilize = 57,           /* llk: the slower of unpacker and packer */
        .wire_rate = 12.5,                      /* ISA */
        .wire_latency = 530,                    /* guide */
    },
    [TT_BLACKHOLE] = {
        BOTH_CHIPS,
        .flit_bytes = 64,                       /* ISA */
        .link_rate = 62.2, .answer_rate = 61.6, /* latency */
        .l1_rate = 166,                         /* Wormhole's, in flits */
        .dram_rate = 40.5,                      /* latency; npe has 40 */
        .dram_peak = 47.4,                      /* 512 GB/s over eight banks */
        .l1_latency = 57, .dram_latency = 165,  /* latency */
        .read = 34, .write = 20,                /* latency */
        .tilize = 39, .untilize = 82,           /* llk */
        .wire_rate = 37,                        /* ISA: 50 GB/s */
        .wire_latency = 715,                    /* Wormhole's 530 ns */
    },
};
// clang-format on

const tt_costs *tt_costs_of(const tt_arch *arch) {
    return &chips[arch->id];
}

tt_label tt_microseconds_label(const tt_arch *arch, uint64_t cycles) {
    const uint64_t nanoseconds = cycles * 1000 / arch->megahertz;
    return tt_label_of("%" PRIu64 ".%03" PRIu64, nanoseconds / 1000, nanoseconds % 1000);
}

uint32_t tt_wire_cycles(const tt_costs *costs, uint32_t bytes) {
    const uint64_t frames = tt_ceil_div(bytes, costs->frame_bytes);
    return (uint32_t)((double)(bytes + frames * costs->frame_overhead) / costs->wire_rate + 0.5);
}

/* The SFPU's instructions for a whole tile, where it has to round or to move bits (kernels/firmware/tensix/sfpu.c). */
static uint32_t rounding_cycles(tt_dtype from, tt_dtype to) {
    if (tt_is_block_float(to))
        return TT_BLOCK_ROUNDING_CYCLES;
    if (to != TT_BFLOAT16 || from == to)
        return 0;
    return from == TT_FLOAT32 ? 370 : 64;
}

/* The slowest of unpacker, SFPU and packer sets the pace, and 32-bit values take twice as long as the rest. */
static uint32_t tensix_tile_cycles(const tt_costs *costs, const tt_step *step) {
    const bool wide = tt_element_bytes(step->from_type) == 4 || tt_element_bytes(step->to_type) == 4;
    const uint32_t moving = (step->tiles.to_form == TT_ROWS ? costs->untilize : costs->tilize) << wide;
    const uint32_t rows = (uint32_t)tt_max(step->tiles.height, TT_FACE);
    return (uint32_t)tt_max(moving, rounding_cycles(step->from_type, step->to_type)) * rows * step->tiles.width /
           (TT_TILE * TT_TILE);
}

/* The core moves words where the addresses allow, and otherwise halves or bytes. */
static uint64_t core_run_cycles(const tt_costs *costs, const tt_step *step, uint32_t elements, uint32_t addresses) {
    const uint64_t bytes = (uint64_t)elements * tt_max(tt_element_bytes(step->to_type), 1);
    const bool turns = step->kind == TT_TILES && tt_tiles_turn(&step->tiles);
    if (step->from_type != step->to_type || turns)
        return (uint64_t)elements * costs->convert;
    const uint32_t width = addresses % 4 == 0 ? 4 : addresses % 2 == 0 ? 2 : 1;
    return tt_ceil_div(bytes, width) * (step->kind == TT_FILL ? costs->store : costs->copy);
}

uint64_t tt_local_cycles(const tt_costs *costs, const tt_step *step, uint32_t addresses) {
    const uint64_t points = tt_point_count(step->loops, step->loop_count);
    if (tt_step_uses_tensix(step))
        return costs->job + points * tensix_tile_cycles(costs, step);
    for (uint32_t i = 0; i < step->loop_count; i++)
        addresses |= step->loops[i].from.bytes | step->loops[i].to.bytes;
    if (step->kind != TT_TILES)
        return points * (costs->run + core_run_cycles(costs, step, step->size, addresses));
    const tt_tiles *tiles = &step->tiles;
    const uint64_t lines = tiles->to_form == TT_ROWS ? tiles->rows * tt_ceil_div(tiles->columns, TT_FACE)
                                                     : (uint64_t)tiles->height * tiles->width / TT_FACE;
    return points * lines * (costs->line + core_run_cycles(costs, step, TT_FACE, addresses | step->size));
}

uint64_t tt_math_cycles(const tt_costs *costs, const tt_math *math, const tt_math_block *block) {
    const bool rows = block->last && math->streams[TT_MATH_RESULT].form == TT_ROWS;
    return costs->job +
           tt_chip_cycles(math, block, costs == &chips[TT_BLACKHOLE], rows ? costs->untilize : costs->tilize);
}
