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

typedef struct tt_census {
    const tt_program *program;
    tt_arena *arena;
    tt_residences residences;
    tt_touches *touches;         /* by residence */
    TT_VECTOR(tt_actor) *actors; /* by chip */
    uint32_t *actor_of;          /* by lane, on its own chip */
    tt_map route_actors;
} tt_census;

/* Also checks that each buffer is written, that inputs are there from the start, and that outputs stay to the end. */
tt_status tt_census_take(const tt_program *program, tt_arena *arena, tt_census *census);

/* The actor on `chip` of a lane's access or signal by `route`, which may be TT_NONE. */
uint32_t tt_census_actor(const tt_census *census, uint32_t lane, uint32_t route, uint32_t chip);

/* The chips on which a lane acts by `route`, which may be TT_NONE. */
tt_status tt_census_chips(const tt_census *census, uint32_t lane, uint32_t route, tt_bits *chips);

/* The packet of a command that signals by a route; NULL for any other command. */
const tt_packet *tt_increment_of(const tt_command *command);

#endif
