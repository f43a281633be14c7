/* All that the interpreter and the router ask of the hardware. The firmware implements it over registers; on the host
 * it is a table of functions, which the emulator fills in.
 *
 * No call waits for another core. Transfers and tiles run on after the call that starts them and finish in any order,
 * but for two rules: what one core sends to one node over the NoC arrives in order, and so does all on a link.
 * A transfer may read its source at any time until it has finished. */
#ifndef TT_KERNELS_DEVICE_H
#define TT_KERNELS_DEVICE_H

#include "kernels/math.h"

#ifdef TT_FIRMWARE
#include "kernels/firmware/device.h"
#else

typedef struct tt_dev {
    const struct tt_dev_calls *calls;
    uint8_t *l1; /* where address 0 of the core's own L1 would be */
} tt_dev;

typedef struct tt_dev_calls {
    bool has_coprocessor; /* Tiles and maths go on beside the core. Without one, reads come first, to be prefetched. */

    /* Starts any step but a send. `step` and the places' nodes stay valid until the device is idle. */
    void (*step)(tt_dev *dev, const tt_step *step, const tt_place *from, const tt_place *to);
    /* Starts a block of maths. `math` stays valid until the device is idle; `block` only during the call. */
    void (*compute)(tt_dev *dev, const tt_math *math, const tt_math_block *block);
    /* Whether all that this core has started, other than on its link, has finished. */
    bool (*idle)(tt_dev *dev);
    /* Whether the writes and multicasts that were started before it last said yes have all read their sources. */
    bool (*flushed)(tt_dev *dev);

    /* Single transfers of any size above 0, between the core's own L1 and a node. */
    void (*read)(tt_dev *dev, uint32_t node, uint32_t from, uint32_t to, uint32_t bytes);
    void (*write)(tt_dev *dev, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes);
    /* To each worker of a rectangle, given by its lowest and highest corner. */
    void (*multicast)(tt_dev *dev, uint32_t first, uint32_t last, uint32_t to, uint32_t from, uint32_t bytes);

    /* Counters in L1, and in stream registers. What the adder wrote before is visible to one who has read the sum. */
    void (*increment)(tt_dev *dev, uint32_t node, uint32_t address, uint32_t amount);
    uint32_t (*counter)(tt_dev *dev, uint32_t address);
    void (*bump)(tt_dev *dev, uint32_t node, uint32_t stream, uint32_t amount);
    uint32_t (*stream)(tt_dev *dev, uint32_t stream);

    /* On an Ethernet core: a write to another, and then a bump there by `count`, on either NoC. Only what takes the
     * same NoC stays in order. */
    void (*forward)(tt_dev *dev, uint32_t noc, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes,
                    uint32_t stream, uint32_t count);

    /* On an Ethernet core. Only ask for a send or bump when the link is ready: neither checks the queue itself.
     * A send takes bytes, a multiple of 16. */
    bool (*link_ready)(tt_dev *dev);
    void (*link_send)(tt_dev *dev, uint32_t to, uint32_t from, uint32_t bytes);
    void (*link_bump)(tt_dev *dev, uint32_t stream, uint32_t amount);
} tt_dev_calls;

/* The kernels write TT_DEV(write, dev, ...), which in the firmware is a call of the inline tt_dev_write(dev, ...). */
#define TT_DEV(call, ...) (TT_DEV_FIRST(__VA_ARGS__, 0)->calls->call(__VA_ARGS__))
#define TT_DEV_FIRST(first, ...) (first)

static inline bool tt_dev_has_coprocessor(const tt_dev *dev) {
    return dev->calls->has_coprocessor;
}

/* The core's own L1, as it is now: on a chip that caches L1, call it again after another has written. */
static inline void *tt_dev_l1(tt_dev *dev, uint32_t address) {
    return dev->l1 + address;
}

/* Comes between the core's own stores and a transfer that reads them. */
static inline void tt_dev_settle(tt_dev *dev) {
    (void)dev;
}

/* A stream of the core's own, in the form that is quickest to read. */
typedef uint32_t tt_stream_name;

static inline tt_stream_name tt_stream_named(uint32_t stream) {
    return stream;
}

static inline uint32_t tt_dev_look(tt_dev *dev, tt_stream_name stream) {
    return dev->calls->stream(dev, stream);
}

#endif
#endif
