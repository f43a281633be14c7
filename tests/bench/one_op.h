/* Graphs of one op on matrices. */
#ifndef TT_TESTS_BENCH_ONE_OP_H
#define TT_TESTS_BENCH_ONE_OP_H

#include "tests/bench/bench.h"

typedef enum bench_storage {
    IN_DRAM,  /* interleaved */
    BY_ROWS,  /* height-sharded in L1, on up to 64 cores */
    BY_BLOCKS /* block-sharded in L1, on 8 by 8 cores */
} bench_storage;

typedef struct bench_op {
    const char *op, *keys;      /* the node's other keys, each after a comma */
    const char *dtype, *layout; /* of the inputs, */
    uint32_t inputs;            /* which share the columns equally */
    bench_storage from, to;
} bench_op;

tt_program *bench_one_op(const bench_op *op, const char *machine, size_t rows, size_t columns);

#endif
