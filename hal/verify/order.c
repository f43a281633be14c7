/* The proof of order. The lanes are run without data, each with a clock: for every actor on its chip, the last epoch
 * that is known to have ended. A signal carries its sender's clock. Each counter has one sender and one waiter, so a
 * wait learns the same in every run, and one run proves all. A gateway also keeps a clock for each chip that it has
 * heard from, by which its writes there are judged. */
#include <string.h>

#include "hal/backend.h"
#include "hal/verify/census.h"
#include "hal/verify/checks.h"

typedef int32_t four_epochs __attribute__((vector_size(16))); /* A program has fewer than 2^31 commands. */

/* Shared between a lane and the signals that it has sent, until one of them changes it. */
typedef struct vector_clock {
    uint32_t references, chip;
    struct vector_clock *next_free;
    _Alignas(four_epochs) uint32_t epochs[];
} vector_clock;

typedef struct message {
    struct message *next;
    vector_clock *clock;
    uint32_t route_epoch; /* that it ends, if it came by a route */
} message;

typedef struct counter {
    uint32_t sender, waiter; /* an actor and a lane, or TT_NONE */
    uint32_t sent, consumed;
    message *first, *last; /* of those between */
} counter;

/* A worker's counters are found by their index, through pages, as a program may skip any. */
enum { COUNTERS_IN_PAGE = 32 };
typedef TT_VECTOR(counter **) counter_pages;

typedef struct lane_state {
    const tt_command *command;
    uint32_t item;
    vector_clock *own, **views; /* by chip */
    bool queued;
} lane_state;

/* A lane never forgets, so an access that was safe once stays so. */
typedef struct clearance {
    uint32_t lane;
    tt_access access;
} clearance;

enum { CLEARANCES = 8 };

typedef struct prover {
    tt_census census;
    lane_state *lanes;
    tt_lane_stop *stops;
    uint32_t *queue; /* a ring, with room for each lane */
    size_t taken, put;
    counter_pages (*counters)[TT_FIRST_ETHERNET]; /* by chip and worker */
    vector_clock **free;                          /* by chip */
    message *spare;
    clearance cleared[2][CLEARANCES]; /* some of the latest reads and writes, by buffer */
} prover;

/* ---- Clocks ---- */

static size_t quarter_width(const prover *p, uint32_t chip) {
    return tt_ceil_div(p->census.actors[chip].count, 4);
}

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
    const size_t bytes = quarter_width(p, chip) * sizeof(four_epochs);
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

static tt_status learn(prover *p, vector_clock **c, vector_clock *news) {
    if (!*c) {
        *c = news;
        news->references++;
        return TT_OK;
    }
    TT_TRY(own_clock(p, news->chip, c));
    four_epochs *epochs = (four_epochs *)(*c)->epochs;
    const four_epochs *others = (const four_epochs *)news->epochs;
    for (size_t i = 0, count = quarter_width(p, news->chip); i < count; i++)
        epochs[i] ^= (epochs[i] ^ others[i]) & (others[i] > epochs[i]);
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

/* If not, it is taken to be so from now on. */
static bool is_cleared(prover *p, uint32_t lane, const tt_access *access) {
    clearance *known = &p->cleared[access->writes][access->buffer % CLEARANCES];
    if (known->lane != lane || known->access.buffer != access->buffer || known->access.route != access->route) {
        *known = (clearance){lane, *access};
        return false;
    }
    const bool cleared = tt_bits_within(&access->nodes, &known->access.nodes);
    tt_bits_join(&known->access.nodes, &access->nodes);
    return cleared;
}

static tt_status verify_access(prover *p, uint32_t lane, const tt_access *access) {
    const lane_state *state = &p->lanes[lane];
    if (is_cleared(p, lane, access))
        return TT_OK;
    const tt_reach *reach = tt_census_reach(&p->census, lane, access->route);
    TT_EACH_PRESENCE (at, reach) {
        const uint32_t residence = tt_residence(&p->census.residences, access->buffer, at->chip);
        const vector_clock *known = access->route == TT_NONE ? state->own : state->views[at->chip];
        if (!access->writes)
            TT_TRY(verify_after(p, access, at->chip, known, residence));
        else
            TT_EACH (predecessor, p->census.residences.predecessors[residence])
                TT_TRY(verify_after(p, access, at->chip, known, *predecessor));
    }
    return TT_OK;
}

/* ---- Signals and waits ---- */

static tt_status find_counter(prover *p, uint32_t chip, uint32_t node, uint32_t address, counter **found) {
    const uint32_t index = (tt_counter_address(p->census.program, 0) - address) / TT_COUNTER_BYTES;
    counter_pages *pages = &p->counters[chip][node];
    while (pages->count <= index / COUNTERS_IN_PAGE)
        TT_PUSH(p->census.arena, *pages, NULL);
    counter ***page = &pages->items[index / COUNTERS_IN_PAGE];
    if (!*page)
        TT_NEW(p->census.arena, *page, COUNTERS_IN_PAGE);
    counter **place = &(*page)[index % COUNTERS_IN_PAGE];
    if (!*place) {
        TT_NEW(p->census.arena, *place, 1);
        **place = (counter){TT_NONE, TT_NONE};
    }
    *found = *place;
    return TT_OK;
}

static void enqueue(prover *p, uint32_t lane) {
    if (lane != TT_NONE && !p->lanes[lane].queued) {
        p->lanes[lane].queued = true;
        p->queue[p->put++ % p->census.program->lanes.count] = lane;
    }
}

static tt_status send_signal(prover *p, uint32_t lane, const struct tt_presence *at, struct tt_signal target) {
    tt_actor *actor = &p->census.actors[at->chip].items[at->actor];
    counter *c = NULL;
    TT_TRY(find_counter(p, at->chip, target.node, target.counter, &c));
    TT_REQUIRE(c->sender == TT_NONE || c->sender == at->actor, "%s adds to the same counter on %s",
               actor_label(p, at->chip, c->sender).text, tt_node_label(target.node).text);
    c->sender = at->actor;
    message *sent = p->spare;
    if (sent)
        p->spare = sent->next;
    else
        TT_NEW(p->census.arena, sent, 1);
    *sent = (message){NULL, p->lanes[lane].own, actor->route == TT_NONE ? 0 : actor->epoch++};
    sent->clock->references++;
    *(c->first ? &c->last->next : &c->first) = sent;
    c->last = sent;
    c->sent++;
    enqueue(p, c->waiter);
    return TT_OK;
}

static tt_status hear(prover *p, lane_state *state, uint32_t sender, const message *heard) {
    if (!heard->route_epoch)
        return learn(p, &state->own, heard->clock);
    TT_TRY(own_clock(p, state->own->chip, &state->own));
    state->own->epochs[sender] = (uint32_t)tt_max(state->own->epochs[sender], heard->route_epoch);
    return state->views ? learn(p, &state->views[heard->clock->chip], heard->clock) : TT_OK;
}

/* The last message tells all that those before it do. */
static tt_status receive(prover *p, uint32_t lane, counter *c, uint32_t value) {
    while (c->consumed < value) {
        message *next = c->first;
        if (++c->consumed == value)
            TT_TRY(hear(p, &p->lanes[lane], c->sender, next));
        release(p, next->clock);
        c->first = next->next;
        next->next = p->spare;
        p->spare = next;
    }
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
        if (wait.value > c->sent) {
            p->stops[lane] = (tt_lane_stop){TT_LANE_WAITS_FOR_COUNTER, wait, c->sent};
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
    const struct tt_presence *home = tt_census_reach(&p->census, lane, TT_NONE)->items;
    tt_access accesses[TT_MOST_ACCESSES];
    for (uint32_t i = 0, count = tt_command_accesses(command, own->node, accesses); i < count; i++)
        TT_TRY(verify_access(p, lane, &accesses[i]));
    if (command->opcode == TT_FENCE) {
        TT_TRY(own_clock(p, own->chip, &p->lanes[lane].own));
        p->lanes[lane].own->epochs[home->actor]++;
    }
    for (uint32_t i = 0; command->opcode == TT_SIGNAL && i < tt_item_count(command); i++)
        TT_TRY(send_signal(p, lane, home, ((const tt_signals *)command)->items[i]));
    const tt_packet *packet = tt_increment_of(command);
    if (packet) {
        const tt_reach *reach = tt_census_reach(&p->census, lane, packet->route);
        TT_EACH_PRESENCE (at, reach)
            TT_TRY(send_signal(p, lane, at, (struct tt_signal){packet->other_node, packet->counter}));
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
    TT_NEW(arena, p->queue, program->lanes.count);
    TT_NEW(arena, p->counters, program->machine.chip_count);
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
        enqueue(p, lane);
    }
    return TT_OK;
}

tt_status tt_verify_order(const tt_program *program, tt_arena *scratch) {
    prover p = {0};
    TT_TRY(tt_census_take(program, scratch, &p.census));
    TT_TRY(start(&p));
    while (p.taken < p.put)
        TT_TRY(run_lane(&p, p.queue[p.taken++ % program->lanes.count]));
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
