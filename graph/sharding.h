/* Where a tensor is to lie, as far as that has been said. */
#ifndef TT_GRAPH_SHARDING_H
#define TT_GRAPH_SHARDING_H

#include "graph/graph.h"
#include "graph/type.h"

/* A logical core; in DRAM, x is the bank and y is 0. */
typedef struct tt_core {
    uint8_t x, y;
} tt_core;

typedef struct tt_cores {
    const tt_core *items;
    uint32_t count;
} tt_cores;

typedef struct tt_memory_config {
    bool has_layout, has_buffer_type;
    tt_memory_layout layout;
    tt_buffer_type buffer_type;
    uint32_t shard_rank; /* 0 without a shard_spec; at least 2 with one */
    uint32_t shard[TT_MAX_RANK];
    tt_cores cores; /* in the order that shards are dealt to them */
} tt_memory_config;

static inline bool tt_memory_is_pinned(const tt_memory_config *config) {
    return config->has_layout || config->has_buffer_type;
}

/* Reads an item's "memory_config", and checks it against the type of its tensor. */
tt_status tt_memory_config_read(const tt_item *item, const tt_type *type, tt_arena *arena, tt_memory_config *config);

/* The cores of a list of ranges, in order. */
tt_status tt_cores_read(const tt_value *grid, tt_orientation orientation, tt_arena *arena, tt_cores *cores);

#endif
