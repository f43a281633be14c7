#include "scheduler/work.h"

#include <string.h>

tt_status tt_work_make(tt_plan *plan, tt_program *program, tt_work *work) {
    *work = (tt_work){plan, program, &plan->round_arena};
    TT_NEW(work->arena, work->lanes, plan->machine->chip_count);
    TT_NEW(work->arena, work->next_worker, plan->machine->chip_count);
    return tt_fabric_create(plan, program, &work->fabric);
}

tt_status tt_work_lane_at(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_work_lane **found) {
    tt_work_lane **entry = &work->lanes[chip][node * TT_LANES + lane];
    if (!*entry) {
        TT_NEW(work->arena, *entry, 1);
        **entry = (tt_work_lane){chip, node, lane};
    }
    *found = *entry;
    return TT_OK;
}

tt_status tt_work_open_job(tt_work *work, uint32_t chip, uint32_t node, uint32_t lane, tt_job **job) {
    tt_work_lane *owner = NULL;
    TT_TRY(tt_work_lane_at(work, chip, node, lane, &owner));
    if (!owner->open) {
        TT_NEW(work->arena, owner->open, 1);
        owner->open->lane = owner;
        owner->open->moves = owner->draft;
        TT_PUSH(work->arena, work->open, owner->open);
    }
    *job = owner->open;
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

tt_status tt_work_append(tt_work *work, tt_job *job) {
    TT_PUSH(work->arena, job->lane->jobs, job);
    job->position = (uint32_t)job->lane->jobs.count;
    if (job->lane->open != job)
        return TT_OK;
    job->lane->open = NULL;
    job->lane->draft = (tt_words){job->moves.items, 0, job->moves.capacity};
    job->moves.items = tt_arena_copy(work->arena, job->moves.items, job->moves.count * sizeof *job->moves.items);
    job->moves.capacity = job->moves.count;
    return job->moves.items ? TT_OK : tt_no_memory();
}

static tt_status encode_job(tt_arena *arena, tt_words *list, const tt_job *job) {
    TT_TRY(tt_encode_waits(arena, list, job->waits.items, job->waits.count));
    if (job->moves.count) {
        TT_RESERVE(arena, *list, job->moves.count);
        memcpy(list->items + list->count, job->moves.items, job->moves.count * sizeof *list->items);
        list->count += job->moves.count;
    }
    TT_EACH (packet, job->increments)
        TT_TRY(tt_encode_post(arena, list,
                              (tt_post){.from_buffer = TT_NO_BUFFER, .to_buffer = TT_NO_BUFFER, .packet = *packet}));
    if (job->fenced)
        TT_TRY(tt_encode_fence(arena, list));
    return tt_encode_signals(arena, list, job->signals.items, job->signals.count);
}

tt_status tt_work_finish(tt_work *work) {
    tt_program *program = work->program;
    tt_words list = {0};
    for (uint32_t chip = 0; chip < work->plan->machine->chip_count; chip++) {
        for (uint32_t i = 0; i < TT_CHIP_LANES; i++) {
            const tt_work_lane *lane = work->lanes[chip][i];
            if (!lane)
                continue;
            list.count = 0;
            TT_EACH (job, lane->jobs)
                TT_TRY(encode_job(work->arena, &list, *job));
            uint32_t *words = tt_arena_copy(&program->arena, list.items, list.count * sizeof *words);
            if (!words)
                return tt_no_memory();
            TT_PUSH(&program->arena, program->lanes,
                    (tt_lane_program){chip, lane->node, lane->lane, .commands = {words, list.count, list.count}});
        }
    }
    return tt_fabric_finish(work->fabric);
}
