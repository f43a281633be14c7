/* What passes send to other chips. */
#ifndef TT_SCHEDULER_SEND_H
#define TT_SCHEDULER_SEND_H

#include "scheduler/piece.h"
#include "scheduler/work.h"

/* Routes all that the passes of a wave send, and gives it to the gateways. `pieces` has a list for each leader. */
tt_status tt_send_wave(tt_work *work, tt_vertices leaders, const tt_pieces *pieces, tt_arena *scratch);

#endif
