/* ttsim as a bus. It ends its process on any error and can only be started once in it, so it gets one of its own. */
#ifndef TT_HAL_TTSIM_SIMULATOR_H
#define TT_HAL_TTSIM_SIMULATOR_H

#include <sys/types.h>

#include "hal/card/bus.h"

typedef struct tt_simulator {
    tt_bus bus;
    pid_t process;
    int socket, output;
    uint8_t *shared;
    uint32_t used;
    char last_words[400]; /* not empty once it has ended by itself */
} tt_simulator;

/* `setting` is a NAME=VALUE for the simulator's environment, or NULL. Close the bus also after a failure. */
tt_status tt_simulator_start(tt_simulator *simulator, const char *library, const char *setting);

#endif
