/* What a program tells people of the scheduler's choices. */
#ifndef TT_SCHEDULER_EXPLAIN_H
#define TT_SCHEDULER_EXPLAIN_H

#include "scheduler/plan.h"

/* Adds the program's passes and notes. */
tt_status tt_plan_explain(const tt_plan *plan, tt_program *program);

#endif
