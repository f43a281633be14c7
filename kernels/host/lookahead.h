/* Memory that the maths will want soon. Its routines ask for a little of it at each step, so that it arrives while they
 * work: asked for all at once, most would be dropped. */
#ifndef TT_KERNELS_HOST_LOOKAHEAD_H
#define TT_KERNELS_HOST_LOOKAHEAD_H

#include "kernels/host/math.h"
#include "kernels/host/points.h"

enum { TT_PIECE = 4 * TT_CACHE_LINE, TT_MOST_PIECES = 512 };

typedef struct tt_lookahead {
    uint32_t next, count, pace; /* in pieces */
    const uint8_t *pieces[TT_MOST_PIECES];

    /* How far it has come in the reads that follow the block. */
    const tt_host_read *read, *reads_end;
    uint64_t read_bytes, work;
    tt_pairs batch;
    uint32_t byte;
    tt_points points;
} tt_lookahead;

/* The block is `work` units long. */
void tt_lookahead_start(tt_lookahead *it, const tt_host_feeds *feeds, uint64_t work);

/* For the next `work` units: adds their share of the reads, and spreads all over `steps` calls of tt_look_ahead. */
void tt_lookahead_spread(tt_lookahead *it, uint32_t work, uint32_t steps);

static inline void tt_lookahead_clear(tt_lookahead *it) {
    it->next = it->count = 0;
}

/* A piece at each `pitch` bytes of a range, as far as there is room. */
static inline void tt_lookahead_add(tt_lookahead *it, const uint8_t *start, size_t bytes, size_t pitch) {
    uint32_t count = it->count;
    for (size_t at = 0; at < bytes && count < TT_MOST_PIECES; at += pitch)
        it->pieces[count++] = start + at;
    it->count = count;
}

static inline bool tt_looks_ahead(const tt_lookahead *it) {
    return it->next < it->count;
}

static inline void tt_look_ahead(tt_lookahead *it) {
    uint32_t next = it->next;
    for (const uint32_t end = (uint32_t)tt_least(next + it->pace, it->count); next < end; next++) {
        const uint8_t *piece = it->pieces[next];
        tt_prefetch(piece);
        tt_prefetch(piece + TT_PIECE / 4);
        tt_prefetch(piece + TT_PIECE / 2);
        tt_prefetch(piece + TT_PIECE / 4 * 3);
    }
    it->next = next;
}

#endif
