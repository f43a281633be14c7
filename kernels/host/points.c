#include "kernels/host/points.h"

static inline tt_spot spot_of(const tt_host_place *side, size_t chunks, size_t bytes) {
    const tt_place *place = &side->place;
    if (!place->banks)
        return (tt_spot){side->scale * (bytes + chunks * place->chunk_bytes), 0};
    if (chunks < place->banks)
        return (tt_spot){bytes, (uint32_t)chunks};
    return (tt_spot){bytes + (size_t)((uint32_t)chunks / place->banks) * place->chunk_bytes,
                     (uint32_t)chunks % place->banks};
}

static inline tt_spot advanced(const tt_place *place, tt_spot at, tt_spot stride) {
    at.address += stride.address;
    at.bank += stride.bank;
    if (place->banks && at.bank >= place->banks) {
        at.bank -= place->banks;
        at.address += place->chunk_bytes;
    }
    return at;
}

/* Field by field: reading a structure whole just after its fields were set would wait for all earlier stores, which
 * here are those of the step before. */
static inline void start_level(struct tt_level *level, uint32_t count, tt_spot from, tt_spot to, tt_spot from_stride,
                               tt_spot to_stride) {
    level->count = count;
    level->index = 0;
    level->from = from;
    level->to = to;
    level->from_stride = from_stride;
    level->to_stride = to_stride;
}

void tt_points_start(tt_points *points, const tt_step *step, const tt_host_place *from, const tt_host_place *to) {
    tt_spot source = spot_of(from, from->place.chunk, from->place.address);
    tt_spot result = spot_of(to, to->place.chunk, to->place.address);
    uint32_t end = 0;
    points->from = from;
    points->to = to;
    points->finished = false;
    for (const tt_loop *loop = step->loops; loop < step->loops + step->loop_count; loop++) {
        points->finished |= !loop->count;
        if (loop->count > 1)
            start_level(&points->levels[end++], loop->count, source, result,
                        spot_of(from, loop->from.chunks, loop->from.bytes),
                        spot_of(to, loop->to.chunks, loop->to.bytes));
    }
    /* So that a level is left when the caller has taken all the loops. */
    start_level(&points->levels[end], 1, source, result, (tt_spot){0}, (tt_spot){0});
    points->first = 0;
    points->end = end;
}

static bool stays_in_bank(const struct tt_level *level) {
    return !level->from_stride.bank && !level->to_stride.bank;
}

void tt_points_bring_in(tt_points *points, size_t bytes) {
    struct tt_level *levels = points->levels, *place = levels + stays_in_bank(levels);
    for (struct tt_level *level = levels; level < levels + points->end; level++) {
        if (!stays_in_bank(level) || level->from_stride.address != bytes)
            continue;
        for (const struct tt_level found = *level; level > place; level--) {
            level[0] = level[-1];
            level[-1] = found;
        }
        return;
    }
}

void tt_points_take_loop(tt_points *points, tt_span *span) {
    const struct tt_level *level = &points->levels[points->first];
    if (points->first == points->end || !stays_in_bank(level))
        return;
    points->first++;
    *span = (tt_span){level->count, level->from_stride.address, level->to_stride.address};
}

static inline tt_spot list_addresses(const tt_host_place *side, tt_spot at, tt_spot stride, uint8_t **addresses,
                                     size_t count) {
    tt_place place = side->place;
    uint8_t *const *memory = side->memory;
    if (stride.bank) {
        for (size_t i = 0; i < count; i++, at = advanced(&place, at, stride))
            addresses[i] = memory[place.nodes[at.bank]] + at.address;
        return at;
    }
    uint8_t *base = place.banks ? memory[place.nodes[at.bank]] : side->base;
    for (size_t i = 0; i < count; i++, at.address += stride.address)
        addresses[i] = base + at.address;
    return at;
}

/* Moves on in the levels outside the first; false after the last point. */
static bool carry(tt_points *points) {
    for (uint32_t i = points->first + 1; i < points->end; i++) {
        struct tt_level *level = &points->levels[i];
        if (++level->index == level->count)
            continue;
        level->from = advanced(&points->from->place, level->from, level->from_stride);
        level->to = advanced(&points->to->place, level->to, level->to_stride);
        for (struct tt_level *inner = &points->levels[points->first]; inner < level; inner++) {
            inner->index = 0;
            inner->from = level->from;
            inner->to = level->to;
        }
        return true;
    }
    return false;
}

bool tt_points_next(tt_points *points, tt_pairs *batch) {
    struct tt_level *level = &points->levels[points->first];
    size_t count = 0;
    while (!points->finished && count < TT_BATCH) {
        size_t some = tt_least(level->count - level->index, TT_BATCH - count);
        level->from = list_addresses(points->from, level->from, level->from_stride, points->sources + count, some);
        level->to = list_addresses(points->to, level->to, level->to_stride, points->results + count, some);
        level->index += (uint32_t)some;
        count += some;
        if (level->index == level->count)
            points->finished = !carry(points);
    }
    *batch = (tt_pairs){points->sources, points->results, count};
    return count > 0;
}
