/* Who touches what, and who signals whom: what the proof of order starts from.
 *
 * An actor on a chip is one of its lanes, or one route of another chip's lane. An actor's time is counted in epochs: a
 * lane's ends with a fence, and a route's with an increment. What it does in an epoch has finished when that ends. */
#ifndef TT_HAL_VERIFY_CENSUS_H
#define TT_HAL_VERIFY_CENSUS_H

#include "base/map.h"
#include "hal/access.h"
#include "hal/touches.h"

typedef struct tt_actor {
    uint32_t lane;  /* in the program */
    uint32_t route; /* TT_NONE for a lane on its own chip */
    uint32_t epoch; /* the one that it is in, from 1 */
} tt_actor;

/* Where a lane acts by one route, or by none. */
typedef struct tt_reach {
    uint32_t count;
    struct tt_presence {
        uint32_t chip, actor;
    } items[]; /* in the order of chips */
} tt_reach;

#define TT_EACH_PRESENCE(at, reach) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                   \
    for (const struct tt_presence *at = (reach)->items; at < (reach)->items + (reach)->count; at++)

typedef struct tt_census {
    const tt_program *program;
    tt_arena *arena;
    tt_residences residences;
    tt_touches *touches;                 /* by residence */
    TT_VECTOR(tt_actor) *actors;         /* by chip */
    TT_VECTOR(const tt_reach *) reaches; /* first each lane's on its own chip, and then those of routes, */
    tt_map *reach_of;                    /* by lane and route */
} tt_census;

/* Also checks that each buffer is written, that inputs are there from the start, and that outputs stay to the end. */
tt_status tt_census_take(const tt_program *program, tt_arena *arena, tt_census *census);

/* Of one of the lane's accesses or signals. `route` may be TT_NONE. */
static inline const tt_reach *tt_census_reach(const tt_census *census, uint32_t lane, uint32_t route) {
    return census->reaches.items[route == TT_NONE ? lane : tt_map_find(&census->reach_of[lane], &route, sizeof route)];
}

#endif
