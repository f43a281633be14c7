#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arithmetic.h"

enum { ALIGNMENT = 16, SMALLEST_BLOCK = 16 << 10, LARGEST_BLOCK = 8 << 20 };

struct tt_arena_block {
    struct tt_arena_block *previous, *next;
    _Alignas(ALIGNMENT) char bytes[];
};

void *tt_allocate_large(size_t bytes) {
    enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };
    char *memory = malloc(bytes);
    const size_t skipped = -(uintptr_t)memory % PAGE;
    if (memory && bytes >= 2 * HUGE_PAGE)
        (void)madvise(memory + skipped, bytes - skipped, MADV_HUGEPAGE); /* Only a hint. */
    return memory;
}

static void link_block(tt_arena *arena, struct tt_arena_block *block) {
    block->previous = NULL;
    block->next = arena->blocks;
    if (block->next)
        block->next->previous = block;
    arena->blocks = block;
}

static void unlink_block(tt_arena *arena, struct tt_arena_block *block) {
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

static void *take(tt_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    size_t taken = tt_round_up(bytes + 1, ALIGNMENT); /* The spare byte lets AddressSanitizer see an overrun. */
    if (taken > arena->left) {
        size_t usual = tt_min(tt_max(arena->total, SMALLEST_BLOCK), LARGEST_BLOCK);
        bool alone = taken > usual / 4;
        size_t room = alone ? taken : usual;
        struct tt_arena_block *block = tt_allocate_large(sizeof *block + room);
        if (!block)
            return NULL;
        link_block(arena, block);
        arena->total += room;
        ASAN_POISON_MEMORY_REGION(block->bytes, room);
        if (alone) {
            ASAN_UNPOISON_MEMORY_REGION(block->bytes, bytes);
            return block->bytes;
        }
        arena->next = block->bytes;
        arena->left = room;
    }
    char *result = arena->next;
    arena->next += taken;
    arena->left -= taken;
    ASAN_UNPOISON_MEMORY_REGION(result, bytes);
    return result;
}

void *tt_arena_alloc(tt_arena *arena, size_t count, size_t size) {
    void *result = take(arena, count, size);
    return result ? memset(result, 0, count * size) : NULL;
}

void *tt_arena_copy(tt_arena *arena, const void *bytes, size_t size) {
    void *result = take(arena, 1, size);
    return result && size ? memcpy(result, bytes, size) : result;
}

char *tt_arena_string(tt_arena *arena, const char *string) {
    return tt_arena_copy(arena, string, strlen(string) + 1);
}

bool tt_arena_grow(tt_arena *arena, void *items, size_t count, size_t *capacity, size_t wanted, size_t size) {
    size_t larger = tt_max(tt_max(wanted, 2 * *capacity), 4);
    void *old = NULL, *moved = take(arena, larger, size);
    if (!moved)
        return false;
    memcpy(&old, items, sizeof old);
    if (count)
        memcpy(moved, old, count * size);
    memcpy(items, &moved, sizeof moved);
    *capacity = larger;
    return true;
}

bool tt_arena_resize(tt_arena *arena, void *items, size_t *capacity, size_t wanted, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(wanted, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return false;
    char *room = NULL;
    memcpy(&room, items, sizeof room);
    struct tt_arena_block *block = room ? (struct tt_arena_block *)room - 1 : NULL;
    if (block)
        unlink_block(arena, block);
    if (bytes) {
        struct tt_arena_block *moved = realloc(block, sizeof *block + bytes);
        if (moved || block)
            link_block(arena, moved ? moved : block);
        if (!moved)
            return false;
        room = moved->bytes;
    } else {
        free(block);
        room = NULL;
    }
    memcpy(items, &room, sizeof room);
    *capacity = wanted;
    return true;
}

void tt_arena_release(tt_arena *arena) {
    for (struct tt_arena_block *block = arena->blocks, *next = NULL; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (tt_arena){0};
}
