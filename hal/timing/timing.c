/* Loading a program onto timed cores, and giving them their turns. */
#include <string.h>
#include <sys/mman.h>

#include "hal/backend.h"
#include "hal/routes.h"
#include "hal/timing/core.h"

/* A router that has found nothing to do sleeps, and is not charged for having looked. */
static tt_status run_router(tt_timed_core *core) {
    const uint64_t time = core->requester.time, busy = core->timing->busy;
    TT_TRY(tt_core_act(core, &(tt_action){TT_ACT_SPEND, TT_NONE, core->simulation->costs->round}));
    if (tt_router_run(&core->router, &core->dev, 1)) {
        core->retry = core->timing->end = core->requester.time;
    } else if (!tt_core_has_actions(core)) {
        core->requester.time = time;
        core->timing->busy = busy;
    }
    return TT_OK;
}

static tt_status run_lane(tt_timed_core *core) {
    core->state = tt_lane_run(&core->lane, &core->dev);
    if (tt_core_has_actions(core))
        return TT_OK;
    if (core->state == TT_LANE_WAITS_FOR_COUNTER)
        return tt_core_begin_span(core, TT_NONE,
                                  ((const tt_waits *)core->lane.command)->items[core->lane.item].counter);
    tt_core_timing *timing = core->timing;
    if (core->state == TT_LANE_DONE) {
        timing->end = core->requester.time;
        if (timing->spans.count)
            timing->spans.items[timing->spans.count - 1].end = timing->end;
    }
    return TT_OK;
}

/* It does not hold back the turns that others give the core, as a turn of its own would. */
typedef struct reminder {
    tt_alarm alarm;
    tt_timed_core *core;
    uint64_t due;
} reminder;

typedef struct timed {
    tt_timed_core core;
    reminder reminder;
} timed;

static tt_status remind(tt_alarm *alarm) {
    tt_timed_core *core = ((reminder *)alarm)->core;
    if (tt_core_has_actions(core) || (!core->far && core->state == TT_LANE_DONE))
        return TT_OK;
    return tt_requester_wake(&core->requester);
}

static tt_status take_turn(tt_alarm *alarm) {
    tt_timed_core *core = (tt_timed_core *)alarm;
    tt_requester *requester = &core->requester;
    tt_simulation *simulation = core->simulation;
    const bool stalled = tt_core_has_actions(core);
    requester->has_turn = false;
    requester->time = tt_max(requester->time, simulation->clock.now);
    TT_TRY(tt_core_carry_on(core));
    if (tt_core_has_actions(core))
        return TT_OK;
    if (stalled)
        return tt_requester_wake(requester);
    core->retry = 0;
    TT_TRY(core->far ? run_router(core) : run_lane(core));
    tt_status status = simulation->status;
    simulation->status = TT_OK;
    TT_TRY(status);
    if (tt_core_has_actions(core))
        requester->needs = TT_NEEDS_ROOM;
    if (!core->retry || tt_core_has_actions(core))
        return TT_OK;
    if (core->retry <= requester->time)
        return tt_requester_wake(requester);
    reminder *later = &((timed *)core)->reminder;
    if (later->due == core->retry)
        return TT_OK;
    later->due = core->retry;
    return tt_clock_set(&simulation->clock, &later->alarm, core->retry);
}

typedef struct loader {
    tt_simulation simulation;
    tt_image image;
    tt_memory memory;
    tt_timed_site (*sites)[TT_NODES];
    tt_noc **nocs;
    timed *cores;
    size_t core_count;
} loader;

static tt_status add_chip(loader *l, uint32_t chip) {
    tt_simulation *simulation = &l->simulation;
    const tt_machine *machine = &simulation->program->machine;
    for (uint32_t node = 0; node < TT_NODES; node++)
        if (tt_chip_has_node(&machine->chips[chip], node))
            l->sites[chip][node] = (tt_timed_site){tt_node_position(machine->arch, &machine->chips[chip], node),
                                                   l->memory.chips[chip][node]};
    if (simulation->detail >= TT_WITH_CAUSES)
        TT_NEW(simulation->results, simulation->timing->chips[chip].traffic, TT_NODES);
    return tt_noc_create(&simulation->clock, machine->arch, simulation->costs, simulation->timing->chips[chip].busy,
                         &l->nocs[chip]);
}

static tt_status add_core(loader *l, uint32_t chip, uint32_t node, uint32_t lane) {
    tt_simulation *simulation = &l->simulation;
    tt_timed_site *site = &l->sites[chip][node];
    if (!l->nocs[chip])
        TT_TRY(add_chip(l, chip));
    timed *it = &l->cores[l->core_count];
    it->core = (tt_timed_core){
        .requester = {{take_turn}, &simulation->clock, l->nocs[chip], site->at, simulation->costs->launch},
        .dev = {&tt_timed_calls, site->memory},
        .simulation = simulation,
        .timing = &simulation->timing->cores[l->core_count++],
        .chip = &simulation->timing->chips[chip],
        .sites = l->sites[chip],
        .node = node,
        .noc = lane};
    it->core.requester.channel = node % TT_GRID_PITCH + node / TT_GRID_PITCH;
    it->reminder = (reminder){{remind}, &it->core};
    site->cores[lane] = &it->core;
    return tt_requester_wake(&it->core.requester);
}

/* No data moves, so the buffers get no memory. */
static tt_status load_memory(loader *l) {
    tt_program bare = *l->simulation.program;
    tt_arena *arena = &l->simulation.clock.arena;
    TT_TRY(tt_image_build(&bare, arena, &l->image));
    bare.buffers.count = 0;
    TT_TRY(tt_memory_open(&bare, &l->image, NULL, arena, &l->memory));
    /* Nor are the stages touched, which huge pages would commit. It is only a hint. */
    (void)madvise(l->memory.mapping, l->memory.mapping_bytes, MADV_NOHUGEPAGE);
    TT_EACH (segment, l->image.segments)
        if (segment->data)
            memcpy(l->memory.chips[segment->chip][segment->node] + segment->address, segment->data, segment->bytes);
    return TT_OK;
}

static tt_status load(loader *l) {
    const tt_program *program = l->simulation.program;
    const size_t cores = program->lanes.count + program->routers.count;
    tt_arena *arena = &l->simulation.clock.arena;
    TT_TRY(load_memory(l));
    TT_NEW(l->simulation.results, l->simulation.timing->cores, cores);
    TT_NEW(l->simulation.results, l->simulation.timing->chips, program->machine.chip_count);
    TT_NEW(arena, l->sites, program->machine.chip_count);
    TT_NEW(arena, l->nocs, program->machine.chip_count);
    TT_NEW(arena, l->cores, cores);
    TT_EACH (lane, program->lanes) {
        tt_timed_core *core = &l->cores[l->core_count].core;
        TT_TRY(add_core(l, lane->chip, lane->node, lane->lane));
        tt_lane_start(&core->lane, &core->dev, &l->image.lanes[lane - program->lanes.items]);
    }
    TT_EACH (router, program->routers) {
        tt_timed_core *core = &l->cores[l->core_count].core;
        TT_TRY(add_core(l, router->chip, TT_FIRST_ETHERNET + router->channel, TT_ROUTER_NOC));
        core->far =
            &l->cores[program->lanes.count + (size_t)(tt_far_router(program, router) - program->routers.items)].core;
        tt_router_start(&core->router, tt_dev_l1(&core->dev, program->machine.arch->router_start));
    }
    return TT_OK;
}

static tt_status find_end(loader *l) {
    const tt_program *program = l->simulation.program;
    tt_timing *timing = l->simulation.timing;
    tt_lane_stop *stops = NULL;
    bool stuck = false;
    TT_NEW(&l->simulation.clock.arena, stops, program->lanes.count);
    for (size_t i = 0; i < program->lanes.count; i++) {
        tt_timed_core *core = &l->cores[i].core;
        stops[i] = tt_lane_stop_of(&core->lane, &core->dev, core->state);
        stuck |= core->state != TT_LANE_DONE;
        timing->cycles = tt_max(timing->cycles, core->timing->end);
    }
    return stuck ? tt_stuck_error(program, stops) : TT_OK;
}

tt_status tt_time_program(const tt_program *program, const tt_costs *costs, tt_timing_detail detail, tt_arena *arena,
                          tt_timing *timing) {
    *timing = (tt_timing){0};
    loader l = {{.program = program, .costs = costs, .results = arena, .timing = timing, .detail = detail}};
    tt_status status = load(&l);
    if (!status)
        status = tt_clock_run(&l.simulation.clock);
    if (!status)
        status = find_end(&l);
    tt_memory_close(&l.memory);
    tt_arena_release(&l.simulation.clock.arena);
    return status || detail == TT_ONLY_TIMES ? status : tt_find_critical_path(program, arena, timing);
}
