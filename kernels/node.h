/* Programs name the places on a chip's NoC by node number, which means the same on every chip and back end. */
#ifndef TT_KERNELS_NODE_H
#define TT_KERNELS_NODE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TT_GRID_PITCH = 16, /* the worker at logical (x, y) is node x + 16 * y */
    TT_FIRST_ETHERNET = 160,
    TT_ETHERNET_CHANNELS = 16,
    TT_FIRST_DRAM = 176,
    TT_DRAM_PORTS = 3, /* a bank has a node for each of its ports, and the same memory is behind all three */
    TT_DRAM_BANKS = 12,
    TT_NODES = TT_FIRST_DRAM + TT_DRAM_BANKS * TT_DRAM_PORTS,

    TT_NOC_ALIGNMENT = 16,   /* the two addresses of a transfer agree modulo this, */
    TT_BUFFER_ALIGNMENT = 64 /* or for a read from DRAM modulo a divisor of this */
};

static inline uint32_t tt_worker_node(uint32_t x, uint32_t y) {
    return x + TT_GRID_PITCH * y;
}

static inline uint32_t tt_dram_node(uint32_t bank, uint32_t port) {
    return TT_FIRST_DRAM + bank * TT_DRAM_PORTS + port;
}

static inline bool tt_is_worker(uint32_t node) {
    return node < TT_FIRST_ETHERNET;
}

static inline bool tt_is_dram(uint32_t node) {
    return node >= TT_FIRST_DRAM;
}

static inline uint32_t tt_dram_bank(uint32_t node) {
    return (node - TT_FIRST_DRAM) / TT_DRAM_PORTS;
}

/* The one node that stands for the memory behind `node`: for DRAM, the bank's port 0. */
static inline uint32_t tt_memory_node(uint32_t node) {
    return tt_is_dram(node) ? tt_dram_node(tt_dram_bank(node), 0) : node;
}

#endif
