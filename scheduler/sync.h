/* Waits and signals: a read comes after the writes that it needs, and a write after all use of what was there. */
#ifndef TT_SCHEDULER_SYNC_H
#define TT_SCHEDULER_SYNC_H

#include "scheduler/work.h"

typedef struct tt_sync tt_sync;

/* It lives in the work's arena. The program has its buffers. */
tt_status tt_sync_create(tt_work *work, tt_sync **sync);

/* Orders the open jobs after what they need, and puts them in their lanes. Every wait is for a job that was put in its
 * lane earlier, so no lanes can wait for each other in a circle. */
tt_status tt_sync_pass(tt_sync *sync);

/* Keeps the program from ending before all that it has sent has landed. */
tt_status tt_sync_finish(tt_sync *sync);

#endif
