/* A round serves the link first, as the NoC may hold the core up: it gives credits and sends a burst of packets. Then
 * it frees slots and receives a burst. Streams are read, and credits given, once for a burst. Full packets that lie
 * side by side and go the same way are a train, which is sent or forwarded as one. */
#include "kernels/router.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static void start_channel(tt_router *router, const tt_router_setup *setup, uint32_t channel) {
    const tt_ring *near = &setup->receivers[channel], *far = &setup->far_receivers[channel];
    router->incoming[channel] =
        (tt_incoming){.slots = tt_slots_at(near->address, near->slots),
                      .table = (const uint16_t *)setup->table + channel,
                      .landed = tt_stream_named(TT_STREAM_LANDED + channel),
                      .channel = channel,
                      .other = &router->incoming[setup->receivers[!channel].slots ? !channel : channel]};
    tt_outgoing *out = &router->outgoing[channel];
    out->far = tt_slots_at(far->address, far->slots);
    out->slots = far->slots;
    out->completed = tt_stream_named(TT_STREAM_COMPLETED + channel);
    out->releasing = setup->granular ? tt_stream_named(TT_STREAM_ACKED + channel) : out->completed;
    out->landed = TT_STREAM_LANDED + channel;
}

static void start_sender(tt_router *router, const tt_sender *sender, uint32_t index) {
    tt_sending *queue = &router->senders[index], **last = &router->last[tt_is_worker(sender->producer)];
    *queue = (tt_sending){.slots = tt_slots_at(sender->address, sender->slots),
                          .filled = tt_stream_named(TT_STREAM_FILLED + index),
                          .producer = sender->producer,
                          .freed = sender->freed,
                          .out = &router->outgoing[sender->channel],
                          .next = *last ? (*last)->next : queue};
    if (*last)
        (*last)->next = queue;
    *last = queue;
}

void tt_router_start(tt_router *router, const tt_router_setup *setup) {
    *router = (tt_router){.slot_bytes = setup->slot_bytes,
                          .granular = setup->granular,
                          .burst = 1 + least(setup->longer_burst, TT_MOST_SLOTS)};
    /* The link goes unserved while the NoC holds up long writes. Only a router that needs long bursts puts up with it.
     */
    router->long_payload = router->burst > 2 ? router->slot_bytes : router->slot_bytes / 2;
    for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
        start_channel(router, setup, channel);
    router->receiving = router->flushing = router->incoming[0].other;
    for (uint32_t i = 0; i < setup->outlet_count; i++) {
        router->outlets[i] = tt_producer_of(&setup->outlets[i]);
        router->outlets[i].noc = setup->outlet_nocs >> i & 1;
    }
    for (uint32_t i = 0; i < setup->sender_count; i++)
        start_sender(router, &setup->senders[i], i);
}

/* Of a train, which may also be one packet that is not full. */
TT_HOT uint32_t train_bytes(const tt_packet *first, uint32_t count) {
    return count * ((TT_PACKET_HEADER + first->payload_size + TT_NOC_ALIGNMENT - 1U) & -(uint32_t)TT_NOC_ALIGNMENT);
}

TT_HOT const tt_packet *packet_after(const tt_packet *packet, uint32_t bytes) {
    return (const tt_packet *)((const uint8_t *)packet + bytes);
}

/* ---- Toward the link ---- */

/* The link may resend out of a sender slot, so only word from the far end frees it. */
TT_HOT bool release(tt_outgoing *out, tt_dev *dev) {
    const uint32_t before = out->released;
    if (before == out->sent)
        return false;
    for (uint32_t credits = tt_stream_lead(dev, out->releasing, before); credits;) {
        const struct tt_burst burst = out->bursts[out->oldest % TT_MOST_SLOTS];
        if (credits < burst.count)
            break;
        TT_DEV(bump, dev, burst.producer, burst.freed, burst.count);
        credits -= burst.count;
        out->released += burst.count;
        out->oldest++;
    }
    return out->released != before;
}

TT_HOT uint32_t far_room(tt_dev *dev, const tt_outgoing *out) {
    return UNLIKELY(out->newest - out->oldest == TT_MOST_SLOTS)
               ? 0
               : tt_stream_lead(dev, out->completed, out->sent - out->slots);
}

TT_HOT uint32_t send_train(tt_sending *queue, tt_dev *dev, uint32_t most, uint32_t slot_bytes) {
    tt_outgoing *out = queue->out;
    const tt_packet *first = tt_dev_l1(dev, queue->slots.next);
    const uint32_t size = first->payload_size;
    uint32_t count = 1;
    most = TT_PACKET_HEADER + size == slot_bytes ? least(most, least(queue->slots.left, out->far.left)) : 1;
    for (const tt_packet *next = first; count < most && (next = packet_after(next, slot_bytes))->payload_size == size;)
        count++;
    TT_DEV(link_send, dev, tt_slots_take(&out->far, count, slot_bytes), tt_slots_take(&queue->slots, count, slot_bytes),
           train_bytes(first, count));
    return count;
}

/* The count follows the packets over the link. The router does not wait for that, but sends no more until it is out. */
TT_HOT bool tell(tt_router *router, tt_dev *dev) {
    if (!router->untold || !TT_DEV(link_ready, dev))
        return false;
    TT_DEV(link_bump, dev, router->untold_stream, router->untold);
    router->untold = 0;
    return true;
}

/* The queues of one rank take turns. `*last` is the one that had the last. Credits queue behind a burst,
 * so while the router keeps up with the link, it sends one packet at a time. */
TT_HOT bool send(tt_router *router, tt_dev *dev, tt_sending **last) {
    tt_sending *const end = *last, *queue = end;
    uint32_t count = 0, sent = 0;
    if (!end)
        return false;
    do {
        queue = queue->next;
        count = tt_stream_lead(dev, queue->filled, queue->sent);
    } while (!(count && (count = least(count, far_room(dev, queue->out)))) && queue != end);
    for (count = least(count, router->waited ? 1 : router->burst); sent < count && TT_DEV(link_ready, dev);)
        sent += send_train(queue, dev, count - sent, router->slot_bytes);
    if (!sent) {
        router->waited |= count > 0;
        return false;
    }
    tt_outgoing *out = queue->out;
    out->bursts[out->newest++ % TT_MOST_SLOTS] = (struct tt_burst){queue->producer, queue->freed, (uint16_t)sent};
    out->sent += sent;
    queue->sent += sent;
    *last = queue;
    router->untold = sent;
    router->untold_stream = out->landed;
    router->waited = false;
    return true;
}

/* ---- From the link ---- */

TT_HOT void write_whole(tt_dev *dev, const tt_packet *packet, uint32_t payload) {
    const uint32_t address = packet->address, lead = address % TT_NOC_ALIGNMENT;
    TT_DEV(write, dev, packet->node, address, payload + lead, packet->payload_size - lead);
}

TT_HOT void write_payload(tt_dev *dev, const tt_packet *packet, uint32_t payload) {
    const uint32_t lead = packet->address % TT_NOC_ALIGNMENT, size = packet->payload_size;
    switch (packet->command) {
    case TT_PACKET_WRITE_INCREMENT:
        write_whole(dev, packet, payload);
        break;
    case TT_PACKET_SCATTER: {
        const tt_packet header = *packet;
        for (uint32_t at = lead, to = header.address; at < size; at += header.pitch, to += header.stride)
            TT_DEV(write, dev, header.node, to, payload + at, header.run);
        break;
    }
    case TT_PACKET_INLINE_WRITE:
        /* Blackhole cannot write L1 inline, so the word leaves from the slot's empty payload. */
        *(volatile uint32_t *)tt_dev_l1(dev, payload + lead) = packet->value;
        tt_dev_settle(dev);
        TT_DEV(write, dev, packet->node, packet->address, payload + lead, sizeof packet->value);
        break;
    case TT_PACKET_MULTICAST_WRITE:
        TT_DEV(multicast, dev, packet->node, packet->other_node, packet->address, payload + lead, size - lead);
        break;
    default:
        break;
    }
}

/* Any packet but a plain write. False if an increment has to wait for earlier writes. */
static __attribute__((noinline)) bool deliver_other(tt_dev *restrict dev, const tt_packet *packet, uint32_t slot,
                                                    bool written) {
    if (!written)
        write_payload(dev, packet, slot + TT_PACKET_HEADER);
    if (packet->command < TT_PACKET_INCREMENT)
        return true;
    if (!TT_DEV(idle, dev))
        return false;
    TT_DEV(increment, dev, packet->other_node, packet->counter, packet->value);
    return true;
}

/* Returns how many it has delivered. That is all, unless an increment has to wait. */
TT_HOT uint32_t deliver(tt_incoming *in, tt_dev *dev, const tt_packet *packet, uint32_t count, uint32_t slot_bytes) {
    uint32_t slot = in->slots.next;
    for (uint32_t i = 0; i < count; i++, slot += slot_bytes, packet = packet_after(packet, slot_bytes)) {
        if (!UNLIKELY(packet->command != TT_PACKET_WRITE))
            write_whole(dev, packet, slot + TT_PACKET_HEADER);
        else if ((in->written = !deliver_other(dev, packet, slot, in->written)))
            return i;
    }
    return count;
}

/* The table alone says where a packet goes, be it unicast or multicast. It is delivered first, so that an increment
 * does not wait for its own copies. */
TT_HOT uint32_t receive_train(tt_router *router, tt_incoming *in, tt_dev *dev, uint32_t most) {
    const uint32_t slot = in->slots.next, slot_bytes = router->slot_bytes;
    const tt_packet *first = tt_dev_l1(dev, slot);
    const uint32_t size = first->payload_size, route = first->route, actions = in->table[route * TT_CHANNELS];
    const uint32_t forwards = actions % TT_ROUTE_DELIVER;
    most = TT_PACKET_HEADER + size == slot_bytes ? least(most, in->slots.left) : 1;
    tt_producer *outlet = router->outlets;
    for (uint32_t left = forwards; left; left >>= 1, outlet++)
        if (left & 1)
            most = least(least(most, outlet->slots.left), tt_producer_room(dev, outlet, most));
    if (!most)
        return 0;
    uint32_t count = 1;
    for (const tt_packet *next = first; count < most && (next = packet_after(next, slot_bytes))->payload_size == size &&
                                        (next->route == route || in->table[next->route * TT_CHANNELS] == actions);)
        count++;
    if (actions >= TT_ROUTE_DELIVER && !(count = deliver(in, dev, first, count, slot_bytes)))
        return 0;
    outlet = router->outlets;
    for (uint32_t left = forwards; left; left >>= 1, outlet++)
        if (left & 1)
            TT_DEV(forward, dev, outlet->noc, outlet->node, tt_producer_take(outlet, count, slot_bytes), slot,
                   train_bytes(first, count), outlet->filled, count);
    tt_slots_take(&in->slots, count, slot_bytes);
    return count;
}

TT_HOT bool receive(tt_router *router, tt_incoming *in, tt_dev *dev) {
    uint32_t count = least(tt_stream_lead(dev, in->landed, in->taken), router->burst);
    if (!count)
        return false;
    const tt_packet *first = tt_dev_l1(dev, in->slots.next);
    if (count > 1 && first->payload_size > router->long_payload && first->command == TT_PACKET_WRITE)
        count = 1;
    uint32_t taken = 0;
    for (uint32_t more = 0; taken < count && (more = receive_train(router, in, dev, count - taken));)
        taken += more;
    if (!taken)
        return false;
    in->taken += taken;
    in->fresh += taken;
    router->unflushed += taken;
    router->receiving = in;
    return true;
}

/* Once the writes of the flush at hand have left their slots, those are complete, and the next flush begins. */
TT_HOT bool flush(tt_router *router, tt_dev *dev) {
    if (!router->unflushed || !(TT_DEV(link_ready, dev) || router->granular) || !TT_DEV(flushed, dev))
        return false;
    tt_incoming *in = router->flushing;
    if (UNLIKELY(router->granular))
        in->flushed += router->flush;
    else if (router->flush)
        TT_DEV(link_bump, dev, TT_STREAM_COMPLETED + in->channel, router->flush);
    router->unflushed -= router->flush;
    in = router->flushing = in->other->fresh ? in->other : in;
    router->flush = in->fresh;
    in->fresh = 0;
    return true;
}

/* Granular flow control tells the far router of arrivals, and of completions apart from their flush. */
static __attribute__((noinline)) bool acknowledge(tt_incoming *restrict in, tt_dev *restrict dev) {
    const uint32_t arrived = !in->slots.count ? 0 : tt_stream_lead(dev, in->landed, in->acked);
    bool told = false;
    if (arrived && TT_DEV(link_ready, dev)) {
        TT_DEV(link_bump, dev, TT_STREAM_ACKED + in->channel, arrived);
        in->acked += arrived;
        told = true;
    }
    if (in->flushed && TT_DEV(link_ready, dev)) {
        TT_DEV(link_bump, dev, TT_STREAM_COMPLETED + in->channel, in->flushed);
        in->flushed = 0;
        told = true;
    }
    return told;
}

/* ---- Rounds ---- */

TT_HOT bool give_credits(tt_router *router, tt_dev *dev) {
    bool worked = flush(router, dev);
    for (uint32_t channel = 0; UNLIKELY(router->granular) && channel < TT_CHANNELS; channel++)
        worked |= acknowledge(&router->incoming[channel], dev);
    return worked;
}

/* Packets that are passing through go before new ones, or the queues behind them would fill and stop other links. The
 * two channels take turns. */
uint32_t tt_router_run(tt_router *restrict router, tt_dev *restrict dev, uint32_t rounds) {
    uint32_t round = 0;
    for (; round < rounds; round++) {
        bool worked = tell(router, dev);
        worked |= give_credits(router, dev);
        if (router->untold) {
            router->waited = true;
        } else if (send(router, dev, &router->last[0]) || send(router, dev, &router->last[1])) {
            tell(router, dev);
            worked = true;
        }
        for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
            worked |= release(&router->outgoing[channel], dev);
        tt_incoming *const last = router->receiving;
        worked |= receive(router, last->other, dev) || (last->other != last && receive(router, last, dev));
        if (!worked)
            break;
    }
    return round;
}
