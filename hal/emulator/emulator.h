/* The emulator: the real kernels over host memory, with no clock. */
#ifndef TT_HAL_EMULATOR_EMULATOR_H
#define TT_HAL_EMULATOR_EMULATOR_H

#include <stdatomic.h>

#include "hal/backend.h"
#include "hal/encode.h"
#include "hal/ranks/share.h"
#include "kernels/host/math.h"
#include "kernels/host/weave.h"

typedef struct tt_emulator tt_emulator;
typedef struct tt_border tt_border;

enum { TT_WOVEN = TT_STEP_KINDS }; /* a kind of step, whose `value` counts the emulator's weaves */

/* A move whose read or write may be left out. */
typedef struct tt_bypass {
    bool skips_read, skips_write;
    tt_place from, to;
    uint32_t work_step; /* the number of the step that does the work, */
    tt_step_draft work; /* and what is done instead */
} tt_bypass;

/* A RISC-V core that runs a lane or a router. */
typedef struct tt_agent {
    tt_dev dev;
    tt_emulator *emulator;
    struct tt_site *site, *sites; /* its own, and all of its chip's by node */
    struct tt_agent *far;         /* the router across its link; NULL for a lane */
    uint8_t *const *memory;       /* of its chip, by node */
    bool streamed;                /* it has made streaming stores since its last fence */
    bool is_elsewhere;            /* another rank runs it */
    uint32_t chip;
    const tt_command *list; /* if not NULL, a lane's commands, in place of those in its L1 */
    tt_lane_state state;
    _Atomic uint64_t passed; /* as of a lane's last turn: the run, and in the low half bytes of its commands */
    bool has_reads;          /* of a compute, that have been put off */
    union {
        tt_lane lane;
        tt_router router;
    };
    tt_host_feeds feeds;
    tt_bypass bypass;
} tt_agent;

/* A node that has agents. */
typedef struct tt_site {
    tt_agent *agents[TT_LANES];
    _Atomic uint32_t *streams;
} tt_site;

struct tt_emulator {
    tt_arena arena;
    const tt_load *load;
    tt_agent *agents; /* the program's lanes, then its routers */
    size_t agent_count;
    bool *buffer_streams;
    bool deliveries_stream;
    tt_border *border; /* NULL in a single process */
    uint64_t bytes;    /* in all buffers */
    uint32_t runs;     /* that have begun; it wraps */
    bool is_woven;
    TT_VECTOR(tt_weave) weaves;

    /* Whatever is running the agents: it gives one another turn when something that it may wait for has changed. */
    void (*wake)(tt_agent *agent);
    void *driver;
};

/* A device on which everything is finished when the call returns, but for the reads of a compute: they are done when
 * the lane asks whether it is idle. */
extern const tt_dev_calls tt_immediate_calls;

/* That device's computes. The first is false for a read that must be done now. */
bool tt_put_off_read(tt_agent *agent, const tt_step *step, const tt_host_place *from, const tt_host_place *to);
void tt_finish_reads(tt_agent *agent);
void tt_agent_compute(tt_dev *dev, const tt_math *math, const tt_math_block *block);

/* For each step of a move that has several, in a run that is not shuffled: the step to do in its place, which may have
 * other ends, or NULL for none. */
const tt_step *tt_bypass_stage(tt_agent *agent, const tt_step *step, const tt_place **from, const tt_place **to);

/* The one step that does all the steps of a move, between its own two ends; false if there is none. */
bool tt_bypass_all(const tt_move *move, tt_step_draft *direct);

/* Gives lanes lists with woven steps, for runs that are not shuffled. */
tt_status tt_weave_lanes(tt_emulator *emulator);

/* Runs an agent until it has to wait. */
void tt_agent_turn(tt_agent *agent);

/* As tt_progress_tell, with the share of all commands that the lanes have passed. */
tt_status tt_emulator_tell_progress(const tt_emulator *emulator);

/* Each of these runs the started agents until none on any rank can go on, or the watcher stops them. `stuck`
 * says whether a lane of this rank has not finished. */
tt_status tt_threads_open(tt_emulator *emulator);
tt_status tt_threads_run(tt_emulator *emulator, bool *stuck);
tt_status tt_shuffle_run(tt_emulator *emulator, uint64_t seed, bool *stuck);

#endif
