/* What each lane does, as it is being put together. */
#ifndef TT_SCHEDULER_WORK_H
#define TT_SCHEDULER_WORK_H

#include "hal/encode.h"
#include "scheduler/fabric.h"

enum { TT_CHIP_LANES = TT_FIRST_ETHERNET * TT_LANES };

typedef struct tt_work_lane tt_work_lane;

/* One lane's share of one pass: its waits, its moves, and then word to those who need it done. A job without moves
 * only passes word on. */
typedef struct tt_job {
    tt_work_lane *lane;
    uint32_t position; /* in its lane, from 1; 0 until it is put there */
    bool fenced;
    TT_VECTOR(struct tt_wait) waits;
    tt_words moves;
    TT_VECTOR(const tt_route *) routes; /* that its moves send on */
    TT_VECTOR(struct tt_signal) signals;
    TT_VECTOR(tt_packet) increments; /* signals to other chips */
} tt_job;

typedef TT_VECTOR(tt_job *) tt_jobs;

struct tt_work_lane {
    uint32_t chip, node, lane;
    tt_jobs jobs;
    tt_job *open;          /* its job in the pass at hand */
    tt_words draft;        /* room in which the open job's moves grow */
    struct tt_peer *peers; /* what it has heard from each lane of its chip */
};

typedef struct tt_work {
    tt_plan *plan;
    tt_program *program;
    tt_arena *arena;
    tt_fabric *fabric;
    tt_work_lane *(*lanes)[TT_CHIP_LANES]; /* by chip, and node and lane */
    tt_jobs open;                          /* the jobs of the pass at hand */
    uint32_t *next_worker;                 /* by chip: whose turn it is for work that any core can do */
} tt_work;

tt_status tt_work_make(tt_plan *plan, tt_program *program, tt_work *work);
tt_status tt_work_lane_at(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_work_lane **found);

/* A lane's job in the pass at hand. */
tt_status tt_work_open_job(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_job **job);

/* `route` may be NULL. */
tt_status tt_job_use_route(tt_work *work, tt_job *job, const tt_route *route);

/* The cores that may do a pass's work, and the next of them in turn. */
uint32_t tt_worker_count(const tt_plan *plan, const tt_vertex *leader);
bool tt_may_work(const tt_vertex *leader, uint32_t node);
uint32_t tt_work_next_worker(tt_work *work, const tt_vertex *leader, uint32_t chip);

/* Whether it is a few shards on each of some cores, which can then each work on their own. It may be NULL. */
bool tt_has_owners(const tt_storage *storage);

/* Puts a job at the end of its lane. */
tt_status tt_work_append(tt_work *work, tt_job *job);

/* Adds the lanes and the routers to the program. */
tt_status tt_work_finish(tt_work *work);

#endif
