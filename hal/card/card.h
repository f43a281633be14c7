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
    tt_arena arena;
    tt_cluster *cluster; /* in the arena, as is its bus */
    const tt_load *load;
    tt_card_core *cores; /* the program's lanes, then its routers */
    size_t lane_count, core_count;
    tt_lane_stop *stops;
} tt_card;

/* Gives a zeroed cluster its bus, chips and links. A bus that it has set is closed for it, also after a failure. */
typedef tt_status tt_connect(const tt_load *load, tt_arena *arena, tt_cluster *cluster);

/* The functions of a back end, whose device is a tt_card. A program that needs a link that is not there is refused. */
tt_status tt_card_open(const tt_load *load, tt_connect *connect, void **card);
tt_status tt_card_write(void *card, const tt_port *port);
tt_status tt_card_read(void *card, const tt_port *port);
tt_status tt_card_run(void *card);
void tt_card_close(void *card);

#define TT_CARD_FUNCTIONS .write = tt_card_write, .read = tt_card_read, .run = tt_card_run, .close = tt_card_close

#endif
