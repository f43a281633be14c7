/* All that the host asks of real or simulated chips on PCIe: read, write, and let time pass. */
#ifndef TT_HAL_CARD_BUS_H
#define TT_HAL_CARD_BUS_H

#include "hal/machine.h"

typedef struct tt_bus_address {
    uint32_t device;
    uint32_t xy; /* x | y << 6, on NoC 0 */
    uint32_t address;
} tt_bus_address;

/* Reads and writes happen in order, and at the latest in the next wait, which reports their failures too.
 * A write takes its bytes at once. The memory that a read fills must live until that wait. */
typedef struct tt_bus {
    tt_arch_id arch;
    uint32_t devices;
    void (*read)(struct tt_bus *bus, tt_bus_address from, void *to, uint32_t bytes);
    void (*write)(struct tt_bus *bus, tt_bus_address to, const void *from, uint32_t bytes);
    tt_status (*wait)(struct tt_bus *bus, uint32_t clocks); /* The time passes after them. */
    void (*close)(struct tt_bus *bus);
} tt_bus;

#endif
