/* The device interface as copies in host memory. The verifier has checked every address. */
#include "hal/access.h"
#include "hal/emulator/border.h"
#include "kernels/host/step.h"

static tt_agent *agent_of(tt_dev *dev) {
    return (tt_agent *)dev;
}

static void wake_site(const tt_agent *from, const tt_site *site) {
    for (int i = 0; i < TT_LANES; i++)
        if (site->agents[i])
            from->emulator->wake(site->agents[i]);
}

/* Field by field: the lane has only just stored them, and a wider load would wait for all earlier stores. */
static inline void find_place(tt_host_place *found, const tt_agent *agent, const volatile tt_place *place,
                              tt_dtype type) {
    *found = (tt_host_place){agent->memory,
                             agent->dev.l1,
                             {place->nodes, place->banks, place->address, place->chunk, place->chunk_bytes},
                             1,
                             type};
}

static void step(tt_dev *dev, const tt_step *what, const tt_place *from, const tt_place *to) {
    tt_agent *agent = agent_of(dev);
    const tt_emulator *emulator = agent->emulator;
    if (what->kind == TT_WOVEN) {
        agent->streamed |= emulator->weaves.items[what->value].streaming;
        tt_host_routines()->weave(&emulator->weaves.items[what->value]);
        return;
    }
    const tt_command *command = agent->lane.command;
    const tt_move *move = !emulator->buffer_streams    ? NULL
                          : command->opcode == TT_MOVE ? (const tt_move *)command
                                                       : tt_last_move(command);
    const bool moves = move && command->opcode == TT_MOVE;
    if (moves && move->step_count > 1) {
        what = tt_bypass_stage(agent, what, &from, &to);
        if (!what)
            return;
    }
    const bool streaming = move && emulator->buffer_streams[move->to.buffer] &&
                           (to->banks || to->address >= emulator->load->program->l1_base);
    tt_host_place source, result;
    find_place(&source, agent, from, what->from_type);
    find_place(&result, agent, to, what->to_type);
    agent->streamed |= streaming;
    if (!moves && what->kind == TT_READ && tt_put_off_read(agent, what, &source, &result))
        return;
    if (what->kind != TT_MULTICAST) {
        tt_host_step(what, &source, &result, streaming);
        return;
    }
    const tt_bits nodes = tt_rectangle_nodes(to->nodes[0], to->nodes[1]);
    TT_EACH_BIT (node, &nodes)
        tt_host_step(what, &source, &(tt_host_place){NULL, agent->memory[node], {.address = to->address}, 1},
                     streaming);
}

static bool idle(tt_dev *dev) {
    if (agent_of(dev)->has_reads)
        tt_finish_reads(agent_of(dev));
    return true;
}

static void read_bytes(tt_dev *dev, uint32_t node, uint32_t from, uint32_t to, uint32_t bytes) {
    tt_host_copy(dev->l1 + to, agent_of(dev)->memory[node] + from, bytes, false);
}

static void write_bytes(tt_dev *dev, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes) {
    tt_agent *agent = agent_of(dev);
    const bool streaming = agent->emulator->deliveries_stream && (tt_is_worker(node) || tt_is_dram(node));
    agent->streamed |= streaming;
    tt_host_copy(agent->memory[node] + to, dev->l1 + from, bytes, streaming);
}

static void multicast(tt_dev *dev, uint32_t first, uint32_t last, uint32_t to, uint32_t from, uint32_t bytes) {
    const tt_bits nodes = tt_rectangle_nodes(first, last);
    TT_EACH_BIT (node, &nodes)
        write_bytes(dev, node, to, from, bytes);
}

static void fence(tt_agent *agent) {
    if (agent->streamed)
        tt_host_fence();
    agent->streamed = false;
}

static void increment(tt_dev *dev, uint32_t node, uint32_t address, uint32_t amount) {
    tt_agent *agent = agent_of(dev);
    fence(agent);
    atomic_fetch_add((_Atomic uint32_t *)(agent->memory[node] + address), amount);
    wake_site(agent, &agent->sites[node]);
}

static uint32_t counter(tt_dev *dev, uint32_t address) {
    return atomic_load((_Atomic uint32_t *)(dev->l1 + address));
}

static void bump_site(const tt_agent *from, const tt_site *site, uint32_t index, uint32_t amount) {
    atomic_fetch_add(&site->streams[index], amount);
    wake_site(from, site);
}

static void bump(tt_dev *dev, uint32_t node, uint32_t index, uint32_t amount) {
    bump_site(agent_of(dev), &agent_of(dev)->sites[node], index, amount);
}

static void forward(tt_dev *dev, uint32_t noc, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes,
                    uint32_t index, uint32_t count) {
    (void)noc;
    write_bytes(dev, node, to, from, bytes);
    bump(dev, node, index, count);
}

static uint32_t stream(tt_dev *dev, uint32_t index) {
    return atomic_load(&agent_of(dev)->site->streams[index]) & TT_STREAM_MASK;
}

static bool link_ready(tt_dev *dev) {
    (void)dev;
    return true;
}

static void link_bump(tt_dev *dev, uint32_t index, uint32_t amount) {
    tt_agent *router = agent_of(dev);
    if (router->far->is_elsewhere)
        tt_border_send(router, 0, NULL, 0, index, amount);
    else
        bump_site(router, router->far->site, index, amount);
}

static void link_send(tt_dev *dev, uint32_t to, uint32_t from, uint32_t bytes) {
    tt_agent *router = agent_of(dev);
    if (router->far->is_elsewhere)
        tt_border_send(router, to, dev->l1 + from, bytes, TT_STREAM_LANDED, 0);
    else
        tt_host_copy(router->far->dev.l1 + to, dev->l1 + from, bytes, false);
}

const tt_dev_calls tt_immediate_calls = {.step = step,
                                         .compute = tt_agent_compute,
                                         .idle = idle,
                                         .flushed = idle,
                                         .read = read_bytes,
                                         .write = write_bytes,
                                         .multicast = multicast,
                                         .increment = increment,
                                         .counter = counter,
                                         .bump = bump,
                                         .forward = forward,
                                         .stream = stream,
                                         .link_ready = link_ready,
                                         .link_send = link_send,
                                         .link_bump = link_bump};

static uint32_t passed_bytes(tt_agent *agent) {
    const tt_lane *lane = &agent->lane;
    const uint8_t *window = agent->list ? (const void *)agent->list : tt_dev_l1(&agent->dev, lane->setup->window);
    const uint8_t *at = (const uint8_t *)lane->command;
    return (lane->pages ? lane->pages - 1 : 0) * lane->setup->window_bytes + (at ? (uint32_t)(at - window) : 0);
}

/* A lane starts on the thread that runs it, whose cache has it from the run before. */
static void start_lane(tt_agent *agent) {
    const tt_emulator *emulator = agent->emulator;
    if (agent->state != TT_LANE_DONE) { /* A run that was cut short may have left reads. */
        agent->has_reads = false;
        agent->feeds = (tt_host_feeds){0};
    }
    tt_lane_start(&agent->lane, &agent->dev, &emulator->load->image.lanes[agent - emulator->agents]);
    if (agent->list)
        agent->lane.command = agent->list;
}

void tt_agent_turn(tt_agent *agent) {
    if (agent->far) {
        tt_router_run(&agent->router, &agent->dev, UINT32_MAX);
    } else {
        const uint64_t run = agent->emulator->runs;
        if (atomic_load_explicit(&agent->passed, memory_order_relaxed) >> 32 != run)
            start_lane(agent);
        agent->state = tt_lane_run(&agent->lane, &agent->dev);
        atomic_store_explicit(&agent->passed, run << 32 | passed_bytes(agent), memory_order_relaxed);
    }
    fence(agent); /* Its next turn may be on another thread. */
}
