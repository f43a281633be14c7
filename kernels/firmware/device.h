/* kernels/device.h over the registers of the NoC, the streams and the Ethernet link. */
#ifndef TT_KERNELS_FIRMWARE_DEVICE_H
#define TT_KERNELS_FIRMWARE_DEVICE_H

#include "kernels/firmware/noc.h"
#include "kernels/firmware/tensix/job.h"

#define TT_DEV(call, ...) tt_dev_##call(__VA_ARGS__)

/* Takes over the NoC's command buffers. Also needed after any other code has used them. */
void tt_dev_start(tt_dev *dev);

void tt_dev_step(tt_dev *dev, const tt_step *step, const tt_place *from, const tt_place *to);
void tt_dev_compute(tt_dev *dev, const tt_math *math, const tt_math_block *block);
void tt_dev_read(tt_dev *dev, uint32_t node, uint32_t from, uint32_t to, uint32_t bytes);
void tt_dev_multicast(__attribute__((noescape)) tt_dev *dev, uint32_t first, uint32_t last, uint32_t to, uint32_t from,
                      uint32_t bytes);

TT_INLINE bool tt_dev_has_coprocessor(const tt_dev *dev) {
    (void)dev;
    return true;
}

TT_INLINE void *tt_dev_l1(tt_dev *dev, uint32_t address) {
    (void)dev;
    tt_refresh();
    return (void *)address;
}

TT_INLINE bool tt_dev_idle(tt_dev *dev) {
    if (dev->tiles && tt_tile_job_runs())
        return false;
    dev->tiles = false;
    return tt_noc_replies(dev) == dev->replies;
}

/* For a router, which writes on both NoCs. Writes carry one of two transaction ids, which change places at each yes. */
TT_INLINE bool tt_dev_flushed(tt_dev *dev) {
    const uint32_t older = !dev->transaction;
    if (TT_REGISTER(TT_NIU(0) + TT_NOC_UNREAD + 4 * older) | TT_REGISTER(TT_NIU(1) + TT_NOC_UNREAD + 4 * older))
        return false;
    dev->transaction = older;
    for (uint32_t noc = 0; noc < 2; noc++) {
        tt_noc_await(TT_NIU(noc) + TT_NOC_WRITES);
        TT_REGISTER(TT_NIU(noc) + TT_NOC_WRITES + TT_NOC_TAG) = older << TT_NOC_TRANSACTION_SHIFT;
    }
    return true;
}

TT_INLINE void tt_dev_settle(tt_dev *dev) {
    tt_settle(dev->scratch);
}

TT_INLINE void tt_dev_write(tt_dev *dev, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes) {
    tt_noc_run(dev, tt_noc_writer(dev), &dev->nodes[node], to, from, bytes, 1);
}

TT_INLINE void tt_dev_increment(tt_dev *dev, uint32_t node, uint32_t address, uint32_t amount) {
    tt_noc_word(dev, TT_NOC_ADDS, node, address, amount);
}

TT_INLINE uint32_t tt_dev_counter(tt_dev *dev, uint32_t address) {
    return TT_REGISTER(tt_dev_l1(dev, address));
}

/* ---- Streams ---- */

enum { TT_STREAM_AMOUNT_SHIFT = 6 };

TT_INLINE void tt_dev_bump(tt_dev *dev, uint32_t node, uint32_t stream, uint32_t amount) {
    tt_noc_word(dev, TT_NOC_BUMPS, node, tt_stream_register(TT_ON_BLACKHOLE, stream, TT_STREAM_ADD),
                amount << TT_STREAM_AMOUNT_SHIFT);
}

/* An Ethernet core has the same name on both NoCs. */
TT_INLINE void tt_dev_forward(tt_dev *dev, uint32_t noc, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes,
                              uint32_t stream, uint32_t count) {
    const tt_noc_name name = {dev->nodes[node].xy, 0};
    tt_noc_run(dev, tt_noc_writer(&(tt_dev){.niu = TT_NIU(noc)}), &name, to, from, bytes, 1);
    tt_noc_request_word(TT_NIU(noc) + TT_NOC_BUMPS, name.xy, tt_stream_register(TT_ON_BLACKHOLE, stream, TT_STREAM_ADD),
                        count << TT_STREAM_AMOUNT_SHIFT);
    dev->replies++;
}

typedef uint32_t tt_stream_name;

TT_INLINE tt_stream_name tt_stream_named(uint32_t stream) {
    return tt_stream_register(TT_ON_BLACKHOLE, stream, TT_STREAM_GET);
}

TT_INLINE uint32_t tt_dev_look(tt_dev *dev, tt_stream_name stream) {
    (void)dev;
    return TT_REGISTER(stream);
}

/* ---- The link: transmit queue 0 ---- */

#define TT_LINK(offset) TT_REGISTER(0xffb90000U + (offset))
enum {
    TT_LINK_COMMAND = 0x04,
    TT_LINK_STATUS = 0x08,
    TT_LINK_FROM = 0x14,
    TT_LINK_BYTES = 0x18,
    TT_LINK_TO = 0x1c,
    TT_LINK_VALUE = 0x44,

    TT_LINK_SEND_DATA = 2,
    TT_LINK_SEND_REGISTER = 4,
    TT_LINK_BUSY = 1 << 16
};

/* On Blackhole the command reads as 0, but reading it keeps the read of the status behind the last command. */
TT_INLINE bool tt_dev_link_ready(tt_dev *dev) {
    (void)dev;
    return !TT_LINK(TT_LINK_COMMAND) && !(TT_ON_BLACKHOLE && TT_LINK(TT_LINK_STATUS) & TT_LINK_BUSY);
}

TT_INLINE void tt_dev_link_bump(tt_dev *dev, uint32_t stream, uint32_t amount) {
    (void)dev;
    TT_LINK(TT_LINK_TO) = tt_stream_register(TT_ON_BLACKHOLE, stream, TT_STREAM_ADD);
    TT_LINK(TT_LINK_VALUE) = amount << TT_STREAM_AMOUNT_SHIFT;
    TT_LINK(TT_LINK_COMMAND) = TT_LINK_SEND_REGISTER;
}

TT_INLINE void tt_dev_link_send(tt_dev *dev, uint32_t to, uint32_t from, uint32_t bytes) {
    (void)dev;
    TT_LINK(TT_LINK_FROM) = from;
    TT_LINK(TT_LINK_BYTES) = bytes;
    TT_LINK(TT_LINK_TO) = to;
    TT_LINK(TT_LINK_COMMAND) = TT_LINK_SEND_DATA;
}

#endif
