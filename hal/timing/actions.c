/* What a core does, in time. The order of a step's requests is that of kernels/firmware/step.c. */
#include "hal/timing/core.h"

/* Short runs to one node are simulated together, up to this many cycles of their issue or of a link. */
enum { TRAIN_CYCLES = 128 };

typedef struct tt_addition {
    tt_alarm alarm;
    tt_simulation *simulation;
    tt_timed_site *site;
    uint32_t *word, amount;
    struct tt_addition *next;
} addition;

static tt_status add(tt_alarm *alarm) {
    addition *it = (addition *)alarm;
    *it->word += it->amount;
    it->next = it->simulation->spare;
    it->simulation->spare = it;
    for (int i = 0; i < TT_LANES; i++) {
        tt_timed_core *core = it->site->cores[i];
        if (core && !tt_core_has_actions(core) && (core->far || core->state >= TT_LANE_WAITS_FOR_COUNTER))
            TT_TRY(tt_requester_wake(&core->requester));
    }
    return TT_OK;
}

tt_status tt_addition_make(tt_simulation *simulation, tt_timed_site *site, uint32_t *word, uint32_t amount,
                           tt_alarm **alarm) {
    addition *it = simulation->spare;
    if (it)
        simulation->spare = it->next;
    else
        TT_NEW(&simulation->clock.arena, it, 1);
    *it = (addition){{add}, simulation, site, word, amount};
    *alarm = &it->alarm;
    return TT_OK;
}

static uint32_t index_of(const tt_timed_core *core) {
    return (uint32_t)(core->timing - core->simulation->timing->cores);
}

tt_status tt_core_begin_span(tt_timed_core *core, uint32_t pass, uint32_t counter) {
    tt_spans *spans = &core->timing->spans;
    const uint64_t time = core->requester.time;
    if (core->simulation->detail == TT_ONLY_TIMES)
        return TT_OK;
    if (spans->count) {
        tt_span *last = &spans->items[spans->count - 1];
        if (last->pass == pass && last->counter == counter)
            return TT_OK;
        last->end = time;
    }
    TT_PUSH(core->simulation->results, *spans, (tt_span){time, time, index_of(core), pass, counter});
    return TT_OK;
}

static void spend(tt_timed_core *core, uint64_t cycles) {
    core->requester.time += cycles;
    core->timing->busy += cycles;
}

static tt_status record(tt_timed_core *core, tt_transfer transfer, uint32_t runs) {
    tt_simulation *simulation = core->simulation;
    if (simulation->timing->transfers.count + runs > TT_MOST_RECORDED)
        return tt_error(TT_INVALID, "the program makes more than %d transfers, the most that a NoC trace may hold",
                        TT_MOST_RECORDED);
    transfer.time = core->requester.time;
    transfer.core = index_of(core);
    for (; runs; runs--)
        TT_PUSH(simulation->results, simulation->timing->transfers, transfer);
    return TT_OK;
}

/* Of the action at hand. */
static uint32_t noc_of(const tt_timed_core *core) {
    return core->noc ^ core->actions.items[core->next].other_noc;
}

static tt_status request(tt_timed_core *core, tt_transfer transfer, uint32_t runs, tt_alarm *landed) {
    transfer.noc = (uint8_t)noc_of(core);
    const uint32_t far = tt_memory_node(transfer.node);
    const bool reads = transfer.kind == TT_READ;
    if (core->chip->traffic)
        core->chip->traffic[reads ? far : core->node][reads ? core->node : far] += (uint64_t)transfer.bytes * runs;
    core->writes[transfer.noc] += !reads;
    if (core->simulation->detail == TT_WITH_TRANSFERS)
        TT_TRY(record(core, transfer, runs));
    return tt_noc_request(&core->requester, &(tt_request){.noc = transfer.noc,
                                                          .reads = reads,
                                                          .multicasts = transfer.kind == TT_MULTICAST,
                                                          .far = core->sites[transfer.node].at,
                                                          .corner = core->sites[transfer.corner].at,
                                                          .bank = tt_is_dram(far) ? tt_dram_bank(far) : TT_NONE,
                                                          .bytes = transfer.bytes,
                                                          .runs = runs,
                                                          .landed = landed});
}

/* Each of the next two makes one request, and says whether it was the action's last. */

static tt_status issue_transfer(tt_timed_core *core, const tt_action *action, bool *done) {
    const tt_costs *costs = core->simulation->costs;
    tt_transfer part = action->transfer;
    part.bytes =
        (uint32_t)tt_min(part.bytes - core->progress.byte, core->simulation->program->machine.arch->noc_packet_bytes);
    core->progress.byte += part.bytes;
    *done = core->progress.byte == action->transfer.bytes;
    spend(core, costs->across);
    return request(core, part, 1, NULL);
}

static tt_status issue_runs(tt_timed_core *core, const tt_action *action, bool *done) {
    const tt_costs *costs = core->simulation->costs;
    const tt_step *step = action->step;
    const tt_place *far = &action->far;
    const bool reads = step->kind == TT_READ, multicasts = step->kind == TT_MULTICAST;
    const tt_loop inner = tt_step_loop(step, 0);
    const tt_offsets *at = &core->progress.odometer.at;
    const uint32_t stride = multicasts ? 0 : (reads ? inner.from : inner.to).chunks % far->banks;
    const uint32_t chunk = far->chunk + (reads ? at->from : at->to).chunks;
    const uint32_t bank = multicasts ? 0 : (uint32_t)((chunk + (uint64_t)core->progress.run * stride) % far->banks);
    const uint32_t slice = core->simulation->program->machine.arch->noc_packet_bytes;
    const uint32_t bytes = (uint32_t)tt_min(step->size - core->progress.byte, slice);
    const bool brief = tt_transfer_is_brief(step, far->banks);
    const uint32_t each = brief                  ? costs->alone
                          : stride || multicasts ? costs->across
                          : reads                ? costs->read
                                                 : costs->write;
    const uint64_t train = stride ? 1 : tt_max(TRAIN_CYCLES / tt_max(each, bytes / costs->flit_bytes), 1);
    const uint32_t runs = (uint32_t)tt_min(train, inner.count - core->progress.run);
    spend(core, (core->progress.run || brief ? 0 : costs->row) + runs * each);
    core->progress.run += runs;
    if (core->progress.run == inner.count) {
        core->progress.run = 0;
        if (!tt_odometer_next(&core->progress.odometer, step, 1))
            core->progress.byte += bytes;
    }
    *done = core->progress.byte == step->size;
    return request(core, (tt_transfer){.bytes = bytes, .kind = step->kind, far->nodes[bank], far->nodes[multicasts]},
                   runs, NULL);
}

static tt_status issue_addition(tt_timed_core *core, const tt_action *action) {
    tt_alarm *landed = NULL;
    TT_TRY(tt_addition_make(core->simulation, &core->sites[action->node], action->word, action->amount, &landed));
    spend(core, core->simulation->costs->word);
    return request(core, (tt_transfer){.bytes = sizeof *action->word, .kind = TT_WRITE, (uint8_t)action->node}, 1,
                   landed);
}

static void start_tensix(tt_timed_core *core, uint64_t cycles) {
    core->requester.time = tt_max(core->requester.time, core->tensix_free);
    core->tensix_free = core->requester.time + cycles;
    core->timing->tensix += cycles;
}

/* Leaves `*done` false if the NoC has no room for the rest. */
static tt_status perform(tt_timed_core *core, tt_action *action, bool *done) {
    if (action->pass != TT_NONE)
        TT_TRY(tt_core_begin_span(core, action->pass, 0));
    if (action->kind == TT_ACT_TENSIX)
        start_tensix(core, action->cycles);
    else
        spend(core, action->cycles);
    action->cycles = 0;
    *done = action->kind <= TT_ACT_TENSIX;
    const bool reads = action->kind == TT_ACT_STEP       ? action->step->kind == TT_READ
                       : action->kind == TT_ACT_TRANSFER ? action->transfer.kind == TT_READ
                                                         : false;
    while (!*done && tt_noc_has_room(&core->requester, noc_of(core), reads)) {
        *done = action->kind == TT_ACT_ADD;
        if (*done)
            return issue_addition(core, action);
        TT_TRY((action->kind == TT_ACT_STEP ? issue_runs : issue_transfer)(core, action, done));
    }
    return TT_OK;
}

tt_status tt_core_carry_on(tt_timed_core *core) {
    for (; tt_core_has_actions(core); core->next++) {
        bool done = false;
        TT_TRY(perform(core, &core->actions.items[core->next], &done));
        if (!done)
            return TT_OK;
        core->progress.byte = 0; /* The rest ends where it started. */
    }
    core->next = core->actions.count = 0;
    return TT_OK;
}

tt_status tt_core_act(tt_timed_core *core, const tt_action *action) {
    const bool stalled = tt_core_has_actions(core);
    if (!stalled && action->kind == TT_ACT_SPEND && action->pass == TT_NONE) {
        spend(core, action->cycles);
        return TT_OK;
    }
    TT_PUSH(&core->simulation->clock.arena, core->actions, *action);
    return stalled ? TT_OK : tt_core_carry_on(core);
}
