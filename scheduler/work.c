#include "scheduler/work.h"

#include <string.h>

tt_status tt_work_make(tt_plan *plan, tt_program *program, tt_work *work) {
    *work = (tt_work){plan, program, &plan->round_arena};
    TT_NEW(work->arena, work->lanes, plan->machine->chip_count);
    TT_NEW(work->arena, work->next_worker, plan->machine->chip_count);
    return tt_fabric_create(plan, program, &work->fabric);
}

tt_status tt_work_new_job(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_job **job) {
    tt_work_lane **owner = &work->lanes[chip][node * TT_LANES + lane];
    if (!*owner) {
        TT_NEW(work->arena, *owner, 1);
        **owner = (tt_work_lane){chip, node, lane};
    }
    if (work->spare.count)
        *job = work->spare.items[--work->spare.count];
    else
        TT_NEW(work->arena, *job, 1);
    (*job)->lane = *owner;
    (*job)->ported = (*job)->waits.count = (*job)->moves.count = (*job)->routes.count = (*job)->increments.count = 0;
    return TT_OK;
}

tt_status tt_work_open_job(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_job **job) {
    const tt_work_lane *owner = work->lanes[chip][node * TT_LANES + lane];
    if (owner && owner->open) {
        *job = owner->open;
        return TT_OK;
    }
    TT_TRY(tt_work_new_job(work, chip, node, lane, job));
    (*job)->lane->open = *job;
    TT_PUSH(work->arena, work->open, *job);
    return TT_OK;
}

tt_status tt_job_use_route(tt_work *work, tt_job *job, const tt_route *route) {
    bool listed = !route;
    TT_EACH (known, job->routes)
        listed |= *known == route;
    if (!listed)
        TT_PUSH(work->arena, job->routes, route);
    return TT_OK;
}

uint32_t tt_worker_count(const tt_plan *plan, const tt_vertex *leader) {
    return leader->tensor.workers.count ? leader->tensor.workers.count : tt_plan_workers(plan);
}

bool tt_may_work(const tt_vertex *leader, uint32_t node) {
    const tt_cores allowed = leader->tensor.workers;
    bool found = !allowed.count;
    for (uint32_t i = 0; i < allowed.count; i++)
        found |= tt_worker_node(allowed.items[i].x, allowed.items[i].y) == node;
    return found;
}

uint32_t tt_work_next_worker(tt_work *work, const tt_vertex *leader, uint32_t chip) {
    const uint32_t turn = work->next_worker[chip]++ % tt_worker_count(work->plan, leader);
    const tt_core core =
        leader->tensor.workers.count ? leader->tensor.workers.items[turn] : tt_plan_worker(work->plan, turn);
    return tt_worker_node(core.x, core.y);
}

bool tt_has_owners(const tt_storage *storage) {
    enum { MOST_SHARDS_PER_CORE = 4 };
    return storage && storage->config.buffer_type == TT_L1 && storage->config.shard_rank &&
           storage->layout.chunk_count <= (uint64_t)MOST_SHARDS_PER_CORE * storage->banks;
}

/* There is room for them. */
static void add_words(tt_words *list, const uint32_t *words, size_t count) {
    if (count)
        memcpy(list->items + list->count, words, count * sizeof *words);
    list->count += count;
}

static tt_status encode_job(tt_arena *arena, tt_words *list, const tt_job *job) {
    list->count = 0;
    TT_TRY(tt_encode_waits(arena, list, job->waits.items, job->waits.count));
    TT_RESERVE(arena, *list, job->moves.count);
    add_words(list, job->moves.items, job->moves.count);
    TT_EACH (packet, job->increments)
        TT_TRY(tt_encode_post(arena, list,
                              (tt_post){.from_buffer = TT_NO_BUFFER, .to_buffer = TT_NO_BUFFER, .packet = *packet}));
    return TT_OK;
}

tt_status tt_work_append(tt_work *work, tt_job *job, tt_mark *mark) {
    tt_work_lane *lane = job->lane;
    TT_TRY(encode_job(work->arena, &work->encoded, job));
    TT_RESERVE_APART(work->arena, lane->words, work->encoded.count);
    add_words(&lane->words, work->encoded.items, work->encoded.count);
    TT_RESERVE_APART(work->arena, lane->jobs, 1);
    lane->jobs.items[lane->jobs.count++] = (tt_past_job){(uint32_t)work->encoded.count, .moves = job->moves.count > 0};
    *mark = (tt_mark){lane, (uint32_t)lane->jobs.count};
    if (lane->open == job)
        lane->open = NULL;
    TT_PUSH(work->arena, work->spare, job);
    return TT_OK;
}

tt_status tt_work_add_signal(tt_work *work, tt_mark job, struct tt_signal signal) {
    tt_work_lane *lane = job.lane;
    TT_RESERVE_APART(work->arena, lane->signals, 1);
    lane->signals.items[lane->signals.count++] = (tt_late_signal){job.position, signal};
    tt_job_at(job)->signals++;
    return TT_OK;
}

/* Room in which one lane's signals are sorted by job. */
typedef struct sorter {
    TT_VECTOR(struct tt_signal) signals;
    tt_ids next; /* by job */
} sorter;

static tt_status sort_signals(tt_arena *arena, sorter *s, const tt_work_lane *lane) {
    uint32_t count = 0;
    s->next.count = 0;
    TT_EACH (job, lane->jobs) {
        TT_PUSH(arena, s->next, count);
        count += job->signals;
    }
    TT_RESERVE(arena, s->signals, count + 1);
    TT_EACH (late, lane->signals)
        s->signals.items[s->next.items[late->position - 1]++] = late->signal;
    return TT_OK;
}

static tt_status encode_lane(tt_arena *arena, tt_words *list, const tt_work_lane *lane,
                             const struct tt_signal *signals) {
    size_t done = 0;
    list->count = 0;
    TT_EACH (job, lane->jobs) {
        TT_RESERVE(arena, *list, job->words);
        if (job->words)
            add_words(list, lane->words.items + done, job->words);
        done += job->words;
        if (job->fenced)
            TT_TRY(tt_encode_fence(arena, list));
        TT_TRY(tt_encode_signals(arena, list, signals, job->signals));
        signals += job->signals;
    }
    return TT_OK;
}

static tt_status finish_lane(tt_work *work, sorter *s, tt_work_lane *lane) {
    tt_program *program = work->program;
    tt_words commands = {0};
    TT_TRY(sort_signals(work->arena, s, lane));
    TT_TRY(encode_lane(work->arena, &work->encoded, lane, s->signals.items));
    TT_RESIZE_APART(work->arena, lane->jobs, 0);
    TT_RESIZE_APART(work->arena, lane->words, 0);
    TT_RESIZE_APART(work->arena, lane->signals, 0);
    TT_RESIZE_APART(&program->arena, commands, work->encoded.count);
    add_words(&commands, work->encoded.items, work->encoded.count);
    TT_PUSH(&program->arena, program->lanes,
            (tt_lane_program){lane->chip, lane->node, lane->lane, .commands = commands});
    return TT_OK;
}

tt_status tt_work_finish(tt_work *work) {
    sorter s = {0};
    for (uint32_t chip = 0; chip < work->plan->machine->chip_count; chip++)
        for (uint32_t i = 0; i < TT_CHIP_LANES; i++)
            if (work->lanes[chip][i])
                TT_TRY(finish_lane(work, &s, work->lanes[chip][i]));
    return tt_fabric_finish(work->fabric);
}
