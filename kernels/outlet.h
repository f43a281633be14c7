/* Putting packets into a router's sender queue. */
#ifndef TT_KERNELS_OUTLET_H
#define TT_KERNELS_OUTLET_H

#include "kernels/device.h"

typedef struct tt_producer {
    uint32_t sent, slot;
} tt_producer;

/* How far a stream register is ahead of a count of our own. */
static inline uint32_t tt_stream_lead(tt_dev *dev, uint32_t stream, uint32_t count) {
    return (TT_DEV(stream, dev, stream) - count) & TT_STREAM_MASK;
}

static inline uint32_t tt_next_slot(uint32_t slot, uint32_t slots) {
    return slot + 1 == slots ? 0 : slot + 1;
}

static inline bool tt_outlet_has_room(tt_dev *dev, const tt_outlet *outlet, const tt_producer *producer) {
    return ((producer->sent - TT_DEV(stream, dev, outlet->freed)) & TT_STREAM_MASK) < outlet->slots;
}

static inline uint32_t tt_outlet_slot(const tt_outlet *outlet, const tt_producer *producer, uint32_t slot_bytes) {
    return outlet->address + producer->slot * slot_bytes;
}

/* Follows the writes that filled the slot. They go to the same node, so it cannot overtake them. */
static inline void tt_outlet_commit(tt_dev *dev, const tt_outlet *outlet, tt_producer *producer) {
    TT_DEV(bump, dev, outlet->node, outlet->filled, 1);
    producer->sent++;
    producer->slot = tt_next_slot(producer->slot, outlet->slots);
}

#endif
