#include "kernels/device.h"

enum {
    OWN_XY = TT_BY_CHIP(0x138, 0x148),
    XY_SHIFT = TT_BY_CHIP(4, 0),
    XY_BITS = 12,
    ADDRESS_HIGH = 4, /* Blackhole's bits 63:32 of either address */

    ATOMIC = 1 << 0,
    WRITE = 1 << 1,
    IMMEDIATE = 1 << 3,
    REPLY = 1 << 4,
    UNICAST = REPLY | 1 << 7,                               /* on a static virtual channel */
    MULTICAST = REPLY | 1 << 5 | 1 << 7 | 1 << 8 | 4 << 13, /* on a reserved path of channel 4 */
    TO_SENDER_TOO = 1 << 17,
    ADD_WORD = 0x107c,
    ONE_WORD = 0xf
};

/* Each core keeps to one of the four channels, and its neighbours to others: one that waits holds up fewer. */
static uint32_t unicast(const tt_dev *dev) {
    const uint32_t xy = TT_REGISTER(dev->niu + OWN_XY);
    return UNICAST | (xy + (xy >> XY_BITS / 2)) % 4 << 13;
}

static void start_buffer(uint32_t buffer, uint32_t control, uint32_t length, uint32_t own_xy) {
    tt_noc_await(buffer);
    if (TT_ON_BLACKHOLE) {
        TT_REGISTER(buffer + TT_NOC_TARGET + ADDRESS_HIGH) = 0;
        TT_REGISTER(buffer + TT_NOC_RETURN + ADDRESS_HIGH) = 0;
    }
    TT_REGISTER(buffer + TT_NOC_TARGET + TT_NOC_XY) = own_xy;
    TT_REGISTER(buffer + TT_NOC_RETURN + TT_NOC_XY) = own_xy;
    TT_REGISTER(buffer + TT_NOC_TAG) = 0;
    TT_REGISTER(buffer + TT_NOC_CONTROL) = control;
    TT_REGISTER(buffer + TT_NOC_LENGTH) = length;
}

void tt_dev_start(tt_dev *dev) {
    if (dev->other_niu)
        tt_dev_start(&(tt_dev){.niu = dev->other_niu, .scratch = dev->scratch});
    const uint32_t own_xy = TT_REGISTER(dev->niu + OWN_XY) % (1 << XY_BITS) << XY_SHIFT, control = unicast(dev);
    start_buffer(dev->niu + TT_NOC_WRITES, control | WRITE, 0, own_xy);
    start_buffer(dev->niu + TT_NOC_READS, control, 0, own_xy);
    start_buffer(dev->niu + TT_NOC_BUMPS, control | WRITE | IMMEDIATE, ONE_WORD, own_xy);
    start_buffer(dev->niu + TT_NOC_ADDS, control | ATOMIC, ADD_WORD, own_xy);
    TT_REGISTER(dev->niu + TT_NOC_ADDS + TT_NOC_RETURN) = (uint32_t)dev->scratch; /* for the counter's old value */
    dev->replies = tt_noc_replies(dev);
    dev->transaction = 0;
}

void tt_dev_read(tt_dev *dev, uint32_t node, uint32_t from, uint32_t to, uint32_t bytes) {
    tt_noc_run(dev, tt_noc_reader(dev), &dev->nodes[node], from, to, bytes, 1);
}

static void set_control(uint32_t buffer, uint32_t control) {
    tt_noc_await(buffer);
    TT_REGISTER(buffer + TT_NOC_CONTROL) = control;
}

/* A multicast starts at the corner that its NoC comes to first, which on NoC 1 is the highest. */
void tt_dev_multicast(__attribute__((noescape)) tt_dev *dev, uint32_t first, uint32_t last, uint32_t to, uint32_t from,
                      uint32_t bytes) {
    if (first == last) { /* It needs no reserved path, and may be the sender itself. */
        tt_noc_run(dev, tt_noc_writer(dev), &dev->nodes[first], to, from, bytes, 1);
        return;
    }
    const uint32_t lowest = dev->nodes[first].xy, highest = dev->nodes[last].xy;
    const tt_noc_name corners = {dev->niu == TT_NIU(0) ? lowest << XY_BITS | highest : highest << XY_BITS | lowest, 0};
    const uint32_t workers = ((last - first) % TT_GRID_PITCH + 1) * ((last - first) / TT_GRID_PITCH + 1);
    const tt_mover mover = tt_noc_writer(dev);
    set_control(mover.buffer, MULTICAST | TO_SENDER_TOO | WRITE);
    tt_noc_run(dev, mover, &corners, to, from, bytes, workers);
    set_control(mover.buffer, unicast(dev) | WRITE);
}
