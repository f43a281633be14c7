/* Putting machines together, from presets and from cluster descriptors. */
#ifndef TT_HAL_CABLING_H
#define TT_HAL_CABLING_H

#include "hal/machine.h"

/* Adds a link, in both directions. Fails unless its ends are free channels of two of the machine's chips. */
tt_status tt_machine_connect(tt_machine *machine, uint32_t chip, uint32_t channel, uint32_t far_chip,
                             uint32_t far_channel);
uint32_t tt_machine_link_count(const tt_machine *machine);

/* Sets the default mesh: the largest grid that the links hold, or where they hold none, the longest line. */
void tt_machine_choose_mesh(tt_machine *machine);

/* NULL past the last. */
const char *tt_preset_name(size_t index);

/* Reads a tt-umd cluster descriptor. The machine is named by `path`, and its parts live in `arena`. */
tt_status tt_descriptor_load(const char *path, tt_arena *arena, tt_machine *machine);

#endif
