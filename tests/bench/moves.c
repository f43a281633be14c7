#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "tests/bench/one_op.h"

#define MOST_IN_L1 (32 * MIB) /* an input, with room for the result */
#define ON_WIDTH ", \"dim\": -1"

/* Of bfloat16: 128 KiB, 2 MiB, 32 MiB and 512 MiB. */
static const size_t sides[] = {256, 1024, 4096, 16384};

typedef enum phase { UPLOAD, EXECUTE, DOWNLOAD } phase;

static const struct move {
    const char *name;
    phase phase;
    bench_op op;
} moves[] = {
    {"tilize, L1", EXECUTE, {"tilize", "", "bfloat16", "ROW_MAJOR", 1, BY_ROWS, BY_ROWS}},
    {"untilize, L1", EXECUTE, {"untilize", "", "bfloat16", "TILE", 1, BY_ROWS, BY_ROWS}},
    {"reshard, L1", EXECUTE, {"to_memory_config", "", "bfloat16", "TILE", 1, BY_ROWS, BY_BLOCKS}},
    {"concat of 2, L1", EXECUTE, {"concat", ON_WIDTH, "bfloat16", "ROW_MAJOR", 2, BY_ROWS, BY_ROWS}},
    {"concat of 16, L1", EXECUTE, {"concat", ON_WIDTH, "bfloat16", "ROW_MAJOR", 16, BY_ROWS, BY_ROWS}},
    {"tilize, DRAM", EXECUTE, {"tilize", "", "bfloat16", "ROW_MAJOR", 1, IN_DRAM, IN_DRAM}},
    {"untilize, DRAM", EXECUTE, {"untilize", "", "bfloat16", "TILE", 1, IN_DRAM, IN_DRAM}},
    {"tilizing upload", UPLOAD, {"untilize", "", "bfloat16", "TILE", 1, IN_DRAM, IN_DRAM}},
    {"untilizing download", DOWNLOAD, {"tilize", "", "bfloat16", "ROW_MAJOR", 1, IN_DRAM, IN_DRAM}},
    {"float32 to bfloat8_b, upload", UPLOAD, {"untilize", "", "bfloat8_b", "TILE", 1, IN_DRAM, IN_DRAM}},
    {"float32 to bfloat8_b, L1",
     EXECUTE,
     {"tilize", ", \"dtype\": \"bfloat8_b\"", "float32", "ROW_MAJOR", 1, BY_ROWS, BY_ROWS}},
};

static size_t bytes_of(size_t side) {
    return 2 * side * side;
}

/* 0 where the tensors do not fit. */
static double time_move(const struct move *move, size_t side, uint32_t threads) {
    if (move->op.from != IN_DRAM && bytes_of(side) > MOST_IN_L1)
        return 0;
    size_t columns = strcmp(move->op.dtype, "bfloat16") != 0 ? side / 2 : side; /* the others come from float32 */
    tt_program *program = bench_one_op(&move->op, "n150", side, columns);
    tt_seconds seconds = bench_program(program, threads, bytes_of(side));
    tt_program_free(program);
    return move->phase == UPLOAD ? seconds.upload : move->phase == EXECUTE ? seconds.execute : seconds.download;
}

static void print_row(const char *name, const double *seconds, const double *copying) {
    printf("%-30s", name);
    for (size_t i = 0; i < TT_COUNT(sides); i++) {
        if (seconds[i] > 0)
            printf(" %7.1f (%4.2f)", (double)bytes_of(sides[i]) / seconds[i] / 1e9, copying[i] / seconds[i]);
        else
            printf(" %14s", "-");
    }
    printf("\n");
}

static void print_table(uint32_t threads) {
    double copying[TT_COUNT(sides)], seconds[TT_COUNT(sides)];
    printf("\n%-30s", threads == 1 ? "one thread" : "two threads");
    for (size_t i = 0; i < TT_COUNT(sides); i++) {
        printf(" %14s", tt_bytes_label(bytes_of(sides[i])).text);
        copying[i] = bench_memcpy(bytes_of(sides[i]), threads);
    }
    printf("\n");
    print_row("memcpy", copying, copying);
    for (int tilize = 1; tilize >= 0; tilize--) {
        for (size_t i = 0; i < TT_COUNT(sides); i++)
            seconds[i] = bench_reorder(sides[i], sides[i], tilize, threads);
        print_row(tilize ? "oneDNN tilize" : "oneDNN untilize", seconds, copying);
    }
    for (const struct move *move = moves; move < moves + TT_COUNT(moves); move++) {
        for (size_t i = 0; i < TT_COUNT(sides); i++)
            seconds[i] = time_move(move, sides[i], threads);
        print_row(move->name, seconds, copying);
    }
}

void bench_moves(void) {
    printf("GB/s of input, and in brackets the share of memcpy's speed. A dash: too large for L1, or no oneDNN.\n");
    print_table(1);
    print_table(2);
}
