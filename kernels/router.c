#include "kernels/router.h"

void tt_router_start(tt_router *router, const tt_router_setup *setup) {
    *router = (tt_router){.setup = setup};
    for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
        if (setup->receivers[channel].slots || setup->far_receivers[channel].slots)
            router->channel_count = channel + 1;
}

static uint32_t packet_bytes(const tt_packet *packet) {
    return (TT_PACKET_HEADER + packet->payload_size + TT_NOC_ALIGNMENT - 1U) & -(uint32_t)TT_NOC_ALIGNMENT;
}

/* ---- Toward the link ---- */

static bool far_has_room(const tt_router *router, tt_dev *dev, uint32_t channel) {
    const struct tt_outgoing *out = &router->outgoing[channel];
    const uint32_t slots = router->setup->far_receivers[channel].slots;
    if (out->far.sent - out->released >= slots)
        return false;
    /* With trimmed flow control, released packets are the completed ones. */
    return !router->setup->granular ||
           ((out->far.sent - TT_DEV(stream, dev, TT_STREAM_COMPLETED + channel)) & TT_STREAM_MASK) < slots;
}

static bool send(tt_router *router, tt_dev *dev, uint32_t index) {
    const tt_router_setup *setup = router->setup;
    const tt_sender *sender = &setup->senders[index];
    tt_producer *queue = &router->senders[index];
    const uint32_t channel = sender->channel;
    if (!tt_stream_lead(dev, TT_STREAM_FILLED + index, queue->sent) || !far_has_room(router, dev, channel) ||
        !TT_DEV(link_ready, dev))
        return false;
    struct tt_outgoing *out = &router->outgoing[channel];
    const tt_ring *far = &setup->far_receivers[channel];
    const uint32_t slot = sender->address + queue->slot * setup->slot_bytes;
    TT_DEV(link_send, dev, far->address + out->far.slot * setup->slot_bytes, slot, packet_bytes(tt_dev_l1(dev, slot)),
           TT_STREAM_LANDED + channel);
    out->origin[out->far.slot] = (uint8_t)index;
    out->far = (tt_producer){out->far.sent + 1, tt_next_slot(out->far.slot, far->slots)};
    *queue = (tt_producer){queue->sent + 1, tt_next_slot(queue->slot, sender->slots)};
    return true;
}

/* The link may resend out of a sender slot, so only word from the far end frees it. */
static bool release(tt_router *router, tt_dev *dev, uint32_t channel) {
    const tt_router_setup *setup = router->setup;
    struct tt_outgoing *out = &router->outgoing[channel];
    if (out->released == out->far.sent)
        return false;
    const uint32_t stream = (setup->granular ? TT_STREAM_ACKED : TT_STREAM_COMPLETED) + channel;
    const uint32_t credits = tt_stream_lead(dev, stream, out->released), slots = setup->far_receivers[channel].slots;
    for (uint32_t left = credits; left;) {
        const uint32_t origin = out->origin[out->release_slot];
        uint32_t batch = 0;
        for (; batch < left && out->origin[out->release_slot] == origin; batch++)
            out->release_slot = tt_next_slot(out->release_slot, slots);
        TT_DEV(bump, dev, setup->senders[origin].producer, setup->senders[origin].freed, batch);
        left -= batch;
    }
    out->released += credits;
    return credits;
}

/* ---- From the link ---- */

static void write_payload(tt_dev *dev, const tt_packet *packet, uint32_t payload) {
    const uint32_t lead = packet->address % TT_NOC_ALIGNMENT, size = packet->payload_size;
    switch (packet->command) {
    case TT_PACKET_WRITE:
    case TT_PACKET_WRITE_INCREMENT:
        TT_DEV(write, dev, packet->node, packet->address, payload + lead, size - lead);
        break;
    case TT_PACKET_SCATTER:
        for (uint32_t at = lead, to = packet->address; at < size; at += packet->pitch, to += packet->stride)
            TT_DEV(write, dev, packet->node, to, payload + at, packet->run);
        break;
    case TT_PACKET_INLINE_WRITE:
        /* Blackhole cannot write L1 inline, so the word leaves from the slot's empty payload. */
        *(volatile uint32_t *)tt_dev_l1(dev, payload + lead) = packet->value;
        TT_DEV(write, dev, packet->node, packet->address, payload + lead, sizeof packet->value);
        break;
    case TT_PACKET_MULTICAST_WRITE:
        TT_DEV(multicast, dev, packet->node, packet->other_node, packet->address, payload + lead, size - lead);
        break;
    default:
        break;
    }
}

/* False if an increment has to wait for earlier writes. */
static bool deliver(struct tt_incoming *in, tt_dev *dev, const tt_packet *packet, uint32_t slot) {
    if (!in->written)
        write_payload(dev, packet, slot + TT_PACKET_HEADER);
    if (packet->command < TT_PACKET_INCREMENT)
        return true;
    in->written = !TT_DEV(idle, dev);
    if (!in->written)
        TT_DEV(increment, dev, packet->other_node, packet->counter, packet->value);
    return !in->written;
}

/* The table alone says where a packet goes, be it unicast or multicast. */
static bool receive(tt_router *router, tt_dev *dev, uint32_t channel) {
    const tt_router_setup *setup = router->setup;
    struct tt_incoming *in = &router->incoming[channel];
    const uint32_t slot = setup->receivers[channel].address + in->slot * setup->slot_bytes;
    const tt_packet *packet = tt_dev_l1(dev, slot);
    const uint32_t actions = setup->table[packet->route][channel], forwards = actions & ~(uint32_t)TT_ROUTE_DELIVER;

    for (uint32_t i = 0; forwards >> i; i++)
        if (forwards >> i & 1 && !tt_outlet_has_room(dev, &setup->outlets[i], &router->outlets[i]))
            return false;
    if (actions & TT_ROUTE_DELIVER && !deliver(in, dev, packet, slot))
        return false;
    for (uint32_t i = 0; forwards >> i; i++) {
        if (forwards >> i & 1) {
            const tt_outlet *outlet = &setup->outlets[i];
            TT_DEV(write, dev, outlet->node, tt_outlet_slot(outlet, &router->outlets[i], setup->slot_bytes), slot,
                   packet_bytes(packet));
            tt_outlet_commit(dev, outlet, &router->outlets[i]);
        }
    }
    in->issued++;
    in->slot = tt_next_slot(in->slot, setup->receivers[channel].slots);
    return true;
}

/* Tells the far router that `*told` has caught up with `count`. */
static bool credit(tt_dev *dev, uint32_t stream, uint32_t *told, uint32_t count) {
    if (*told == count || !TT_DEV(link_ready, dev))
        return false;
    TT_DEV(link_bump, dev, stream, count - *told);
    *told = count;
    return true;
}

static bool serve_receiver(tt_router *router, tt_dev *dev, uint32_t channel) {
    struct tt_incoming *in = &router->incoming[channel];
    const uint32_t waiting = tt_stream_lead(dev, TT_STREAM_LANDED + channel, in->issued);
    bool worked = false;
    if (router->setup->granular) {
        worked = credit(dev, TT_STREAM_ACKED + channel, &in->acked, in->issued + waiting);
        if (in->flushed != in->issued && TT_DEV(idle, dev))
            in->flushed = in->issued;
        worked |= credit(dev, TT_STREAM_COMPLETED + channel, &in->completed, in->flushed);
    } else if (in->completed != in->issued && TT_DEV(idle, dev)) {
        worked = credit(dev, TT_STREAM_COMPLETED + channel, &in->completed, in->issued);
    }
    return (waiting && receive(router, dev, channel)) || worked;
}

bool tt_router_run(tt_router *router, tt_dev *dev) {
    const uint32_t senders = router->setup->sender_count;
    bool worked = false;
    for (uint32_t channel = 0; channel < router->channel_count; channel++) {
        worked |= release(router, dev, channel);
        worked |= serve_receiver(router, dev, channel);
    }
    for (uint32_t tried = 0, index = router->first_sender; tried < senders; tried++) {
        const uint32_t next = tt_next_slot(index, senders);
        if (send(router, dev, index)) {
            router->first_sender = next;
            return true;
        }
        index = next;
    }
    return worked;
}
