/* From a piece to the commands of one lane. */
#ifndef TT_SCHEDULER_LOWER_H
#define TT_SCHEDULER_LOWER_H

#include "scheduler/piece.h"
#include "scheduler/work.h"

typedef struct tt_lowering {
    tt_arena *arena;
    tt_words *commands;
    uint32_t pass;
    const tt_storage *storage[TT_SIDES]; /* NULL for a fill's source, and for the host's array */
    uint32_t host_chunk_bytes;

    /* Of a lane; the host has none of these. */
    const tt_plan *plan;
    uint32_t node, lane;
    uint32_t route; /* to the result's chips; TT_NONE if it is on the lane's own */
    uint32_t max_payload;
    const uint8_t *corners; /* if not NULL, a piece of one shard goes to all cores of this rectangle */
} tt_lowering;

/* For a piece of the leader's pass that stays on its chip. It has no arena and no commands yet. */
tt_lowering tt_lane_lowering(const tt_work *work, const tt_vertex *leader, const tt_piece *piece, uint32_t node,
                             uint32_t lane);

/* The same, in a lane's open job. `route` may be NULL. */
tt_status tt_open_lowering(tt_work *work, const tt_vertex *leader, const tt_piece *piece, uint32_t chip, uint32_t node,
                           uint32_t lane, const tt_route *route, tt_lowering *lowering);

/* A transfer if the piece only moves aligned bytes, and otherwise tile routines or a copy by the core, with a read in
 * front and a write or send behind wherever an end is not in the lane's own L1. */
tt_status tt_lower(const tt_lowering *lowering, const tt_piece *piece);

/* The host reaches every bank, so each of its moves is one step. */
tt_status tt_lower_for_host(const tt_lowering *lowering, const tt_piece *piece);

#endif
