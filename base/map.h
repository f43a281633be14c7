/* A hash table from byte strings to indices, in an arena. A zeroed map is empty. */
#ifndef TT_BASE_MAP_H
#define TT_BASE_MAP_H

#include "base/arena.h"
#include "base/arithmetic.h"

typedef struct tt_map {
    struct tt_map_entry *entries;
    size_t count, capacity;
} tt_map;

/* TT_NONE if the key is absent. */
uint32_t tt_map_find(const tt_map *map, const void *key, size_t size);

/* If the key is there, `*value` becomes its value. Otherwise a copy of the key is added, with `*value`. */
tt_status tt_map_intern(tt_map *map, tt_arena *arena, const void *key, size_t size, uint32_t *value);

#endif
