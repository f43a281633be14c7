#include "kernels/host/points.h"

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
    tt_spot source = tt_spot_of(from, from->place.chunk, from->place.address);
    tt_spot result = tt_spot_of(to, to->place.chunk, to->place.address);
    uint32_t end = 0;
    points->from = from;
    points->to = to;
    points->finished = false;
    for (const tt_loop *loop = step->loops; loop < step->loops + step->loop_count; loop++) {
        points->finished |= !loop->count;
        if (loop->count > 1)
            start_level(&points->levels[end++], loop->count, source, result,
                        tt_spot_of(from, loop->from.chunks, loop->from.bytes),
                        tt_spot_of(to, loop->to.chunks, loop->to.bytes));
    }
    /* So that a level is left when the caller has taken all the loops. */
    start_level(&points->levels[end], 1, source, result, (tt_spot){0}, (tt_spot){0});
    points->first = 0;
    points->end = end;
}

static bool stays_in_bank(const struct tt_level *level) {
    return !level->from_stride.bank && !level->to_stride.bank;
}

/* Before the first batch, levels differ in nothing else. */
static inline void swap_inward(struct tt_level *level) {
    const uint32_t count = level->count;
    const tt_spot from = level->from_stride, to = level->to_stride;
    level->count = level[-1].count;
    level->from_stride = level[-1].from_stride;
    level->to_stride = level[-1].to_stride;
    level[-1].count = count;
    level[-1].from_stride = from;
    level[-1].to_stride = to;
}

void tt_points_bring_in(tt_points *points, size_t bytes) {
    struct tt_level *levels = points->levels, *place = levels + stays_in_bank(levels);
    for (struct tt_level *level = levels; level < levels + points->end; level++) {
        if (!stays_in_bank(level) || level->from_stride.address != bytes)
            continue;
        for (; level > place; level--)
            swap_inward(level);
        return;
    }
}

static bool goes_inside(const struct tt_level *level, const struct tt_level *other) {
    return stays_in_bank(level) == stays_in_bank(other) ? level->count > other->count : stays_in_bank(level);
}

void tt_points_lengthen(tt_points *points, size_t most) {
    struct tt_level *first = points->levels + points->first;
    for (struct tt_level *next = first; next < points->levels + points->end && next->count <= most; next++) {
        most /= next->count;
        for (struct tt_level *level = next; level > first && goes_inside(level, level - 1); level--)
            swap_inward(level);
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
    uint8_t *base = tt_bank_base(side, at.bank);
    for (size_t i = 0; i < count; i++, at.address += stride.address)
        addresses[i] = base + at.address;
    return at;
}

/* Moves on in the levels from `outer` on; false after the last point. */
static bool carry(tt_points *points, uint32_t outer) {
    for (uint32_t i = outer; i < points->end; i++) {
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

/* The batch's last `some` points are all of the first level. While the levels outside it are at their start, stay in
 * their banks and have room, they only add a stride to those. Returns the first level that does not. */
static inline uint32_t repeat_points(tt_points *points, size_t *count, size_t some) {
    uint32_t i = points->first + 1;
    const size_t start = *count - some;
    uint8_t **sources = points->sources + start, **results = points->results + start;
    for (; i < points->end; i++) {
        const struct tt_level *level = &points->levels[i];
        const size_t all = some * level->count, from = level->from_stride.address, to = level->to_stride.address;
        if (level->index || !stays_in_bank(level) || start + all > TT_BATCH)
            break;
        for (size_t at = some; at < all; at++) {
            sources[at] = sources[at - some] + from;
            results[at] = results[at - some] + to;
        }
        some = all;
    }
    *count = start + some;
    return i;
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
            points->finished =
                !carry(points, some == level->count ? repeat_points(points, &count, some) : points->first + 1);
    }
    *batch = (tt_pairs){points->sources, points->results, count};
    return count > 0;
}
