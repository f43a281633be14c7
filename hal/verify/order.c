/* The proof of order. The lanes are run without data, each with a clock: for every actor on its chip, the last epoch
 * that is known to have ended. A signal carries its sender's clock. Each counter has one sender and one waiter, so a
 * wait learns the same in every run, and one run proves all. A gateway also keeps a clock for each chip that it has
 * heard from, by which its writes there are judged. */
#include <string.h>

#include "hal/backend.h"
#include "hal/verify/census.h"
#include "hal/verify/checks.h"

/* Shared between a lane and the signals that it has sent, until one of them changes it. */
typedef struct vector_clock {
    uint32_t references, chip;
    struct vector_clock *next_free;
    uint32_t epochs[];
} vector_clock;

typedef struct message {
    vector_clock *clock;
    uint32_t route_epoch; /* that it ends, if it came by a route */
} message;

typedef struct counter {
    uint32_t sender, waiter; /* an actor and a lane, or TT_NONE */
    uint32_t consumed;
    TT_VECTOR(message) messages;
} counter;

typedef struct lane_state {
    const tt_command *command;
    uint32_t item;
    vector_clock *own, **views; /* by chip */
    bool queued;
} lane_state;

typedef struct prover {
    tt_census census;
    lane_state *lanes;
    tt_lane_stop *stops;
    tt_ids queue;
    tt_map counter_of;
    TT_VECTOR(counter) counters;
    vector_clock **free; /* by chip */
} prover;

/* ---- Clocks ---- */

static void release(prover *p, vector_clock *c) {
    if (c && !--c->references) {
        c->next_free = p->free[c->chip];
        p->free[c->chip] = c;
    }
}

/* Makes `*c` one that only its holder refers to. NULL knows nothing. */
static tt_status own_clock(prover *p, uint32_t chip, vector_clock **c) {
    if (*c && (*c)->references == 1)
        return TT_OK;
    const size_t bytes = p->census.actors[chip].count * sizeof(uint32_t);
    vector_clock *copy = p->free[chip];
    if (copy)
        p->free[chip] = copy->next_free;
    else if (!(copy = tt_arena_alloc(p->census.arena, 1, sizeof *copy + bytes)))
        return tt_no_memory();
    *copy = (vector_clock){1, chip};
    if (*c)
        memcpy(copy->epochs, (*c)->epochs, bytes);
    else
        memset(copy->epochs, 0, bytes);
    release(p, *c);
    *c = copy;
    return TT_OK;
}

static tt_status learn(prover *p, vector_clock **c, const vector_clock *news) {
    TT_TRY(own_clock(p, news->chip, c));
    uint32_t *restrict epochs = (*c)->epochs;
    const uint32_t *restrict others = news->epochs;
    for (size_t i = 0, count = p->census.actors[news->chip].count; i < count; i++)
        epochs[i] = others[i] > epochs[i] ? others[i] : epochs[i];
    return TT_OK;
}

/* ---- Accesses ---- */

static const tt_buffer *buffer_of(const prover *p, uint32_t residence) {
    size_t buffer = p->census.program->buffers.count - 1;
    while (p->census.residences.first[buffer] > residence)
        buffer--;
    return &p->census.program->buffers.items[buffer];
}

static tt_label actor_label(const prover *p, uint32_t chip, uint32_t actor) {
    return tt_lane_label(&p->census.program->lanes.items[p->census.actors[chip].items[actor].lane]);
}

/* A write must follow everything in a residence that it replaces, and a read the writes in its own. */
static tt_status verify_after(const prover *p, const tt_access *access, uint32_t chip, const vector_clock *known,
                              uint32_t residence) {
    TT_EACH_TOUCH (touch, p->census.touches[residence], &access->nodes, access->writes) {
        if (known && known->epochs[touch->actor] >= touch->epoch)
            continue;
        const char *name = p->census.program->buffers.items[access->buffer].name;
        const tt_label other = actor_label(p, chip, touch->actor);
        return access->writes
                   ? tt_error(TT_INVALID, "race: it may write '%s' while %s still uses '%s' in its place", name,
                              other.text, buffer_of(p, residence)->name)
                   : tt_error(TT_INVALID, "race: it may read '%s' before %s has written it", name, other.text);
    }
    return TT_OK;
}

static tt_status verify_access(const prover *p, uint32_t lane, const tt_access *access) {
    const lane_state *state = &p->lanes[lane];
    tt_bits chips;
    TT_TRY(tt_census_chips(&p->census, lane, access->route, &chips));
    TT_EACH_BIT (chip, &chips) {
        const uint32_t residence = tt_residence(&p->census.residences, access->buffer, chip);
        const vector_clock *known = access->route == TT_NONE ? state->own : state->views[chip];
        if (!access->writes)
            TT_TRY(verify_after(p, access, chip, known, residence));
        else
            TT_EACH (predecessor, p->census.residences.predecessors[residence])
                TT_TRY(verify_after(p, access, chip, known, *predecessor));
    }
    return TT_OK;
}

/* ---- Signals and waits ---- */

static tt_status find_counter(prover *p, uint32_t chip, uint32_t node, uint32_t address, counter **found) {
    const uint32_t key[] = {chip, node, address};
    uint32_t index = (uint32_t)p->counters.count;
    TT_TRY(tt_map_intern(&p->counter_of, p->census.arena, key, sizeof key, &index));
    if (index == p->counters.count)
        TT_PUSH(p->census.arena, p->counters, (counter){TT_NONE, TT_NONE});
    *found = &p->counters.items[index];
    return TT_OK;
}

static tt_status enqueue(prover *p, uint32_t lane) {
    if (lane != TT_NONE && !p->lanes[lane].queued) {
        p->lanes[lane].queued = true;
        TT_PUSH(p->census.arena, p->queue, lane);
    }
    return TT_OK;
}

static tt_status send_signal(prover *p, uint32_t lane, uint32_t route, uint32_t chip, struct tt_signal target) {
    const uint32_t actor = tt_census_actor(&p->census, lane, route, chip);
    counter *c = NULL;
    TT_TRY(find_counter(p, chip, target.node, target.counter, &c));
    TT_REQUIRE(c->sender == TT_NONE || c->sender == actor, "%s adds to the same counter on %s",
               actor_label(p, chip, c->sender).text, tt_node_label(target.node).text);
    c->sender = actor;
    p->lanes[lane].own->references++;
    TT_PUSH(p->census.arena, c->messages,
            (message){p->lanes[lane].own, route == TT_NONE ? 0 : p->census.actors[chip].items[actor].epoch++});
    return enqueue(p, c->waiter);
}

static tt_status receive(prover *p, uint32_t lane, counter *c, uint32_t value) {
    lane_state *state = &p->lanes[lane];
    if (value <= c->consumed)
        return TT_OK;
    const message *last = &c->messages.items[value - 1];
    if (!last->route_epoch) {
        TT_TRY(learn(p, &state->own, last->clock));
    } else {
        TT_TRY(own_clock(p, state->own->chip, &state->own));
        state->own->epochs[c->sender] = (uint32_t)tt_max(state->own->epochs[c->sender], last->route_epoch);
        if (state->views)
            TT_TRY(learn(p, &state->views[last->clock->chip], last->clock));
    }
    while (c->consumed < value)
        release(p, c->messages.items[c->consumed++].clock);
    return TT_OK;
}

static tt_status run_waits(prover *p, uint32_t lane, const tt_waits *waits) {
    const tt_lane_program *own = &p->census.program->lanes.items[lane];
    lane_state *state = &p->lanes[lane];
    for (; state->item < tt_item_count(&waits->command); state->item++) {
        const struct tt_wait wait = waits->items[state->item];
        counter *c = NULL;
        TT_TRY(find_counter(p, own->chip, own->node, wait.counter, &c));
        TT_REQUIRE(c->waiter == TT_NONE || c->waiter == lane, "both lanes wait for the counter at %#x", wait.counter);
        c->waiter = lane;
        if (wait.value > c->messages.count) {
            p->stops[lane] = (tt_lane_stop){TT_LANE_WAITS_FOR_COUNTER, wait, (uint32_t)c->messages.count};
            return TT_OK;
        }
        TT_TRY(receive(p, lane, c, wait.value));
    }
    state->item = 0;
    return TT_OK;
}

/* ---- Lanes ---- */

static tt_status run_command(prover *p, uint32_t lane, const tt_command *command) {
    const tt_lane_program *own = &p->census.program->lanes.items[lane];
    tt_access accesses[TT_MOST_ACCESSES];
    for (uint32_t i = 0, count = tt_command_accesses(command, own->node, accesses); i < count; i++)
        TT_TRY(verify_access(p, lane, &accesses[i]));
    if (command->opcode == TT_FENCE) {
        TT_TRY(own_clock(p, own->chip, &p->lanes[lane].own));
        p->lanes[lane].own->epochs[p->census.actor_of[lane]]++;
    }
    for (uint32_t i = 0; command->opcode == TT_SIGNAL && i < tt_item_count(command); i++)
        TT_TRY(send_signal(p, lane, TT_NONE, own->chip, ((const tt_signals *)command)->items[i]));
    const tt_packet *packet = tt_increment_of(command);
    if (packet) {
        tt_bits chips = {0};
        TT_TRY(tt_census_chips(&p->census, lane, packet->route, &chips));
        TT_EACH_BIT (chip, &chips)
            TT_TRY(send_signal(p, lane, packet->route, chip, (struct tt_signal){packet->other_node, packet->counter}));
    }
    return command->opcode == TT_WAIT ? run_waits(p, lane, (const tt_waits *)command) : TT_OK;
}

static tt_status run_lane(prover *p, uint32_t lane) {
    const tt_lane_program *own = &p->census.program->lanes.items[lane];
    lane_state *state = &p->lanes[lane];
    state->queued = false;
    p->stops[lane].state = TT_LANE_DONE;
    while (state->command && (const uint32_t *)state->command != own->commands.items + own->commands.count) {
        tt_status status = run_command(p, lane, state->command);
        if (status)
            return tt_status_wrap(status, "%s", tt_lane_label(own).text);
        if (p->stops[lane].state != TT_LANE_DONE)
            break;
        state->command = tt_next_command(state->command);
    }
    return TT_OK;
}

/* The host reads the outputs when every lane has ended, so by then some lane must have heard of each packet. */
static tt_status verify_landed(prover *p) {
    const tt_program *program = p->census.program;
    vector_clock **known = NULL;
    TT_NEW(p->census.arena, known, program->machine.chip_count);
    for (size_t lane = 0; lane < program->lanes.count; lane++)
        TT_TRY(learn(p, &known[program->lanes.items[lane].chip], p->lanes[lane].own));
    uint32_t residence = 0;
    TT_EACH (buffer, program->buffers) {
        TT_EACH_BIT (chip, &buffer->chips) {
            TT_EACH_TOUCH (touch, p->census.touches[residence], &buffer->nodes, false)
                TT_REQUIRE(p->census.actors[chip].items[touch->actor].route == TT_NONE ||
                               (known[chip] && known[chip]->epochs[touch->actor] >= touch->epoch),
                           "race: the program may end before the packets of %s have landed in '%s'",
                           actor_label(p, chip, touch->actor).text, buffer->name);
            residence++;
        }
    }
    return TT_OK;
}

static tt_status start(prover *p) {
    const tt_program *program = p->census.program;
    tt_arena *arena = p->census.arena;
    TT_NEW(arena, p->lanes, program->lanes.count);
    TT_NEW(arena, p->stops, program->lanes.count);
    TT_NEW(arena, p->free, program->machine.chip_count);
    for (uint32_t chip = 0; chip < program->machine.chip_count; chip++)
        TT_EACH (actor, p->census.actors[chip])
            actor->epoch = 1;
    for (uint32_t lane = 0; lane < program->lanes.count; lane++) {
        const tt_lane_program *own = &program->lanes.items[lane];
        p->lanes[lane].command = (const tt_command *)own->commands.items;
        TT_TRY(own_clock(p, own->chip, &p->lanes[lane].own));
        if (own->outlet.slots)
            TT_NEW(arena, p->lanes[lane].views, program->machine.chip_count);
        TT_TRY(enqueue(p, lane));
    }
    return TT_OK;
}

tt_status tt_verify_order(const tt_program *program, tt_arena *scratch) {
    prover p = {0};
    TT_TRY(tt_census_take(program, scratch, &p.census));
    TT_TRY(start(&p));
    for (size_t head = 0; head < p.queue.count; head++)
        TT_TRY(run_lane(&p, p.queue.items[head]));
    for (size_t lane = 0; lane < program->lanes.count; lane++) {
        if (p.stops[lane].state != TT_LANE_DONE) {
            tt_status stuck = tt_stuck_error(program, p.stops);
            tt_status status =
                tt_status_code(stuck) == TT_NO_MEMORY ? stuck : tt_error(TT_INVALID, "%s", tt_status_message(stuck));
            tt_status_free(stuck);
            return status;
        }
    }
    return verify_landed(&p);
}
