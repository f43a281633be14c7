/* The chips that can be reached from a bus, and the links between them. */
#ifndef TT_HAL_CARD_CLUSTER_H
#define TT_HAL_CARD_CLUSTER_H

#include "hal/card/tunnel.h"
#include "kernels/firmware/registers.h"

/* The PCIe devices come first, in their order; then the chips behind them, in the order of their gateways. */
typedef struct tt_cluster {
    tt_bus *bus;
    uint32_t chip_count;
    struct tt_cluster_chip {
        uint64_t id;
        tt_link links[TT_ETHERNET_CHANNELS];
        tt_tunnel tunnel; /* unless it is a PCIe device */
    } chips[TT_MOST_CHIPS];
    tt_status failure; /* since the last wait */
} tt_cluster;

/* Follows the links that are up. `cluster` is zero but for its bus. */
tt_status tt_cluster_discover(tt_cluster *cluster);

/* Closes its bus, if it has one. */
void tt_cluster_close(tt_cluster *cluster);

tt_noc_name tt_node_name(tt_arch_id arch, uint32_t node, uint32_t noc);

/* As on a bus, but order only holds for each chip by itself. An address is a multiple of 4, and a write may spoil the
 * rest of its last word. */
void tt_cluster_read(tt_cluster *cluster, uint32_t chip, uint32_t node, uint32_t address, void *to, uint32_t bytes);
void tt_cluster_write(tt_cluster *cluster, uint32_t chip, uint32_t node, uint32_t address, const void *from,
                      uint32_t bytes);
void tt_cluster_set(tt_cluster *cluster, uint32_t chip, uint32_t node, uint32_t address, uint32_t word);
tt_status tt_cluster_wait(tt_cluster *cluster, uint32_t clocks);

#endif
