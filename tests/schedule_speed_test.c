/* Kinds of work for which an obvious plan is many times too slow. Each is also held against the reference. */
#include <criterion/criterion.h>
#include <inttypes.h>

#include "hal/program.h"
#include "tests/support/judge.h"
#include "tests/support/plan_text.h"

#define POOL(n, h, w, c, keys)                                                                                         \
    GRAPH("{'name': 'x', 'shape': [" #n ", " #h ", " #w ", " #c "], 'dtype': 'bfloat16', " ROWS "}",                   \
          NODE("y", "max_pool2d", "'x'",                                                                               \
               ", 'batch_size': " #n ", 'input_h': " #h ", 'input_w': " #w ", 'channels': " #c ", " keys))
#define ONE(shape, layout, op, keys) GRAPH(INPUT("x", shape, layout), NODE("y", op, "'x'", keys))
#define MATMUL(m, k, n)                                                                                                \
    GRAPH(INPUT("a", "[" #m ", " #k "]", TILES) "," INPUT("b", "[" #k ", " #n "]", TILES),                             \
          NODE("y", "matmul", "'a', 'b'", ""))

// clang-format off
static const char small_shards[] =
    GRAPH(INPUT("x", "[1, 1, 400, 320]", ROWS),
          NODE("a", "max_pool2d", "'x'", ", 'batch_size': 1, 'input_h': 20, 'input_w': 20, 'channels': 320, "
               "'kernel_size': [5], 'stride': [1], 'padding': [2]") ","
          NODE("y", "concat", "'x', 'a'", ", 'dim': 3, 'memory_config': {'memory_layout': 'HEIGHT_SHARDED', "
               "'buffer_type': 'L1', 'shard_spec': {'grid': [[0, 0, 7, 6]], 'shape': [8, 640]}}"));

static const char gathered[] =
    "{'version': 1, 'machine': 't3k', 'mesh_shape': [1, 8], 'outputs': ['y'], 'inputs': [{'name': 'x', 'shape': [32, 32768], "
    "'dtype': 'bfloat8_b', 'layout': 'TILE', 'mesh_mapper': {'dims': [0, 1]}}], 'nodes': ["
    NODE("y", "all_gather", "'x'", ", 'dim': 1, 'num_links': 1") "]}";

static const struct {
    const char *why, *graph;
    size_t buffers;
    uint64_t cycles; /* the most of each */
} kinds[] = {
    {"windows that do not overlap", POOL(1, 250, 128, 64, "'kernel_size': [2]"), 2, 10000},
    {"whole images on a core", POOL(30, 57, 61, 72, "'kernel_size': [3], 'stride': [2], 'padding': [1]"), 2, 160000},
    {"windows across dealt rows", POOL(1, 480, 129, 64, "'kernel_size': [3], 'stride': [2], 'padding': [1], 'dilation': [2, 1], 'ceil_mode': true"), 2, 80000},
    {"a large window", POOL(1, 480, 129, 64, "'kernel_size': [5], 'stride': [1], 'padding': [2]"), 3, 230000},
    {"rows that change type", ONE("[100, 1203]", ROWS, "typecast", ", 'dtype': 'float32'"), 2, 20000},
    {"ragged edges of tiles", ONE("[1021, 517]", ROWS, "tilize", ""), 2, 15000},
    {"a prime number of tiles", ONE("[1021, 517]", TILES, "sum", ", 'dim': 1, 'keepdim': true"), 2, 4500},
    {"the same, pinned", ONE("[1021, 517]", TILES IN_DRAM, "mean", ", 'dim': 1, 'keepdim': true"), 3, 22000},
    {"a tall tensor", ONE("[20011, 50]", TILES, "mean", ", 'dim': 0"), 3, 15000},
    {"the same, in rows", ONE("[20000, 64]", ROWS, "sum", ", 'dim': 0"), 4, 30000},
    {"a long batch", ONE("[1021, 32, 32]", TILES, "max", ", 'dim': 0"), 3, 25000},
    {"all of a vector", ONE("[20011]", TILES, "max", ""), 3, 30000},
    {"wide padding", ONE("[256, 256]", ROWS, "pad", ", 'padding': [[256, 256], [256, 256]], 'value': 1"), 2, 4000},
    {"slow work for a few shards", ONE("[64, 100]", TILES, "transpose", ", 'dim1': 0, 'dim2': 1"), 2, 32000},
    {"tiles from DRAM", ONE("[1024, 1024]", TILES IN_DRAM, "untilize", ""), 2, 14000},
    {"maths on a few shards of rows", ONE("[256, 256]", ROWS, "relu", ""), 2, 11000},
    {"a ragged matmul in stretches", MATMUL(100, 5700, 270), 9, 115000},
    {"panels along rows and columns", MATMUL(576, 1024, 512), 5, 35000},
    {"a pool into small shards of a concat", small_shards, 6, 24000},
    {"runs that fill whole packets", gathered, 9, 53000},
    {"a huge write to DRAM", ONE("[4500, 2048]", TILES, "to_memory_config", IN_DRAM), 2, 90000},
};

#define THEN(op, keys) "," NODE("y", op, "'a'", keys)

/* Fusing these as far as they go is slower than not fusing. */
static const char *const fusible[] = {
    GRAPH(INPUT("x", "[1024, 1024]", ROWS), NODE("a", "tilize", "'x'", "") THEN("repeat", ", 'repeat_dims': [2, 1]" IN_DRAM)),
    GRAPH(INPUT("x", "[1024, 512]", TILES IN_DRAM), NODE("a", "untilize", "'x'", "") THEN("repeat", ", 'repeat_dims': [1, 4]")),
    GRAPH(INPUT("x", "[1, 65536]", ROWS IN_DRAM),
          NODE("a", "pad", "'x'", ", 'padding': [[0, 31], [0, 0]], 'value': 0") THEN("tilize", ", 'dtype': 'float32'" IN_DRAM)),
    "{'version': 1, 'machine': 'n300', 'outputs': ['y'], 'inputs': [" INPUT("x", "[160, 33]", ROWS ", 'chip': 0") "], 'nodes': ["
        NODE("a", "reshape", "'x'", ", 'shape': [1, 160, 33]") THEN("transpose", ", 'dim1': 1, 'dim2': 2, 'chip': 1") "]}",
};
// clang-format on

Test(schedule_speed, each_kind_is_right_and_quick) {
    for (size_t i = 0; i < TT_COUNT(kinds); i++) {
        tt_program *program = program_of(kinds[i].graph, true);
        tt_status status = judge_program(program, NULL);
        cr_assert_null(status, "%s: %s", kinds[i].why, tt_status_message(status));
        cr_expect_leq(program->buffers.count, kinds[i].buffers, "%s: %zu buffers", kinds[i].why,
                      program->buffers.count);
        const uint64_t cycles = predicted_cycles(program);
        cr_expect_leq(cycles, kinds[i].cycles, "%s: %" PRIu64 " cycles", kinds[i].why, cycles);
        tt_program_free(program);
    }
}

/* A product of two tiles takes the FPU 64 cycles. */
Test(schedule_speed, a_large_matmul_keeps_the_fpu_busy) {
    tt_program *program = program_of(MATMUL(1152, 4096, 2048), true);
    const uint64_t cycles = predicted_cycles(program), least = 36 * 128 * 64 * 64 / 72;
    cr_expect_leq(55 * cycles, 100 * least, "%" PRIu64 " cycles", cycles);
    tt_program_free(program);
}

Test(schedule_speed, fusing_does_not_lose) {
    for (size_t i = 0; i < TT_COUNT(fusible); i++) {
        tt_program *fused = program_of(fusible[i], true), *apart = program_of(fusible[i], false);
        tt_status status = judge_program(fused, NULL);
        cr_assert_null(status, "row %zu: %s", i, tt_status_message(status));
        const uint64_t cycles = predicted_cycles(fused), most = predicted_cycles(apart);
        cr_expect_leq(cycles, most, "row %zu: %" PRIu64 " cycles, against %" PRIu64, i, cycles, most);
        tt_program_free(fused);
        tt_program_free(apart);
    }
}
