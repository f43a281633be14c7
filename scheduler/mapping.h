/* Mapping weighted work onto chips, so that few bytes travel far and no chip has much more to do than the others. */
#ifndef TT_SCHEDULER_MAPPING_H
#define TT_SCHEDULER_MAPPING_H

#include "scheduler/network.h"

typedef struct tt_mapping {
    tt_network network; /* an edge weighs what one hop costs it, in the unit of `work` */
    double *work;       /* of each vertex */
    uint32_t *chip;     /* of each vertex; TT_NONE where it is free */
    double serial_work; /* along the heaviest path, which no number of chips makes shorter */
    uint32_t chips;
    const uint32_t *hops; /* hops[a * chips + b], or TT_NONE */
} tt_mapping;

/* Gives the free vertices their chips. The same problem always gets the same answer. */
tt_status tt_map_onto_chips(const tt_mapping *problem, tt_arena *scratch);

#endif
