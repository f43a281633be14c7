/* A flow is a plain piece that lies on one core at one end, and on few banks at the other. It goes in equal slices,
 * each by a way of its own. */
#ifndef TT_SCHEDULER_FLOW_H
#define TT_SCHEDULER_FLOW_H

#include "scheduler/loads.h"
#include "scheduler/piece.h"

enum { TT_MOST_SLICES = 16 };

/* The lane that issues a slice: at either end, or as a relay on any other core. */
typedef struct tt_flow_way {
    uint8_t node, lane;
    uint8_t ports[TT_DRAM_BANKS];
} tt_flow_way;

typedef struct tt_flow {
    tt_piece piece;
    const tt_storage *far; /* the end with the banks, */
    tt_side far_side;
    uint8_t home; /* and the core at the other */
    uint32_t bank_count;
    struct tt_flow_bank {
        uint8_t node;
        float bytes;
    } * banks;
    float bytes, requests;       /* Like those of the banks, these are of one slice. */
    uint32_t slice_count, taken; /* The second counts them off as errands are gone through. */
    tt_flow_way ways[TT_MOST_SLICES];
} tt_flow;

typedef TT_VECTOR(tt_flow *) tt_flows;

/* Whether the piece only needs the NoC, and so can go on either lane. */
bool tt_is_transfer(const tt_plan *plan, const tt_piece *piece);

/* The piece is a transfer, and lies on one core of its result if that has owners, or else of its source. */
tt_status tt_cut_into_flows(const tt_plan *plan, const tt_vertex *leader, const tt_piece *piece, tt_arena *arena,
                            tt_flows *flows);

static inline void tt_rewind_flows(const tt_flows *flows) {
    TT_EACH (flow, *flows)
        (*flow)->taken = 0;
}

/* The slices from `first` up to `end`. */
void tt_flow_part(const tt_flow *flow, uint32_t first, uint32_t end, tt_piece *part);

static inline bool tt_is_relay(const tt_flow *flow, const tt_flow_way *way) {
    return way->node != flow->home && (flow->bank_count > 1 || way->node != flow->banks->node);
}

/* A slice has a haul between its issuer and each of the banks, and then one with the home. False if haul `index` is not
 * needed, as the issuer is that end. */
bool tt_flow_haul(const tt_flow *flow, const tt_flow_way *way, uint32_t index, tt_haul *haul);

#endif
