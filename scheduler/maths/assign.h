#ifndef TT_SCHEDULER_MATHS_ASSIGN_H
#define TT_SCHEDULER_MATHS_ASSIGN_H

#include "scheduler/maths/task.h"
#include "scheduler/work.h"

/* Shares a pass's tasks out among the lanes that have a coprocessor, as their open jobs. */
tt_status tt_assign_tasks(tt_work *work, const tt_vertex *leader, const tt_tasks *tasks);

/* Adds the commands for a task to a job. `route` leads to the result's chips; NULL if it is on the job's own. */
tt_status tt_lower_task(tt_work *work, tt_job *job, const tt_route *route, const tt_task *task);

#endif
