/* The command interpreter. */
#ifndef TT_KERNELS_LANE_H
#define TT_KERNELS_LANE_H

#include "kernels/outlet.h"

/* What the loader tells a lane. Addresses are in its own L1 unless they say otherwise. */
typedef struct tt_lane_setup {
    uint32_t window, window_bytes; /* where the commands are */
    uint32_t paged;                /* if not 0, the window is filled from DRAM, a page of window_bytes at a time: */
    uint32_t page_node, page_address;
    uint32_t stage;
    uint32_t headers; /* room for a packet header for each slot of the outlet */
    uint32_t max_payload;
    tt_outlet outlet; /* slots is 0 if the lane sends no packets */
} tt_lane_setup;

typedef enum tt_lane_state {
    TT_LANE_DONE,
    TT_LANE_WAITS_FOR_TRANSFERS, /* its own */
    TT_LANE_WAITS_FOR_COUNTER,   /* item `item` of the wait at `command` */
    TT_LANE_WAITS_FOR_SLOT       /* in its outlet */
} tt_lane_state;

typedef struct tt_lane {
    const tt_lane_setup *setup;
    const tt_command *command; /* NULL between pages */
    uint32_t pages;            /* fetched so far */
    uint32_t fetching;
    uint32_t item;      /* how far the command has come: a wait's item, or a turn, */
    uint32_t started;   /* the steps of that turn that are under way, */
    uint32_t step;      /* the one at hand, */
    uint32_t run, byte; /* and the place in a send */
    tt_producer producer;
    tt_slots headers;
} tt_lane;

/* `setup` must outlive the lane. */
void tt_lane_start(tt_lane *lane, tt_dev *dev, const tt_lane_setup *setup);

/* Does what it can, and says what it waits for. */
tt_lane_state tt_lane_run(tt_lane *lane, tt_dev *dev);

#endif
