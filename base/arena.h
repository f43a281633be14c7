/* Memory that is freed all at once, and vectors that live in it. A zeroed arena or vector is empty. */
#ifndef TT_BASE_ARENA_H
#define TT_BASE_ARENA_H

#include "base/status.h"

typedef struct tt_arena {
    struct tt_arena_block *blocks;
    char *next;
    size_t left, total;
} tt_arena;

/* These return NULL when memory runs out. tt_arena_alloc zeroes, and aligns for any type. */
void *tt_arena_alloc(tt_arena *arena, size_t count, size_t size);
void *tt_arena_copy(tt_arena *arena, const void *bytes, size_t size);
char *tt_arena_string(tt_arena *arena, const char *string);
void tt_arena_release(tt_arena *arena);

/* As malloc, but asks for huge pages where the size is worth them. */
void *tt_allocate_large(size_t bytes);

/* Makes room for `wanted` items. `items` is the address of the vector's pointer. */
bool tt_arena_grow(tt_arena *arena, void *items, size_t count, size_t *capacity, size_t wanted, size_t size);

/* For a vector that lies apart, in a block of its own that goes with the arena. This gives it room for exactly `wanted`
 * items, and frees the room that it had. It must have grown in no other way, and no copy of it stays valid. */
bool tt_arena_resize(tt_arena *arena, void *items, size_t *capacity, size_t wanted, size_t size);

#define TT_VECTOR(type)                                                                                                \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                          \
        size_t count, capacity;                                                                                        \
    }

typedef TT_VECTOR(uint32_t) tt_ids;

/* The next five return tt_no_memory() from the function that uses them. Growing a vector moves its items. */
#define TT_NEW(arena, pointer, count)                                                                                  \
    do {                                                                                                               \
        (pointer) = tt_arena_alloc(arena, count, sizeof(__typeof__(*(pointer))));                                      \
        if (!(pointer))                                                                                                \
            return tt_no_memory();                                                                                     \
    } while (0)

#define TT_RESERVE(arena, vector, extra)                                                                               \
    do {                                                                                                               \
        if ((vector).count + (extra) > (vector).capacity &&                                                            \
            !tt_arena_grow(arena, &(vector).items, (vector).count, &(vector).capacity, (vector).count + (extra),       \
                           sizeof(__typeof__(*(vector).items))))                                                       \
            return tt_no_memory();                                                                                     \
    } while (0)

#define TT_PUSH(arena, vector, ...)                                                                                    \
    do {                                                                                                               \
        TT_RESERVE(arena, vector, 1);                                                                                  \
        (vector).items[(vector).count] = (__VA_ARGS__);                                                                \
        (vector).count++;                                                                                              \
    } while (0)

#define TT_RESIZE_APART(arena, vector, wanted)                                                                         \
    do {                                                                                                               \
        if (!tt_arena_resize(arena, &(vector).items, &(vector).capacity, wanted, sizeof(__typeof__(*(vector).items)))) \
            return tt_no_memory();                                                                                     \
    } while (0)

#define TT_RESERVE_APART(arena, vector, extra)                                                                         \
    do {                                                                                                               \
        if ((vector).count + (extra) > (vector).capacity)                                                              \
            TT_RESIZE_APART(arena, vector, (vector).count + (vector).count / 2 + (extra) + 4);                         \
    } while (0)

/* `item` points to each item in turn. The vector must not grow meanwhile. */
#define TT_EACH(item, vector) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                         \
    for (__auto_type item = (vector).items; item && item != (vector).items + (vector).count; item++)

#endif
