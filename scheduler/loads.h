/* The cost function: for how long each link and lane of a chip is busy in one pass. The busiest decides, so a load
 * costs a high power of itself. */
#ifndef TT_SCHEDULER_LOADS_H
#define TT_SCHEDULER_LOADS_H

#include "hal/timing/costs.h"
#include "hal/timing/torus.h"
#include "scheduler/work.h"

typedef struct tt_loads {
    const tt_arch *arch;
    const tt_costs *costs;
    tt_xy at[TT_NODES];
    float links[TT_CHIP_LINKS], lanes[TT_CHIP_LANES];
} tt_loads;

/* Bytes on one NoC, from a node to a node. */
typedef struct tt_haul {
    uint32_t noc, from, to;
    bool read;
    float bytes;
} tt_haul;

void tt_loads_start(tt_loads *loads, const tt_machine *machine, uint32_t chip);

uint32_t tt_haul_path(const tt_loads *loads, const tt_haul *haul, uint16_t *path); /* as tt_torus_path */

/* What it would cost to add `cycles` to a load. */
double tt_load_price(float load, float cycles);
double tt_haul_price(const tt_loads *loads, const tt_haul *haul);

/* `times` is 1, or -1 to take it away again. */
void tt_haul_add(tt_loads *loads, const tt_haul *haul, float times);

/* Chooses the port by which each of the open jobs' commands reaches each DRAM bank. */
void tt_choose_ports(tt_work *work);

#endif
