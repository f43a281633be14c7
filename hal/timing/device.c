/* The device interface as actions that take time. */
#include <string.h>

#include "hal/timing/core.h"

static tt_timed_core *core_of(tt_dev *dev) {
    return (tt_timed_core *)((char *)dev - offsetof(tt_timed_core, dev));
}

static const tt_costs *costs_of(tt_dev *dev) {
    return core_of(dev)->simulation->costs;
}

static uint32_t pass_of(const tt_timed_core *core) {
    const tt_command *command = core->far ? NULL : core->lane.command;
    if (command && command->opcode == TT_MOVE)
        return ((const tt_move *)command)->pass;
    return command && command->opcode == TT_COMPUTE ? ((const tt_compute *)command)->pass : TT_NONE;
}

static void act(tt_dev *dev, tt_action action) {
    tt_timed_core *core = core_of(dev);
    action.pass = pass_of(core);
    if (!core->simulation->status)
        core->simulation->status = tt_core_act(core, &action);
}

static void spend(tt_dev *dev, uint64_t cycles) {
    act(dev, (tt_action){TT_ACT_SPEND, .cycles = cycles});
}

/* Whether the core has come to `time`. If not, it is to ask again then. */
static bool has_reached(tt_timed_core *core, uint64_t time) {
    if (time > core->requester.time && (!core->retry || time < core->retry))
        core->retry = time;
    return time <= core->requester.time;
}

/* ---- The NoC ---- */

static void step(tt_dev *dev, const tt_step *what, const tt_place *from, const tt_place *to) {
    const tt_costs *costs = costs_of(dev);
    const tt_command *command = core_of(dev)->lane.command;
    const bool direct = command->opcode == TT_MOVE && tt_move_is_direct((const tt_move *)command);
    const bool brief = tt_step_is_local(what) || tt_transfer_is_brief(what, (what->kind == TT_READ ? from : to)->banks);
    spend(dev, (direct ? costs->command : costs->turn) + (brief ? costs->brief : costs->step));
    if (tt_step_is_local(what))
        act(dev, (tt_action){tt_step_uses_tensix(what) ? TT_ACT_TENSIX : TT_ACT_SPEND,
                             .cycles = tt_local_cycles(costs, what, from->address | to->address)});
    else
        act(dev, (tt_action){TT_ACT_STEP, .step = what, .far = what->kind == TT_READ ? *from : *to});
}

static void compute(tt_dev *dev, const tt_math *math, const tt_math_block *block) {
    spend(dev, costs_of(dev)->turn + costs_of(dev)->brief);
    act(dev, (tt_action){TT_ACT_TENSIX, .cycles = tt_math_cycles(costs_of(dev), math, block)});
}

static bool idle(tt_dev *dev) {
    tt_timed_core *core = core_of(dev);
    spend(dev, costs_of(dev)->poll);
    if (tt_core_has_actions(core))
        return false;
    if (core->requester.unfinished) {
        if (core->requester.needs != TT_NEEDS_ROOM)
            core->requester.needs = TT_NEEDS_ANSWERS;
        return false;
    }
    return has_reached(core, tt_max(core->requester.finished, core->tensix_free));
}

/* A core's writes leave it in order. */
static bool flushed(tt_dev *dev) {
    tt_timed_core *core = core_of(dev);
    spend(dev, costs_of(dev)->poll);
    if (tt_core_has_actions(core))
        return false;
    for (uint32_t noc = 0; noc < TT_NOCS; noc++) {
        if (core->writes[noc] - core->requester.unsent[noc][0] < core->flushing[noc]) {
            core->requester.needs = TT_NEEDS_ROOM;
            return false;
        }
    }
    memcpy(core->flushing, core->writes, sizeof core->writes);
    return true;
}

static void transfer(tt_dev *dev, tt_step_kind kind, uint32_t node, uint32_t corner, uint32_t bytes) {
    act(dev, (tt_action){TT_ACT_TRANSFER,
                         .transfer = {.bytes = bytes, .kind = (uint8_t)kind, (uint8_t)node, (uint8_t)corner}});
}

/* Only a page of commands is read in this way. */
static void read_bytes(tt_dev *dev, uint32_t node, uint32_t from, uint32_t to, uint32_t bytes) {
    memcpy(dev->l1 + to, core_of(dev)->sites[node].memory + from, bytes);
    transfer(dev, TT_READ, node, node, bytes);
}

static void write_bytes(tt_dev *dev, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes) {
    tt_timed_core *core = core_of(dev);
    const bool header = !core->far && from >= core->lane.setup->headers && from < core->simulation->program->l1_base &&
                        from - core->lane.setup->headers < core->lane.setup->outlet.slots * (uint32_t)TT_PACKET_HEADER;
    const bool delivery = /* and not a later run of a scatter */
        core->far &&
        (from - core->router.receiving->slots.first) % core->router.slot_bytes < TT_PACKET_HEADER + TT_NOC_ALIGNMENT;
    if (header || delivery)
        spend(dev, header ? costs_of(dev)->packet : costs_of(dev)->delivery);
    if (header)
        memcpy(core->sites[node].memory + to, dev->l1 + from, TT_PACKET_HEADER);
    transfer(dev, TT_WRITE, node, node, bytes);
}

static void multicast(tt_dev *dev, uint32_t first, uint32_t last, uint32_t to, uint32_t from, uint32_t bytes) {
    (void)to, (void)from;
    transfer(dev, TT_MULTICAST, first, last, bytes);
}

/* ---- Counters ---- */

static void increment(tt_dev *dev, uint32_t node, uint32_t address, uint32_t amount) {
    uint32_t *word = (uint32_t *)(core_of(dev)->sites[node].memory + address);
    act(dev, (tt_action){TT_ACT_ADD, .word = word, .node = node, .amount = amount});
}

static uint32_t counter(tt_dev *dev, uint32_t address) {
    spend(dev, costs_of(dev)->word);
    return *(const uint32_t *)(dev->l1 + address);
}

static void bump(tt_dev *dev, uint32_t node, uint32_t index, uint32_t amount) {
    act(dev,
        (tt_action){TT_ACT_ADD, .word = &core_of(dev)->sites[node].streams[index], .node = node, .amount = amount});
}

static void copy_headers(tt_dev *dev, uint8_t *to, uint32_t from, uint32_t count) {
    const size_t slot_bytes = core_of(dev)->router.slot_bytes;
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * slot_bytes, dev->l1 + from + i * slot_bytes, TT_PACKET_HEADER);
    spend(dev, costs_of(dev)->packets + (uint64_t)count * costs_of(dev)->header);
}

static void forward(tt_dev *dev, uint32_t noc, uint32_t node, uint32_t to, uint32_t from, uint32_t bytes,
                    uint32_t index, uint32_t count) {
    tt_timed_site *site = &core_of(dev)->sites[node];
    const bool other = noc != TT_ROUTER_NOC;
    copy_headers(dev, site->memory + to, from, count);
    act(dev, (tt_action){TT_ACT_TRANSFER, .other_noc = other,
                         .transfer = {.bytes = bytes, .kind = TT_WRITE, (uint8_t)node, (uint8_t)node}});
    act(dev, (tt_action){TT_ACT_ADD, .other_noc = other, .word = &site->streams[index], .node = node, .amount = count});
}

static uint32_t stream(tt_dev *dev, uint32_t index) {
    tt_timed_core *core = core_of(dev);
    spend(dev, costs_of(dev)->poll);
    return core->sites[core->node].streams[index] & TT_STREAM_MASK;
}

/* ---- The link. It is ready when all that it has yet to send fits in its buffer. ---- */

static bool link_ready(tt_dev *dev) {
    tt_timed_core *core = core_of(dev);
    spend(dev, costs_of(dev)->poll);
    return !tt_core_has_actions(core) && has_reached(core, core->link_accepting);
}

static void use_wire(tt_timed_core *core, uint32_t bytes) {
    const uint32_t cycles = tt_wire_cycles(core->simulation->costs, bytes);
    spend(&core->dev, core->simulation->costs->link_write);
    core->wire_free = tt_max(core->wire_free, core->requester.time) + cycles;
    core->timing->wire += cycles;
}

static tt_status bump_far(tt_timed_core *core, uint32_t index, uint32_t amount) {
    tt_simulation *simulation = core->simulation;
    tt_timed_site *site = &core->far->sites[core->far->node];
    tt_alarm *landed = NULL;
    use_wire(core, TT_NOC_ALIGNMENT);
    TT_TRY(tt_addition_make(simulation, site, &site->streams[index], amount, &landed));
    return tt_clock_set(&simulation->clock, landed, core->wire_free + simulation->costs->wire_latency);
}

static void link_bump(tt_dev *dev, uint32_t index, uint32_t amount) {
    tt_timed_core *core = core_of(dev);
    if (!core->simulation->status)
        core->simulation->status = bump_far(core, index, amount);
}

static void link_send(tt_dev *dev, uint32_t to, uint32_t from, uint32_t bytes) {
    tt_timed_core *core = core_of(dev);
    const uint32_t count = (uint32_t)tt_ceil_div(bytes, core->router.slot_bytes);
    copy_headers(dev, core->far->dev.l1 + to, from, count);
    use_wire(core, bytes);
    core->link_accepting =
        core->wire_free - tt_min(core->wire_free, tt_wire_cycles(costs_of(dev), costs_of(dev)->link_buffer));
    core->timing->wire_bytes += bytes;
    core->timing->packets += count;
}

const tt_dev_calls tt_timed_calls = {.has_coprocessor = true,
                                     .step = step,
                                     .compute = compute,
                                     .idle = idle,
                                     .flushed = flushed,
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
