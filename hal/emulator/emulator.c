/* The emulator as a back end. */
#include "hal/emulator/emulator.h"

#include <stdlib.h>
#include <string.h>

#include "base/progress.h"
#include "hal/access.h"
#include "hal/emulator/border.h"
#include "hal/routes.h"

static void close_emulator(void *device) {
    tt_emulator *emulator = device;
    tt_arena_release(&emulator->arena);
    free(emulator);
}

static tt_status add_agent(tt_emulator *emulator, tt_site *sites, uint32_t chip, uint32_t node, uint32_t lane) {
    tt_agent *agent = &emulator->agents[emulator->agent_count++];
    uint8_t *const *memory = emulator->load->memory.chips[chip];
    tt_site *site = &sites[(size_t)chip * TT_NODES + node];
    *agent = (tt_agent){{&tt_immediate_calls, memory[node]}, emulator, site, site - node, .memory = memory};
    agent->chip = chip;
    agent->is_elsewhere = !tt_share_has(emulator->load->share, chip);
    site->agents[lane] = agent;
    if (!site->streams)
        TT_NEW(&emulator->arena, site->streams, TT_STREAMS);
    return TT_OK;
}

/* The shuffled device starts a step long after its lane has left the move, so it cannot ask which buffer that was. */
static tt_status find_streaming(tt_emulator *emulator) {
    const tt_program *program = emulator->load->program;
    if (emulator->load->options.shuffle)
        return TT_OK;
    TT_NEW(&emulator->arena, emulator->buffer_streams, program->buffers.count);
    for (size_t i = 0; i < program->buffers.count; i++) {
        const tt_buffer *buffer = &program->buffers.items[i];
        emulator->buffer_streams[i] = tt_buffer_streams(buffer);
        emulator->bytes += (uint64_t)buffer->bytes * tt_bits_count(&buffer->nodes);
    }
    TT_EACH (lane, program->lanes)
        TT_EACH_COMMAND (command, lane->commands)
            if (lane->outlet.slots && tt_last_move(command))
                emulator->deliveries_stream |= emulator->buffer_streams[tt_last_move(command)->to.buffer];
    return tt_threads_open(emulator);
}

static tt_status load(tt_emulator *emulator) {
    const tt_load *what = emulator->load;
    const tt_program *program = what->program;
    tt_site *sites = NULL;
    TT_NEW(&emulator->arena, sites, (size_t)program->machine.chip_count * TT_NODES);
    TT_NEW(&emulator->arena, emulator->agents, program->lanes.count + program->routers.count);
    TT_EACH (lane, program->lanes)
        TT_TRY(add_agent(emulator, sites, lane->chip, lane->node, lane->lane));
    tt_agent *routers = emulator->agents + emulator->agent_count;
    TT_EACH (router, program->routers) {
        TT_TRY(add_agent(emulator, sites, router->chip, TT_FIRST_ETHERNET + router->channel, 0));
        routers[router - program->routers.items].far =
            &routers[tt_far_router(program, router) - program->routers.items];
    }
    TT_EACH (segment, what->image.segments)
        if (segment->data && tt_share_has(what->share, segment->chip))
            memcpy(what->memory.chips[segment->chip][segment->node] + segment->address, segment->data, segment->bytes);
    if (what->share)
        TT_TRY(tt_border_open(emulator));
    return find_streaming(emulator);
}

static tt_status open_emulator(const tt_load *what, void **device) {
    tt_emulator *emulator = calloc(1, sizeof *emulator);
    if (!emulator)
        return tt_no_memory();
    emulator->load = what;
    tt_status status = load(emulator);
    if (status)
        close_emulator(emulator);
    else
        *device = emulator;
    return status;
}

static void start(tt_emulator *emulator) {
    const tt_load *what = emulator->load;
    const tt_program *program = what->program;
    TT_EACH (segment, what->image.counters)
        if (tt_share_has(what->share, segment->chip))
            memset(what->memory.chips[segment->chip][segment->node] + segment->address, 0, segment->bytes);
    for (size_t i = 0; i < emulator->agent_count; i++) {
        tt_agent *agent = &emulator->agents[i];
        if ((i < program->lanes.count && !what->image.lanes[i].outlet.slots) || agent->is_elsewhere)
            continue;
        if (agent->far)
            tt_router_start(&agent->router, tt_dev_l1(&agent->dev, program->machine.arch->router_start));
        memset((void *)agent->site->streams, 0, TT_STREAMS * sizeof *agent->site->streams);
    }
    emulator->runs++;
}

tt_status tt_emulator_tell_progress(const tt_emulator *emulator) {
    if (!tt_progress_is_due())
        return TT_OK;
    const tt_program *program = emulator->load->program;
    uint64_t passed = 0, total = 0;
    for (size_t i = 0; i < program->lanes.count; i++) {
        const uint64_t last = atomic_load_explicit(&emulator->agents[i].passed, memory_order_relaxed);
        passed += last >> 32 == emulator->runs ? (uint32_t)last : 0;
        total += program->lanes.items[i].commands.count * sizeof(uint32_t);
    }
    return tt_progress_tell("running", passed, total);
}

static tt_status report_stuck(tt_emulator *emulator) {
    const tt_program *program = emulator->load->program;
    const tt_transport *ranks = tt_share_ranks(emulator->load->share);
    tt_lane_stop *stops = calloc(program->lanes.count, sizeof *stops);
    if (tt_ranks_any(ranks, !stops) || !stops) {
        free(stops);
        return tt_no_memory();
    }
    for (size_t i = 0; i < program->lanes.count; i++) {
        tt_agent *agent = &emulator->agents[i];
        stops[i] = tt_lane_stop_of(&agent->lane, &agent->dev, agent->state);
    }
    _Static_assert(TT_LANE_DONE == 0 && sizeof *stops % sizeof(uint64_t) == 0, "a lane is all zero on other ranks");
    tt_ranks_sum(ranks, (uint64_t *)stops, program->lanes.count * (sizeof *stops / sizeof(uint64_t)));
    tt_status status = tt_stuck_error(program, stops);
    free(stops);
    return status;
}

static tt_status run(void *device) {
    tt_emulator *emulator = device;
    const tt_load *what = emulator->load;
    if (emulator->runs && !emulator->is_woven && !what->options.shuffle) {
        TT_TRY(tt_ranks_agree(tt_share_ranks(what->share), tt_weave_lanes(emulator)));
        emulator->is_woven = true;
    }
    start(emulator);
    if (emulator->border)
        tt_border_start(emulator->border);
    bool stuck = false;
    tt_status status = what->options.shuffle ? tt_shuffle_run(emulator, what->options.seed + emulator->runs - 1, &stuck)
                                             : tt_threads_run(emulator, &stuck);
    TT_TRY(emulator->border ? tt_border_end(emulator->border, status) : status);
    return tt_ranks_any(tt_share_ranks(what->share), stuck) ? report_stuck(emulator) : TT_OK;
}

const tt_backend tt_emulator_backend = {.name = "emulator", .open = open_emulator, .run = run, .close = close_emulator};
