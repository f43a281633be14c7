/* The firmware that the library carries. */
#ifndef TT_HAL_CARD_FIRMWARE_H
#define TT_HAL_CARD_FIRMWARE_H

#include "hal/machine.h"

typedef enum tt_firmware { TT_WORKER_FIRMWARE, TT_TENSIX_FIRMWARE, TT_ETHERNET_FIRMWARE, TT_FIRMWARES } tt_firmware;

typedef struct tt_code_segment {
    uint32_t address, bytes; /* in L1 */
    const void *data;
} tt_code_segment;

/* False past the last. */
bool tt_firmware_segment(tt_arch_id arch, tt_firmware firmware, uint32_t index, tt_code_segment *segment);

#endif
