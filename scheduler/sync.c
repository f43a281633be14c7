/* Order is settled chip by chip. A job that writes from another chip takes part through two stand-ins: a gateway that
 * tells it when it may start, and a greeter that hears when its packets have landed. */
#include "scheduler/sync.h"

#include "hal/access.h"
#include "hal/touches.h"
#include "scheduler/signals.h"

enum { RELAY_LANE = 1 }; /* of greeters and hubs; lane 0 is the busier */

/* An open job as one chip sees it. */
typedef struct actor {
    tt_job *job;
    const tt_route *route; /* by which it comes from afar */
    uint32_t number;       /* its lane's index, or TT_CHIP_LANES more than that of its arrival */
} actor;

/* What a job has sent by one route to one chip. */
typedef struct arrival {
    const tt_route *route;
    uint32_t chip;
    struct tt_wait landed;
    tt_mark greeter; /* the job that ends after it; it has no lane until one is needed */
} arrival;

typedef struct use {
    uint32_t actor; /* among those of its chip */
    uint32_t residence;
    bool writes;
    tt_bits nodes;
} use;

typedef struct need {
    tt_job *later;
    tt_mark earlier;
} need;

/* In a touch, the actor is its number, and the epoch its job's position in its lane. */
struct tt_sync {
    tt_work *work;
    tt_signaller signaller;
    tt_residences residences;
    tt_touches *history;         /* by residence */
    TT_VECTOR(arrival) arrivals; /* so far, in the order of jobs, routes and chips */
    struct chip_state {
        TT_VECTOR(use) uses;          /* in the pass at hand, */
        TT_VECTOR(actor) actors;      /* by these */
        TT_VECTOR(tt_touch) previous; /* with barriers, the actors of the last pass that touched the chip */
    } * chips;
    uint32_t chip;            /* whose order is being settled */
    TT_VECTOR(need) needs[2]; /* of messengers, and of open jobs */
    tt_jobs messengers;
    uint32_t latest[TT_CHIP_LANES][2]; /* the position that one job needs of each lane; all 0 between jobs */
    tt_ids lanes_needed;
};

tt_status tt_sync_create(tt_work *work, tt_sync **sync) {
    TT_NEW(work->arena, *sync, 1);
    (*sync)->work = work;
    TT_TRY(tt_signaller_make(work, &(*sync)->signaller));
    TT_TRY(tt_residences_find(work->program, work->arena, &(*sync)->residences));
    TT_NEW(work->arena, (*sync)->history, (*sync)->residences.count);
    TT_NEW(work->arena, (*sync)->chips, work->plan->machine->chip_count);
    return TT_OK;
}

/* ---- What the open jobs touch ---- */

static tt_status add_arrival(tt_sync *sync, tt_job *job, const tt_route *route, uint32_t chip) {
    TT_PUSH(sync->work->arena, sync->chips[chip].actors,
            (actor){job, route, TT_CHIP_LANES + (uint32_t)sync->arrivals.count});
    TT_PUSH(sync->work->arena, sync->arrivals, (arrival){route, chip});
    return TT_OK;
}

/* By the actor that was last added on that chip. */
static tt_status add_use(tt_sync *sync, uint32_t chip, const tt_access *access) {
    struct chip_state *state = &sync->chips[chip];
    const use new = {(uint32_t)state->actors.count - 1, tt_residence(&sync->residences, access->buffer, chip),
                     access->writes, access->nodes};
    enum { LOOK_BACK = 4 };
    for (size_t back = 1; back <= tt_min(state->uses.count, LOOK_BACK); back++) {
        use *old = &state->uses.items[state->uses.count - back];
        if (old->actor == new.actor && old->residence == new.residence) {
            tt_bits_join(&old->nodes, &new.nodes);
            return TT_OK;
        }
    }
    TT_PUSH(sync->work->arena, state->uses, new);
    return TT_OK;
}

/* The job's accesses by one route, or with NULL those on its own chip. */
static tt_status add_uses(tt_sync *sync, const tt_job *job, const tt_route *route) {
    const tt_bits chips = route ? route->chips : tt_bits_of(job->lane->chip);
    TT_EACH_COMMAND (command, job->moves) {
        tt_access accesses[TT_MOST_ACCESSES];
        for (uint32_t i = 0, count = tt_command_accesses(command, job->lane->node, accesses); i < count; i++)
            if (accesses[i].route == (route ? route->label : TT_NONE))
                TT_EACH_BIT (chip, &chips)
                    TT_TRY(add_use(sync, chip, &accesses[i]));
    }
    return TT_OK;
}

static tt_status note_job(tt_sync *sync, tt_job *job) {
    TT_PUSH(sync->work->arena, sync->chips[job->lane->chip].actors, (actor){job, NULL, tt_lane_index(job->lane)});
    TT_TRY(add_uses(sync, job, NULL));
    TT_EACH (route, job->routes) {
        TT_EACH_BIT (chip, &(*route)->chips)
            TT_TRY(add_arrival(sync, job, *route, chip));
        TT_TRY(add_uses(sync, job, *route));
    }
    return TT_OK;
}

/* ---- What they need ---- */

static uint32_t greeter_node(const tt_sync *sync, const tt_route *route) {
    const tt_plan *plan = sync->work->plan;
    return tt_worker_node(route->chip % plan->columns, plan->rows - 1);
}

static tt_status greet(tt_sync *sync, arrival *a) {
    tt_job *greeter = NULL;
    if (a->greeter.lane)
        return TT_OK;
    TT_TRY(tt_work_new_job(sync->work, a->chip, greeter_node(sync, a->route), RELAY_LANE, &greeter));
    TT_PUSH(sync->work->arena, greeter->waits, a->landed);
    return tt_work_append(sync->work, greeter, &a->greeter);
}

/* A job without moves is not fenced for its own lane's sake, so it cannot stand for the jobs before it. */
static tt_status need_job(tt_sync *sync, uint32_t lane, uint32_t position, bool relays) {
    uint32_t *latest = &sync->latest[lane][relays];
    if (!*latest)
        TT_PUSH(sync->work->arena, sync->lanes_needed, 2 * lane + relays);
    *latest = (uint32_t)tt_max(*latest, position);
    return TT_OK;
}

static tt_status need_actor(tt_sync *sync, const tt_touch *earlier) {
    if (earlier->actor < TT_CHIP_LANES)
        return need_job(sync, earlier->actor, earlier->epoch, false);
    arrival *a = &sync->arrivals.items[earlier->actor - TT_CHIP_LANES];
    TT_TRY(greet(sync, a));
    return need_job(sync, tt_lane_index(a->greeter.lane), a->greeter.position, true);
}

static tt_status need_users(tt_sync *sync, uint32_t residence, const use *later) {
    TT_EACH_TOUCH (earlier, sync->history[residence], &later->nodes, later->writes)
        TT_TRY(need_actor(sync, earlier));
    return TT_OK;
}

/* `*next` is the actor's first use, and is moved past its last. */
static tt_status find_needs(tt_sync *sync, uint32_t index, size_t *next) {
    const struct chip_state *state = &sync->chips[sync->chip];
    use written = {0}; /* so far, of the residence that it last wrote; that may replace very many */
    for (; *next < state->uses.count && state->uses.items[*next].actor == index; ++*next) {
        const use *u = &state->uses.items[*next];
        if (!u->writes) {
            TT_TRY(need_users(sync, u->residence, u));
        } else if (u->residence != written.residence || !tt_bits_within(&u->nodes, &written.nodes)) {
            TT_EACH (predecessor, sync->residences.predecessors[u->residence])
                TT_TRY(need_users(sync, *predecessor, u));
            if (u->residence != written.residence)
                written = *u;
            tt_bits_join(&written.nodes, &u->nodes);
        }
    }
    TT_EACH (earlier, state->previous)
        TT_TRY(need_actor(sync, earlier));
    return TT_OK;
}

/* A job on this chip's gateway toward a job from afar, which tells that one when it may start. */
static tt_status add_messenger(tt_sync *sync, const actor *a, tt_job **messenger) {
    const tt_bits theirs = tt_bits_of(a->job->lane->chip);
    tt_trees trees;
    TT_TRY(tt_fabric_route(sync->work->fabric, sync->chip, &theirs, 0, 1, &trees));
    const tt_route *route = trees.items[0].items[0];
    struct tt_wait wait;
    TT_TRY(tt_work_new_job(sync->work, sync->chip, route->gateway, 0, messenger));
    TT_TRY(tt_signal_by_route(&sync->signaller, *messenger, route, a->job->lane->node, 0, &wait));
    TT_PUSH(sync->work->arena, a->job->waits, wait);
    TT_PUSH(sync->work->arena, sync->messengers, *messenger);
    return TT_OK;
}

static tt_status list_needs(tt_sync *sync, const actor *a) {
    tt_job *later = a->job;
    if (a->route && sync->lanes_needed.count)
        TT_TRY(add_messenger(sync, a, &later));
    TT_EACH (index, sync->lanes_needed) {
        uint32_t *latest = &sync->latest[*index / 2][*index % 2];
        const tt_mark earlier = {sync->work->lanes[sync->chip][*index / 2], *latest};
        if (!tt_is_known_done(later->lane, earlier))
            TT_PUSH(sync->work->arena, sync->needs[!a->route], (need){later, earlier});
        *latest = 0;
    }
    sync->lanes_needed.count = 0;
    return TT_OK;
}

/* ---- Meeting the needs ---- */

static uint32_t last_cast(const tt_sync *sync, const need *n) {
    const tt_work_lane *relay = sync->work->lanes[sync->chip][n->later->lane->node * TT_LANES + RELAY_LANE];
    return relay ? relay->last_cast : 0;
}

/* Where nearly all wait for all, one lane hears from each and tells each. It must not be held up by a multicast that
 * is meant to go on beside them. */
static tt_status add_hub(tt_sync *sync, tt_mark *hub) {
    enum { MOST_SIGNALS_PER_LANE = 8 };
    tt_bits lanes[TT_LANES] = {0};
    const need *any = NULL;
    for (int group = 0; group < 2; group++) {
        TT_EACH (n, sync->needs[group]) {
            tt_bits_add(&lanes[n->earlier.lane->lane], n->earlier.lane->node);
            tt_bits_add(&lanes[n->later->lane->lane], n->later->lane->node);
            any = !any || last_cast(sync, n) <= last_cast(sync, any) ? n : any;
        }
    }
    const size_t involved = tt_bits_count(&lanes[0]) + tt_bits_count(&lanes[1]);
    if (!any || sync->needs[0].count + sync->needs[1].count <= MOST_SIGNALS_PER_LANE * involved)
        return TT_OK;
    tt_job *job = NULL;
    TT_TRY(tt_work_new_job(sync->work, sync->chip, any->later->lane->node, RELAY_LANE, &job));
    for (int group = 0; group < 2; group++)
        TT_EACH (n, sync->needs[group])
            if (n->earlier.lane != n->later->lane)
                TT_TRY(tt_wait_on_chip(&sync->signaller, job, n->earlier));
    return tt_work_append(sync->work, job, hub);
}

/* A lane's waits must be made in the order of its jobs: a hub, messengers, and then the open job. */
static tt_status meet_needs(tt_sync *sync) {
    tt_mark hub = {0};
    TT_TRY(add_hub(sync, &hub));
    for (int group = 0; group < 2; group++) {
        TT_EACH (n, sync->needs[group])
            TT_TRY(tt_wait_on_chip(&sync->signaller, n->later,
                                   hub.lane && n->earlier.lane != n->later->lane ? hub : n->earlier));
        sync->needs[group].count = 0;
    }
    TT_EACH (messenger, sync->messengers)
        TT_TRY(tt_work_append(sync->work, *messenger, &(tt_mark){0}));
    sync->messengers.count = 0;
    return TT_OK;
}

/* Once the chip's needs are met, each of its open jobs will be the next in its lane. */
static tt_touch touch_of(const actor *a, const tt_bits *nodes) {
    return (tt_touch){a->number, a->route ? 0 : (uint32_t)a->job->lane->jobs.count + 1, nodes};
}

static tt_status sync_chip(tt_sync *sync) {
    struct chip_state *state = &sync->chips[sync->chip];
    size_t next = 0;
    for (uint32_t i = 0; i < state->actors.count; i++) {
        TT_TRY(find_needs(sync, i, &next));
        TT_TRY(list_needs(sync, &state->actors.items[i]));
    }
    TT_TRY(meet_needs(sync));
    TT_EACH (u, state->uses)
        TT_TRY(tt_touches_add(&sync->history[u->residence], sync->work->arena, u->writes,
                              touch_of(&state->actors.items[u->actor], &u->nodes)));
    state->previous.count = 0;
    if (sync->work->plan->barriers)
        TT_EACH (a, state->actors)
            TT_PUSH(sync->work->arena, state->previous, touch_of(a, NULL));
    state->actors.count = state->uses.count = 0;
    return TT_OK;
}

/* The arrivals of one route share its increment. `*next` is the job's first arrival, and is moved past its last. */
static tt_status close_job(tt_sync *sync, tt_job *job, size_t *next) {
    TT_EACH (route, job->routes) {
        struct tt_wait landed;
        TT_TRY(tt_signal_by_route(&sync->signaller, job, *route, greeter_node(sync, *route), RELAY_LANE, &landed));
        TT_EACH_BIT (chip, &(*route)->chips)
            sync->arrivals.items[(*next)++].landed = landed;
    }
    return tt_work_append(sync->work, job, &(tt_mark){0});
}

tt_status tt_sync_pass(tt_sync *sync) {
    tt_work *work = sync->work;
    size_t next = sync->arrivals.count;
    TT_EACH (job, work->open)
        TT_TRY(note_job(sync, *job));
    for (sync->chip = 0; sync->chip < work->plan->machine->chip_count; sync->chip++)
        if (sync->chips[sync->chip].actors.count)
            TT_TRY(sync_chip(sync));
    TT_EACH (job, work->open)
        TT_TRY(close_job(sync, *job, &next));
    work->open.count = 0;
    return TT_OK;
}

tt_status tt_sync_finish(tt_sync *sync) {
    TT_EACH (a, sync->arrivals)
        TT_TRY(greet(sync, a));
    return TT_OK;
}
