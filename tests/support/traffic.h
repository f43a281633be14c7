/* Streams of packets over one link between each two chips, and what they cost. The benchmark uses this too. */
#ifndef TT_TESTS_SUPPORT_TRAFFIC_H
#define TT_TESTS_SUPPORT_TRAFFIC_H

#include "hal/program.h"

typedef enum traffic_shape {
    ON_A_LINE, /* of 4 chips, from its end */
    ON_A_RING, /* of 8 Wormhole or 4 Blackhole chips, from each chip to just short of the opposite one */
    ON_A_MESH, /* of 8 chips, from its corner */
    TRAFFIC_SHAPES
} traffic_shape;

typedef struct traffic {
    tt_arch_id arch;
    traffic_shape shape;
    bool multicast; /* to each chip on the way; on a mesh, to all */
    bool both_ways, granular;
    uint32_t payload; /* 0 for the default, with interleaved pages of 2 KiB */
} traffic;

/* On the busiest link in one direction, in the steady state: what a longer stream adds. */
typedef struct traffic_costs {
    double rate;         /* predicted, in GB/s of payload */
    double cycles;       /* predicted, for a packet */
    double instructions; /* for a packet, counted on ttsim */
} traffic_costs;

const char *traffic_machine(const traffic *it);
tt_status measure_traffic(const traffic *it, bool on_ttsim, traffic_costs *costs);

#endif
