/* Loads do not show how packets block each other, so a small pass is rehearsed on the timing model, alone on its chip.
 * The first trials are steered afresh. Each of the others is the best so far, with some work taken from the lanes that
 * ended last, or put in another order. */
#include <string.h>

#include "hal/timing/timing.h"
#include "scheduler/lower.h"
#include "scheduler/steer.h"

enum {
    /* The transfers that the rehearsals of a whole plan may simulate. A long one counts once for each TRANSFER_BYTES,
     * and setting up a trial counts as SETUP of them. */
    BUDGET = 24 << 10,
    TRANSFER_BYTES = 2048,
    SETUP = 64,
    MOST_TRIALS = 24,
    TRANSFERS_PER_TRIAL = 8, /* Few transfers seldom meet, and leave little to find. */

    REORDERS = 5,        /* One trial in so many changes the order alone. */
    LATE_PER_MILLE = 60, /* Lanes that end within a random share of the time, up to this, are late. */
    START_UP = 600       /* cycles that a lane takes with next to no load */
};

/* Of the fresh trials. A relay's reads cannot be put in order with others' writes, so they block more than they load.
 */
static const double relay_tolls[] = {1.15, 3.5, 1};

typedef struct trial {
    tt_errands errands;
    uint64_t cycles, ends[TT_CHIP_LANES];
    double score; /* a high power of each end, so that it also falls when a lane gains that is not quite the last */
} trial;

/* ---- Moves ---- */

/* Takes the flow's next slices. */
static tt_status lower_errand(const tt_traffic *t, const tt_errand *errand, tt_arena *arena, tt_words *commands) {
    tt_flow *flow = errand->flow;
    tt_storage far = *flow->far;
    uint8_t ports[TT_DRAM_BANKS];
    if (tt_is_dram(*far.nodes)) {
        for (uint32_t bank = 0; bank < far.banks; bank++)
            ports[bank] = far.nodes[bank] + errand->way.ports[tt_dram_bank(far.nodes[bank])];
        far.nodes = ports;
    }
    tt_piece part;
    tt_flow_part(flow, flow->taken, flow->taken + errand->slices, &part);
    flow->taken += errand->slices;
    tt_lowering lowering = tt_lane_lowering(t->work, t->leader, &part, errand->way.node, errand->way.lane);
    lowering.arena = arena;
    lowering.commands = commands;
    lowering.storage[flow->far_side] = &far;
    return tt_lower(&lowering, &part);
}

static tt_status commit(const tt_traffic *t, const tt_errands *errands) {
    tt_rewind_flows(&t->flows);
    TT_EACH (errand, *errands) {
        tt_job *job = NULL;
        TT_TRY(tt_work_open_job(t->work, t->chip, errand->way.node, errand->way.lane, &job));
        TT_TRY(lower_errand(t, errand, t->work->arena, &job->moves));
    }
    return TT_OK;
}

/* ---- A trial ---- */

static tt_status make_program(const tt_traffic *t, const tt_errands *errands, tt_program *program) {
    tt_words lists[TT_CHIP_LANES] = {0};
    program->l1_base = t->work->program->l1_base;
    program->machine = t->work->program->machine;
    program->machine.chips += t->chip;
    program->machine.chip_count = 1;
    tt_rewind_flows(&t->flows);
    TT_EACH (errand, *errands)
        TT_TRY(lower_errand(t, errand, &program->arena, &lists[tt_lane_of(&errand->way)]));
    for (uint32_t i = 0; i < TT_CHIP_LANES; i++)
        if (lists[i].count)
            TT_PUSH(&program->arena, program->lanes,
                    (tt_lane_program){0, i / TT_LANES, i % TT_LANES, .commands = lists[i]});
    return TT_OK;
}

static tt_status time_trial(const tt_traffic *t, tt_program *program, trial *it) {
    enum { SQUARINGS = 5 };
    tt_timing timing;
    TT_TRY(make_program(t, &it->errands, program));
    TT_TRY(tt_time_program(program, t->loads.costs, TT_ONLY_TIMES, &program->arena, &timing));
    *it = (trial){it->errands, timing.cycles};
    TT_EACH (lane, program->lanes) {
        const uint64_t end = timing.cores[lane - program->lanes.items].end;
        double power = (double)end;
        for (int i = 0; i < SQUARINGS; i++)
            power *= power;
        it->ends[lane->node * TT_LANES + lane->lane] = end;
        it->score += power;
    }
    return TT_OK;
}

static tt_status rehearse(const tt_traffic *t, trial *it) {
    tt_program program = {0};
    tt_status status = time_trial(t, &program, it);
    tt_arena_release(&program.arena);
    return status;
}

/* ---- The next one ---- */

static size_t random_below(tt_traffic *t, size_t count) {
    return tt_random(&t->random) % count;
}

static tt_status copy_errands(const tt_traffic *t, tt_errands *to, const tt_errands *from) {
    to->count = 0;
    TT_EACH (errand, *from)
        TT_PUSH(t->scratch, *to, *errand);
    return TT_OK;
}

static void move_errand(const tt_errands *errands, size_t from, size_t to) {
    const tt_errand moved = errands->items[from];
    if (from < to)
        memmove(errands->items + from, errands->items + from + 1, (to - from) * sizeof moved);
    else
        memmove(errands->items + to + 1, errands->items + to, (from - to) * sizeof moved);
    errands->items[to] = moved;
}

/* The slice joins an errand that goes its new way, or else is a new one at any place in the order. */
static tt_status divert(tt_traffic *t, tt_errands *errands, size_t index) {
    const tt_errand slice = {errands->items[index].flow, tt_divert(t, &errands->items[index]), 1};
    if (!--errands->items[index].slices)
        move_errand(errands, index, --errands->count);
    TT_EACH (errand, *errands) {
        if (errand->flow == slice.flow && !memcmp(&errand->way, &slice.way, sizeof slice.way)) {
            errand->slices++;
            return TT_OK;
        }
    }
    TT_PUSH(t->scratch, *errands, slice);
    move_errand(errands, errands->count - 1, random_below(t, errands->count));
    return TT_OK;
}

/* Changes one of the lane's errands. A lane loses its errands only here, so it has one. */
static tt_status relieve(tt_traffic *t, tt_errands *errands, uint32_t lane, bool reorders) {
    size_t count = 0, first = 0, last = 0, chosen = 0;
    for (size_t i = 0; i < errands->count; i++) {
        if (tt_lane_of(&errands->items[i].way) != lane)
            continue;
        first = count++ ? first : i;
        last = i;
        chosen = random_below(t, count) ? chosen : i;
    }
    if (!reorders || count == 1)
        return divert(t, errands, chosen);
    move_errand(errands, chosen, chosen == first ? last : first);
    return TT_OK;
}

/* A lane's load becomes the time that it was seen to take, on a scale on which the last is level with the busiest link.
 */
static void load_trial(tt_traffic *t, const trial *it) {
    tt_load_errands(t, &it->errands);
    float busiest = 0;
    for (uint32_t i = 0; i < TT_NOC_LINKS; i++)
        busiest = t->loads.links[i] > busiest ? t->loads.links[i] : busiest;
    for (uint32_t i = 0; i < TT_CHIP_LANES; i++)
        t->loads.lanes[i] =
            it->ends[i] > START_UP ? busiest * (float)(it->ends[i] - START_UP) / (float)(it->cycles - START_UP) : 0;
}

static tt_status vary(tt_traffic *t, const trial *best, tt_errands *errands) {
    const uint64_t late = best->cycles - best->cycles * random_below(t, LATE_PER_MILLE) / 1000;
    const bool reorders = !random_below(t, REORDERS);
    t->relay_toll = relay_tolls[0];
    load_trial(t, best);
    TT_TRY(copy_errands(t, errands, &best->errands));
    for (uint32_t lane = 0; lane < TT_CHIP_LANES; lane++)
        if (best->ends[lane] >= late)
            TT_TRY(relieve(t, errands, lane, reorders));
    return TT_OK;
}

static tt_status steer_afresh(tt_traffic *t, double relay_toll, tt_errands *errands) {
    t->relay_toll = relay_toll;
    tt_steer(t);
    return tt_dispatch(t, errands);
}

/* ---- The search ---- */

static uint64_t count_trials(const tt_traffic *t) {
    const tt_plan *plan = t->work->plan;
    float sum = 0;
    TT_EACH (it, t->flows) {
        const tt_flow *flow = *it;
        const float lengths = flow->bytes / TRANSFER_BYTES;
        sum += (float)flow->slice_count * (flow->requests > lengths ? flow->requests : lengths);
    }
    const uint64_t transfers = (uint64_t)sum, share = BUDGET / plan->leaders.count / plan->machine->chip_count;
    return tt_min(tt_min(share / (transfers + SETUP), transfers / TRANSFERS_PER_TRIAL), MOST_TRIALS);
}

static tt_status search(tt_traffic *t, uint64_t trials, tt_errands *fastest) {
    trial pair[2] = {{.score = __builtin_inf()}}, *best = pair, *next = pair + 1;
    uint64_t least = UINT64_MAX;
    for (uint64_t i = 0; i < trials; i++) {
        if (i < TT_COUNT(relay_tolls))
            TT_TRY(steer_afresh(t, relay_tolls[i], &next->errands));
        else
            TT_TRY(vary(t, best, &next->errands));
        TT_TRY(rehearse(t, next));
        if (next->cycles < least) {
            least = next->cycles;
            TT_TRY(copy_errands(t, fastest, &next->errands));
        }
        if (next->score <= best->score) {
            trial *spare = best;
            best = next;
            next = spare;
        }
    }
    return TT_OK;
}

tt_status tt_schedule_traffic(tt_traffic *traffic) {
    const uint64_t trials = count_trials(traffic);
    tt_errands errands = {0};
    TT_TRY(trials > 1 ? search(traffic, trials, &errands) : steer_afresh(traffic, relay_tolls[0], &errands));
    return commit(traffic, &errands);
}
