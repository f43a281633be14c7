/* The addresses of a step's points, a batch at a time, so that the routines know nothing of banks or nests of loops and
 * can see what they will read next. */
#ifndef TT_KERNELS_HOST_POINTS_H
#define TT_KERNELS_HOST_POINTS_H

#include "kernels/host/routines.h"
#include "kernels/host/step.h"

enum { TT_BATCH = 256 };

/* A position in a place, or a stride. */
typedef struct tt_spot {
    size_t address, bank;
} tt_spot;

static inline tt_spot tt_spot_of(const tt_host_place *side, size_t chunks, size_t bytes) {
    const tt_place *place = &side->place;
    if (!place->banks)
        return (tt_spot){side->scale * (bytes + chunks * place->chunk_bytes), 0};
    if (chunks < place->banks)
        return (tt_spot){bytes, (uint32_t)chunks};
    return (tt_spot){bytes + (size_t)((uint32_t)chunks / place->banks) * place->chunk_bytes,
                     (uint32_t)chunks % place->banks};
}

static inline uint8_t *tt_bank_base(const tt_host_place *side, size_t bank) {
    return side->place.banks ? side->memory[side->place.nodes[bank]] : side->base;
}

typedef struct tt_points {
    const tt_host_place *from, *to;
    struct tt_level {
        uint32_t count, index;
        tt_spot from, to; /* with the loops inside this one at their start */
        tt_spot from_stride, to_stride;
    } levels[TT_MOST_LOOPS + 1];
    uint32_t first, end; /* the levels that are left to walk */
    bool finished;
    uint8_t *sources[TT_BATCH], *results[TT_BATCH];
} tt_points;

/* The places must outlive the walk. */
void tt_points_start(tt_points *points, const tt_step *step, const tt_host_place *from, const tt_host_place *to);

/* Before the first batch: if a loop stays in one bank and steps through the source by `bytes`, moves it inward, to
 * where the second call of tt_points_take_loop finds it at the latest. */
void tt_points_bring_in(tt_points *points, size_t bytes);

/* Before the first batch: reorders as many inner loops as have `most` points together, so that those that stay in one
 * bank come first, and the longest of either kind first. */
void tt_points_lengthen(tt_points *points, size_t most);

/* Before the first batch: leaves the innermost loop to the caller, if it stays in one bank on both sides. Otherwise the
 * span is left as it is. */
void tt_points_take_loop(tt_points *points, tt_span *span);

/* False after the last. The batch lasts until the next call. */
bool tt_points_next(tt_points *points, tt_pairs *batch);

#endif
