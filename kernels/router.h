/* The EDM router: one on each end of a link that is in use.
 *
 * Sender queues, each with one producer, merge into the link's virtual channels. A channel ends in a receiver queue on
 * the far router, which delivers each packet on its chip, forwards it to other routers there, or both. */
#ifndef TT_KERNELS_ROUTER_H
#define TT_KERNELS_ROUTER_H

#include "kernels/outlet.h"

enum {
    TT_CHANNELS = 2,
    TT_MOST_SENDERS = 9,
    TT_MOST_OUTLETS = 9,

    /* A router's streams. The first three have one for each channel, and the far router adds to them. */
    TT_STREAM_LANDED = TT_FIRST_STREAM,                       /* packets put into our receiver queue */
    TT_STREAM_ACKED = TT_STREAM_LANDED + TT_CHANNELS,         /* packets of ours that it has seen; granular only */
    TT_STREAM_COMPLETED = TT_STREAM_ACKED + TT_CHANNELS,      /* slots of its receiver queue that are free again */
    TT_STREAM_FILLED = TT_STREAM_COMPLETED + TT_CHANNELS,     /* one for each sender queue */
    TT_STREAM_FREED = TT_STREAM_FILLED + TT_MOST_SENDERS,     /* one for each outlet */

    /* A row of the table has a word for each channel: this bit, and bit i for "forward to outlet i". */
    TT_ROUTE_DELIVER = 1 << 15
};
_Static_assert(TT_STREAM_FREED + TT_MOST_OUTLETS <= TT_STREAMS, "an Ethernet core has 32 streams");

typedef struct tt_sender {
    uint32_t address;
    uint8_t slots, channel;
    uint8_t producer, freed; /* the node that fills it, and the stream there that counts slots given back */
} tt_sender;

typedef struct tt_ring {
    uint32_t address, slots; /* no slots: the channel is not used in this direction */
} tt_ring;

/* It lies in the router's L1, and the table follows it. This is also its stored form. */
typedef struct tt_router_setup {
    uint32_t slot_bytes; /* a header and the largest payload */
    uint32_t granular;   /* acknowledge on arrival, and track flush and completion apart */
    uint32_t sender_count, outlet_count, route_count;
    tt_ring receivers[TT_CHANNELS], far_receivers[TT_CHANNELS];
    tt_sender senders[TT_MOST_SENDERS];
    tt_outlet outlets[TT_MOST_OUTLETS];
    uint16_t table[][TT_CHANNELS];
} tt_router_setup;

typedef struct tt_router {
    const tt_router_setup *setup;
    uint32_t channel_count; /* up to the last that is in use */
    tt_producer senders[TT_MOST_SENDERS], outlets[TT_MOST_OUTLETS];
    struct tt_outgoing {
        tt_producer far;
        uint32_t released, release_slot; /* packets whose sender slots have gone back to their producers */
        uint8_t origin[TT_MOST_SLOTS];   /* the sender queue that each far slot was filled from */
    } outgoing[TT_CHANNELS];
    struct tt_incoming {
        uint32_t acked, issued, flushed, completed; /* counts of packets, from leading to trailing */
        uint32_t slot;
        uint32_t written; /* the packet at `slot` has been written, and only its increment is left */
    } incoming[TT_CHANNELS];
    uint32_t first_sender; /* who goes first, in turn */
} tt_router;

/* `setup` must outlive the router. */
void tt_router_start(tt_router *router, const tt_router_setup *setup);

/* One round over the queues. False if there was nothing that it could do. */
bool tt_router_run(tt_router *router, tt_dev *dev);

#endif
