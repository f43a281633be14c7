#include "scheduler/routers.h"

#include <string.h>

enum { USUAL_PAYLOAD = 4352, USUAL_SLOTS = 8 }; /* The payload holds two tiles of bfloat16, or four of bfloat8_b. */

typedef struct row {
    uint16_t actions[TT_CHANNELS];
} row;

typedef struct tt_router_draft {
    tt_router_setup *setup; /* without a table. Until the end, a queue in use has one slot and no address. */
    TT_VECTOR(row) table;
    uint32_t gateway; /* TT_NONE if no route starts here */
} draft;

static const tt_link *link_of(const tt_routers *routers, uint32_t chip, uint32_t channel) {
    return &routers->plan->machine->chips[chip].links[channel];
}

static draft *far_draft(const tt_routers *routers, uint32_t chip, uint32_t channel) {
    const tt_link *link = link_of(routers, chip, channel);
    return routers->drafts[link->chip][link->channel];
}

tt_status tt_routers_make(tt_plan *plan, tt_program *program, tt_routers *routers) {
    const tt_item *settings = &plan->model->graph->settings;
    *routers = (tt_routers){plan, program};
    program->max_payload = (uint32_t)tt_item_number(settings, "fabric.max_payload", USUAL_PAYLOAD);
    if (program->max_payload % TT_NOC_ALIGNMENT)
        return tt_item_blame(settings, tt_error(TT_INVALID, "fabric.max_payload is %u; expected a multiple of %d",
                                                program->max_payload, TT_NOC_ALIGNMENT));
    TT_NEW(&plan->round_arena, routers->drafts, plan->machine->chip_count);
    return TT_OK;
}

static tt_status open_router(tt_routers *routers, uint32_t chip, uint32_t channel) {
    draft **router = &routers->drafts[chip][channel];
    if (!*router) {
        TT_NEW(&routers->plan->round_arena, *router, 1);
        TT_NEW(&routers->plan->round_arena, (*router)->setup, 1);
        (*router)->gateway = TT_NONE;
    }
    return TT_OK;
}

static tt_status too_many_queues(const tt_hop *hop) {
    return tt_error(TT_NO_ROOM, "routes make more turns on chip %u than a router has queues for; set num_links to 1",
                    hop->chip);
}

static tt_status add_sender(draft *router, const tt_hop *hop, uint32_t producer, uint32_t freed, uint8_t *filled) {
    tt_router_setup *setup = router->setup;
    if (setup->sender_count == TT_MOST_SENDERS)
        return too_many_queues(hop);
    *filled = (uint8_t)(TT_STREAM_FILLED + setup->sender_count);
    setup->senders[setup->sender_count++] =
        (tt_sender){0, 1, (uint8_t)hop->virtual_channel, (uint8_t)producer, (uint8_t)freed};
    return TT_OK;
}

/* Gateways are taken from the end of the grid, where tensors are least likely to be. */
static tt_status open_gateway(const tt_routers *routers, const tt_hop *hop, tt_route *route) {
    draft *router = routers->drafts[hop->chip][hop->channel];
    if (router->gateway == TT_NONE) {
        uint32_t taken = 0;
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            taken += routers->drafts[hop->chip][channel] && routers->drafts[hop->chip][channel]->gateway != TT_NONE;
        if (taken == tt_plan_workers(routers->plan))
            return tt_error(TT_NO_ROOM, "chip %u has fewer workers than links to feed; set num_links to 1", hop->chip);
        const tt_core core = tt_plan_worker(routers->plan, tt_plan_workers(routers->plan) - 1 - taken);
        uint8_t filled = 0;
        router->gateway = tt_worker_node(core.x, core.y);
        TT_TRY(add_sender(router, hop, router->gateway, TT_FIRST_STREAM, &filled));
    }
    route->gateway = router->gateway;
    return TT_OK;
}

/* The outlet by which the router at the end of `parent` feeds `hop`. */
static tt_status open_turn(const tt_routers *routers, const tt_hop *parent, const tt_hop *hop, uint32_t *index) {
    tt_router_setup *from = far_draft(routers, parent->chip, parent->channel)->setup;
    draft *to = routers->drafts[hop->chip][hop->channel];
    for (*index = 0; *index < from->outlet_count; ++*index) {
        const tt_outlet *outlet = &from->outlets[*index];
        if (outlet->node == TT_FIRST_ETHERNET + hop->channel &&
            to->setup->senders[outlet->filled - TT_STREAM_FILLED].channel == hop->virtual_channel)
            return TT_OK;
    }
    if (from->outlet_count == TT_MOST_OUTLETS)
        return too_many_queues(hop);
    tt_outlet *outlet = &from->outlets[from->outlet_count++];
    *outlet =
        (tt_outlet){.node = (uint8_t)(TT_FIRST_ETHERNET + hop->channel), .freed = (uint8_t)(TT_STREAM_FREED + *index)};
    return add_sender(to, hop, TT_FIRST_ETHERNET + link_of(routers, parent->chip, parent->channel)->channel,
                      outlet->freed, &outlet->filled);
}

static uint16_t *actions_after(const tt_routers *routers, const tt_hop *hop, uint32_t label) {
    draft *router = far_draft(routers, hop->chip, hop->channel);
    return label < router->table.count ? &router->table.items[label].actions[hop->virtual_channel] : NULL;
}

/* The lowest label that means nothing yet to any router on the way. */
static uint32_t free_label(const tt_routers *routers, const tt_hop *hops, size_t count) {
    uint32_t label = 0;
    for (size_t i = 0, clear = 0; clear < count; i = (i + 1) % count, clear++) {
        for (const uint16_t *actions; (actions = actions_after(routers, &hops[i], label)) && *actions; label++)
            clear = 0;
    }
    return label;
}

tt_status tt_routers_add(tt_routers *routers, const tt_hop *hops, size_t count, tt_route *route) {
    for (const tt_hop *hop = hops; hop < hops + count; hop++) {
        const tt_link *link = link_of(routers, hop->chip, hop->channel);
        TT_TRY(open_router(routers, hop->chip, hop->channel));
        TT_TRY(open_router(routers, link->chip, link->channel));
    }
    route->label = free_label(routers, hops, count);
    if (route->label > UINT16_MAX)
        return tt_error(TT_NO_ROOM, "more than %d routes cross one link", UINT16_MAX);
    for (const tt_hop *hop = hops; hop < hops + count; hop++) {
        draft *far = far_draft(routers, hop->chip, hop->channel);
        far->setup->receivers[hop->virtual_channel].slots = 1;
        while (far->table.count <= route->label)
            TT_PUSH(&routers->plan->round_arena, far->table, (row){{0}});
    }
    for (const tt_hop *hop = hops; hop < hops + count; hop++) {
        *actions_after(routers, hop, route->label) |= hop->delivers ? TT_ROUTE_DELIVER : 0;
        if (hop->parent == TT_NONE) {
            TT_TRY(open_gateway(routers, hop, route));
        } else {
            uint32_t outlet = 0;
            TT_TRY(open_turn(routers, &hops[hop->parent], hop, &outlet));
            *actions_after(routers, &hops[hop->parent], route->label) |= (uint16_t)(1U << outlet);
        }
    }
    return TT_OK;
}

/* ---- Memory ---- */

/* Where the usual slots do not fit, the senders give way first: it is the receivers' that keep a link busy. */
static tt_status lay_out(const tt_routers *routers, draft *router) {
    const tt_item *settings = &routers->plan->model->graph->settings;
    const tt_arch *arch = routers->plan->machine->arch;
    tt_router_setup *setup = router->setup;
    setup->slot_bytes = TT_PACKET_HEADER + routers->program->max_payload;
    setup->granular = tt_item_number(settings, "fabric.flow_control", TT_TRIMMED) == TT_GRANULAR;
    setup->route_count = (uint32_t)router->table.count;

    uint32_t address = (uint32_t)tt_round_up(arch->router_start + tt_router_setup_bytes(setup), TT_BUFFER_ALIGNMENT);
    const uint32_t room = address < arch->router_end ? (arch->router_end - address) / setup->slot_bytes : 0;
    const uint32_t receivers = setup->receivers[0].slots + setup->receivers[1].slots;
    const bool pinned = tt_item_get(settings, "fabric.slots");
    uint32_t receiver_slots = (uint32_t)tt_item_number(settings, "fabric.slots", USUAL_SLOTS);
    uint32_t sender_slots = receiver_slots;
    while (receivers * receiver_slots + setup->sender_count * sender_slots > room) {
        if (pinned || receiver_slots == 1)
            return tt_item_blame(
                settings, tt_error(TT_NO_ROOM,
                                   "a router needs %u queues of %u slots, and its L1 holds %u slots of %u bytes; "
                                   "lower fabric.slots or fabric.max_payload",
                                   receivers + setup->sender_count, receiver_slots, room, setup->slot_bytes));
        --*(2 * sender_slots > receiver_slots && sender_slots > 1 ? &sender_slots : &receiver_slots);
    }
    for (tt_ring *ring = setup->receivers; ring < setup->receivers + TT_CHANNELS; ring++) {
        *ring = (tt_ring){ring->slots * address, ring->slots * receiver_slots};
        address += ring->slots * setup->slot_bytes;
    }
    for (tt_sender *sender = setup->senders; sender < setup->senders + setup->sender_count; sender++) {
        sender->address = address;
        sender->slots = (uint8_t)sender_slots;
        address += sender_slots * setup->slot_bytes;
    }
    return TT_OK;
}

static void aim(const tt_routers *routers, uint32_t chip, tt_outlet *outlet) {
    const tt_router_setup *target = routers->drafts[chip][outlet->node - TT_FIRST_ETHERNET]->setup;
    outlet->address = target->senders[outlet->filled - TT_STREAM_FILLED].address;
    outlet->slots = target->senders[outlet->filled - TT_STREAM_FILLED].slots;
}

static tt_status add_to_program(const tt_routers *routers, uint32_t chip, uint32_t channel) {
    tt_program *program = routers->program;
    const draft *router = routers->drafts[chip][channel];
    tt_router_setup *setup = tt_arena_alloc(&program->arena, 1, tt_router_setup_bytes(router->setup));
    if (!setup)
        return tt_no_memory();
    *setup = *router->setup;
    for (size_t label = 0; label < router->table.count; label++)
        memcpy(setup->table[label], router->table.items[label].actions, sizeof(row));
    memcpy(setup->far_receivers, far_draft(routers, chip, channel)->setup->receivers, sizeof setup->receivers);
    for (uint32_t i = 0; i < setup->outlet_count; i++)
        aim(routers, chip, &setup->outlets[i]);
    TT_PUSH(&program->arena, program->routers, (tt_router_program){chip, channel, setup});
    return TT_OK;
}

static void give_outlet(const tt_routers *routers, tt_lane_program *lane) {
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS && lane->lane == 0; channel++) {
        const draft *router = routers->drafts[lane->chip][channel];
        for (uint32_t i = 0; router && i < router->setup->sender_count; i++) {
            if (router->setup->senders[i].producer == lane->node) {
                lane->outlet = (tt_outlet){.node = (uint8_t)(TT_FIRST_ETHERNET + channel),
                                           .filled = (uint8_t)(TT_STREAM_FILLED + i),
                                           .freed = TT_FIRST_STREAM};
                aim(routers, lane->chip, &lane->outlet);
            }
        }
    }
}

tt_status tt_routers_finish(tt_routers *routers) {
    const uint32_t ends = routers->plan->machine->chip_count * TT_ETHERNET_CHANNELS;
    for (uint32_t end = 0; end < ends; end++)
        if (routers->drafts[end / TT_ETHERNET_CHANNELS][end % TT_ETHERNET_CHANNELS])
            TT_TRY(lay_out(routers, routers->drafts[end / TT_ETHERNET_CHANNELS][end % TT_ETHERNET_CHANNELS]));
    for (uint32_t end = 0; end < ends; end++)
        if (routers->drafts[end / TT_ETHERNET_CHANNELS][end % TT_ETHERNET_CHANNELS])
            TT_TRY(add_to_program(routers, end / TT_ETHERNET_CHANNELS, end % TT_ETHERNET_CHANNELS));
    TT_EACH (lane, routers->program->lanes)
        give_outlet(routers, lane);
    return TT_OK;
}
