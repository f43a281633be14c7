/* What things cost on each chip, in cycles. costs.c gives the source of each figure. */
#ifndef TT_HAL_TIMING_COSTS_H
#define TT_HAL_TIMING_COSTS_H

#include "hal/machine.h"
#include "kernels/math.h"

typedef struct tt_costs {
    uint32_t launch; /* until a lane or router starts */

    /* The NoC. Rates are in bytes a cycle. */
    uint32_t flit_bytes;
    double link_rate, answer_rate, dram_rate;
    double l1_rate;        /* of all that goes into and out of one L1 */
    double dram_peak;      /* only for the lower bound */
    uint32_t hop;          /* from router to router */
    uint32_t entry;        /* into the NoC, and again out of it */
    uint32_t l1_latency;   /* of the far end, for one request */
    uint32_t dram_latency; /* likewise */
    uint32_t buffer_flits; /* that one packet can have waiting in a router */

    /* A lane's core. */
    uint32_t command;     /* to find a direct move and call the device */
    uint32_t turn;        /* to work out a block's places, in any other move or in a compute */
    uint32_t brief;       /* to enter a brief transfer, or to start the coprocessor */
    uint32_t step;        /* to enter any other step, */
    uint32_t row;         /* and each time its innermost loop */
    uint32_t alone;       /* a request of a brief transfer */
    uint32_t read, write; /* a request to the same node as the last */
    uint32_t across;      /* a request to the next bank */
    uint32_t word;        /* an increment or a bump */
    uint32_t poll;        /* a look at a counter, a stream or the NoC's state */
    uint32_t packet;      /* to cut a packet and make its header */

    /* Work in L1. */
    uint32_t store;            /* each store of a fill */
    uint32_t copy;             /* each load and store of a copy */
    uint32_t convert;          /* each element that changes type or is gathered */
    uint32_t run, line;        /* to enter a run, and a line of a tile */
    uint32_t job;              /* from the lane through unpacker, math and packer, and back */
    uint32_t tilize, untilize; /* a tile of 16-bit values */

    /* Ethernet. */
    double wire_rate;
    uint32_t frame_bytes, frame_overhead;
    uint32_t wire_latency;
    uint32_t link_buffer;     /* bytes that a link takes ahead of the wire */
    uint32_t round;           /* a router's own work in one round over its queues */
    uint32_t packets, header; /* to send or forward packets that lie together, and more for each of them */
    uint32_t delivery;        /* to deliver a packet, beside the request */
    uint32_t link_write;      /* a command to the link */
} tt_costs;

const tt_costs *tt_costs_of(const tt_arch *arch);

tt_label tt_microseconds_label(const tt_arch *arch, uint64_t cycles); /* "1.250", in any locale */

/* For how long `runs` packets of `bytes` each, with their headers, take up something that passes `rate`. */
static inline uint32_t tt_flit_cycles(const tt_costs *costs, double rate, uint32_t bytes, uint32_t runs) {
    const uint32_t whole = (bytes + costs->flit_bytes - 1) & -costs->flit_bytes;
    return (uint32_t)(runs * (whole / rate + 1) + 0.5);
}

/* For how long a send takes up the wire. */
uint32_t tt_wire_cycles(const tt_costs *costs, uint32_t bytes);

static inline bool tt_step_is_local(const tt_step *step) {
    return step->kind == TT_COPY || step->kind == TT_FILL || step->kind == TT_TILES;
}

/* A local step, by the core or the coprocessor. `addresses` has the bits of both ends' addresses. */
uint64_t tt_local_cycles(const tt_costs *costs, const tt_step *step, uint32_t addresses);

/* A block of maths, by the coprocessor. */
uint64_t tt_math_cycles(const tt_costs *costs, const tt_math *math, const tt_math_block *block);

#endif
