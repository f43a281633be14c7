/* Graph and machine in, program out. */
#ifndef TT_SCHEDULER_SCHEDULE_H
#define TT_SCHEDULER_SCHEDULE_H

#include "graph/model.h"
#include "hal/program.h"

/* Links, orders and infers. Release the model's arena whether or not it succeeds. */
tt_status tt_model_make(const tt_graph *graph, const tt_machine *machine, tt_model *model);

/* The program has its own copy of the machine, and no source yet. It has not been verified. */
tt_status tt_schedule(const tt_model *model, const tt_machine *machine, bool fuse, tt_program **program);

#endif
