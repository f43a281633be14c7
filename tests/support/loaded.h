/* A program on a back end, without uploads and downloads. The benchmark uses this too. */
#ifndef TT_TESTS_SUPPORT_LOADED_H
#define TT_TESTS_SUPPORT_LOADED_H

#include "hal/backend.h"

typedef struct loaded {
    tt_arena arena;
    tt_load load;
    const tt_backend *backend;
    void *device;
} loaded;

/* Every byte of the inputs is the same. It is to be closed even if this fails. */
tt_status loaded_open(loaded *it, const tt_program *program, const tt_backend *backend);
void loaded_close(loaded *it);

/* The clocks of one run on ttsim, which are instructions: of all lanes together, and of the one that takes longest. */
typedef struct lane_clocks {
    double sum, most;
} lane_clocks;

tt_status count_lane_clocks(const tt_program *program, lane_clocks *clocks);

#endif
