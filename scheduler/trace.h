/* Walking back from a result to where its bytes are. */
#ifndef TT_SCHEDULER_TRACE_H
#define TT_SCHEDULER_TRACE_H

#include "graph/mesh.h"
#include "scheduler/maths/task.h"

/* Each of these adds pieces that write every byte of the result once, its padding included. On the host's side,
 * elements are one byte each. */

/* What comes from maths is in tasks. Neither those nor the pieces mean anything if any obstacle is set. */
tt_status tt_trace_pass(const tt_plan *plan, const tt_vertex *leader, tt_arena *arena, tt_pieces *pieces,
                        tt_tasks *tasks, tt_obstacles *obstacles);
tt_status tt_trace_upload(const tt_vertex *input, const tt_window *window, tt_arena *arena, tt_pieces *pieces);
tt_status tt_trace_download(const tt_vertex *output, const tt_window *window, tt_arena *arena, tt_pieces *pieces);

/* The result is the pages back to back, each a chunk. */
tt_status tt_trace_pages(const tt_vertex *output, const tt_window *window, tt_arena *arena, tt_pieces *pieces);

#endif
