/* Running agents against a device that keeps only the order that it has promised. Each turn and each operation takes a
 * random time, mostly short and now and then very long, and some agents are slow throughout. */
#include "base/queue.h"
#include "hal/emulator/border.h"

enum { UNORDERED = TT_NODES, LINK, OTHER_NOC, STRANDS = OTHER_NOC + TT_ETHERNET_CHANNELS, LINK_QUEUE_DEPTH = 2 };

typedef enum kind { TURN, STEP, COMPUTE, READ, WRITE, MULTICAST, INCREMENT, BUMP, LINK_SEND, LINK_BUMP } kind;

typedef struct operation {
    kind kind;
    tt_agent *agent;
    uint32_t arguments[5];
    bool generation; /* of a write or multicast */
    const tt_step *step;
    tt_place from, to;
    const tt_math *math;
    tt_math_block block;
    struct operation *next_free;
} operation;

typedef struct agent_state {
    uint64_t last_due[STRANDS]; /* what goes to one node, or over the link, arrives in order */
    uint32_t unfinished, on_link;
    uint32_t turn_bits, operation_bits; /* its slowness: delays have up to this many bits */
    uint32_t unread[2];                 /* writes and multicasts, by generation */
    bool generation, has_turn;
} agent_state;

typedef struct driver {
    tt_arena arena;
    tt_queue queue;
    agent_state *states;
    operation *free;
    uint64_t now, random;
    tt_status status;
} driver;

static driver *driver_of(const tt_agent *agent) {
    return agent->emulator->driver;
}

static agent_state *state_of(const tt_agent *agent) {
    return &driver_of(agent)->states[agent - agent->emulator->agents];
}

static tt_status put(driver *d, const operation *wanted, uint64_t due) {
    operation *op = d->free;
    if (op)
        d->free = op->next_free;
    else
        TT_NEW(&d->arena, op, 1);
    *op = *wanted;
    return tt_queue_put(&d->queue, &d->arena, due, op);
}

static void defer(tt_dev *dev, uint32_t strand, operation op) {
    op.agent = (tt_agent *)dev;
    driver *d = driver_of(op.agent);
    agent_state *state = state_of(op.agent);
    const uint64_t bits = tt_random(&d->random) % (1 + (op.kind == TURN ? state->turn_bits : state->operation_bits));
    uint64_t due = d->now + 1 + tt_random(&d->random) % ((uint64_t)1 << bits);
    if (strand != UNORDERED)
        due = state->last_due[strand] = tt_max(due, state->last_due[strand]);
    if (op.kind != TURN)
        ++*(strand == LINK ? &state->on_link : &state->unfinished);
    op.generation = state->generation;
    state->unread[op.generation] += op.kind == WRITE || op.kind == MULTICAST;
    if (!d->status)
        d->status = put(d, &op, due);
}

static void wake(tt_agent *agent) {
    if (!state_of(agent)->has_turn)
        defer(&agent->dev, UNORDERED, (operation){TURN});
    state_of(agent)->has_turn = true;
}

static void step(tt_dev *dev, const tt_step *what, const tt_place *from, const tt_place *to) {
    defer(dev, UNORDERED, (operation){STEP, .step = what, .from = *from, .to = *to});
}

static void compute(tt_dev *dev, const tt_math *math, const tt_math_block *block) {
    defer(dev, UNORDERED, (operation){COMPUTE, .math = math, .block = *block});
}

static bool idle(tt_dev *dev) {
    return !state_of((tt_agent *)dev)->unfinished;
}

static bool flushed(tt_dev *dev) {
    agent_state *state = state_of((tt_agent *)dev);
    if (state->unread[!state->generation])
        return false;
    state->generation = !state->generation;
    return true;
}

static void read_bytes(tt_dev *dev, uint32_t node, uint32_t from, uint32_t to, uint32_t bytes) {
    defer(dev, UNORDERED, (operation){READ, .arguments = {node, from, to, bytes}});
}

static void write_bytes(tt_dev *dev, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes) {
    defer(dev, node, (operation){WRITE, .arguments = {node, to, from, bytes}});
}

static void multicast(tt_dev *dev, uint32_t first, uint32_t last, uint32_t to, uint32_t from, uint32_t bytes) {
    defer(dev, UNORDERED, (operation){MULTICAST, .arguments = {first, last, to, from, bytes}});
}

static void increment(tt_dev *dev, uint32_t node, uint32_t address, uint32_t amount) {
    defer(dev, node, (operation){INCREMENT, .arguments = {node, address, amount}});
}

static void bump(tt_dev *dev, uint32_t node, uint32_t stream, uint32_t amount) {
    defer(dev, node, (operation){BUMP, .arguments = {node, stream, amount}});
}

static void forward(tt_dev *dev, uint32_t noc, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes,
                    uint32_t stream, uint32_t count) {
    const uint32_t strand = noc == TT_ROUTER_NOC ? node : OTHER_NOC + node - TT_FIRST_ETHERNET;
    defer(dev, strand, (operation){WRITE, .arguments = {node, to, from, bytes}});
    defer(dev, strand, (operation){BUMP, .arguments = {node, stream, count}});
}

static bool link_ready(tt_dev *dev) {
    return state_of((tt_agent *)dev)->on_link < LINK_QUEUE_DEPTH;
}

static void link_send(tt_dev *dev, uint32_t to, uint32_t from, uint32_t bytes) {
    defer(dev, LINK, (operation){LINK_SEND, .arguments = {to, from, bytes}});
}

static void link_bump(tt_dev *dev, uint32_t stream, uint32_t amount) {
    defer(dev, LINK, (operation){LINK_BUMP, .arguments = {stream, amount}});
}

static void perform(const operation *op) {
    const tt_dev_calls *now = &tt_immediate_calls;
    const uint32_t *a = op->arguments;
    tt_dev *dev = &op->agent->dev;
    agent_state *state = state_of(op->agent);
    switch (op->kind) {
    case TURN:
        state->has_turn = false;
        tt_agent_turn(op->agent);
        return;
    case STEP:
        now->step(dev, op->step, &op->from, &op->to);
        break;
    case COMPUTE:
        now->compute(dev, op->math, &op->block);
        break;
    case READ:
        now->read(dev, a[0], a[1], a[2], a[3]);
        break;
    case WRITE:
        now->write(dev, a[0], a[1], a[2], a[3]);
        break;
    case MULTICAST:
        now->multicast(dev, a[0], a[1], a[2], a[3], a[4]);
        break;
    case INCREMENT:
        now->increment(dev, a[0], a[1], a[2]);
        break;
    case BUMP:
        now->bump(dev, a[0], a[1], a[2]);
        break;
    case LINK_SEND:
        now->link_send(dev, a[0], a[1], a[2]);
        break;
    case LINK_BUMP:
        now->link_bump(dev, a[0], a[1]);
        break;
    }
    const bool flushes = (op->kind == WRITE || op->kind == MULTICAST) && !--state->unread[op->generation];
    if ((op->kind >= LINK_SEND ? state->on_link-- : !--state->unfinished) || flushes)
        wake(op->agent);
}

/* Waits for other ranks if need be. */
static bool goes_on(tt_emulator *emulator, const driver *d) {
    while (emulator->border && !d->status && !tt_border_poll(emulator->border, !d->queue.heap.count) &&
           !d->queue.heap.count) {
    }
    return d->queue.heap.count && !d->status;
}

static tt_status run(tt_emulator *emulator, driver *d) {
    enum { MOST_BITS = 20 };
    const tt_dev_calls calls = {.has_coprocessor = true,
                                .step = step,
                                .compute = compute,
                                .idle = idle,
                                .flushed = flushed,
                                .read = read_bytes,
                                .write = write_bytes,
                                .multicast = multicast,
                                .increment = increment,
                                .counter = tt_immediate_calls.counter,
                                .bump = bump,
                                .forward = forward,
                                .stream = tt_immediate_calls.stream,
                                .link_ready = link_ready,
                                .link_send = link_send,
                                .link_bump = link_bump};
    TT_NEW(&d->arena, d->states, emulator->agent_count);
    for (size_t i = 0; i < emulator->agent_count; i++) {
        d->states[i].turn_bits = (uint32_t)(tt_random(&d->random) % MOST_BITS);
        d->states[i].operation_bits = (uint32_t)(tt_random(&d->random) % MOST_BITS);
        emulator->agents[i].dev.calls = &calls;
        if (!emulator->agents[i].is_elsewhere)
            wake(&emulator->agents[i]);
    }
    while (goes_on(emulator, d)) {
        const tt_event event = tt_queue_take(&d->queue);
        operation *op = event.what;
        d->now = event.time;
        perform(op);
        op->next_free = d->free;
        d->free = op;
        if (!d->status)
            d->status = tt_emulator_tell_progress(emulator);
    }
    for (size_t i = 0; i < emulator->agent_count; i++)
        emulator->agents[i].dev.calls = &tt_immediate_calls;
    return d->status;
}

tt_status tt_shuffle_run(tt_emulator *emulator, uint64_t seed, bool *stuck) {
    driver d = {.random = seed};
    emulator->driver = &d;
    emulator->wake = wake;
    tt_status status = run(emulator, &d);
    *stuck = false;
    for (size_t i = 0; i < emulator->agent_count; i++)
        *stuck |= emulator->agents[i].state != TT_LANE_DONE;
    emulator->driver = NULL;
    tt_arena_release(&d.arena);
    return status;
}
