/* What runs a program. */
#ifndef TT_HAL_BACKEND_H
#define TT_HAL_BACKEND_H

#include "base/threads.h"
#include "hal/memory.h"

/* A verified program, ready to load. It outlives the device that it is opened with. */
typedef struct tt_load {
    const tt_program *program;
    const struct tt_share *share; /* NULL unless other ranks have some of the chips */
    tt_image image;
    tt_memory memory;
    tt_run_options options;
    bool device_numerics;
    tt_team *team; /* NULL for one thread */
} tt_load;

typedef struct tt_backend {
    const char *name;
    /* Optional: replaces the machine's links by those that are really there. */
    tt_status (*discover)(tt_machine *machine);
    tt_status (*open)(const tt_load *load, void **device);
    /* Optional: bring a port's buffer from the load's memory to the device, and back. */
    tt_status (*write)(void *device, const tt_port *port);
    tt_status (*read)(void *device, const tt_port *port);
    tt_status (*run)(void *device); /* Blocks. A run that sticks is an error. */
    void (*close)(void *device);
} tt_backend;

extern const tt_backend tt_emulator_backend, tt_ttsim_backend, tt_port_backend;

/* NULL names the default. */
tt_status tt_backend_find(const char *name, const tt_backend **backend);

/* TT_RUN_FAILED, with who waits for whom. `lanes` has one entry for each of the program's. */
typedef struct tt_lane_stop {
    tt_lane_state state;
    struct tt_wait wait; /* what a lane that waits for a counter needs, */
    uint32_t reached;    /* and what it has */
} tt_lane_stop;
tt_lane_stop tt_lane_stop_of(const tt_lane *lane, tt_dev *dev, tt_lane_state state);
__attribute__((returns_nonnull)) tt_status tt_stuck_error(const tt_program *program, const tt_lane_stop *lanes);

#endif
