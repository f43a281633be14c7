#include <criterion/criterion.h>

#include "base/arena.h"

enum { VECTORS = 5, ITEMS = 3000 };

static tt_status fill(tt_arena *arena, tt_ids *vectors) {
    for (uint32_t i = 0; i < VECTORS * ITEMS; i++) {
        tt_ids *vector = &vectors[i % VECTORS];
        char *between = NULL;
        TT_RESERVE_APART(arena, *vector, 1);
        vector->items[vector->count++] = i;
        TT_NEW(arena, between, 40);
    }
    return TT_OK;
}

static tt_status resize(tt_arena *arena, tt_ids *vector, size_t wanted) {
    TT_RESIZE_APART(arena, *vector, wanted);
    return TT_OK;
}

Test(arena, vectors_that_lie_apart_keep_their_items) {
    tt_arena arena = {0};
    tt_ids vectors[VECTORS] = {0};
    cr_assert_null(fill(&arena, vectors));
    cr_assert_null(resize(&arena, &vectors[0], 0));
    cr_expect(!vectors[0].items && !vectors[0].capacity);
    cr_assert_null(resize(&arena, &vectors[1], ITEMS));
    cr_expect_eq(vectors[1].capacity, ITEMS);
    cr_expect_eq(tt_status_code(resize(&arena, &vectors[2], SIZE_MAX / 2)), TT_NO_MEMORY);
    for (uint32_t v = 1; v < VECTORS; v++)
        for (uint32_t i = 0; i < ITEMS; i++)
            cr_assert_eq(vectors[v].items[i], i * VECTORS + v);
    tt_arena_release(&arena);
}
