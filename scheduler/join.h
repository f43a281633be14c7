/* Fewer pieces for the same work. */
#ifndef TT_SCHEDULER_JOIN_H
#define TT_SCHEDULER_JOIN_H

#include "scheduler/piece.h"

/* Elements that shift within tiles make a piece for each part of each face. This joins those that a core copies or
 * fills, and that differ only in where they start within their chunks, into one with more loops. */
tt_status tt_join_pieces(const tt_vertex *leader, tt_arena *arena, tt_pieces *pieces);

#endif
