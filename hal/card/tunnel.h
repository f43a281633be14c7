/* Reaching a Wormhole that has no PCIe, through the base firmware of a neighbour's Ethernet core. */
#ifndef TT_HAL_CARD_TUNNEL_H
#define TT_HAL_CARD_TUNNEL_H

#include "hal/card/bus.h"

enum { TT_TUNNEL_SLOTS = 4 };

typedef struct tt_tunnel {
    tt_bus *bus;
    uint32_t device, xy; /* the Ethernet core */
    uint32_t mesh_xy;    /* the far chip's name */

    uint32_t requests, replies; /* where we are in the two queues */
    uint32_t pending;           /* requests that have not been seen to finish: all reads, or all writes */
    struct tt_tunnel_request {
        void *read_to; /* NULL for a write */
        uint32_t bytes;
    } slots[TT_TUNNEL_SLOTS];
} tt_tunnel;

/* Finds where the queues stand. The first four fields must have been set. */
tt_status tt_tunnel_open(tt_tunnel *tunnel);

/* As on a bus, but only tt_tunnel_finish is sure to complete them. An address is a multiple of 4, and a write may
 * spoil the rest of its last word. A failure drops all that is pending. */
tt_status tt_tunnel_read(tt_tunnel *tunnel, uint32_t xy, uint32_t address, void *to, uint32_t bytes);
tt_status tt_tunnel_write(tt_tunnel *tunnel, uint32_t xy, uint32_t address, const void *from, uint32_t bytes);
tt_status tt_tunnel_finish(tt_tunnel *tunnel);

#endif
