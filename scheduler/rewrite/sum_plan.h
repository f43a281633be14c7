/* How a collective sums its pieces. */
#ifndef TT_SCHEDULER_REWRITE_SUM_PLAN_H
#define TT_SCHEDULER_REWRITE_SUM_PLAN_H

#include "scheduler/rewrite/rewrite.h"

typedef struct tt_range {
    uint32_t start, count;
} tt_range;

/* In a stage, each member of a group ends up with the group's sum over its own range of one dimension. */
typedef struct tt_sum_stage {
    uint32_t members;               /* of each group */
    uint32_t order[TT_MOST_CHIPS];  /* the pieces, group by group */
    tt_range ranges[TT_MOST_CHIPS]; /* by piece, within what it has before the stage */

    /* Without a chain, each part goes straight to its owner. With one, it is added to on its way along the order. */
    tt_chain chain;
    uint32_t parts; /* Two take turns, so that the links carry one while the other is added to. */
    bool fused;     /* the gateways add, and send the result straight on */
    double cycles;  /* predicted */
} tt_sum_stage;

typedef struct tt_sum_plan {
    uint32_t dim;
    bool gathers;  /* an all-reduce whose members each sum only a range */
    bool ragged;   /* the ranges cut tiles */
    tt_dtype wire; /* of partial sums */
    uint32_t stage_count;
    tt_sum_stage stages[2];
} tt_sum_plan;

/* The quickest, by the timing model's costs. `chips` has an entry for each piece. */
void tt_plan_sum(const tt_deriver *d, const uint32_t *chips, tt_sum_plan *plan);

/* Part `index` of a dimension that is cut into `parts` without cutting a tile. */
tt_range tt_cut_range(const tt_type *type, uint32_t dim, uint32_t index, uint32_t parts);

/* The dimension that `parts` parts share most evenly. */
uint32_t tt_cut_dim(const tt_type *type, uint32_t parts);

#endif
