/* A core that runs a lane or a router in simulated time.
 *
 * The kernel runs ahead: its calls become actions, which the core then does in order and at their cost. What the kernel
 * asks meanwhile is answered as things stand. That is safe, as counters only rise, and it asks again once the actions
 * are done. Of all data only packet headers and command pages move, and they move at once. */
#ifndef TT_HAL_TIMING_CORE_H
#define TT_HAL_TIMING_CORE_H

#include "hal/image.h"
#include "hal/timing/noc.h"
#include "hal/timing/timing.h"
#include "kernels/walk.h"

typedef struct tt_timed_core tt_timed_core;

/* A node of a chip. */
typedef struct tt_timed_site {
    tt_xy at;
    uint8_t *memory; /* where address 0 would be */
    tt_timed_core *cores[TT_LANES];
    uint32_t streams[TT_STREAMS];
} tt_timed_site;

typedef struct tt_simulation {
    tt_clock clock;
    const tt_program *program;
    const tt_costs *costs;
    tt_arena *results;
    tt_timing *timing;
    tt_timing_detail detail;
    tt_status status; /* the first failure in a call of the device, which cannot return one */
    struct tt_addition *spare;
} tt_simulation;

typedef struct tt_action {
    enum { TT_ACT_SPEND, TT_ACT_TENSIX, TT_ACT_STEP, TT_ACT_TRANSFER, TT_ACT_ADD } kind;
    uint32_t pass;
    bool other_noc;
    uint64_t cycles; /* of the core, before it; for TT_ACT_TENSIX, of the coprocessor */
    union {
        struct {
            const tt_step *step;
            tt_place far;
        };
        tt_transfer transfer;
        struct {
            uint32_t *word, node, amount;
        };
    };
} tt_action;

struct tt_timed_core {
    tt_requester requester;
    tt_dev dev;
    tt_simulation *simulation;
    tt_core_timing *timing;
    tt_chip_timing *chip;
    tt_timed_site *sites; /* of its chip, by node */
    uint32_t node, noc;

    TT_VECTOR(tt_action) actions;
    size_t next; /* the first that is not done, */
    struct {
        tt_odometer odometer;
        uint32_t run, byte;
    } progress; /* and how far it has come */
    uint64_t tensix_free;
    uint64_t writes[TT_NOCS], flushing[TT_NOCS]; /* requests so far, and as of the last flush */
    uint64_t retry; /* the earliest time at which something that it has asked about will have changed; or 0 */

    tt_timed_core *far;                 /* the router across its link; NULL for a lane */
    uint64_t wire_free, link_accepting; /* when all that it has sent has left, and when it can send more */
    tt_lane_state state;
    union {
        tt_lane lane;
        tt_router router;
    };
};

extern const tt_dev_calls tt_timed_calls;

/* Puts an action behind the others, and does those that there is room for. */
tt_status tt_core_act(tt_timed_core *core, const tt_action *action);
tt_status tt_core_carry_on(tt_timed_core *core);

static inline bool tt_core_has_actions(const tt_timed_core *core) {
    return core->next < core->actions.count;
}

/* An alarm that adds to a counter or stream of `site`, and wakes its cores. */
tt_status tt_addition_make(tt_simulation *simulation, tt_timed_site *site, uint32_t *word, uint32_t amount,
                           tt_alarm **alarm);

/* Notes that the lane works on `pass`, or with TT_NONE waits for `counter`, from its present time on. */
tt_status tt_core_begin_span(tt_timed_core *core, uint32_t pass, uint32_t counter);

#endif
