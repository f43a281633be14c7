/* Random computes on the emulator, on each instruction set and shuffled, against a model. The values are so coarse that
 * their sums are exact in any order. */
#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/host/math.h"
#include "kernels/host/step.h"
#include "tests/support/backends.h"
#include "tests/support/math_model.h"
#include "tests/support/random_compute.h"

enum { COMPUTES = 300, ELEMENTS = TT_TILE * TT_TILE };

static void check_compute(uint32_t seed, bool shuffle) {
    compute_trial it;
    rig r;
    open_rig(&r, "n150", "emulator");
    add_random_compute(&r, &it, seed, false);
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
