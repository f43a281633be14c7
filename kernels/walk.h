/* Stepping through nests of loops and across banks, for the kernels and for whatever implements a device. */
#ifndef TT_KERNELS_WALK_H
#define TT_KERNELS_WALK_H

#include "kernels/command.h"

typedef struct tt_offsets {
    tt_offset from, to;
} tt_offsets;

static inline uint32_t tt_point_count(const tt_loop *loops, uint32_t count) {
    uint32_t points = 1;
    for (uint32_t i = 0; i < count; i++)
        points *= loops[i].count;
    return points;
}

/* `times` may stand for a negative number: all of this is modulo 2^32. */
static inline void tt_advance(tt_offsets *at, const tt_loop *loop, uint32_t times) {
    at->from.chunks += times * loop->from.chunks;
    at->from.bytes += times * loop->from.bytes;
    at->to.chunks += times * loop->to.chunks;
    at->to.bytes += times * loop->to.bytes;
}

static inline tt_offsets tt_point_at(const tt_loop *loops, uint32_t count, uint32_t point) {
    tt_offsets at = {{0, 0}, {0, 0}};
    for (uint32_t i = 0; i < count && point; point /= loops[i++].count)
        tt_advance(&at, &loops[i], point % loops[i].count);
    return at;
}

/* Visits the points of a step's loops in order, without dividing. Zeroed, it stands at the first. */
typedef struct tt_odometer {
    tt_offsets at;
    uint32_t index[TT_MOST_LOOPS];
} tt_odometer;

/* Moves on in loops `first` and outward; false after the last point. */
static inline bool tt_odometer_next(tt_odometer *odometer, const tt_step *step, uint32_t first) {
    for (uint32_t i = first; i < step->loop_count; i++) {
        const tt_loop *loop = &step->loops[i];
        if (++odometer->index[i] < loop->count) {
            tt_advance(&odometer->at, loop, 1);
            return true;
        }
        tt_advance(&odometer->at, loop, 1 - loop->count);
        odometer->index[i] = 0;
    }
    return false;
}

/* Loop `index` of a step, which beyond its last runs once. */
static inline tt_loop tt_step_loop(const tt_step *step, uint32_t index) {
    return index < step->loop_count ? step->loops[index] : (tt_loop){1, {0, 0}, {0, 0}};
}

/* A position in a place that has banks, which moves by a fixed stride without dividing. */
typedef struct tt_cursor {
    uint32_t bank, address;
    uint32_t bank_step, address_step;
} tt_cursor;

static inline tt_cursor tt_cursor_at(const tt_place *place, tt_offset at, tt_offset stride) {
    uint32_t chunk = place->chunk + at.chunks;
    return (tt_cursor){chunk % place->banks, place->address + at.bytes + chunk / place->banks * place->chunk_bytes,
                       stride.chunks % place->banks, stride.bytes + stride.chunks / place->banks * place->chunk_bytes};
}

static inline void tt_cursor_next(tt_cursor *cursor, const tt_place *place) {
    cursor->address += cursor->address_step;
    cursor->bank += cursor->bank_step;
    if (cursor->bank >= place->banks) {
        cursor->bank -= place->banks;
        cursor->address += place->chunk_bytes;
    }
}

#endif
