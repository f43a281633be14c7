#ifndef TT_SCHEDULER_MULTICAST_H
#define TT_SCHEDULER_MULTICAST_H

#include "scheduler/piece.h"
#include "scheduler/work.h"

/* Takes the pieces that put the same bytes at one address of several cores out of the list, and gives them to lanes as
 * multicasts. */
tt_status tt_multicast_copies(tt_work *work, const tt_vertex *leader, tt_pieces *pieces);

#endif
