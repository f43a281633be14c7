/* Sets of elements, as nests of loops over which every coordinate is a start plus a step for each loop.
 *
 * Ops and layouts are both written in the few operations below. Where a coordinate would stop being linear, a nest is
 * cut into several; their number follows the number of edges that are crossed, not of elements. */
#ifndef TT_GRAPH_NEST_H
#define TT_GRAPH_NEST_H

#include "base/status.h"

enum {
    TT_FROM = 0,                /* the first of an element's coordinates in the tensor that it comes from, */
    TT_TO = TT_MAX_RANK,        /* and in the one that it goes to */
    TT_SPARE = 2 * TT_MAX_RANK, /* zero between operations */
    TT_REDUCED,                 /* two of these: the place in a reduction */
    TT_KEPT = TT_REDUCED + 2,   /* room in which maths keeps the result's position, and where each operand lies */
    TT_COORDINATES = TT_KEPT + 1 + 4 * 4,
    TT_MOST_AXES = 64 /* each counts to 2 or more, and there are fewer than 2^32 elements, and places in a reduction */
};

typedef struct tt_axis {
    uint32_t count;
    uint32_t step[TT_COORDINATES];
} tt_axis;

/* In a list, only `rank` axes are there. */
typedef struct tt_nest {
    uint32_t rank;
    uint32_t start[TT_COORDINATES];
    tt_axis axes[TT_MOST_AXES];
} tt_nest;

/* Zeroed but for `limit`, it is empty. After a failure, operations do nothing: check `state` once at the end. */
typedef struct tt_nests {
    char *bytes;
    size_t size, capacity, count;
    size_t limit; /* of count */
    enum { TT_NESTS_OK, TT_NESTS_TOO_MANY, TT_NESTS_NO_MEMORY } state;
} tt_nests;

static inline size_t tt_nest_bytes(const tt_nest *nest) {
    return offsetof(tt_nest, axes) + nest->rank * sizeof(tt_axis);
}

/* NULL after the last. */
static inline tt_nest *tt_nests_next(const tt_nests *nests, tt_nest *nest) {
    size_t at = nest ? (size_t)((char *)nest - nests->bytes) + tt_nest_bytes(nest) : 0;
    return at < nests->size ? (tt_nest *)(nests->bytes + at) : NULL;
}

#define TT_EACH_NEST(nest, nests) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                     \
    for (tt_nest *nest = tt_nests_next(nests, NULL); nest; nest = tt_nests_next(nests, nest))

void tt_nests_add(tt_nests *nests, const tt_nest *nest);
void tt_nests_free(tt_nests *nests);
tt_nests tt_nests_like(const tt_nests *nests); /* empty, with the same limit */
tt_nests tt_nests_clone(const tt_nests *nests);
void tt_nests_take(tt_nests *nests, tt_nests *other); /* appends `other`, its failure included, and frees it */

/* c = c * factor + offset, modulo 2^32 */
void tt_nests_scale(tt_nests *nests, uint32_t c, uint32_t factor, uint32_t offset);

/* into += c * factor; c = 0 */
void tt_nests_fold(tt_nests *nests, uint32_t into, uint32_t c, uint32_t factor);

/* into += c * factor */
void tt_nests_add_to(tt_nests *nests, uint32_t into, uint32_t c, uint32_t factor);

/* quotient += c / divisor * factor; c %= divisor. With a factor of 0, `quotient` may be anything. */
void tt_nests_divide(tt_nests *nests, uint32_t c, uint32_t divisor, uint32_t quotient, uint32_t factor);

/* Makes each element `count` of them, with c from 0 up. */
void tt_nests_repeat(tt_nests *nests, uint32_t c, uint32_t count);

/* Keeps the elements with begin <= c < end. */
void tt_nests_clip(tt_nests *nests, uint32_t c, uint32_t begin, uint32_t end);

/* Coordinate first + i is added to a cleared first + to[i], for i below `count`; the rest of the eight become 0. */
void tt_nests_reorder(tt_nests *nests, uint32_t first, const uint32_t *to, uint32_t count);

/* Between an index into `shape`, from coordinate `first` on, and its row-major position, in `first` alone. */
void tt_nests_flatten(tt_nests *nests, uint32_t first, const uint32_t *shape, uint32_t rank);
void tt_nests_unflatten(tt_nests *nests, uint32_t first, const uint32_t *shape, uint32_t rank);

#endif
