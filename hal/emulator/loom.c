#include "hal/emulator/loom.h"

#include <stdlib.h>
#include <string.h>

enum {
    LINES = TT_PATCH_BYTES / TT_CACHE_LINE,
    FREE_PATTERN_BYTES = 1 << 20, /* Beyond these, */
    WOVEN_PER_PATTERN_BYTE = 8    /* patterns must earn their memory. */
};

/* The part of a strand that is in one patch. It has no padding, as it is hashed. */
typedef struct tt_stripe_shape {
    uintptr_t from;
    uint32_t from_stride;
    uint16_t to, size, count, to_stride;
    uint32_t fills;
} shape;

typedef struct tt_stripe {
    shape shape;
    uint32_t before; /* in its patch, counted from 1 */
} stripe;

typedef struct tt_open_patch {
    uint8_t *to;
    uint32_t *listed;     /* its place in `patch_at` */
    uint32_t last, count; /* of its stripes */
} open_patch;

/* ---- Strands into patches ---- */

static tt_status add_stripe(tt_loom *loom, const tt_strand *strand, size_t size, size_t count) {
    uint32_t *listed = &loom->patch_at[strand->node][strand->to / TT_PATCH_BYTES];
    const size_t to = strand->to % TT_PATCH_BYTES;
    if (!*listed) {
        TT_PUSH(loom->scratch, loom->patches, (open_patch){strand->buffer + strand->to - to, listed});
        *listed = (uint32_t)loom->patches.count;
    }
    open_patch *patch = &loom->patches.items[*listed - 1];
    const tt_span span = count > 1 ? strand->span : (tt_span){0};
    TT_PUSH(loom->scratch, loom->stripes,
            (stripe){{strand->from, (uint32_t)span.from, (uint16_t)to, (uint16_t)size, (uint16_t)count,
                      (uint16_t)span.to, strand->fills},
                     patch->last});
    patch->last = (uint32_t)loom->stripes.count;
    patch->count++;
    return TT_OK;
}

static uint32_t rotated(uintptr_t word, size_t bytes) {
    return (uint32_t)(((uint64_t)word << 32 | word) >> bytes % 4 * 8);
}

static tt_status add_long_run(tt_loom *loom, tt_strand run) {
    for (size_t some; run.size; run.size -= some, run.to += some) {
        some = tt_least(run.size, TT_PATCH_BYTES - run.to % TT_PATCH_BYTES);
        TT_TRY(add_stripe(loom, &run, some, 1));
        run.from = run.fills ? rotated(run.from, some) : run.from + some;
    }
    return TT_OK;
}

tt_status tt_loom_add(tt_loom *loom, tt_strand strand) {
    tt_span *span = &strand.span;
    loom->node_changes += !loom->stripes.count || strand.node != loom->node;
    loom->node = strand.node;
    if (!loom->patch_at[strand.node])
        TT_NEW(loom->scratch, loom->patch_at[strand.node], loom->largest_buffer / TT_PATCH_BYTES + 1);
    for (size_t runs; span->count;
         span->count -= runs, strand.from += runs * span->from, strand.to += runs * span->to) {
        const size_t room = TT_PATCH_BYTES - strand.to % TT_PATCH_BYTES;
        runs = strand.size > room                                   ? 1
               : strand.size + (span->count - 1) * span->to <= room ? span->count
                                                                    : (room - strand.size) / span->to + 1;
        TT_TRY(strand.size > room ? add_long_run(loom, strand) : add_stripe(loom, &strand, strand.size, runs));
    }
    return TT_OK;
}

/* ---- Patterns ---- */

typedef struct draft {
    tt_stitch stitch;
    bool is_filled;
    uintptr_t from;
    const tt_stitch *kept;
} draft;

static bool add_fill(draft *line, uint32_t word) {
    const bool agrees = !line->is_filled || line->stitch.ground == word;
    line->is_filled = true;
    line->stitch.ground = word;
    return agrees;
}

static bool add_pick(tt_stitch *line, uint64_t mask, uintptr_t from) {
    uint32_t i = 0;
    while (i < line->pick_count && line->picks[i].from != from)
        i++;
    if (i == TT_MOST_PICKS)
        return false;
    if (i == line->pick_count)
        line->picks[line->pick_count++] = (tt_pick){0, from};
    line->picks[i].mask |= mask;
    return true;
}

static bool draw_stripe(draft *lines, const shape *it) {
    bool fits = true;
    for (size_t run = 0; run < it->count; run++) {
        const size_t start = it->to + run * it->to_stride, end = start + it->size;
        for (size_t at = start, some; at < end; at += some) {
            draft *line = &lines[at / TT_CACHE_LINE];
            const size_t lead = at % TT_CACHE_LINE;
            some = tt_least(end - at, TT_CACHE_LINE - lead);
            const uint64_t mask = UINT64_MAX >> (TT_CACHE_LINE - some) << lead;
            line->stitch.mask |= mask;
            fits &= it->fills ? add_fill(line, rotated(it->from, -start))
                              : add_pick(&line->stitch, mask, it->from + run * it->from_stride + (at - start) - lead);
        }
    }
    return fits;
}

/* The line's source becomes its first pick's. */
static tt_status keep_stitch(tt_loom *loom, draft *line) {
    tt_stitch *stitch = &line->stitch;
    const size_t bytes = offsetof(tt_stitch, picks) + stitch->pick_count * sizeof(tt_pick);
    line->from = stitch->picks[0].from;
    for (uint32_t i = 0; i < stitch->pick_count; i++)
        stitch->picks[i].from -= line->from;
    uint32_t index = (uint32_t)loom->stitches.count;
    TT_TRY(tt_map_intern(&loom->known_stitches, loom->scratch, stitch, bytes, &index));
    if (index == loom->stitches.count) {
        TT_PUSH(loom->scratch, loom->stitches, tt_arena_copy(loom->kept, stitch, sizeof *stitch));
        loom->pattern_bytes += sizeof *stitch;
    }
    line->kept = loom->stitches.items[index];
    return line->kept ? TT_OK : tt_no_memory();
}

/* Of the stripes in `key`; NULL if they cannot be woven. */
static tt_status add_pattern(tt_loom *loom) {
    draft lines[LINES] = {0};
    TT_PUSH(loom->scratch, loom->patterns, NULL);
    TT_EACH (it, loom->key)
        if (!draw_stripe(lines, it))
            return TT_OK;
    for (draft *line = lines; line < lines + LINES; line++)
        if (line->stitch.mask)
            TT_TRY(keep_stitch(loom, line));
    union {
        tt_lines first;
        uint8_t room[(LINES + 1) * (sizeof(tt_lines) + sizeof(struct tt_line_place))];
    } pattern = {.room = {0}};
    tt_lines *next = &pattern.first;
    for (size_t first = 0; first < LINES; first++, next = next->count ? (tt_lines *)tt_next_lines(next) : next) {
        next->stitch = lines[first].kept;
        for (size_t i = first; i < LINES && next->stitch; i++) {
            if (lines[i].kept == next->stitch) {
                next->places[next->count++] = (struct tt_line_place){lines[i].from, i * TT_CACHE_LINE};
                lines[i].kept = NULL;
            }
        }
    }
    const size_t bytes = (size_t)((uint8_t *)(next + 1) - pattern.room);
    loom->pattern_bytes += bytes;
    const tt_lines *kept = loom->patterns.items[loom->patterns.count - 1] = tt_arena_copy(loom->kept, &pattern, bytes);
    return kept ? TT_OK : tt_no_memory();
}

/* Leaves its pattern NULL if there is to be none. */
static tt_status close_patch(tt_loom *loom, const open_patch *open, tt_patch *patch) {
    *patch = (tt_patch){0, open->to};
    loom->key.count = 0;
    TT_RESERVE(loom->scratch, loom->key, open->count);
    for (uint32_t next = open->last; next; next = loom->stripes.items[next - 1].before) {
        shape *it = &loom->key.items[loom->key.count++];
        *it = loom->stripes.items[next - 1].shape;
        if (!it->fills) {
            patch->from = patch->from ? patch->from : it->from;
            it->from -= patch->from;
        }
        loom->woven_bytes += (size_t)it->size * it->count;
    }
    if (loom->pattern_bytes > FREE_PATTERN_BYTES + loom->woven_bytes / WOVEN_PER_PATTERN_BYTE)
        return TT_OK;
    uint32_t index = (uint32_t)loom->patterns.count;
    TT_TRY(
        tt_map_intern(&loom->known_patterns, loom->scratch, loom->key.items, loom->key.count * sizeof(shape), &index));
    if (index == loom->patterns.count)
        TT_TRY(add_pattern(loom));
    patch->pattern = loom->patterns.items[index];
    return TT_OK;
}

static int by_result(const void *a, const void *b) {
    const uint8_t *first = ((const tt_patch *)a)->to, *second = ((const tt_patch *)b)->to;
    return (first > second) - (first < second);
}

tt_status tt_loom_finish(tt_loom *loom, tt_weave *weave) {
    tt_patch *patches = NULL;
    size_t count = 0;
    bool woven = true;
    TT_NEW(loom->kept, patches, loom->patches.count);
    TT_EACH (open, loom->patches) {
        *open->listed = 0;
        if (woven)
            TT_TRY(close_patch(loom, open, &patches[count]));
        woven = woven && patches[count++].pattern;
    }
    /* Patches of several banks are in the order of the moves, which keeps what they share of the source in cache. */
    if (loom->node_changes < 2)
        qsort(patches, count, sizeof *patches, by_result);
    *weave = (tt_weave){patches, woven ? count : 0};
    loom->stripes.count = loom->patches.count = loom->node_changes = 0;
    return TT_OK;
}
