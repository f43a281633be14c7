/* Order is settled chip by chip. A job that writes from another chip takes part through two stand-ins: a gateway that
 * tells it when it may start, and a greeter that hears when its packets have landed. */
#include "scheduler/sync.h"

#include "hal/access.h"
#include "hal/touches.h"
#include "scheduler/signals.h"

enum { RELAY_LANE = 1 }; /* of greeters and hubs; lane 0 is the busier */

/* A job as one chip sees it. */
typedef struct actor {
    tt_job *job;
    uint32_t number, chip;
    tt_job *done; /* the job on this chip that ends after it; for one from afar, NULL until a greeter is needed */
    const tt_route *route; /* by which it comes from afar */
    struct tt_wait landed;
} actor;

typedef struct use {
    actor *actor;
    uint32_t residence;
    bool writes;
    tt_bits nodes;
} use;

typedef TT_VECTOR(use) uses;
typedef TT_VECTOR(actor *) actors;

typedef struct need {
    tt_job *later, *earlier;
} need;

struct tt_sync {
    tt_work *work;
    tt_signaller signaller;
    tt_residences residences;
    tt_touches *history;   /* by residence */
    actors all, from_afar; /* so far */
    struct chip_state {
        uses uses;       /* in the pass at hand, */
        actors actors;   /* by these */
        actors previous; /* those of the last pass that touched the chip */
    } * chips;
    TT_VECTOR(need) needs[2]; /* of messengers, and of open jobs */
    tt_jobs messengers;
    tt_job *latest[2 * TT_CHIP_LANES]; /* what one job needs of each lane; all NULL between jobs */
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

static tt_status add_actor(tt_sync *sync, actor new) {
    actor *added = NULL;
    TT_NEW(sync->work->arena, added, 1);
    *added = new;
    added->number = (uint32_t)sync->all.count;
    TT_PUSH(sync->work->arena, sync->all, added);
    TT_PUSH(sync->work->arena, sync->chips[new.chip].actors, added);
    if (!new.done)
        TT_PUSH(sync->work->arena, sync->from_afar, added);
    return TT_OK;
}

/* By the actor that was last added on that chip. */
static tt_status add_use(tt_sync *sync, uint32_t chip, const tt_access *access) {
    struct chip_state *state = &sync->chips[chip];
    const use new = {state->actors.items[state->actors.count - 1],
                     tt_residence(&sync->residences, access->buffer, chip), access->writes, access->nodes};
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
    TT_TRY(add_actor(sync, (actor){job, .chip = job->lane->chip, job}));
    TT_TRY(add_uses(sync, job, NULL));
    TT_EACH (route, job->routes) {
        TT_EACH_BIT (chip, &(*route)->chips)
            TT_TRY(add_actor(sync, (actor){job, .chip = chip, .route = *route}));
        TT_TRY(add_uses(sync, job, *route));
    }
    return TT_OK;
}

/* ---- What they need ---- */

static uint32_t greeter_node(const tt_sync *sync, const tt_route *route) {
    const tt_plan *plan = sync->work->plan;
    return tt_worker_node(route->chip % plan->columns, plan->rows - 1);
}

static tt_status greet(tt_sync *sync, actor *a) {
    if (a->done)
        return TT_OK;
    TT_TRY(tt_relay_job(&sync->signaller, a->chip, greeter_node(sync, a->route), RELAY_LANE, &a->done));
    TT_PUSH(sync->work->arena, a->done->waits, a->landed);
    return tt_work_append(sync->work, a->done);
}

static tt_status need_actor(tt_sync *sync, actor *earlier) {
    TT_TRY(greet(sync, earlier));
    /* A job without moves is not fenced for its own lane's sake, so it cannot stand for the jobs before it. */
    const tt_work_lane *lane = earlier->done->lane;
    const uint32_t index = 2 * (lane->node * TT_LANES + lane->lane) + !earlier->done->moves.count;
    if (!sync->latest[index])
        TT_PUSH(sync->work->arena, sync->lanes_needed, index);
    if (!sync->latest[index] || sync->latest[index]->position < earlier->done->position)
        sync->latest[index] = earlier->done;
    return TT_OK;
}

static tt_status need_users(tt_sync *sync, uint32_t residence, const use *later) {
    TT_EACH_TOUCH (earlier, sync->history[residence], &later->nodes, later->writes)
        TT_TRY(need_actor(sync, sync->all.items[earlier->actor]));
    return TT_OK;
}

/* `*next` is the actor's first use, and is moved past its last. */
static tt_status find_needs(tt_sync *sync, const actor *a, size_t *next) {
    const struct chip_state *state = &sync->chips[a->chip];
    for (; *next < state->uses.count && state->uses.items[*next].actor == a; ++*next) {
        const use *u = &state->uses.items[*next];
        if (!u->writes)
            TT_TRY(need_users(sync, u->residence, u));
        else
            TT_EACH (predecessor, sync->residences.predecessors[u->residence])
                TT_TRY(need_users(sync, *predecessor, u));
    }
    if (sync->work->plan->barriers)
        TT_EACH (earlier, state->previous)
            TT_TRY(need_actor(sync, *earlier));
    return TT_OK;
}

/* A job on this chip's gateway toward a job from afar, which tells that one when it may start. */
static tt_status add_messenger(tt_sync *sync, const actor *a, tt_job **messenger) {
    const tt_bits theirs = tt_bits_of(a->job->lane->chip);
    tt_trees trees;
    TT_TRY(tt_fabric_route(sync->work->fabric, a->chip, &theirs, 0, 1, &trees));
    const tt_route *route = trees.items[0].items[0];
    struct tt_wait wait;
    TT_TRY(tt_relay_job(&sync->signaller, a->chip, route->gateway, 0, messenger));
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
        if (!tt_is_known_done(later->lane, sync->latest[*index]))
            TT_PUSH(sync->work->arena, sync->needs[!a->route], (need){later, sync->latest[*index]});
        sync->latest[*index] = NULL;
    }
    sync->lanes_needed.count = 0;
    return TT_OK;
}

/* ---- Meeting the needs ---- */

/* Where nearly all wait for all, one lane hears from each and tells each. */
static tt_status find_hub(tt_sync *sync, tt_job **hub) {
    enum { MOST_SIGNALS_PER_LANE = 8 };
    tt_bits lanes[TT_LANES] = {0};
    const need *any = NULL;
    for (int group = 0; group < 2; group++) {
        TT_EACH (n, sync->needs[group]) {
            tt_bits_add(&lanes[n->earlier->lane->lane], n->earlier->lane->node);
            tt_bits_add(&lanes[n->later->lane->lane], n->later->lane->node);
            any = n;
        }
    }
    const size_t involved = tt_bits_count(&lanes[0]) + tt_bits_count(&lanes[1]);
    if (!any || sync->needs[0].count + sync->needs[1].count <= MOST_SIGNALS_PER_LANE * involved)
        return TT_OK;
    TT_TRY(tt_relay_job(&sync->signaller, any->later->lane->chip, any->later->lane->node, RELAY_LANE, hub));
    return tt_work_append(sync->work, *hub);
}

/* A lane's waits must be made in the order of its jobs: a hub, messengers, and then the open job. */
static tt_status meet_needs(tt_sync *sync) {
    tt_job *hub = NULL;
    TT_TRY(find_hub(sync, &hub));
    for (int group = 0; group < 2 && hub; group++)
        TT_EACH (n, sync->needs[group])
            if (n->earlier->lane != n->later->lane)
                TT_TRY(tt_wait_on_chip(&sync->signaller, hub, n->earlier));
    for (int group = 0; group < 2; group++) {
        TT_EACH (n, sync->needs[group])
            TT_TRY(tt_wait_on_chip(&sync->signaller, n->later,
                                   hub && n->earlier->lane != n->later->lane ? hub : n->earlier));
        sync->needs[group].count = 0;
    }
    TT_EACH (messenger, sync->messengers)
        TT_TRY(tt_work_append(sync->work, *messenger));
    sync->messengers.count = 0;
    return TT_OK;
}

static tt_status sync_chip(tt_sync *sync, struct chip_state *state) {
    size_t next = 0;
    TT_EACH (a, state->actors) {
        TT_TRY(find_needs(sync, *a, &next));
        TT_TRY(list_needs(sync, *a));
    }
    TT_TRY(meet_needs(sync));
    TT_EACH (u, state->uses)
        TT_TRY(tt_touches_add(&sync->history[u->residence], sync->work->arena,
                              &(tt_touch){u->actor->number, 0, u->writes, u->nodes}));
    const actors spare = {state->previous.items, 0, state->previous.capacity};
    state->previous = state->actors;
    state->actors = spare;
    state->uses.count = 0;
    return TT_OK;
}

tt_status tt_sync_pass(tt_sync *sync) {
    tt_work *work = sync->work;
    const size_t first_from_afar = sync->from_afar.count;
    TT_EACH (job, work->open)
        TT_TRY(note_job(sync, *job));
    for (uint32_t chip = 0; chip < work->plan->machine->chip_count; chip++)
        if (sync->chips[chip].actors.count)
            TT_TRY(sync_chip(sync, &sync->chips[chip]));
    TT_EACH (job, work->open)
        TT_TRY(tt_work_append(work, *job));
    work->open.count = 0;

    /* The actors of one route follow each other, and share its increment. */
    for (size_t i = first_from_afar; i < sync->from_afar.count; i++) {
        actor *a = sync->from_afar.items[i];
        if (a->chip == tt_bits_next(&a->route->chips, 0))
            TT_TRY(tt_signal_by_route(&sync->signaller, a->job, a->route, greeter_node(sync, a->route), RELAY_LANE,
                                      &a->landed));
        else
            a->landed = sync->from_afar.items[i - 1]->landed;
    }
    return TT_OK;
}

tt_status tt_sync_finish(tt_sync *sync) {
    TT_EACH (a, sync->from_afar)
        TT_TRY(greet(sync, *a));
    return TT_OK;
}
