/* Requests on a core's own NoC. Each kind has a command buffer to itself, which keeps all that does not change.
 * All of a core's unicasts take one virtual channel, so those to one node stay in order. */
#ifndef TT_KERNELS_FIRMWARE_NOC_H
#define TT_KERNELS_FIRMWARE_NOC_H

#include "kernels/firmware/chip.h"
#include "kernels/firmware/registers.h"

typedef struct tt_dev {
    uint32_t niu;       /* the registers of the core's NoC */
    uint32_t other_niu; /* of the other NoC, if the core forwards on that too; or 0 */
    uint32_t replies;   /* what the NoC's counters of replies add up to when all requests have finished */
    const tt_noc_name *nodes;
    volatile uint32_t *scratch; /* a word of L1 */
    uint32_t transaction;       /* the id that writes carry */
    bool tiles;                 /* the coprocessor may have a step of ours */
} tt_dev;

#define TT_NIU(noc) (0xffb20000U + 0x10000 * (noc))

enum {
    TT_NOC_BUFFER = TT_BY_CHIP(0x400, 0x800),
    TT_NOC_WRITES = 0,
    TT_NOC_READS = TT_NOC_BUFFER,
    TT_NOC_BUMPS = 2 * TT_NOC_BUFFER,
    TT_NOC_ADDS = 3 * TT_NOC_BUFFER,

    /* A command buffer. A write goes from the target address to the return address; all else goes to the target. */
    TT_NOC_TARGET = 0x00,
    TT_NOC_RETURN = 0x0c,
    TT_NOC_XY = TT_BY_CHIP(4, 8), /* of either address */
    TT_NOC_TAG = 0x18,
    TT_NOC_TRANSACTION_SHIFT = 10,
    TT_NOC_CONTROL = 0x1c,
    TT_NOC_LENGTH = 0x20,
    TT_NOC_DATA = TT_BY_CHIP(0x24, 0x28),
    TT_NOC_GO = TT_BY_CHIP(0x28, 0x40),

    TT_NOC_ADDS_DONE = 0x200,
    TT_NOC_WRITES_DONE = 0x204,
    TT_NOC_READS_DONE = 0x208,
    TT_NOC_UNREAD = 0x280, /* by transaction id: writes that have yet to read their source */

    TT_NOC_PACKET = TT_BY_CHIP(8192, 16384)
};

/* A command buffer that moves bytes, and its address registers for the far end and for the core's own L1. */
typedef struct tt_mover {
    uint32_t buffer, far, near;
} tt_mover;

TT_INLINE tt_mover tt_noc_writer(const tt_dev *dev) {
    const uint32_t buffer = dev->niu + TT_NOC_WRITES;
    return (tt_mover){buffer, buffer + TT_NOC_RETURN, buffer + TT_NOC_TARGET};
}

TT_INLINE tt_mover tt_noc_reader(const tt_dev *dev) {
    const uint32_t buffer = dev->niu + TT_NOC_READS;
    return (tt_mover){buffer, buffer + TT_NOC_TARGET, buffer + TT_NOC_RETURN};
}

TT_INLINE uint32_t tt_noc_replies(const tt_dev *dev) {
    return TT_REGISTER(dev->niu + TT_NOC_ADDS_DONE) + TT_REGISTER(dev->niu + TT_NOC_WRITES_DONE) +
           TT_REGISTER(dev->niu + TT_NOC_READS_DONE) +
           (dev->other_niu ? TT_REGISTER(dev->other_niu + TT_NOC_WRITES_DONE) : 0);
}

/* Comes before any change to a command buffer. */
TT_INLINE void tt_noc_await(uint32_t buffer) {
    while (__builtin_expect(TT_REGISTER(buffer + TT_NOC_GO), 0)) {
    }
}

TT_INLINE void tt_noc_go(tt_mover mover, uint32_t far, uint32_t near) {
    TT_REGISTER(mover.far) = far;
    TT_REGISTER(mover.near) = near;
    TT_REGISTER(mover.buffer + TT_NOC_GO) = 1;
}

/* Only Wormhole's banks share controllers. */
TT_INLINE uint32_t tt_noc_address(const tt_noc_name *name, uint32_t address) {
    return TT_BY_CHIP(name->base + address, address);
}

TT_INLINE void tt_noc_request(tt_mover mover, uint32_t xy, uint32_t far, uint32_t near, uint32_t bytes) {
    tt_noc_await(mover.buffer);
    TT_REGISTER(mover.far + TT_NOC_XY) = xy;
    TT_REGISTER(mover.buffer + TT_NOC_LENGTH) = bytes;
    tt_noc_go(mover, far, near);
}

/* One run, in as many requests as it takes, each of which gets `replies`. */
TT_INLINE void tt_noc_run(tt_dev *dev, tt_mover mover, const tt_noc_name *name, uint32_t far, uint32_t near,
                          uint32_t bytes, uint32_t replies) {
    const uint32_t xy = name->xy;
    far = tt_noc_address(name, far);
    for (; __builtin_expect(bytes > TT_NOC_PACKET, 0); far += TT_NOC_PACKET, near += TT_NOC_PACKET) {
        tt_noc_request(mover, xy, far, near, TT_NOC_PACKET);
        bytes -= TT_NOC_PACKET;
        dev->replies += replies;
    }
    tt_noc_request(mover, xy, far, near, bytes);
    dev->replies += replies;
}

/* A request that carries its own word, from the buffer for bumps or for adds. */
TT_INLINE void tt_noc_request_word(uint32_t buffer, uint32_t xy, uint32_t address, uint32_t value) {
    tt_noc_await(buffer);
    TT_REGISTER(buffer + TT_NOC_TARGET) = address;
    TT_REGISTER(buffer + TT_NOC_TARGET + TT_NOC_XY) = xy;
    TT_REGISTER(buffer + TT_NOC_DATA) = value;
    TT_REGISTER(buffer + TT_NOC_GO) = 1;
}

/* `kind` is TT_NOC_BUMPS or TT_NOC_ADDS. */
TT_INLINE void tt_noc_word(tt_dev *dev, uint32_t kind, uint32_t node, uint32_t address, uint32_t value) {
    tt_noc_request_word(dev->niu + kind, dev->nodes[node].xy, address, value);
    dev->replies++;
}

#endif
