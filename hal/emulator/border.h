/* The Ethernet links between this rank's chips and those of others. What a router puts on such a link is batched into
 * messages, and lands in the far router's queue and streams just as it would within one process. */
#ifndef TT_HAL_EMULATOR_BORDER_H
#define TT_HAL_EMULATOR_BORDER_H

#include "hal/emulator/emulator.h"

tt_status tt_border_open(tt_emulator *emulator);

/* A packet of `bytes`, or none, for the address `to` of the router's far end, and then a bump of a stream there. Any
 * thread may call at any time during a run. */
void tt_border_send(tt_agent *router, uint32_t to, const void *packet, uint32_t bytes, uint32_t stream,
                    uint32_t amount);

/* Every rank starts each run, polls until it is over, and ends it. Only one thread may poll at a time. */
void tt_border_start(tt_border *border);

/* Sends what has gathered, and delivers what has come. `idle` says that no agent here has a turn coming, and then the
 * call may pause. True once the run is over: no agent on any rank has, and no message is on its way. */
bool tt_border_poll(tt_border *border, bool idle);

/* As tt_ranks_agree. A rank that fails before the run is over takes no more packets, so the others come to a stop. */
tt_status tt_border_end(tt_border *border, tt_status own);

#endif
