#include "scheduler/routers.h"

#include <math.h>
#include <string.h>

#include "hal/timing/costs.h"
#include "hal/timing/torus.h"

enum {
    AMPLE_CYCLES = 5600, /* One queue need not hold more than its link carries in this time. */
    QUEUES = TT_CHANNELS + TT_MOST_SENDERS
};

typedef struct row {
    uint16_t actions[TT_CHANNELS];
} row;

typedef struct tt_router_draft {
    tt_router_setup *setup; /* without a table. Until the end, a queue in use has one slot and no address. */
    TT_VECTOR(row) table;
    double delivered;
    uint32_t gateways[TT_GATEWAYS]; /* TT_NONE if no route starts there */
    uint32_t next_gateway;
    double bytes[QUEUES]; /* through each receiver queue, and then each sender queue */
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
    program->max_payload = (uint32_t)tt_item_number(settings, "fabric.max_payload", TT_USUAL_PAYLOAD);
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
        memset((*router)->gateways, 0xff, sizeof(*router)->gateways);
    }
    return TT_OK;
}

static tt_status too_many_queues(const tt_hop *hop) {
    return tt_error(TT_NO_ROOM,
                    "routes make more turns on chip %u than a router has queues for; disable some of its links",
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

static bool is_gateway(const tt_routers *routers, uint32_t chip, uint32_t node) {
    bool found = false;
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        for (uint32_t i = 0; routers->drafts[chip][channel] && i < TT_GATEWAYS; i++)
            found |= routers->drafts[chip][channel]->gateways[i] == node;
    return found;
}

static bool has_gateway_below(const tt_routers *routers, uint32_t chip, tt_core core) {
    bool found = false;
    for (uint32_t y = core.y + 1; y < routers->plan->rows; y++)
        found |= is_gateway(routers, chip, tt_worker_node(core.x, y));
    return found;
}

/* Gateways are taken from the last rows, where tensors are least likely to be. One in or just left of its router's
 * column reaches that without crowding its own row. All that it reads comes down its column, so one that would share
 * that counts as half a row away. TT_NONE if no worker is left. */
static uint32_t choose_gateway(const tt_routers *routers, const tt_hop *hop) {
    const tt_plan *plan = routers->plan;
    const tt_arch *arch = plan->machine->arch;
    const tt_chip *chip = &plan->machine->chips[hop->chip];
    const uint32_t column = tt_node_position(arch, chip, TT_FIRST_ETHERNET + hop->channel).x;
    uint32_t best = TT_NONE, least = UINT32_MAX;
    for (uint32_t i = 0; i < tt_plan_workers(plan); i++) {
        const tt_core core = tt_plan_worker(plan, i);
        const uint32_t node = tt_worker_node(core.x, core.y), up = plan->rows - 1 - core.y;
        const uint32_t along = (column + arch->noc_width - tt_node_position(arch, chip, node).x) % arch->noc_width;
        const uint32_t away = along + has_gateway_below(routers, hop->chip, core) * arch->noc_width / 2;
        const uint32_t cost =
            (up / TT_GATEWAY_ROWS * 2 * arch->noc_width + away) * TT_GATEWAY_ROWS + up % TT_GATEWAY_ROWS;
        if (cost < least && !is_gateway(routers, hop->chip, node)) {
            best = node;
            least = cost;
        }
    }
    return best;
}

/* A link has only one gateway where queues or workers are scarce, or the graph says how large its queues are. */
tt_status tt_routers_next_gateway(tt_routers *routers, tt_hop *first) {
    const tt_link *links = routers->plan->machine->chips[first->chip].links;
    tt_bits neighbours = {0};
    for (const tt_link *link = links; link < links + TT_ETHERNET_CHANNELS; link++)
        if (link->up)
            tt_bits_add(&neighbours, link->chip);
    TT_TRY(open_router(routers, first->chip, first->channel));
    if (TT_CHANNELS * (tt_bits_count(&neighbours) - 1) + TT_GATEWAYS <= TT_MOST_SENDERS &&
        tt_plan_workers(routers->plan) >= TT_GATEWAYS * TT_ETHERNET_CHANNELS &&
        !tt_item_get(&routers->plan->model->graph->settings, "fabric.slots"))
        first->gateway = routers->drafts[first->chip][first->channel]->next_gateway++ % TT_GATEWAYS;
    return TT_OK;
}

static tt_status open_gateway(const tt_routers *routers, const tt_hop *hop, tt_route *route) {
    draft *router = routers->drafts[hop->chip][hop->channel];
    uint32_t *gateway = &router->gateways[hop->gateway];
    if (*gateway == TT_NONE) {
        uint8_t filled = 0;
        *gateway = choose_gateway(routers, hop);
        if (*gateway == TT_NONE)
            return tt_error(TT_NO_ROOM, "chip %u has fewer workers than links to feed; set num_links to 1", hop->chip);
        TT_TRY(add_sender(router, hop, *gateway, TT_FIRST_STREAM, &filled));
    }
    route->gateway = *gateway;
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

tt_status tt_routers_add(tt_routers *routers, const tt_hops *way, tt_route *route) {
    const tt_hop *hops = way->items;
    const size_t count = way->count;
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

void tt_routers_load(tt_routers *routers, const tt_hops *hops, double bytes) {
    TT_EACH (hop, *hops) {
        draft *near = routers->drafts[hop->chip][hop->channel];
        const tt_hop *parent = hop->parent == TT_NONE ? NULL : &hops->items[hop->parent];
        const uint32_t producer =
            parent ? (uint32_t)TT_FIRST_ETHERNET + link_of(routers, parent->chip, parent->channel)->channel
                   : near->gateways[hop->gateway];
        far_draft(routers, hop->chip, hop->channel)->bytes[hop->virtual_channel] += bytes;
        far_draft(routers, hop->chip, hop->channel)->delivered += hop->delivers * bytes;
        for (uint32_t i = 0; i < near->setup->sender_count; i++)
            if (near->setup->senders[i].producer == producer && near->setup->senders[i].channel == hop->virtual_channel)
                near->bytes[TT_CHANNELS + i] += bytes;
    }
}

/* ---- The NoC between a chip's routers ---- */

typedef struct traffic {
    const tt_arch *arch;
    const tt_chip *chip;
    float bytes[TT_NOC_LINKS];
} traffic;

/* Adds to the links of a way, and returns by how much that has raised the sum of their squares. */
static double add_traffic(traffic *t, uint32_t noc, uint32_t from, uint32_t to, double bytes) {
    uint16_t links[TT_LONGEST_PATH];
    double rise = 0;
    for (uint32_t i = tt_torus_path(t->arch, noc, tt_node_position(t->arch, t->chip, from),
                                    tt_node_position(t->arch, t->chip, to), links);
         i-- > 0;) {
        rise += bytes * (2 * t->bytes[links[i]] + bytes);
        t->bytes[links[i]] += (float)bytes;
    }
    return rise;
}

/* Deliveries are taken to be spread evenly over the rows. */
static void add_fixed_traffic(const tt_routers *routers, traffic *t, const draft *router, uint32_t node) {
    const tt_plan *plan = routers->plan;
    for (uint32_t y = 0; y < plan->rows; y++)
        add_traffic(t, TT_ROUTER_NOC, node, tt_worker_node(y % plan->columns, y), router->delivered / plan->rows);
    for (uint32_t i = 0; i < router->setup->sender_count; i++)
        if (tt_is_worker(router->setup->senders[i].producer))
            add_traffic(t, 0, router->setup->senders[i].producer, node, router->bytes[TT_CHANNELS + i]);
}

/* Ethernet cores share two rows, and one NoC cannot carry all that they forward along those. */
static void choose_nocs(const tt_routers *routers, uint32_t chip) {
    draft *const *drafts = routers->drafts[chip];
    traffic t = {routers->plan->machine->arch, &routers->plan->machine->chips[chip]};
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        if (drafts[channel])
            add_fixed_traffic(routers, &t, drafts[channel], TT_FIRST_ETHERNET + channel);
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++) {
        for (uint32_t i = 0; drafts[channel] && i < drafts[channel]->setup->outlet_count; i++) {
            const tt_outlet *outlet = &drafts[channel]->setup->outlets[i];
            const double bytes =
                drafts[outlet->node - TT_FIRST_ETHERNET]->bytes[TT_CHANNELS + outlet->filled - TT_STREAM_FILLED];
            const double first = add_traffic(&t, 0, TT_FIRST_ETHERNET + channel, outlet->node, bytes);
            const uint32_t noc = add_traffic(&t, 1, TT_FIRST_ETHERNET + channel, outlet->node, bytes) < first;
            add_traffic(&t, !noc, TT_FIRST_ETHERNET + channel, outlet->node, -bytes);
            drafts[channel]->setup->outlet_nocs |= noc << i;
        }
    }
}

/* ---- Memory ---- */

/* A sender's slot is held for longer than a receiver's. A full queue that a router fills stops a link, and one that a
 * gateway fills only that gateway. */
static double slot_worth(const draft *router, uint32_t queue) {
    if (queue < TT_CHANNELS)
        return 0.85;
    return tt_is_worker(router->setup->senders[queue - TT_CHANNELS].producer) ? 0.7 : 1;
}

/* Each further slot goes to the queue that has the fewest for its traffic. A queue that carries a quarter of a link's
 * traffic may at times carry half, so it counts as that. */
static void deal_slots(const tt_arch *arch, const draft *router, uint32_t spare, uint32_t *slots) {
    const uint32_t most = (uint32_t)tt_min(
        AMPLE_CYCLES / tt_wire_cycles(tt_costs_of(arch), router->setup->slot_bytes) + 1, TT_MOST_SLOTS);
    double totals[2] = {1, 1};
    for (uint32_t i = 0; i < QUEUES; i++)
        totals[i < TT_CHANNELS] += router->bytes[i];
    for (; spare; spare--) {
        uint32_t neediest = TT_NONE;
        double greatest = 0;
        for (uint32_t i = 0; i < QUEUES; i++) {
            if (!slots[i] || slots[i] >= (router->bytes[i] > 0 ? most : 2))
                continue;
            const double need =
                sqrt(router->bytes[i] / totals[i < TT_CHANNELS] + 0.02) * slot_worth(router, i) / slots[i];
            if (need > greatest) {
                neediest = i;
                greatest = need;
            }
        }
        if (neediest == TT_NONE)
            return;
        slots[neediest]++;
    }
}

/* A burst shares a round's own work among its packets. The longest is what a router needs to keep up with the wire. */
static uint32_t choose_burst(const tt_arch *arch, uint32_t slot_bytes) {
    enum { LONGEST = 16 };
    const tt_costs *costs = tt_costs_of(arch);
    const uint32_t wire = tt_wire_cycles(costs, slot_bytes),
                   packet = 2 * costs->header + costs->delivery + costs->across;
    const uint32_t round = 2 * (costs->round + costs->packets + costs->word + costs->across);
    return wire > packet ? (uint32_t)tt_min(tt_max(round / (wire - packet), 2), LONGEST) : LONGEST;
}

static tt_status lay_out(const tt_routers *routers, draft *router) {
    const tt_item *settings = &routers->plan->model->graph->settings;
    const tt_arch *arch = routers->plan->machine->arch;
    tt_router_setup *setup = router->setup;
    setup->slot_bytes = TT_PACKET_HEADER + routers->program->max_payload;
    setup->granular = tt_item_number(settings, "fabric.flow_control", TT_TRIMMED) == TT_GRANULAR;
    setup->longer_burst = choose_burst(arch, setup->slot_bytes) - 1;
    setup->route_count = (uint32_t)router->table.count;

    uint32_t address = (uint32_t)tt_round_up(arch->router_start + tt_router_setup_bytes(setup), TT_BUFFER_ALIGNMENT);
    const uint32_t room = address < arch->router_end ? (arch->router_end - address) / setup->slot_bytes : 0;
    const uint32_t queues = setup->receivers[0].slots + setup->receivers[1].slots + setup->sender_count;
    const uint32_t each = (uint32_t)tt_item_number(settings, "fabric.slots", 1);
    if (queues * each > room)
        return tt_item_blame(settings, tt_error(TT_NO_ROOM,
                                                "a router needs %u queues of %u slots, and its L1 holds %u slots of %u "
                                                "bytes; lower fabric.slots or fabric.max_payload",
                                                queues, each, room, setup->slot_bytes));
    uint32_t slots[QUEUES];
    for (uint32_t i = 0; i < QUEUES; i++)
        slots[i] = each * (i < TT_CHANNELS ? setup->receivers[i].slots : i - TT_CHANNELS < setup->sender_count);
    if (!tt_item_get(settings, "fabric.slots"))
        deal_slots(arch, router, room - queues, slots);
    for (uint32_t i = 0; i < QUEUES; address += slots[i++] * setup->slot_bytes) {
        if (slots[i] && i < TT_CHANNELS) {
            setup->receivers[i] = (tt_ring){address, slots[i]};
        } else if (slots[i]) {
            setup->senders[i - TT_CHANNELS].address = address;
            setup->senders[i - TT_CHANNELS].slots = (uint8_t)slots[i];
        }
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
    for (uint32_t chip = 0; chip < routers->plan->machine->chip_count; chip++)
        choose_nocs(routers, chip);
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
