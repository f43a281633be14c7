/* Predicting a program's time: the real kernels, without data, on a device that has delays. All times are cycles. */
#ifndef TT_HAL_TIMING_TIMING_H
#define TT_HAL_TIMING_TIMING_H

#include "hal/program.h"
#include "hal/timing/costs.h"
#include "hal/timing/torus.h"

enum { TT_MOST_RECORDED = 1 << 22 };

/* A stretch of one lane's time: it works on a pass, until its transfers have finished, or it waits for another. */
typedef struct tt_span {
    uint64_t begin, end;
    uint32_t lane;    /* in the program */
    uint32_t pass;    /* TT_NONE for a wait, */
    uint32_t counter; /* which is for the counter at this address */
} tt_span;

typedef TT_VECTOR(tt_span) tt_spans;

/* Of a lane or a router. */
typedef struct tt_core_timing {
    uint64_t end;
    uint64_t busy, tensix;              /* for how long the RISC-V core works, and its coprocessor */
    uint64_t wire, wire_bytes, packets; /* what a router sends on its link */
    tt_spans spans;                     /* a lane's, in order */
} tt_core_timing;

typedef struct tt_chip_timing {
    uint64_t busy[TT_CHIP_LINKS];
    uint64_t (*traffic)[TT_NODES]; /* bytes over the NoC, by source and result; DRAM by its port 0. NULL if idle */
} tt_chip_timing;

/* One request of a lane or router. */
typedef struct tt_transfer {
    uint64_t time;
    uint32_t core; /* index into a timing's cores */
    uint32_t bytes;
    uint8_t kind;         /* TT_READ, TT_WRITE or TT_MULTICAST */
    uint8_t node, corner; /* the far end */
    uint8_t noc;
} tt_transfer;

typedef struct tt_timing {
    uint64_t cycles;
    tt_core_timing *cores; /* the program's lanes, then its routers */
    tt_chip_timing *chips;
    tt_spans critical;                /* the chain of work that ends last, in order; it has no waits */
    TT_VECTOR(tt_transfer) transfers; /* each core's in order; only if asked for */
} tt_timing;

/* Each has all that the one before it has. */
typedef enum tt_timing_detail {
    TT_ONLY_TIMES,
    TT_WITH_CAUSES,   /* spans, the critical path and traffic */
    TT_WITH_TRANSFERS /* fails past TT_MOST_RECORDED */
} tt_timing_detail;

/* The program has been verified. The timing lives in `arena`. */
tt_status tt_time_program(const tt_program *program, const tt_costs *costs, tt_timing_detail detail, tt_arena *arena,
                          tt_timing *timing);

/* Fills in `critical` from the lanes' spans. */
tt_status tt_find_critical_path(const tt_program *program, tt_arena *arena, tt_timing *timing);

#endif
