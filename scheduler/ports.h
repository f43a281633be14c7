#ifndef TT_SCHEDULER_PORTS_H
#define TT_SCHEDULER_PORTS_H

#include "scheduler/plan.h"

/* Adds the program's inputs and outputs, with their uploads and downloads. */
tt_status tt_plan_ports(const tt_plan *plan, tt_program *program);

#endif
