/* A program on a cluster's own cores. Only the cores that it uses ever leave reset, and they are back in it, or in
 * their base firmware, after each run. */
#ifndef TT_HAL_CARD_CARD_H
#define TT_HAL_CARD_CARD_H

#include "hal/backend.h"
#include "hal/card/cluster.h"
#include "kernels/firmware/launch.h"

/* A lane or a router. */
typedef struct tt_card_core {
    uint32_t chip, node;
    uint32_t launch; /* the address of its tt_launch */
    uint32_t resets; /* of a lane: the cores that it needs */
    tt_report report;
    tt_report earlier; /* when any core was last seen to get somewhere */
} tt_card_core;

typedef struct tt_card {
    tt_cluster *cluster;
    const tt_load *load;
    tt_card_core *cores; /* the program's lanes, then its routers */
    size_t lane_count, core_count;
    tt_lane_stop *stops;
} tt_card;

/* Refuses a program that needs a link that the cluster lacks. The card's parts live in `arena`. */
tt_status tt_card_load(tt_card *card, tt_cluster *cluster, const tt_load *load, tt_arena *arena);

tt_status tt_card_write(tt_card *card, const tt_port *port);
tt_status tt_card_read(tt_card *card, const tt_port *port);
tt_status tt_card_run(tt_card *card);

#endif
