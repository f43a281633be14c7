/* The order of the passes. */
#include "scheduler/schedule.h"

#include "base/progress.h"
#include "scheduler/crowding.h"
#include "scheduler/distribute.h"
#include "scheduler/explain.h"
#include "scheduler/loads.h"
#include "scheduler/maths/assign.h"
#include "scheduler/multicast.h"
#include "scheduler/ports.h"
#include "scheduler/send.h"
#include "scheduler/sync.h"
#include "scheduler/trace.h"

enum {
    ROOM_FOR_COMMANDS = 24 << 10, /* in a worker's L1: counters, packet headers and the windows onto command lists */
    FULL_HALF = (16 << 10) + 2 * TT_BUFFER_ALIGNMENT,  /* holds as many tiles as a half of Dst */
    SECOND_HALF = (8 << 10) + 2 * TT_BUFFER_ALIGNMENT, /* lane 1 only relays */
    LEAN_HALF = 6400                                   /* holds any one tile, however its rows are aligned */
};

typedef struct revision {
    tt_vertex *leader;
    tt_obstacles obstacles;
} revision;

typedef struct emitter {
    tt_plan *plan;
    tt_work work;
    tt_sync *sync;
    TT_VECTOR(revision) revisions; /* With any, this round makes no program, and only looks for more. */
    tt_vertices better_stored;     /* With any, its program is not kept. */
} emitter;

static bool is_all_sent(const tt_vertex *leader, const tt_pieces *pieces) {
    bool sent = true;
    TT_EACH (piece, *pieces)
        sent &= (*piece)->source && !tt_bits_has(&leader->round.chips, (*piece)->source->tensor.chip);
    return sent;
}

static tt_status trace(emitter *e, tt_vertex *leader, tt_arena *scratch, tt_pieces *pieces, tt_tasks *tasks) {
    tt_obstacles found;
    TT_TRY(tt_trace_pass(e->plan, leader, scratch, pieces, tasks, &found));
    leader->cleared = !tt_is_obstructed(&found);
    if (!leader->cleared)
        TT_PUSH(&e->plan->round_arena, e->revisions, (revision){leader, found});
    return TT_OK;
}

static tt_status emit_wave(emitter *e, tt_vertices leaders, tt_arena *scratch) {
    tt_pieces *pieces = NULL;
    tt_tasks *tasks = NULL;
    TT_NEW(scratch, pieces, leaders.count);
    TT_NEW(scratch, tasks, leaders.count);
    for (size_t i = 0; i < leaders.count; i++)
        TT_TRY(trace(e, leaders.items[i], scratch, &pieces[i], &tasks[i]));
    if (e->revisions.count)
        return TT_OK;
    TT_TRY(tt_send_wave(&e->work, leaders, pieces, scratch));
    tt_choose_ports(&e->work);
    for (size_t i = 0; i < leaders.count; i++) {
        tt_vertex *leader = leaders.items[i];
        if (!tasks[i].count && is_all_sent(leader, &pieces[i]))
            continue;
        TT_TRY(tt_multicast_copies(&e->work, leader, &pieces[i]));
        TT_TRY(tt_item_blame(leader->tensor.item, tt_assign_tasks(&e->work, leader, &tasks[i])));
        TT_TRY(tt_item_blame(leader->tensor.item, tt_distribute(&e->work, leader, &pieces[i])));
        TT_TRY(tt_find_crowding(&e->work, leader, &e->better_stored));
    }
    return tt_sync_pass(e->sync);
}

static tt_status copy_machine(const tt_machine *machine, tt_program *program) {
    program->machine = *machine;
    program->machine.name = tt_arena_string(&program->arena, machine->name);
    program->machine.chips = tt_arena_copy(&program->arena, machine->chips, machine->chip_count * sizeof(tt_chip));
    return program->machine.name && program->machine.chips ? TT_OK : tt_no_memory();
}

static bool is_in_doubt(const tt_vertex *leader) {
    return leader->tensor.op && !leader->cleared;
}

/* A long chain takes a round for each tensor that must be stored. So where few passes are new or revised, those are
 * tried first, and the rest only once they are clear. */
static tt_status try_doubtful(emitter *e) {
    enum { FEW = 3 }; /* one in so many */
    const tt_vertices leaders = e->plan->leaders;
    size_t passes = 0, doubtful = 0;
    TT_EACH (leader, leaders) {
        passes += (*leader)->tensor.op != NULL;
        doubtful += is_in_doubt(*leader);
    }
    for (size_t i = 0; FEW * doubtful <= passes && i < leaders.count; i++) {
        if (!is_in_doubt(leaders.items[i]))
            continue;
        TT_TRY(tt_progress_tell("compiling", 0, leaders.count));
        tt_arena scratch = {0};
        tt_status status = trace(e, leaders.items[i], &scratch, &(tt_pieces){0}, &(tt_tasks){0});
        tt_arena_release(&scratch);
        TT_TRY(status);
    }
    return TT_OK;
}

static tt_status emit_waves(emitter *e, tt_program *program) {
    tt_plan *plan = e->plan;
    TT_TRY(tt_work_make(plan, program, &e->work));
    TT_TRY(tt_sync_create(&e->work, &e->sync));
    for (size_t first = 0, count = 0; first < plan->leaders.count; first += count) {
        tt_vertex **leader = &plan->leaders.items[first];
        TT_TRY(tt_progress_tell("compiling", first, plan->leaders.count));
        tt_arena scratch = {0};
        count = (*leader)->round.wave_end - (*leader)->round.birth + 1;
        tt_status status = (*leader)->tensor.op ? emit_wave(e, (tt_vertices){leader, count}, &scratch) : TT_OK;
        tt_arena_release(&scratch);
        TT_TRY(status);
    }
    return TT_OK;
}

static tt_status run_round(tt_plan *plan, tt_program *program, bool *finished) {
    emitter e = {plan};
    program->l1_base = plan->l1_base;
    TT_TRY(copy_machine(plan->machine, program));
    TT_TRY(tt_plan_group(plan));
    TT_TRY(tt_plan_shard(plan));
    TT_TRY(tt_plan_allocate(plan, program));
    TT_TRY(try_doubtful(&e));
    if (!e.revisions.count)
        TT_TRY(emit_waves(&e, program));
    TT_EACH (next, e.revisions)
        TT_TRY(tt_plan_revise(plan, next->leader, next->obstacles));
    if (!e.revisions.count)
        TT_TRY(tt_relieve_crowding(plan, e.better_stored));
    *finished = !e.revisions.count && !e.better_stored.count;
    if (!*finished)
        return TT_OK;
    TT_TRY(tt_sync_finish(e.sync));
    TT_TRY(tt_work_finish(&e.work));
    TT_TRY(tt_plan_ports(plan, program));
    return tt_plan_explain(plan, program);
}

/* Each revision stores one more tensor or lifts a limit, and none is ever undone, so the rounds come to an end. */
static tt_status run_plan(tt_plan *plan, tt_program **result) {
    TT_TRY(tt_plan_build(plan));
    TT_TRY(tt_plan_fuse(plan));
    TT_TRY(tt_plan_place(plan));
    for (;;) {
        tt_program *program = NULL;
        bool finished = false;
        TT_TRY(tt_program_create(&program));
        tt_status status = run_round(plan, program, &finished);
        if (!status && finished) {
            *result = program;
            return TT_OK;
        }
        tt_program_free(program);
        TT_TRY(status);
    }
}

/* Where pinned tensors do not fit, smaller stages leave them more room. Failing that, it may help not to fuse, which
 * lets a pinned source go before a pinned result is born. */
tt_status tt_schedule(const tt_model *model, const tt_machine *machine, bool fuse, tt_program **program) {
    const struct {
        uint32_t half_bytes;
        bool fuse;
    } attempts[] = {{FULL_HALF, fuse}, {LEAN_HALF, fuse}, {LEAN_HALF, false}};
    tt_status status = TT_OK;
    for (size_t i = 0; i < TT_COUNT(attempts) - !fuse && (!i || tt_status_code(status) == TT_NO_ROOM); i++) {
        const uint32_t second = attempts[i].half_bytes == FULL_HALF ? SECOND_HALF : 0;
        const uint32_t stage = 2 * (TT_MOST_STEPS - 1) * attempts[i].half_bytes + 2 * second;
        tt_plan plan = {.model = model,
                        .machine = machine,
                        .fuse = attempts[i].fuse,
                        .keeps_inputs = !i,
                        .barriers = !fuse,
                        .l1_base = TT_FIRMWARE_END + ROOM_FOR_COMMANDS + stage,
                        .half_bytes = {attempts[i].half_bytes, second}};
        tt_status_free(status);
        status = run_plan(&plan, program);
        tt_arena_release(&plan.round_arena);
        tt_arena_release(&plan.arena);
    }
    return status;
}
