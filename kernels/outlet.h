/* Putting packets into a router's sender queue. */
#ifndef TT_KERNELS_OUTLET_H
#define TT_KERNELS_OUTLET_H

#include "kernels/device.h"

/* What lies on every packet's path. */
#define TT_HOT static inline __attribute__((always_inline))

/* A ring of slots. It is walked by address, which costs no more than a mask would, and so may have any size. */
typedef struct tt_slots {
    uint32_t next, left; /* the address of the next, and how many lie from there to the end */
    uint32_t first, count;
} tt_slots;

static inline tt_slots tt_slots_at(uint32_t address, uint32_t count) {
    return (tt_slots){address, count, address, count};
}

/* Passes no more than are left, and returns the address of the first. */
TT_HOT uint32_t tt_slots_take(tt_slots *ring, uint32_t count, uint32_t slot_bytes) {
    const uint32_t slot = ring->next, left = ring->left - count;
    ring->next = slot + count * slot_bytes;
    ring->left = left;
    if (__builtin_expect(!left, 0)) {
        ring->next = ring->first;
        ring->left = ring->count;
    }
    return slot;
}

/* How far a stream register is ahead of a count of our own. */
TT_HOT uint32_t tt_stream_lead(tt_dev *dev, tt_stream_name stream, uint32_t count) {
    return (tt_dev_look(dev, stream) - count) & TT_STREAM_MASK;
}

typedef struct tt_producer {
    tt_slots slots;
    uint32_t room, freed; /* slots that are known to be free, and all that have come back so far */
    tt_stream_name freed_stream;
    uint32_t node, filled, noc;
} tt_producer;

static inline tt_producer tt_producer_of(const tt_outlet *outlet) {
    return (tt_producer){.slots = tt_slots_at(outlet->address, outlet->slots),
                         .room = outlet->slots,
                         .freed_stream = tt_stream_named(outlet->freed),
                         .node = outlet->node,
                         .filled = outlet->filled};
}

/* The stream is only read if the slots that it last gave are fewer than wanted. */
TT_HOT uint32_t tt_producer_room(tt_dev *dev, tt_producer *producer, uint32_t wanted) {
    if (producer->room < wanted) {
        const uint32_t more = tt_stream_lead(dev, producer->freed_stream, producer->freed);
        producer->room += more;
        producer->freed += more;
    }
    return producer->room;
}

/* The next slots, which the caller is to fill and then to count in the router's stream. */
TT_HOT uint32_t tt_producer_take(tt_producer *producer, uint32_t count, uint32_t slot_bytes) {
    producer->room -= count;
    return tt_slots_take(&producer->slots, count, slot_bytes);
}

#endif
