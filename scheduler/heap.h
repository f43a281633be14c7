/* The free addresses of every bank of a machine. A buffer takes the same range in each of its banks. */
#ifndef TT_SCHEDULER_HEAP_H
#define TT_SCHEDULER_HEAP_H

#include "scheduler/plan.h"

typedef struct tt_range {
    uint64_t begin, end;
} tt_range;

typedef struct tt_heap {
    tt_arena *arena;
    struct tt_bank {
        TT_VECTOR(tt_range) taken; /* sorted, and merged where they touch */
        uint64_t floor;            /* nothing is handed out below this */
        uint64_t top;              /* the end of the highest range that was ever taken */
    } (*banks)[TT_NODES];          /* by chip and node */
} tt_heap;

tt_status tt_heap_make(const tt_plan *plan, tt_arena *arena, tt_heap *heap);

/* The lowest address at which the leader's storage is free in all its banks, `skipped` bytes or more above their
 * floors. It may lie past their end. */
uint64_t tt_heap_find(const tt_heap *heap, const tt_vertex *leader, uint64_t skipped);

/* These go by the storage's address. */
tt_status tt_heap_take(tt_heap *heap, const tt_vertex *leader);
tt_status tt_heap_give_back(tt_heap *heap, const tt_vertex *leader);

/* Empties the heap, but hands out from now on only what has never been taken. */
void tt_heap_raise_floors(tt_heap *heap, uint32_t chips);

#endif
