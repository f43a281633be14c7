/* What tt_ttsim_backend offers beyond a back end. */
#ifndef TT_HAL_TTSIM_TTSIM_H
#define TT_HAL_TTSIM_TTSIM_H

#include "hal/machine.h"

/* The library that simulates a machine. TT_UNAVAILABLE if the machine has no model, or that is not installed. */
tt_status tt_ttsim_library(const tt_machine *machine, tt_arena *arena, const char **path);

/* The clocks that one of the program's lanes took in the last run. ttsim runs one instruction of each core in a clock,
 * but stops the clock while a coprocessor is at work. */
uint32_t tt_ttsim_lane_clocks(const void *handle, size_t lane);

#endif
