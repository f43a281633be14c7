/* Threads that share out tasks, and waiting without a lock. */
#ifndef TT_BASE_THREADS_H
#define TT_BASE_THREADS_H

#include "base/status.h"

/* The calling thread and some helpers. The caller never waits for a helper that has not started on the job, so on a
 * busy host a team is about as fast as one thread. A pool that does wait, such as pthreadpool, loses a time slice or
 * more on each job there. */
typedef struct tt_team tt_team;

tt_status tt_team_open(uint32_t threads, tt_team **team); /* One thread gives NULL. */
void tt_team_close(tt_team *team);

/* Calls `task` for each index below `count`, and returns when all have. Each thread starts on its own stretch of them,
 * the same one each time. With NULL for a team, the caller does them in order. */
typedef void (*tt_task_function)(void *context, size_t index);
void tt_team_run(tt_team *team, tt_task_function task, void *context, size_t count);

/* For a loop that has found nothing to do. It spins at first, and later sleeps, which unlike a yield leaves the thread
 * first in line on a busy host. Zero `*since` before the loop, and whenever there was something to do. */
void tt_pause(uint64_t *since);

#endif
