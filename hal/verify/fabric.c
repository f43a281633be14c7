#include <string.h>

#include "hal/verify/checks.h"

static tt_status verify_router_list(const tt_program *program) {
    uint64_t next = 0;
    TT_EACH (router, program->routers) {
        TT_REQUIRE(router->chip < program->machine.chip_count && router->channel < TT_ETHERNET_CHANNELS &&
                       program->machine.chips[router->chip].links[router->channel].up,
                   "%s has no link on channel %u of chip %u", program->machine.name, router->channel, router->chip);
        const uint64_t position = (uint64_t)router->chip * TT_ETHERNET_CHANNELS + router->channel;
        TT_REQUIRE(position >= next, "the routers are out of order, or one is listed twice");
        TT_REQUIRE(router->setup->sender_count <= TT_MOST_SENDERS && router->setup->outlet_count <= TT_MOST_OUTLETS,
                   "a router on chip %u has too many queues", router->chip);
        next = position + 1;
    }
    TT_REQUIRE(!program->routers.count ||
                   (program->max_payload >= TT_SMALLEST_PAYLOAD && program->max_payload <= TT_LARGEST_PAYLOAD &&
                    program->max_payload % TT_NOC_ALIGNMENT == 0),
               "a packet cannot have a payload of %u bytes", program->max_payload);
    return TT_OK;
}

static tt_status verify_queues(const tt_program *program, const tt_router_setup *setup) {
    tt_ring rings[TT_CHANNELS + TT_MOST_SENDERS];
    uint32_t count = 0;
    for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
        if (setup->receivers[channel].slots)
            rings[count++] = setup->receivers[channel];
    for (const tt_sender *sender = setup->senders; sender < setup->senders + setup->sender_count; sender++) {
        TT_REQUIRE(sender->slots && sender->channel < TT_CHANNELS && setup->far_receivers[sender->channel].slots,
                   "a sender queue has no slots, or no receiver");
        rings[count++] = (tt_ring){sender->address, sender->slots};
    }
    const uint64_t start = program->machine.arch->router_start + tt_router_setup_bytes(setup);
    TT_REQUIRE(start <= program->machine.arch->router_end, "its table does not fit in L1");
    for (const tt_ring *ring = rings; ring < rings + count; ring++) {
        const uint64_t end = ring->address + (uint64_t)ring->slots * setup->slot_bytes;
        TT_REQUIRE(ring->slots <= TT_MOST_SLOTS && ring->address % TT_NOC_ALIGNMENT == 0 && ring->address >= start &&
                       end <= program->machine.arch->router_end,
                   "a queue of %u slots cannot lie at %#x", ring->slots, ring->address);
        for (const tt_ring *other = rings; other < ring; other++)
            TT_REQUIRE(other->address >= end || other->address + other->slots * setup->slot_bytes <= ring->address,
                       "the queues at %#x and %#x overlap", other->address, ring->address);
    }
    return TT_OK;
}

/* A queue names its producer's node and stream, and no two producers on a node share a stream. */
static tt_status verify_outlet(const tt_program *program, uint32_t chip, uint32_t node, uint32_t freed,
                               const tt_outlet *outlet) {
    const tt_router_program *router = tt_find_router(program, chip, outlet->node);
    const uint32_t index = (uint32_t)outlet->filled - TT_STREAM_FILLED;
    TT_REQUIRE(router && index < router->setup->sender_count, "an outlet leads to no sender queue");
    const tt_sender *sender = &router->setup->senders[index];
    TT_REQUIRE(sender->address == outlet->address && sender->slots == outlet->slots && sender->producer == node &&
                   sender->freed == freed && outlet->freed == freed,
               "an outlet disagrees with its sender queue on %s", tt_node_label(outlet->node).text);
    return TT_OK;
}

static tt_status verify_router(const tt_program *program, const tt_router_program *router) {
    const tt_router_setup *setup = router->setup;
    const tt_router_program *far = tt_far_router(program, router);
    TT_REQUIRE(far, "the far end of its link has no router");
    TT_REQUIRE(setup->slot_bytes == TT_PACKET_HEADER + program->max_payload,
               "its slots do not hold the largest packet");
    TT_REQUIRE(!setup->granular == !far->setup->granular, "the two ends of its link use different flow control");
    TT_REQUIRE(!memcmp(setup->far_receivers, far->setup->receivers, sizeof setup->receivers),
               "it is wrong about the far end's queues");
    TT_TRY(verify_queues(program, setup));
    for (uint32_t i = 0; i < setup->outlet_count; i++)
        TT_TRY(verify_outlet(program, router->chip, TT_FIRST_ETHERNET + router->channel, TT_STREAM_FREED + i,
                             &setup->outlets[i]));
    for (uint32_t route = 0; route < setup->route_count; route++)
        for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
            TT_REQUIRE(!((setup->table[route][channel] & ~TT_ROUTE_DELIVER) >> setup->outlet_count),
                       "route %u goes to an outlet that it lacks", route);
    return TT_OK;
}

/* ---- The channel-dependency graph: a receiver queue waits for each that its table forwards to. ---- */

typedef struct search {
    const tt_program *program;
    enum { UNSEEN, ON_PATH, DRAINS } (*marks)[TT_CHANNELS]; /* by router and channel */
    tt_arrival circle_start;                                /* while the search unwinds from a circle */
    tt_text circle;
} search;

static void name_queue(search *s, tt_arrival queue) {
    tt_text_print(&s->circle, "chip %u, %s, channel %u", queue.router->chip,
                  tt_node_label(TT_FIRST_ETHERNET + queue.router->channel).text, queue.channel);
}

static bool drains(search *s, tt_arrival queue) {
    __auto_type mark = &s->marks[queue.router - s->program->routers.items][queue.channel];
    if (*mark == ON_PATH) {
        s->circle_start = queue;
        name_queue(s, queue);
    }
    if (*mark != UNSEEN)
        return *mark == DRAINS;
    *mark = ON_PATH;
    const tt_router_setup *setup = queue.router->setup;
    uint32_t forwards = 0;
    for (uint32_t route = 0; route < setup->route_count; route++)
        forwards |= setup->table[route][queue.channel];
    for (uint32_t i = 0; i < setup->outlet_count; i++) {
        if (forwards >> i & 1 && !drains(s, tt_outlet_arrival(s->program, queue.router->chip, &setup->outlets[i]))) {
            if (s->circle_start.router) {
                tt_text_print(&s->circle, " holds up ");
                name_queue(s, queue);
            }
            if (s->circle_start.router == queue.router && s->circle_start.channel == queue.channel)
                s->circle_start.router = NULL;
            return false;
        }
    }
    *mark = DRAINS;
    return true;
}

tt_status tt_verify_fabric(const tt_program *program, tt_arena *scratch) {
    TT_TRY(verify_router_list(program));
    TT_EACH (router, program->routers)
        TT_TRY(tt_status_wrap(verify_router(program, router), "the router on channel %u of chip %u", router->channel,
                              router->chip));
    TT_EACH (lane, program->lanes)
        if (lane->outlet.slots)
            TT_TRY(tt_status_wrap(
                verify_outlet(program, lane->chip, lane->node, TT_FIRST_STREAM + lane->lane, &lane->outlet), "%s",
                tt_lane_label(lane).text));
    search s = {program};
    TT_NEW(scratch, s.marks, program->routers.count);
    TT_EACH (router, program->routers)
        for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
            if (!drains(&s, (tt_arrival){router, channel}))
                return tt_status_wrap(tt_text_error(&s.circle, TT_INVALID),
                                      "deadlock: the fabric's queues can wait for each other in a circle");
    return TT_OK;
}
