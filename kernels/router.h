/* The EDM router: one on each end of a link that is in use.
 *
 * Sender queues, each with one producer, merge into the link's virtual channels. A channel ends in a receiver queue on
 * the far router, which delivers each packet on its chip, forwards it to other routers there, or both. */
#ifndef TT_KERNELS_ROUTER_H
#define TT_KERNELS_ROUTER_H

#include "kernels/outlet.h"

enum {
    TT_CHANNELS = 2,
    /* It delivers on NoC 1, which leaves the row of Ethernet cores at once, where NoC 0 would take all their packets
       along it. */
    TT_ROUTER_NOC = 1,
    TT_MOST_SENDERS = 9,
    TT_MOST_OUTLETS = 9,

    /* A router's streams. The first three have one for each channel, and the far router adds to them. */
    TT_STREAM_LANDED = TT_FIRST_STREAM,                   /* packets put into our receiver queue */
    TT_STREAM_ACKED = TT_STREAM_LANDED + TT_CHANNELS,     /* packets of ours that it has seen; granular only */
    TT_STREAM_COMPLETED = TT_STREAM_ACKED + TT_CHANNELS,  /* slots of its receiver queue that are free again */
    TT_STREAM_FILLED = TT_STREAM_COMPLETED + TT_CHANNELS, /* one for each sender queue */
    TT_STREAM_FREED = TT_STREAM_FILLED + TT_MOST_SENDERS, /* one for each outlet */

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
    uint32_t longer_burst; /* a round takes up to 1 and so many more packets each way */
    uint32_t outlet_nocs;  /* bit i is the NoC that leads to outlet i */
    tt_ring receivers[TT_CHANNELS], far_receivers[TT_CHANNELS];
    tt_sender senders[TT_MOST_SENDERS];
    tt_outlet outlets[TT_MOST_OUTLETS];
    uint16_t table[][TT_CHANNELS];
} tt_router_setup;

/* ---- A running router. Its parts point to each other, so it must stay where it was started. ---- */

/* One virtual channel, toward the far router. */
typedef struct tt_outgoing {
    tt_slots far;
    uint32_t slots;
    uint32_t sent, released; /* packets, and those whose sender slots have gone back to their producers */
    tt_stream_name completed, releasing;
    uint32_t landed;
    uint32_t oldest, newest; /* of the bursts between the two counts; they wrap */
    struct tt_burst {
        uint8_t producer, freed;
        uint16_t count;
    } bursts[TT_MOST_SLOTS];
} tt_outgoing;

typedef struct tt_sending {
    tt_slots slots;
    uint32_t sent;
    tt_stream_name filled;
    uint8_t producer, freed;
    tt_outgoing *out;
    struct tt_sending *next; /* in a circle of those of its rank */
} tt_sending;

/* One virtual channel, from the far router. */
typedef struct tt_incoming {
    tt_slots slots;
    const uint16_t *table;
    tt_stream_name landed;
    uint32_t channel;
    uint32_t taken;            /* packets whose writes have all been started */
    uint32_t fresh;            /* those of them that are in no flush yet */
    bool written;              /* of the next packet, only the increment is left */
    uint32_t acked, flushed;   /* granular only: packets acknowledged, and those that wait for their completion */
    struct tt_incoming *other; /* itself, if only one is in use */
} tt_incoming;

typedef struct tt_router {
    uint32_t slot_bytes, granular;
    uint32_t burst;        /* the most packets each way in one round */
    uint32_t long_payload; /* A plain write of more is received alone. */
    tt_sending
        *last[2]; /* that sent, of the queues that routers fill and of those that lanes do; NULL if there is none */
    uint32_t untold, untold_stream; /* packets that have been sent, but not yet counted at the far end */
    bool waited;                    /* for the link, since the last burst */
    tt_incoming *receiving;
    tt_incoming *flushing; /* The flush at hand is of packets of this channel, */
    uint32_t flush;        /* and of so many */
    uint32_t unflushed;    /* of both channels */
    tt_incoming incoming[TT_CHANNELS];
    tt_outgoing outgoing[TT_CHANNELS];
    tt_producer outlets[TT_MOST_OUTLETS];
    tt_sending senders[TT_MOST_SENDERS];
} tt_router;

/* `setup` must outlive the router. */
void tt_router_start(tt_router *router, const tt_router_setup *setup);

/* Makes up to `rounds` rounds over the queues. Returns how many did something; it ends early if nothing can be done. */
uint32_t tt_router_run(tt_router *router, tt_dev *dev, uint32_t rounds);

#endif
