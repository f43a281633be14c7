#include "base/map.h"

#include <string.h>
#include <xxhash.h>

struct tt_map_entry {
    const void *key; /* NULL in a free entry */
    size_t size;
    uint32_t hash, value;
};

static struct tt_map_entry *locate(const tt_map *map, const void *key, size_t size, uint32_t hash) {
    for (size_t i = hash;; i++) {
        struct tt_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->size == size && !memcmp(entry->key, key, size)))
            return entry;
    }
}

uint32_t tt_map_find(const tt_map *map, const void *key, size_t size) {
    if (!map->count)
        return TT_NONE;
    const struct tt_map_entry *entry = locate(map, key, size, (uint32_t)XXH3_64bits(key, size));
    return entry->key ? entry->value : TT_NONE;
}

static tt_status grow(tt_map *map, tt_arena *arena) {
    tt_map larger = {.count = map->count, .capacity = tt_max(16, 2 * map->capacity)};
    TT_NEW(arena, larger.entries, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++) {
        const struct tt_map_entry *entry = &map->entries[i];
        if (entry->key)
            *locate(&larger, entry->key, entry->size, entry->hash) = *entry;
    }
    *map = larger;
    return TT_OK;
}

tt_status tt_map_intern(tt_map *map, tt_arena *arena, const void *key, size_t size, uint32_t *value) {
    if (2 * map->count >= map->capacity)
        TT_TRY(grow(map, arena));
    uint32_t hash = (uint32_t)XXH3_64bits(key, size);
    struct tt_map_entry *entry = locate(map, key, size, hash);
    if (!entry->key) {
        const void *copy = tt_arena_copy(arena, key, size);
        if (!copy)
            return tt_no_memory();
        *entry = (struct tt_map_entry){copy, size, hash, *value};
        map->count++;
    }
    *value = entry->value;
    return TT_OK;
}
