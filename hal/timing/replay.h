/* Predicting the time of kernels that tt-metal's profiler has traced, from the order of their events alone. */
#ifndef TT_HAL_TIMING_REPLAY_H
#define TT_HAL_TIMING_REPLAY_H

#include "hal/timing/noc.h"

typedef struct tt_traced_event {
    enum { TT_TRACED_READ, TT_TRACED_WRITE, TT_TRACED_MULTICAST, TT_TRACED_BARRIER, TT_TRACED_OTHER } kind;
    uint8_t noc;
    tt_xy far, corner;
    uint32_t bytes;
} tt_traced_event;

/* What one RISC-V core did. */
typedef struct tt_traced_kernel {
    tt_xy at;
    bool second; /* it is NCRISC, which BRISC starts */
    TT_VECTOR(tt_traced_event) events;
    tt_traced_event states[2]; /* for the reader of a trace: what the last write and read have set */
} tt_traced_kernel;

typedef TT_VECTOR(tt_traced_kernel) tt_traced_kernels;

/* From the first kernel's start to the last one's end. All positions lie on the torus. */
tt_status tt_replay_kernels(const tt_arch *arch, const tt_traced_kernels *kernels, uint64_t *cycles);

#endif
