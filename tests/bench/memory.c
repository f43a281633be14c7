#include <stdio.h>

#include "base/arithmetic.h"
#include "tests/bench/one_op.h"

typedef struct memory_case {
    const char *machine;
    bench_storage storage;
    size_t side;
} memory_case;

static void tilize(void *context) {
    const memory_case *c = context;
    bench_op op = {"tilize", "", "bfloat16", "ROW_MAJOR", 1, c->storage, c->storage};
    bench_program(bench_one_op(&op, c->machine, c->side, c->side), 0, 2 * c->side * c->side);
}

void bench_memory(void) {
    memory_case cases[] = {{"n150", BY_ROWS, 256},   {"n150", BY_ROWS, 4096},   {"n150", IN_DRAM, 8192},
                           {"galaxy", BY_ROWS, 256}, {"galaxy", BY_ROWS, 4096}, {"galaxy", IN_DRAM, 8192}};
    printf("%-16s %12s %12s %24s\n", "tilize, in MiB", "tensors", "peak", "1.2 x tensors + 64");
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        /* An input and an output of bfloat16, each on the host and on the device. */
        double tensors = (double)(8 * cases[i].side * cases[i].side) / MIB;
        double peak = (double)bench_peak_memory(tilize, &cases[i]) / MIB;
        printf("%-8s%-8s %12.1f %12.1f %24.1f\n", cases[i].machine, cases[i].storage == IN_DRAM ? "DRAM" : "L1",
               tensors, peak, 1.2 * tensors + 64);
    }
}
