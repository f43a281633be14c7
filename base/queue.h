/* Events in order of time, and those of one time in the order in which they were put in. A zeroed queue is empty. */
#ifndef TT_BASE_QUEUE_H
#define TT_BASE_QUEUE_H

#include "base/arena.h"

typedef struct tt_event {
    uint64_t time, serial;
    void *what;
} tt_event;

typedef struct tt_queue {
    TT_VECTOR(tt_event) heap;
    uint64_t serial;
} tt_queue;

tt_status tt_queue_put(tt_queue *queue, tt_arena *arena, uint64_t time, void *what);
tt_event tt_queue_take(tt_queue *queue); /* It must not be empty. */

#endif
