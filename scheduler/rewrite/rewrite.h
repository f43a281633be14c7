/* Turning nodes into vertices. Most are one vertex for each piece; the rest are rewritten in simpler ops. */
#ifndef TT_SCHEDULER_REWRITE_REWRITE_H
#define TT_SCHEDULER_REWRITE_REWRITE_H

#include "scheduler/plan.h"

/* Adds vertices to a plan for one node. After a failure, which is kept in `status`, its functions add nothing and
 * return one of their inputs, so a rewrite need not check as it goes. */
typedef struct tt_deriver {
    tt_plan *plan;
    tt_map *seen;
    const tt_tensor *origin;
    uint32_t chip; /* of the vertices that are added next; TT_NONE to leave it to placement */
    tt_status status;
} tt_deriver;

/* The node as it is written. */
tt_vertex *tt_derive_node(tt_deriver *d, tt_vertex *const *inputs);

/* The node's result, with its name, type and pins, from the last step of a rewrite. */
tt_vertex *tt_derive_result(tt_deriver *d, tt_vertex *last);

/* Steps, which are fused like any node. A step's type is its first input's but for what is given. */
tt_vertex *tt_derive(tt_deriver *d, const tt_op *op, tt_vertex *const *inputs, uint32_t count, const tt_type *type,
                     const tt_arguments *arguments);
tt_vertex *tt_derive_copy(tt_deriver *d, tt_vertex *input, const tt_type *type); /* its shape may be another */
tt_vertex *tt_derive_slice(tt_deriver *d, tt_vertex *input, uint32_t dim, uint32_t start, uint32_t count);
tt_vertex *tt_derive_concat(tt_deriver *d, tt_vertex *const *inputs, uint32_t count, uint32_t dim);
tt_vertex *tt_derive_add(tt_deriver *d, tt_vertex *a, tt_vertex *b, tt_dtype dtype);

/* `like` with another shape; as it is, after a failure, if that is too large. */
tt_type tt_derive_shape(tt_deriver *d, const tt_type *like, const int64_t *shape, uint32_t rank);

/* The same values stored on the deriver's chip: in the shards of `hint`, if that is not NULL and L1 has room. */
tt_vertex *tt_derive_kept(tt_deriver *d, tt_vertex *step, const char *role, const tt_memory_config *hint);

/* The same values stored in ordinary tiles, with `zeros` also in the padding. */
tt_vertex *tt_derive_tiles(tt_deriver *d, tt_vertex *input, bool zeros);

/* Shards in L1 on `count` cores, for the caller to fill in; NULL after a failure. */
tt_memory_config *tt_derive_hint(tt_deriver *d, tt_memory_layout layout, const uint32_t *shard, uint32_t rank,
                                 uint32_t count, tt_core **cores);

/* The same on the first `count` workers; also NULL if the node is confined to some. */
const tt_memory_config *tt_derive_spread(tt_deriver *d, tt_memory_layout layout, const uint32_t *shard, uint32_t rank,
                                         uint32_t count);

tt_vertex *tt_rewrite_reduction(tt_deriver *d, tt_vertex *const *inputs);
tt_vertex *tt_rewrite_pool(tt_deriver *d, tt_vertex *const *inputs);
tt_vertex *tt_rewrite_matmul(tt_deriver *d, tt_vertex *const *inputs);

/* `chips`, `inputs` and `results` have an entry for each piece. */
void tt_rewrite_collective(tt_deriver *d, const uint32_t *chips, tt_vertex *const *inputs, tt_vertex **results);
void tt_rewrite_sum(tt_deriver *d, const uint32_t *chips, tt_vertex *const *inputs, tt_vertex **results);

#endif
