#include "scheduler/join.h"

#include <stdlib.h>
#include <string.h>

#include "scheduler/work.h"

enum { LARGE_PIECE = 64 << 10 };

typedef TT_VECTOR(tt_piece **) slots;

/* A transfer is left as it is, for its parts to be steered. */
static bool is_joinable(const tt_piece *piece) {
    return piece->kind != TT_TILES && piece->rank < TT_MOST_LOOPS &&
           !(tt_piece_is_plain(piece) && tt_piece_is_aligned(piece, TT_NOC_ALIGNMENT));
}

static int compare_words(const uint32_t *a, const uint32_t *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

enum { KEY_WORDS = 9 };

/* With their loops, what two pieces must have in common. The source decides the kind and types. */
static void make_key(const tt_piece *piece, uint32_t *key) {
    const uint32_t words[KEY_WORDS] = {piece->source ? piece->source->tensor.id : TT_NONE,
                                       piece->value,
                                       piece->units[TT_RESULT],
                                       piece->types[TT_RESULT],
                                       piece->rank,
                                       piece->start.from.chunks,
                                       piece->start.to.chunks,
                                       piece->start.from.bytes % TT_BUFFER_ALIGNMENT,
                                       piece->start.to.bytes % TT_BUFFER_ALIGNMENT};
    memcpy(key, words, sizeof words);
}

static int compare_shapes(const tt_piece *a, const tt_piece *b) {
    uint32_t keys[2][KEY_WORDS];
    make_key(a, keys[0]);
    make_key(b, keys[1]);
    const int order = compare_words(keys[0], keys[1], KEY_WORDS);
    return order ? order : memcmp(a->loops, b->loops, a->rank * sizeof(tt_loop));
}

static int compare_slots(const void *left, const void *right) {
    const tt_piece *a = **(tt_piece * *const *)left, *b = **(tt_piece * *const *)right;
    const int order = compare_shapes(a, b);
    return order ? order : compare_words(&a->start.to.bytes, &b->start.to.bytes, 1);
}

/* Joins neighbours in the sorted slots. Those that are left are the new pieces, which may be joined again. */
static tt_status join_pairs(tt_arena *arena, slots *open) {
    size_t joined = 0;
    qsort(open->items, open->count, sizeof *open->items, compare_slots);
    for (size_t i = 0; i + 1 < open->count; i++) {
        const tt_piece *a = *open->items[i], *b = *open->items[i + 1];
        if (compare_shapes(a, b) || b->start.from.bytes < a->start.from.bytes || !is_joinable(a))
            continue;
        tt_piece both;
        tt_piece_copy(&both, a);
        both.loops[both.rank++] =
            (tt_loop){2, {0, b->start.from.bytes - a->start.from.bytes}, {0, b->start.to.bytes - a->start.to.bytes}};
        tt_piece_tidy(&both, TT_RESULT);
        tt_piece **slot = open->items[i++];
        *open->items[i] = NULL;
        *slot = tt_piece_keep(arena, &both);
        if (!*slot)
            return tt_no_memory();
        open->items[joined++] = slot;
    }
    open->count = joined;
    return TT_OK;
}

/* Other pieces are dealt to the workers, where a small one is a share of its own. */
static bool has_its_cores(const tt_vertex *leader, const tt_piece *piece) {
    const tt_bits own = tt_bits_of(piece->source ? piece->source->tensor.chip : leader->tensor.chip);
    return !leader->tensor.workers.count && tt_bits_within(&leader->round.chips, &own) &&
           (tt_has_owners(tt_storage_of(leader)) || (piece->source && tt_has_owners(tt_storage_of(piece->source))));
}

tt_status tt_join_pieces(const tt_vertex *leader, tt_arena *arena, tt_pieces *pieces) {
    slots open = {0};
    TT_EACH (piece, *pieces)
        if (is_joinable(*piece) && (has_its_cores(leader, *piece) || tt_piece_bytes(*piece) >= LARGE_PIECE))
            TT_PUSH(arena, open, piece);
    while (open.count > 1)
        TT_TRY(join_pairs(arena, &open));
    size_t count = 0;
    TT_EACH (piece, *pieces)
        if (*piece)
            pieces->items[count++] = *piece;
    pieces->count = count;
    return TT_OK;
}
