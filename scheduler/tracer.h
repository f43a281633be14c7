/* A walk back from a result, which goes through moves in trace.c and through maths in maths/operands.c. */
#ifndef TT_SCHEDULER_TRACER_H
#define TT_SCHEDULER_TRACER_H

#include "scheduler/leaf.h"
#include "scheduler/trace.h"

typedef struct tt_tracer {
    const tt_vertex *root;
    size_t limit;
    tt_region region;
    tt_tasks *tasks;
    const tt_window *window;          /* of an upload */
    struct tt_operand_walk *operands; /* while the walk is on its way to an operand */
} tt_tracer;

/* These all use up the nests. */

/* TT_FROM is an index into the vertex or, with `flat`, a row-major position in it. */
tt_status tt_walk_to(tt_tracer *t, tt_vertex *vertex, tt_nests *nests, bool flat);

/* TT_FROM is a row-major position in the vertex. */
tt_status tt_walk_maths(tt_tracer *t, tt_vertex *vertex, tt_nests *nests);

/* The walk to an operand has come to the view of a source, or to a constant, which cannot be one. */
tt_status tt_reach_operand(tt_tracer *t, const tt_vertex *source, tt_nests *nests);
tt_status tt_refuse_operand(tt_tracer *t, tt_nests *nests);

#endif
