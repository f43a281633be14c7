/* The coprocessor's lane has only NoC 0, while a move that is stored by itself is steered over both. Where that one NoC
 * would be crowded, fusing a move with the coprocessor's work loses more than it saves. So it does where the move
 * leaves parts of tiles, which the core must convert or the maths must take one by one. */
#ifndef TT_SCHEDULER_CROWDING_H
#define TT_SCHEDULER_CROWDING_H

#include "scheduler/work.h"

/* Looks at the leader's commands in the open jobs, and adds the vertices that had better be stored. */
tt_status tt_find_crowding(tt_work *work, tt_vertex *leader, tt_vertices *better_stored);

tt_status tt_relieve_crowding(tt_plan *plan, tt_vertices better_stored);

#endif
