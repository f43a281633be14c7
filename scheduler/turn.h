/* A core takes tens of cycles for each element that it transposes, and the unpacker none. But the unpacker only turns
 * a tile whose rows and columns are the two dimensions that change places, so other permutations go in steps. */
#ifndef TT_SCHEDULER_TURN_H
#define TT_SCHEDULER_TURN_H

#include "scheduler/piece.h"

/* Whether these pieces of the leader's pass transpose many single elements, and tt_turn_by_tiles could help. */
bool tt_turns_slowly(const tt_vertex *leader, const tt_pieces *pieces);

/* Stores one or two more tensors round a permutation in the vertex's pass. */
tt_status tt_turn_by_tiles(tt_plan *plan, tt_vertex *vertex);

#endif
