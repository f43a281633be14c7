/* Computes built by hand: the host's model of the chip against the exact values, and ttsim against that model. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "tests/support/backends.h"
#include "tests/support/graph_text.h"
#include "tests/support/math_model.h"
#include "tests/support/random_compute.h"

enum { TRIALS = 150, ELEMENTS = TT_TILE * TT_TILE, RESULT = TT_MATH_RESULT };

#define ON_EACH_CHIP(name)                                                                                             \
    static void name(const char *machine);                                                                             \
    Test(chip_math, name##_on_wormhole) {                                                                              \
        name("n150");                                                                                                  \
    }                                                                                                                  \
    Test(chip_math, name##_on_blackhole) {                                                                             \
        name("p150");                                                                                                  \
    }                                                                                                                  \
    static void name(const char *machine)

static void open_chip(rig *r, const char *machine, const char *backend) {
    open_rig(r, machine, backend);
    r->numerics = "device";
}

/* ---- Random computes ---- */

static void run_trial(rig *r, compute_trial *it, const char *machine, const char *backend, uint32_t seed, bool wild) {
    open_chip(r, machine, backend);
    add_random_compute(r, it, seed, wild);
    run_rig(r);
}

/* The FPU cuts its products short, so matmul has tests of its own. */
ON_EACH_CHIP(the_model_does_what_the_command_says) {
    for (uint32_t seed = 0; seed < TRIALS; seed++) {
        rig r;
        compute_trial it;
        run_trial(&r, &it, machine, "emulator", seed, false);
        if (it.draft.math.reduction != TT_MATMUL)
            check_trial(&r, &it, seed, false);
        rig_close(&r);
    }
}

ON_EACH_CHIP(ttsim_gives_the_models_bits) {
    need_ttsim(machine);
    for (uint32_t seed = 0; seed < TRIALS; seed++) {
        rig chip, model;
        compute_trial got, wanted;
        run_trial(&chip, &got, machine, "ttsim", seed, true);
        run_trial(&model, &wanted, machine, "emulator", seed, true);
        expect_buffer(got.buffers[RESULT], wanted.buffers[RESULT]->after, tt_label_of("seed %u", seed).text);
        rig_close(&chip);
        rig_close(&model);
    }
}

/* ---- Tiles of float32 in the core's own L1 ---- */

typedef struct bench {
    rig rig;
    float *operands[2];
    const float *results;
} bench;

/* `math` needs only its reduction, operand count and program. Each result takes `terms` tiles of each operand. */
static void open_bench(bench *it, const char *machine, const char *backend, tt_math math, uint32_t terms,
                       uint32_t tiles) {
    open_chip(&it->rig, machine, backend);
    tt_compute_draft draft = {.parts = 1, .math = math};
    draft.math.rows = draft.math.columns = TT_TILE;
    memcpy(draft.math.counts, (uint32_t[TT_MATH_LOOPS]){terms, 1, 1, 1, tiles, 1}, sizeof math.counts);
    for (uint32_t i = 0; i <= math.operand_count; i++) {
        const uint32_t s = i < math.operand_count ? i : RESULT, bytes = TT_CARRY_TILE_BYTES * (s == RESULT ? 1 : terms);
        rig_buffer *buffer = rig_add_buffer(&it->rig, 0, 0, 1, tiles * bytes);
        const tt_end near = rig_near(buffer, 0), none = {TT_NO_BUFFER};
        draft.math.streams[s] = (tt_stream){TT_FLOAT32, TT_FACES, .strides = {TT_CARRY_TILE_BYTES, [4] = bytes}};
        draft.feeds[s] = (tt_move_draft){.from = s == RESULT ? none : near, .to = s == RESULT ? near : none};
        if (s == RESULT)
            it->results = (const float *)buffer->after;
        else
            it->operands[s] = memset(buffer->before, 0, buffer->bytes);
    }
    rig_note(&it->rig, tt_encode_compute(&it->rig.program->arena, &rig_add_lane(&it->rig, 0, 0, 0)->commands, &draft));
}

/* On every bfloat16, and on as many values between them. The error is relative, but to no less than `least`. */
static void check_function(const char *machine, const char *backend, tt_operation operation, double least,
                           double limit) {
    enum { TILES = 128 };
    const tt_math math = {.operand_count = 1, .instruction_count = 2, .instructions = {{TT_LOAD}, {operation}}};
    bench it;
    open_bench(&it, machine, backend, math, 1, TILES);
    for (uint32_t i = 0; i < TILES * ELEMENTS; i++)
        it.operands[0][i] = float_of(i / 2 << 16 | (i % 2 ? (uint16_t)tt_random(&it.rig.random) : 0));
    run_rig(&it.rig);
    double worst = 0;
    for (uint32_t i = 0; i < TILES * ELEMENTS; i++) {
        const double exact = model_function(operation, it.operands[0][i]), got = it.results[i];
        const bool same = isnan(exact) ? isnan(got) : got == (float)exact;
        const double error = same ? 0 : fabs(got - exact) / fmax(fabs(exact), least);
        worst = fmax(worst, error);
        if (!(error <= limit))
            cr_assert_fail("%s, operation %d of %.9g: %.9g, expected %.9g", machine, operation, it.operands[0][i], got,
                           exact);
    }
    cr_log_info("%s, operation %d, from %g: %.3g", machine, operation, least, worst);
    rig_close(&it.rig);
}

static const char *const machines[] = {"n150", "p150"};

ON_EACH_BACKEND(chip_math, functions_are_as_accurate_as_documented) {
    for (size_t i = 0; i < TT_COUNT(machines); i++) {
        check_function(machines[i], backend, TT_RELU, FLT_MIN, 0);
        check_function(machines[i], backend, TT_EXP, 1e-30, 3e-7);
        check_function(machines[i], backend, TT_SILU, 1e-28, 5e-7);
        check_function(machines[i], backend, TT_GELU, 1, 1e-6);
        check_function(machines[i], backend, TT_GELU, 1e-30, 1e-2);
    }
}

static float *element(const float *tiles, uint32_t tile, uint32_t row, uint32_t column) {
    return (float *)tiles + tile * ELEMENTS + (row / 16 * 2 + column / 16) * 256 + row % 16 * 16 + column % 16;
}

/* In a 32-bit Dst, Wormhole's FPU makes -16 of 1 - 1 - 2^-23. Row r has its small term at r + 2 along K. */
ON_EACH_BACKEND(chip_math, a_sum_of_minus_one_unit_stays_small) {
    for (size_t i = 0; i < TT_COUNT(machines); i++) {
        bench it;
        open_bench(&it, machines[i], backend, (tt_math){TT_MATMUL, .operand_count = 2}, 2, 1);
        for (uint32_t k = 0; k < 2 * ELEMENTS; k++)
            it.operands[1][k] = 1;
        for (uint32_t row = 0; row < TT_TILE; row++) {
            *element(it.operands[0], 0, row, 0) = 1;
            *element(it.operands[0], 0, row, 1) = -1;
            *element(it.operands[0], (row + 2) / TT_TILE, row, (row + 2) % TT_TILE) = -0x1p-23F;
        }
        run_rig(&it.rig);
        for (uint32_t k = 0; k < ELEMENTS; k++)
            cr_assert(fabsf(it.results[k]) <= 0x1p-23F, "%s: element %u is %g", machines[i], k, it.results[k]);
        rig_close(&it.rig);
    }
}

/* The RMS error over the RMS of the exact values, for values in [-1, 1] that keep the bits in `kept`. */
static double matmul_error(const char *machine, const char *backend, uint32_t terms, uint32_t kept) {
    bench it;
    open_bench(&it, machine, backend, (tt_math){TT_MATMUL, .operand_count = 2}, terms, 1);
    for (uint32_t i = 0; i < 2 * terms * ELEMENTS; i++)
        it.operands[i % 2][i / 2] = float_of(bits_of((float)(int32_t)tt_random(&it.rig.random) * 0x1p-31F) & kept);
    run_rig(&it.rig);
    double error = 0, size = 0;
    for (uint32_t i = 0; i < ELEMENTS; i++) {
        double exact = 0;
        for (uint32_t k = 0; k < terms * TT_TILE; k++)
            exact += (double)*element(it.operands[0], k / TT_TILE, i / TT_TILE, k % TT_TILE) *
                     *element(it.operands[1], k / TT_TILE, k % TT_TILE, i % TT_TILE);
        error += pow(*element(it.results, 0, i / TT_TILE, i % TT_TILE) - exact, 2);
        size += exact * exact;
    }
    rig_close(&it.rig);
    cr_log_info("%s, K = %u, bits %#x: %.3g", machine, terms * TT_TILE, kept, sqrt(error / size));
    return sqrt(error / size);
}

ON_EACH_BACKEND(chip_math, matmul_is_as_accurate_as_documented_for_any_length) {
    for (uint32_t terms = 1; terms <= 128; terms *= 128) {
        cr_expect_lt(matmul_error("n150", backend, terms, 0xffff0000), 3e-3);
        cr_expect_lt(matmul_error("n150", backend, terms, UINT32_MAX), 4e-3);
        cr_expect_lt(matmul_error("p150", backend, terms, 0xffff0000), 5e-4);
        cr_expect_lt(matmul_error("p150", backend, terms, UINT32_MAX), 1.5e-3);
    }
}

/* ---- Streams ---- */

/* The unpacker's stride has 16 bits of elements, and that of Blackhole's packer 16 bits of bytes. */
ON_EACH_BACKEND(chip_math, rows_may_lie_further_apart_than_a_stride_reaches) {
    enum { ROWS = 4, PITCH = 0x20010, ROW_BYTES = 64 };
    const tt_stream stream = {TT_BFLOAT16, TT_ROWS, .pitch = PITCH};
    const tt_end none = {TT_NO_BUFFER};
    for (size_t i = 0; i < TT_COUNT(machines); i++) {
        rig r;
        open_chip(&r, machines[i], backend);
        const rig_buffer *from = rig_add_buffer(&r, 0, 0, 1, ROWS * PITCH),
                         *to = rig_add_buffer(&r, 0, 0, 1, ROWS * PITCH);
        const tt_compute_draft draft = {
            .parts = 1,
            .math = {.rows = ROWS,
                     .columns = TT_TILE,
                     .operand_count = 1,
                     .instruction_count = 1,
                     .counts = {1, 1, 1, 1, 1, 1},
                     .streams = {stream, [RESULT] = stream}},
            .feeds = {{.from = rig_near(from, 0), .to = none}, [RESULT] = {.from = none, .to = rig_near(to, 0)}}};
        rig_note(&r, tt_encode_compute(&r.program->arena, &rig_add_lane(&r, 0, 0, 0)->commands, &draft));
        run_rig(&r);
        uint8_t *wanted = expected_bytes(&r, to);
        for (size_t row = 0; row < ROWS; row++)
            memcpy(wanted + row * PITCH, from->before + row * PITCH, ROW_BYTES);
        expect_buffer(to, wanted, machines[i]);
        rig_close(&r);
    }
}

/* ---- Multicast ---- */

/* To the middle two of four workers, or to one, in runs longer than a packet, from among them and from outside. */
ON_EACH_BACKEND(chip_math, a_lane_multicasts_on_either_noc) {
    enum { RUN = 20000, RUNS = 2, GAP = 48, BYTES = RUNS * (RUN + GAP), WORKERS = 4 };
    for (uint32_t i = 0; i < 16; i++) {
        const uint8_t corners[] = {i < 8 ? 1 : 2, 2};
        const uint32_t sender = i % 2 ? 2 : TT_GRID_PITCH;
        rig r;
        open_rig(&r, machines[i / 4 % 2], backend);
        const rig_buffer *from = rig_add_buffer(&r, 0, sender, 1, BYTES),
                         *to = rig_add_buffer(&r, 0, 0, WORKERS, BYTES);
        const tt_move_draft move = {.from = rig_near(from, 0),
                                    .to = {to->index, 2, to->address},
                                    .to_nodes = corners,
                                    .step_count = 1,
                                    .steps = {rig_step(&(tt_step){TT_MULTICAST, .size = RUN},
                                                       (tt_loop[]){{RUNS, {0, RUN}, {0, RUN + GAP}}, {0}})}};
        rig_note(&r, tt_encode_move(&r.program->arena, &rig_add_lane(&r, 0, sender, i / 2 % 2)->commands, &move));
        run_rig(&r);
        uint8_t *wanted = expected_bytes(&r, to);
        for (size_t bank = corners[0]; bank <= corners[1]; bank++)
            for (size_t run = 0; run < RUNS; run++)
                memcpy(wanted + bank * to->bytes + run * (RUN + GAP), from->before + run * RUN, RUN);
        expect_buffer(to, wanted, tt_label_of("case %u", i).text);
        rig_close(&r);
    }
}

/* ---- The option ---- */

Test(chip_math, numerics_that_cannot_be_had_are_refused) {
    static const char *const rows[][3] = {{"emulator", "devise", "'device'"}, {"ttsim", "ieee", "only the emulator"}};
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        rig r;
        open_rig(&r, "n150", "emulator");
        r.backend = rows[i][0];
        r.numerics = rows[i][1];
        expect_invalid(rig_run(&r), rows[i][2], rows[i][1]);
        rig_close(&r);
    }
}
