#include "hal/emulator/border.h"

#include <string.h>

/* A message is a list of these, each followed by its packet. */
typedef struct record {
    uint32_t router; /* among the agents, which every rank numbers alike */
    uint32_t address, bytes;
    uint32_t stream : 8, amount : 24;
} record;
_Static_assert(TT_STREAM_MASK < 1 << 24 && TT_STREAMS <= 1 << 8, "a record holds any bump");

/* Another rank. Credits limit what can be on the links to it, so no buffer has to grow. */
typedef struct peer {
    uint32_t rank;
    size_t capacity, filled;
    uint8_t *filling, *leaving, *arriving;
    atomic_flag busy; /* guards `filling` and `filled` */
    bool is_sending;
    tt_pending sending, receiving;
} peer;

enum { SENT, RECEIVED, COUNTS };

struct tt_border {
    tt_emulator *emulator;
    const tt_transport *ranks;
    peer *by_rank[TT_MOST_CHIPS];
    TT_VECTOR(peer *) peers;
    atomic_bool overflowed;
    bool is_over, discards;
    uint64_t idle_since;

    /* Messages so far. Idle ranks add theirs up, again and again. The run is over when two sums in a row are the same
     * and balance, as no rank can then have been woken between them (Mattern's four counters). */
    uint64_t counts[COUNTS], sums[COUNTS], last_sums[COUNTS];
    bool is_summing;
    tt_pending summing;
};

static peer **peer_of(tt_border *border, const tt_agent *router) {
    return &border->by_rank[border->emulator->load->share->cut.ranks[router->far->chip]];
}

/* In either direction: a packet for each slot, and two credits. */
static size_t link_capacity(const tt_router_setup *setup) {
    size_t slots = 0;
    for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
        slots += setup->receivers[channel].slots + setup->far_receivers[channel].slots;
    return slots * (setup->slot_bytes + 2 * sizeof(record));
}

tt_status tt_border_open(tt_emulator *emulator) {
    const tt_share *share = emulator->load->share;
    const tt_program *program = emulator->load->program;
    tt_arena *arena = &emulator->arena;
    TT_NEW(arena, emulator->border, 1);
    tt_border *border = emulator->border;
    *border = (tt_border){emulator, share->ranks};
    for (size_t i = 0; i < program->routers.count; i++) {
        tt_agent *router = &emulator->agents[program->lanes.count + i];
        if (router->is_elsewhere || !router->far->is_elsewhere)
            continue;
        peer **far = peer_of(border, router);
        if (!*far) {
            TT_NEW(arena, *far, 1);
            TT_PUSH(arena, border->peers, *far);
        }
        (*far)->rank = share->cut.ranks[router->far->chip];
        (*far)->capacity += link_capacity(program->routers.items[i].setup);
    }
    TT_EACH (p, border->peers) {
        TT_NEW(arena, (*p)->filling, (*p)->capacity);
        TT_NEW(arena, (*p)->leaving, (*p)->capacity);
        TT_NEW(arena, (*p)->arriving, (*p)->capacity);
    }
    return TT_OK;
}

static void lock(peer *p) {
    for (uint64_t since = 0; atomic_flag_test_and_set_explicit(&p->busy, memory_order_acquire);)
        tt_pause(&since);
}

static void unlock(peer *p) {
    atomic_flag_clear_explicit(&p->busy, memory_order_release);
}

void tt_border_send(tt_agent *router, uint32_t to, const void *packet, uint32_t bytes, uint32_t stream,
                    uint32_t amount) {
    tt_border *border = router->emulator->border;
    peer *p = *peer_of(border, router);
    const record head = {(uint32_t)(router->far - router->emulator->agents), to, bytes, stream,
                         amount & TT_STREAM_MASK};
    lock(p);
    if (sizeof head + bytes > p->capacity - p->filled) {
        border->overflowed = true;
    } else {
        memcpy(p->filling + p->filled, &head, sizeof head);
        if (bytes)
            memcpy(p->filling + p->filled + sizeof head, packet, bytes);
        p->filled += sizeof head + bytes;
    }
    unlock(p);
}

static void expect_message(const tt_border *border, peer *p) {
    p->receiving = border->ranks->receive(p->rank, TT_TAG_LINKS, p->arriving, p->capacity);
}

void tt_border_start(tt_border *border) {
    border->overflowed = border->is_over = border->discards = false;
    border->last_sums[SENT] = UINT64_MAX;
    border->idle_since = 0;
    TT_EACH (p, border->peers)
        expect_message(border, *p);
}

/* False if nothing was waiting to leave. */
static bool flush(tt_border *border, peer *p) {
    p->is_sending = p->is_sending && !border->ranks->is_done(&p->sending, NULL);
    lock(p);
    uint8_t *full = p->filling;
    const size_t size = p->filled;
    const bool leaves = size && !p->is_sending;
    if (leaves) {
        p->filling = p->leaving;
        p->filled = 0;
    }
    unlock(p);
    if (leaves) {
        p->leaving = full;
        p->sending = border->ranks->send(p->rank, TT_TAG_LINKS, full, size);
        p->is_sending = true;
        border->counts[SENT]++;
        border->idle_since = 0;
    }
    return size;
}

/* False if nothing had come. */
static bool deliver(tt_border *border, peer *p) {
    size_t size = 0;
    if (!border->ranks->is_done(&p->receiving, &size))
        return false;
    for (size_t at = 0; at < size && !border->discards;) {
        record head;
        memcpy(&head, p->arriving + at, sizeof head);
        tt_agent *router = &border->emulator->agents[head.router];
        if (head.bytes)
            memcpy(router->dev.l1 + head.address, p->arriving + at + sizeof head, head.bytes);
        tt_immediate_calls.bump(&router->dev, (uint32_t)(router->site - router->sites), head.stream, head.amount);
        at += sizeof head + head.bytes;
    }
    border->counts[RECEIVED]++;
    border->idle_since = 0;
    expect_message(border, p);
    return true;
}

static void add_up(tt_border *border, bool idle) {
    if (border->is_summing && border->ranks->is_done(&border->summing, NULL)) {
        border->is_summing = false;
        border->is_over = border->sums[SENT] == border->sums[RECEIVED] &&
                          !memcmp(border->sums, border->last_sums, sizeof border->sums);
        memcpy(border->last_sums, border->sums, sizeof border->sums);
    }
    if (idle && !border->is_summing && !border->is_over) {
        memcpy(border->sums, border->counts, sizeof border->sums);
        border->summing = border->ranks->sum(border->sums, COUNTS);
        border->is_summing = true;
    }
}

bool tt_border_poll(tt_border *border, bool idle) {
    if (border->is_over)
        return true;
    bool came = false, left = false;
    TT_EACH (p, border->peers) {
        left |= flush(border, *p);
        came |= deliver(border, *p);
    }
    add_up(border, idle && !came && !left);
    if (!idle)
        border->idle_since = 0;
    else if (!came && !border->is_over)
        tt_pause(&border->idle_since);
    return border->is_over;
}

tt_status tt_border_end(tt_border *border, tt_status own) {
    border->discards = true;
    while (!tt_border_poll(border, true)) {
    }
    TT_EACH (p, border->peers) {
        border->ranks->cancel(&(*p)->receiving);
        if ((*p)->is_sending)
            tt_ranks_wait(border->ranks, (*p)->sending);
        (*p)->is_sending = false;
    }
    if (!own && border->overflowed)
        own = tt_error(TT_INTERNAL, "a link between ranks carried more than its credits allow");
    return tt_ranks_agree(border->ranks, own);
}
