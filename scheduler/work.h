/* What each lane does, as it is being put together. */
#ifndef TT_SCHEDULER_WORK_H
#define TT_SCHEDULER_WORK_H

#include "hal/encode.h"
#include "scheduler/fabric.h"

enum { TT_CHIP_LANES = TT_FIRST_ETHERNET * TT_LANES, TT_PEERS_IN_PAGE = TT_GRID_PITCH };

typedef struct tt_work_lane tt_work_lane;

/* One lane's share of one pass: its waits, its moves, and then word to those who need it done. A job without moves
 * only passes word on. */
typedef struct tt_job {
    tt_work_lane *lane;
    TT_VECTOR(struct tt_wait) waits;
    tt_words moves;
    size_t ported;                      /* the words of those whose DRAM ports have been chosen */
    TT_VECTOR(const tt_route *) routes; /* that its moves send on */
    TT_VECTOR(tt_packet) increments;    /* signals to other chips */
} tt_job;

typedef TT_VECTOR(tt_job *) tt_jobs;

/* What is kept of a job once it is in its lane. Later jobs may still ask for a fence and signals at its end. */
typedef struct tt_past_job {
    uint32_t words;
    uint32_t signals : 30, moves : 1, fenced : 1;
} tt_past_job;

/* A job that is in its lane. */
typedef struct tt_mark {
    tt_work_lane *lane;
    uint32_t position; /* from 1 */
} tt_mark;

typedef struct tt_late_signal {
    uint32_t position; /* of the job that it ends */
    struct tt_signal signal;
} tt_late_signal;

/* Its vectors lie apart, and make way for the program's list at the end. */
struct tt_work_lane {
    uint32_t chip, node, lane;
    uint32_t last_cast; /* the last pass in which it multicasts, counted from 1 */
    TT_VECTOR(tt_past_job) jobs;
    tt_words words; /* of those jobs, but for their fences and signals */
    TT_VECTOR(tt_late_signal) signals;
    tt_job *open;                                            /* its job in the pass at hand */
    struct tt_peer *peers[TT_CHIP_LANES / TT_PEERS_IN_PAGE]; /* what it has heard from the lanes of its chip */
};

static inline uint32_t tt_lane_index(const tt_work_lane *lane) {
    return lane->node * TT_LANES + lane->lane;
}

static inline tt_past_job *tt_job_at(tt_mark mark) {
    return &mark.lane->jobs.items[mark.position - 1];
}

typedef struct tt_work {
    tt_plan *plan;
    tt_program *program;
    tt_arena *arena;
    tt_fabric *fabric;
    tt_work_lane *(*lanes)[TT_CHIP_LANES]; /* by chip, and node and lane */
    tt_jobs open;                          /* the jobs of the pass at hand */
    uint32_t *next_worker;                 /* by chip: whose turn it is for work that any core can do */
    tt_jobs spare;
    tt_words encoded; /* room for one job or lane */
} tt_work;

tt_status tt_work_make(tt_plan *plan, tt_program *program, tt_work *work);

/* An empty job, to be put at the end of a lane. */
tt_status tt_work_new_job(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_job **job);

/* A lane's job in the pass at hand, for a move to be added to. */
tt_status tt_work_open_job(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_job **job);

/* `route` may be NULL. */
tt_status tt_job_use_route(tt_work *work, tt_job *job, const tt_route *route);

/* The cores that may do a pass's work, and the next of them in turn. */
uint32_t tt_worker_count(const tt_plan *plan, const tt_vertex *leader);
bool tt_may_work(const tt_vertex *leader, uint32_t node);
uint32_t tt_work_next_worker(tt_work *work, const tt_vertex *leader, uint32_t chip);

/* Whether it is a few shards on each of some cores, which can then each work on their own. It may be NULL. */
bool tt_has_owners(const tt_storage *storage);

/* Puts a job at the end of its lane. From then on only its mark stands for it. */
tt_status tt_work_append(tt_work *work, tt_job *job, tt_mark *mark);

/* Ends a job with a signal, after any that it has. */
tt_status tt_work_add_signal(tt_work *work, tt_mark job, struct tt_signal signal);

/* Adds the lanes and the routers to the program. */
tt_status tt_work_finish(tt_work *work);

#endif
