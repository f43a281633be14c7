#ifndef TT_SCHEDULER_DISTRIBUTE_H
#define TT_SCHEDULER_DISTRIBUTE_H

#include "scheduler/piece.h"
#include "scheduler/work.h"

/* Shares a pass's pieces out among lanes, as their open jobs. It comes last in a pass, as it also chooses the DRAM
 * ports of the commands that are there. */
tt_status tt_distribute(tt_work *work, const tt_vertex *leader, const tt_pieces *pieces);

#endif
