/* What the revisions of moves and of maths have in common. */
#ifndef TT_SCHEDULER_REVISE_H
#define TT_SCHEDULER_REVISE_H

#include "scheduler/plan.h"

/* A stored vertex that holds the values of `input` as `type`, for the sake of `user` and on its chip. */
tt_status tt_add_copy(tt_plan *plan, tt_vertex *user, tt_vertex *input, const tt_type *type, const char *work,
                      const char *role, tt_vertex **added);

/* A new vertex of `type`, which pins no memory, takes over the vertex's op. The vertex is left to copy from it. */
tt_status tt_hand_over(tt_plan *plan, tt_vertex *vertex, const tt_type *type, const char *work, const char *role);

tt_status tt_revise_maths(tt_plan *plan, tt_vertex *leader, const tt_obstacles *obstacles);

#endif
