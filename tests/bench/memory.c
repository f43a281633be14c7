#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/status.h"
#include "tests/bench/one_op.h"

/* A peak cannot be reset, so each is taken in a process of its own. */
static size_t peak_bytes(const char *machine, bench_storage storage, size_t side) {
    pid_t child = fork();
    if (!child) {
        bench_op op = {"tilize", "", "bfloat16", "ROW_MAJOR", 1, storage, storage};
        bench_program(bench_one_op(&op, machine, side, side), 0, 2 * side * side);
        _exit(0);
    }
    int status = 0;
    struct rusage usage = {0};
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
        bench_check(tt_error(TT_RUN_FAILED, "the run on %s did not finish", machine));
    return (size_t)usage.ru_maxrss * KIB;
}

void bench_memory(void) {
    static const struct {
        const char *machine;
        bench_storage storage;
        size_t side;
    } cases[] = {{"n150", BY_ROWS, 256},   {"n150", BY_ROWS, 4096},   {"n150", IN_DRAM, 8192},
                 {"galaxy", BY_ROWS, 256}, {"galaxy", BY_ROWS, 4096}, {"galaxy", IN_DRAM, 8192}};
    printf("%-16s %12s %12s %24s\n", "tilize, in MiB", "tensors", "peak", "1.2 x tensors + 64");
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        /* An input and an output of bfloat16, each on the host and on the device. */
        double tensors = (double)(8 * cases[i].side * cases[i].side) / MIB;
        double peak = (double)peak_bytes(cases[i].machine, cases[i].storage, cases[i].side) / MIB;
        printf("%-8s%-8s %12.1f %12.1f %24.1f\n", cases[i].machine, cases[i].storage == IN_DRAM ? "DRAM" : "L1",
               tensors, peak, 1.2 * tensors + 64);
    }
}
