/* Random computes on the emulator, on each instruction set and shuffled, against a model. The values are so coarse that
 * their sums are exact in any order. */
#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hal/access.h"
#include "kernels/host/math.h"
#include "kernels/host/step.h"
#include "tests/support/backends.h"
#include "tests/support/math_model.h"
#include "tests/support/random_compute.h"

enum { COMPUTES = 300, ELEMENTS = TT_TILE * TT_TILE };

/* So that the emulator prefetches, and writes past the caches. */
static void enlarge(tt_buffer *buffer) {
    buffer->bytes = (uint32_t)tt_max(buffer->bytes, 256 << 10);
    buffer->nodes = tt_rectangle_nodes(0, tt_worker_node(7, 7));
    cr_assert(tt_buffer_streams(buffer));
}

static void check_compute(uint32_t seed, bool shuffle) {
    compute_trial it;
    rig r;
    open_rig(&r, "n150", "emulator");
    add_random_compute(&r, &it, seed, false);
    if (seed % 2)
        enlarge(&r.program->buffers.items[it.buffers[TT_MATH_RESULT]->index]);
    rig_note(&r,
             tt_runner_open(r.program, &(tt_run_options){.threads = 1, .shuffle = shuffle, .seed = seed}, &r.runner));
    run_rig(&r);
    check_trial(&r, &it, seed, true);
    rig_close(&r);
}

/* ---- Functions ---- */

/* On every bfloat16, and on as many values between them. The error is relative, or in units of the least normal. */
static void check_function(tt_operation operation, double least, double limit) {
    enum { TILES = 128, COUNT = TILES * ELEMENTS };
    static float memory[2 * COUNT];
    uint64_t state = 1;
    for (uint32_t i = 0; i < COUNT; i++)
        memory[i] = float_of(i / 2 << 16 | (i % 2 ? (uint16_t)tt_random(&state) : 0));
    const tt_stream stream = {TT_FLOAT32, TT_FACES, .strides = {[2] = TT_CARRY_TILE_BYTES}};
    const tt_math math = {.rows = 32,
                          .columns = 32,
                          .operand_count = 1,
                          .instruction_count = 2,
                          .counts = {1, 1, TILES, 1, 1, 1},
                          .streams = {stream, [TT_MATH_RESULT] = stream},
                          .instructions = {{TT_LOAD}, {operation}}};
    tt_host_math(&math, &(tt_math_block){{[TT_MATH_RESULT] = sizeof memory / 2}, .first = 1, .last = 1},
                 (uint8_t *)memory, &(tt_host_feeds){0});
    for (uint32_t i = 0; i < COUNT; i++) {
        const double exact = model_function(operation, memory[i]), got = memory[COUNT + i];
        const bool close =
            isnan(exact) ? isnan(got) : got == (float)exact || fabs(got - exact) <= limit * fmax(fabs(exact), least);
        if (!close)
            cr_assert_fail("operation %d of %.9g: %.9g, expected %.9g", operation, memory[i], got, exact);
    }
}

/* ---- Rounding in a matmul ---- */

enum { PARTS = 2, DEPTH = 6, ACROSS = 3, TILE = 2 * ELEMENTS };

typedef struct product {
    uint16_t a[PARTS][DEPTH][ELEMENTS], b[PARTS][DEPTH][ACROSS][ELEMENTS];
    float result[ACROSS][ELEMENTS], carry[ACROSS][ELEMENTS];
} product;

static float product_value(const product *it, const tt_math *math, uint32_t x, uint32_t row, uint32_t column,
                           bool fused) {
    float total = 0;
    for (uint32_t i = 0; i < PARTS * DEPTH * TT_TILE; i++) {
        const uint32_t part = i / TT_TILE / DEPTH, tile = i / TT_TILE % DEPTH, k = (i ^ 1) % TT_TILE;
        const float a = stream_value(&math->streams[0], (const uint8_t *)it->a[part][tile], row, k);
        const float b = stream_value(&math->streams[1], (const uint8_t *)it->b[part][tile][x], k, column);
        const volatile float rounded = a * b;
        total = fused ? fmaf(a, b, total) : total + rounded;
    }
    return total;
}

/* Every sum is rounded as in IEEE float32. Column 0 of the middle result is a denormal, all of which comes from tile
 * `tiny` of K, so whatever multiplies the tiles after that must keep it. */
static void check_product(uint32_t tiny, bool portable) {
    static product it;
    uint64_t state = tiny;
    for (uint16_t *value = (uint16_t *)&it; value < (uint16_t *)it.result; value++)
        *value = (uint16_t)((tt_random(&state) & 0x87ff) + (105 << 7));
    for (uint32_t i = 0; i < PARTS * DEPTH * TT_TILE; i++)
        it.b[i / TT_TILE / DEPTH][i / TT_TILE % DEPTH][1][i % TT_TILE / 16 * 512 + i % 16 * 16] =
            i / TT_TILE == tiny ? 2 << 7 : 0;
    const tt_math math = {TT_MATMUL,
                          .rows = 32,
                          .columns = 32,
                          .operand_count = 2,
                          .counts = {DEPTH, 1, ACROSS, 1, 1, 1},
                          .streams = {{TT_BFLOAT16, TT_FACES, .strides = {TILE}},
                                      {TT_BFLOAT16, TT_FACES, .strides = {ACROSS * TILE, 0, TILE}},
                                      [TT_MATH_RESULT] = {TT_FLOAT32, TT_FACES, .strides = {0, 0, 2 * TILE}}}};
    for (uint32_t part = 0; part < PARTS; part++) {
        const tt_math_block block = {
            {part * sizeof *it.a,
             offsetof(product, b) + part * sizeof *it.b, [TT_MATH_RESULT] = offsetof(product, result)},
            offsetof(product, carry),
            part == 0,
            part == PARTS - 1};
        tt_host_math(&math, &block, (uint8_t *)&it, &(tt_host_feeds){0});
    }
    cr_assert_eq(fpclassify(it.result[1][0]), FP_SUBNORMAL, "tile %u: %a", tiny, it.result[1][0]);
    for (uint32_t i = 0; i < ACROSS * ELEMENTS; i += 5) {
        const uint32_t x = i / ELEMENTS, row = i / TT_TILE % TT_TILE, column = i % TT_TILE;
        const float got = stream_value(&math.streams[TT_MATH_RESULT], (uint8_t *)it.result[x], row, column);
        cr_assert(got == product_value(&it, &math, x, row, column, true) ||
                      (portable && got == product_value(&it, &math, x, row, column, false)),
                  "tile %u: %u at (%u, %u)", tiny, x, row, column);
    }
}

/* Each test is a process of its own, so each gets to choose. */
static void check_instruction_set(const char *name, uint32_t first_seed) {
    setenv("TT_GRAPH_SIMD", name, 1);
    if (strcmp(tt_host_simd(), name) != 0)
        cr_skip_test("this processor has no %s", name);
    check_function(TT_RELU, 0, 0);
    check_function(TT_EXP, FLT_MIN, 1.5e-7);
    check_function(TT_SILU, 1e-29, 3e-7);
    check_function(TT_GELU, 1e-2, 1e-6);
    check_function(TT_GELU, FLT_MIN, 1e-5);
    for (uint32_t tiny = 0; tiny < PARTS * DEPTH; tiny += 2)
        check_product(tiny, !strcmp(name, "portable"));
    for (uint32_t seed = first_seed; seed < first_seed + COMPUTES; seed++)
        check_compute(seed, false);
}

Test(host_math, portable) {
    check_instruction_set("portable", 0);
}

Test(host_math, avx2) {
    check_instruction_set("avx2", COMPUTES);
}

Test(host_math, avx512) {
    check_instruction_set("avx512", 2 * COMPUTES);
}

Test(host_math, shuffled) {
    for (uint32_t seed = 3 * COMPUTES; seed < 4 * COMPUTES; seed++)
        check_compute(seed, true);
}
