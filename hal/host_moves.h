/* Uploads and downloads, on threads. */
#ifndef TT_HAL_HOST_MOVES_H
#define TT_HAL_HOST_MOVES_H

#include "hal/backend.h"

/* Some ports' moves, cut into tasks. */
typedef struct tt_host_moves {
    const tt_load *load;
    TT_VECTOR(struct tt_host_task) tasks;
    uint64_t bytes;
} tt_host_moves;

/* Adds a list of moves of a port, whose array will be the one at index `array`. */
tt_status tt_host_moves_add(tt_host_moves *moves, tt_arena *arena, const tt_port *port, tt_words list, size_t array);

/* An array that is `unchanged` is not uploaded. */
void tt_host_moves_run(const tt_host_moves *moves, const tt_array *arrays);

/* Puts the tasks in the order of the cores, so that each thread moves what it will also run, and has in its cache. */
void tt_host_moves_sort(tt_host_moves *moves);

#endif
