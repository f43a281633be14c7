/* A prediction with all that it rests on, for the command line and for reports. */
#ifndef TT_FRONTENDS_ESTIMATE_H
#define TT_FRONTENDS_ESTIMATE_H

#include "scheduler/bound.h"

typedef enum tt_resource {
    TT_NOC_LINK,
    TT_NOC_PORT,
    TT_DRAM_CHANNEL,
    TT_ETHERNET_LINK,
    TT_RISCV_CORE,
    TT_COPROCESSOR,
    TT_RESOURCES
} tt_resource;

typedef struct tt_load_peak {
    uint64_t cycles; /* for which it is busy; 0 if none of its kind is used */
    tt_label name;
} tt_load_peak;

struct tt_estimate {
    tt_arena arena;
    const tt_program *program;
    tt_prediction prediction;
    tt_timing timing;
    tt_bound bound;
    tt_load_peak busiest[TT_RESOURCES];
    tt_resource bottleneck; /* the busiest of those */
};

const char *tt_resource_name(tt_resource resource); /* "NoC link" */

/* Chrome's trace format, which Perfetto opens. */
void tt_write_timeline(const tt_estimate *estimate, tt_text *text);

/* The recorded transfers, in the format of tt-metal's profiler, which tt-npe reads. */
tt_status tt_write_noc_trace(const tt_estimate *estimate, tt_text *text);

#endif
