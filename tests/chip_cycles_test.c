/* The predicted time of maths, against the firmware's instructions as they are counted by stepping it. */
#include <criterion/criterion.h>
#include <math.h>

#include "kernels/chip/cycles.h"
#include "tests/support/stepper.h"

enum { TERMS = 32, FPU_PRODUCT = 64, PACKING = 32 };

static const struct example {
    const char *name;
    tt_math math;
    uint32_t terms;
    tt_dtype second;
    bool rows;
} examples[] = {
    {"matmul", {TT_MATMUL, .operand_count = 2}, TERMS},
    {"matmul on block floats", {TT_MATMUL, .operand_count = 2}, TERMS, TT_BFLOAT8_B},
    {"add", {.operand_count = 2, .instruction_count = 3, .instructions = {{TT_LOAD}, {TT_LOAD, 1}, {TT_ADD}}}, 1},
    {"add of two types",
     {.operand_count = 2, .instruction_count = 3, .instructions = {{TT_LOAD}, {TT_LOAD, 1}, {TT_ADD}}},
     1,
     TT_FLOAT32},
    {"relu", {.operand_count = 1, .instruction_count = 2, .instructions = {{TT_LOAD}, {TT_RELU}}}, 1},
    {"exp", {.operand_count = 1, .instruction_count = 2, .instructions = {{TT_LOAD}, {TT_EXP}}}, 1},
    {"silu", {.operand_count = 1, .instruction_count = 2, .instructions = {{TT_LOAD}, {TT_SILU}}}, 1},
    {"gelu", {.operand_count = 1, .instruction_count = 2, .instructions = {{TT_LOAD}, {TT_GELU}}}, 1},
    {"sum", {TT_SUM, .operand_count = 1}, TERMS},
    {"max of rows", {TT_MAX, .operand_count = 1}, 9, .rows = true},
    {"max down", {TT_MAX, TT_DOWN_ROWS, TT_TILE, .operand_count = 1}, 4},
};

static tt_math math_of(const struct example *example) {
    tt_math math = example->math;
    math.rows = math.within ? 1 : TT_TILE;
    math.columns = TT_TILE;
    for (uint32_t i = 0; i < TT_MATH_LOOPS; i++)
        math.counts[i] = i ? 1 : example->terms;
    for (uint32_t s = 0; s < TT_MATH_STREAMS; s++)
        math.streams[s] = (tt_stream){s == 1 ? example->second : TT_BFLOAT16, TT_FACES, .strides = {2048}};
    if (example->rows)
        math.streams[0] = math.streams[TT_MATH_RESULT] = (tt_stream){TT_BFLOAT16, TT_ROWS, .pitch = 64};
    return math;
}

/* For a tile in the steady state. */
static double predicted(tt_math math, tt_arch_id arch) {
    const tt_math_block whole = {.first = true, .last = true};
    const uint64_t one = tt_chip_cycles(&math, &whole, arch == TT_BLACKHOLE, PACKING);
    math.counts[TT_ACROSS_LOOP] = 2;
    return (double)(tt_chip_cycles(&math, &whole, arch == TT_BLACKHOLE, PACKING) - one);
}

Test(chip_cycles, follow_the_busiest_core) {
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++) {
        for (const struct example *it = examples; it < examples + TT_COUNT(examples); it++) {
            const tt_math math = math_of(it);
            const double cycles = predicted(math, arch);
            double busiest = 0;
            for (stepped_core core = 0; core < STEPPED_CORES; core++) {
                const tile_costs costs = step_math(arch, core, math);
                busiest = fmax(busiest, fmax(costs.riscv, costs.cycles));
            }
            cr_log_info("%s, %s: %g predicted, %g counted", tt_arch_of(arch)->name, it->name, cycles, busiest);
            cr_expect(cycles >= 0.9 * busiest && cycles <= 1.2 * busiest, "%s, %s: %g predicted, %g counted",
                      tt_arch_of(arch)->name, it->name, cycles, busiest);
        }
    }
}

Test(chip_cycles, a_long_matmul_keeps_most_of_the_fpus_rate) {
    tt_math math = math_of(examples);
    math.counts[0] = 4 * TERMS;
    const double ideal = math.counts[0] * FPU_PRODUCT;
    cr_expect_gt(ideal / predicted(math, TT_WORMHOLE), 0.75);
    cr_expect_gt(ideal / predicted(math, TT_BLACKHOLE), 0.9);
}
