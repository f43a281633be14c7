/* One plane of a machine, which is the n-th of the parallel links between each two neighbours, and trees in it. */
#ifndef TT_SCHEDULER_PLANE_H
#define TT_SCHEDULER_PLANE_H

#include "scheduler/plan.h"

/* One link of a tree, in the direction of travel. */
typedef struct tt_hop {
    uint32_t chip, channel;   /* the router that sends */
    uint32_t virtual_channel; /* which of the link's it uses */
    uint32_t parent;          /* the earlier hop that leads to `chip`; TT_NONE at the root */
    uint32_t delivers;        /* on the chip that it reaches */
    uint32_t gateway;         /* at the root: which of the link's feeds it */
} tt_hop;

typedef TT_VECTOR(tt_hop) tt_hops;

/* The bytes that each link has to carry, by the chip and channel that send. */
typedef double tt_link_loads[TT_ETHERNET_CHANNELS];

typedef struct tt_plane tt_plane;

/* It lives in the plan's round arena. */
tt_status tt_plane_make(tt_plan *plan, uint32_t index, tt_plane **made);

/* To the farthest of some chips; TT_NONE if one cannot be reached. */
uint32_t tt_plane_distance(const tt_plane *plane, uint32_t from, const tt_bits *to);

/* How many ways between two chips share no link. */
tt_status tt_plane_ways(const tt_plane *plane, uint32_t from, uint32_t to, uint32_t *count);

typedef struct tt_tree_wish {
    uint32_t from;
    const tt_bits *to; /* all within reach */
    double bytes;
    bool detours; /* a longer way is better than a loaded one */
} tt_tree_wish;

/* Replaces `hops` by a tree over lightly loaded links. No set of such trees can deadlock. */
tt_status tt_plane_grow(tt_plane *plane, const tt_tree_wish *wish, const tt_link_loads *loads, tt_arena *arena,
                        tt_hops *hops);

#endif
