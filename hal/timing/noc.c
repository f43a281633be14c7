/* A packet is a worm. Its head takes a virtual channel on each link in turn, and its tail gives them back. Where all of
 * a link's channels are taken the head waits, and the rest closes up as far as the routers' buffers allow. Time goes in
 * ticks of one hop, in each of which a link or an L1 is shared among the packets that have something to pass through
 * it. Requests to read, and the answers to writes, take time but no room.
 *
 * Amounts are in cycles of a link. */
#include "hal/timing/noc.h"

enum {
    /* A packet keeps to channels of its kind, and changes to a second set where it wraps round the torus. */
    WRITE_KINDS = 4, /* of one channel each. The firmware picks one by its core's place. */
    KINDS = 2 * (WRITE_KINDS + 1),
    ANSWER_CHANNELS = 2,

    MOST_UNSENT_WRITES = 2,
    MOST_UNSENT_READS = 32,

    /* Packets that have given up a link's channel and are still crossing it. Small ones would crowd it without end. */
    MOST_LEAVING = 16,

    /* Packets round a ring can each claim the link that the next one needs, and so all stand still. One that has wanted
     * to move for so many ticks, and has not, gives up its claim to go first. */
    MOST_STALLS = 32
};

/* Of a link in one tick. */
typedef struct demand {
    float amounts[2]; /* The second is what packets that have given up their channel have left; it goes first. */
} demand;

typedef struct leg {
    float sent, wanted;
} leg;

typedef struct packet {
    tt_alarm alarm;
    tt_noc *noc;
    tt_requester *requester;
    tt_request request;
    struct packet *next, *next_in_line;
    float *from, *to;         /* the demand on the L1 at each end; NULL for DRAM */
    float amount, pace;       /* in all, and the most that its source gives in a tick */
    uint64_t gate;            /* when a write may enter its last link, or a multicast its first */
    uint32_t wrapped;         /* a bit for each link on which it is past the wrap */
    uint8_t length;           /* of its path. It has crossed the links before `tail`, */
    uint8_t tail, kept, head; /* and has a channel on those from `kept` up to `head` */
    uint8_t stalls;
    bool in_line, active;
    uint16_t path[TT_LONGEST_PATH];
    leg legs[TT_LONGEST_PATH];
} packet;

typedef struct line {
    packet *first, *last;
} line;

struct tt_noc {
    tt_alarm alarm; /* of the next tick, if any packet is active */
    tt_clock *clock;
    const tt_arch *arch;
    const tt_costs *costs;
    uint64_t *busy;
    packet *spare;
    line active; /* those that may be able to move */
    bool ticking;
    uint64_t effort;
    float step, buffer, l1; /* what a link carries in a tick, what a router holds, and what an L1 carries in a tick */
    uint64_t bank_free[TT_DRAM_BANKS];
    demand links[TT_NOC_LINKS];
    float memories[TT_SPOTS];
    TT_VECTOR(uint16_t) asked;    /* the links that have a demand */
    float parts[TT_LONGEST_PATH]; /* the most of what it wants that each leg can have: 1, but while a packet moves */
    uint8_t taken[TT_NOC_LINKS][KINDS];
    uint32_t leaving[TT_NOC_LINKS];
    line *lines[TT_NOC_LINKS];       /* that wait for a channel, by kind; NULL until one has to */
    uint64_t reserved[TT_NOC_LINKS]; /* until when, by a multicast */
};

tt_status tt_requester_wake(tt_requester *requester) {
    if (requester->has_turn)
        return TT_OK;
    requester->has_turn = true;
    requester->needs = TT_NEEDS_NOTHING;
    return tt_clock_set(requester->clock, &requester->turn, requester->time);
}

bool tt_noc_has_room(tt_requester *requester, uint32_t noc, bool reads) {
    if (requester->unsent[noc][reads] < (reads ? MOST_UNSENT_READS : MOST_UNSENT_WRITES))
        return true;
    requester->needs = TT_NEEDS_ROOM;
    return false;
}

static uint32_t flight(const tt_noc *noc, uint32_t index, tt_xy from, tt_xy to) {
    return 2 * noc->costs->entry + noc->costs->hop * tt_torus_hops(noc->arch, index, from, to);
}

static float least(float a, float b) {
    return a < b ? a : b;
}

static float most(float a, float b) {
    return a > b ? a : b;
}

static void activate(packet *p) {
    line *active = &p->noc->active;
    p->active = true;
    p->next = NULL;
    *(active->first ? &active->last->next : &active->first) = p;
    active->last = p;
}

/* ---- The ends ---- */

/* Returns when the packet can begin to cross the bank's port, so that it ends as the bank has done with it. */
static uint64_t use_bank(const packet *p) {
    tt_noc *noc = p->noc;
    const tt_request *request = &p->request;
    const uint64_t bytes = request->runs * tt_round_up(request->bytes, noc->arch->dram_alignment);
    const uint64_t cycles = (uint64_t)((double)bytes / noc->costs->dram_rate + 0.5);
    uint64_t *free = &noc->bank_free[request->bank];
    noc->busy[tt_channel_link(request->bank)] += cycles;
    *free = tt_max(*free, noc->clock->now) + cycles;
    return *free - (uint64_t)p->amount;
}

/* A multicast first has all its paths reserved, there and back. Returns when it can go. */
static uint64_t reserve_tree(const packet *p) {
    tt_noc *noc = p->noc;
    const tt_request *request = &p->request;
    uint16_t links[TT_NOC_LINKS];
    const uint32_t count =
        tt_torus_tree(noc->arch, request->noc, p->requester->at, request->far, request->corner, links);
    uint64_t start = noc->clock->now;
    for (uint32_t i = 0; i < count; i++)
        start = tt_max(start, noc->reserved[links[i]]);
    start += (uint64_t)request->runs * 2 * p->length * noc->costs->hop;
    for (uint32_t i = 0; i < count; i++) {
        noc->reserved[links[i]] = start + (uint64_t)p->amount;
        noc->busy[links[i]] += (uint64_t)p->amount;
    }
    return start;
}

static tt_status land(packet *p) {
    tt_noc *noc = p->noc;
    const tt_request *request = &p->request;
    tt_requester *requester = p->requester;
    uint64_t time = noc->clock->now;
    if (!request->reads) {
        time += p->to ? noc->costs->l1_latency : noc->costs->dram_latency;
        if (request->landed)
            TT_TRY(tt_clock_set(noc->clock, request->landed, time));
        time += flight(noc, request->noc, request->far, requester->at);
    }
    requester->finished = tt_max(requester->finished, time);
    p->next = noc->spare;
    noc->spare = p;
    return !--requester->unfinished && requester->needs == TT_NEEDS_ANSWERS ? tt_requester_wake(requester) : TT_OK;
}

/* ---- Channels ---- */

static uint32_t kind_at(const packet *p, uint32_t index) {
    return 2 * (p->request.reads ? WRITE_KINDS : p->requester->channel % WRITE_KINDS) + (p->wrapped >> index & 1);
}

static void enter_link(packet *p) {
    p->legs[p->head++] = (leg){0};
    p->in_line = false;
    if (p->request.multicasts && p->head == 1)
        p->gate = reserve_tree(p);
    else if (!p->to && p->head == p->length)
        p->gate = use_bank(p);
    if (!p->active)
        activate(p);
}

static tt_status ask_for_channel(packet *p) {
    const uint32_t link = p->path[p->head], kind = kind_at(p, p->head);
    if (p->noc->taken[link][kind] < (p->head && p->request.reads ? ANSWER_CHANNELS : 1)) {
        p->noc->taken[link][kind]++;
        enter_link(p);
        return TT_OK;
    }
    if (!p->noc->lines[link])
        TT_NEW(&p->noc->clock->arena, p->noc->lines[link], KINDS);
    line *waiting = &p->noc->lines[link][kind];
    p->in_line = true;
    p->next_in_line = NULL;
    *(waiting->first ? &waiting->last->next_in_line : &waiting->first) = p;
    waiting->last = p;
    return TT_OK;
}

static tt_status leave_channel(packet *p) {
    const uint32_t link = p->path[p->kept], kind = kind_at(p, p->kept);
    packet *heir = p->noc->lines[link] ? p->noc->lines[link][kind].first : NULL;
    if (heir) {
        p->noc->lines[link][kind].first = heir->next_in_line;
        enter_link(heir);
    } else {
        p->noc->taken[link][kind]--;
    }
    p->noc->leaving[link]++;
    if (p->kept++)
        return TT_OK;
    p->requester->unsent[p->request.noc][p->request.reads]--;
    return p->requester->needs == TT_NEEDS_ROOM ? tt_requester_wake(p->requester) : TT_OK;
}

/* ---- A tick ---- */

/* The channel that a packet will have left by the end of this tick is free for the next, which can use what is left. */
static tt_status prepare(packet *p) {
    tt_noc *noc = p->noc;
    const float step = noc->step, buffer = noc->buffer;
    if (!p->in_line && p->head < p->length && p->legs[p->head - 1].sent > 0)
        TT_TRY(ask_for_channel(p));
    while (p->kept < p->head && (!p->kept || p->legs[p->kept - 1].sent == p->amount)) {
        const uint32_t next = p->kept + 1U;
        const float room = next == p->length ? p->amount : buffer + (next < p->head ? p->legs[next].sent + step : 0);
        if (p->legs[p->kept].sent + step <= p->amount || room < p->amount ||
            (next == p->head && p->gate > noc->clock->now) ||
            (p->legs[p->kept].sent < p->amount && noc->leaving[p->path[p->kept]] >= MOST_LEAVING))
            break;
        TT_TRY(leave_channel(p));
    }
    return TT_OK;
}

/* The legs before this one go first. */
static uint32_t first_ordinary(const packet *p) {
    return p->stalls < MOST_STALLS ? p->kept : 0;
}

static void want(packet *p) {
    tt_noc *noc = p->noc;
    const float step = noc->step, buffer = noc->buffer;
    const size_t tail = p->tail, ordinary = first_ordinary(p);
    uint16_t *asked = noc->asked.items + noc->asked.count;
    float limit = p->head == p->length ? p->amount : buffer;
    if (p->gate > noc->clock->now + noc->costs->hop)
        limit = 0;
    for (size_t i = p->head; i-- > tail;) {
        leg *it = &p->legs[i];
        const float sent = it->sent, there = i ? least(it[-1].sent, sent + step) : least(p->amount, sent + p->pace);
        const float wanted = most(least(there, limit), sent) - sent;
        const uint16_t link = *asked++ = p->path[i];
        limit = sent + wanted + buffer;
        it->wanted = wanted;
        noc->links[link].amounts[i < ordinary] += wanted;
    }
    noc->asked.count += p->head - tail;
    if (p->from && !tail)
        *p->from += p->legs[0].wanted;
    if (p->to && p->head == p->length)
        *p->to += p->legs[p->head - 1].wanted;
}

/* Whether it has moved. A part is 1 where there is no demand, as `least` takes its second for what is not a number. */
static bool move(packet *p) {
    tt_noc *noc = p->noc;
    const float step = noc->step, buffer = noc->buffer, amount = p->amount, crumb = 0.25F, yields[] = {step, 0};
    const size_t tail = p->tail, ordinary = first_ordinary(p);
    float limit = amount, moved = 0, gained = 0;
    if (p->from)
        noc->parts[0] = least(noc->l1 / *p->from, 1);
    if (p->to)
        noc->parts[p->length - 1] = least(noc->l1 / *p->to, 1);
    for (size_t i = p->head; i-- > tail;) {
        leg *it = &p->legs[i];
        const float *amounts = noc->links[p->path[i]].amounts;
        const float room = step - least(amounts[true], yields[i < ordinary]);
        const float end = least(it->sent + it->wanted * least(room / amounts[i < ordinary], noc->parts[i]), limit);
        gained += end - it->sent;
        moved += it->wanted;
        it->sent = end + crumb >= amount ? amount : end;
        limit = end + buffer;
    }
    noc->parts[0] = noc->parts[p->length - 1] = 1;
    while (p->tail < p->kept && p->legs[p->tail].sent == amount)
        noc->leaving[p->path[p->tail++]]--;
    p->stalls = moved > crumb && gained < crumb / 16 ? (uint8_t)tt_min(p->stalls + 1U, MOST_STALLS) : 0;
    return moved > crumb;
}

static tt_status tick(tt_alarm *alarm) {
    tt_noc *noc = (tt_noc *)alarm;
    TT_EACH (link, noc->asked)
        noc->links[*link] = (demand){0};
    noc->asked.count = 0;
    for (packet *p = noc->active.first; p; p = p->next) {
        TT_TRY(prepare(p));
        if (p->from)
            *p->from = 0;
        if (p->to)
            *p->to = 0;
    }
    for (packet *p = noc->active.first; p; p = p->next) {
        TT_RESERVE(&noc->clock->arena, noc->asked, TT_LONGEST_PATH);
        want(p);
        noc->effort++;
    }
    packet *next = noc->active.first;
    noc->active.first = NULL;
    for (packet *p = next; p; p = next) {
        next = p->next;
        p->active = false;
        if (!move(p) && p->in_line && (p->kept == p->head || p->legs[p->kept].sent < p->amount))
            continue;
        if (p->tail < p->length)
            activate(p);
        else
            TT_TRY(land(p));
    }
    noc->ticking = noc->active.first;
    return noc->ticking ? tt_clock_set(noc->clock, alarm, noc->clock->now + noc->costs->hop) : TT_OK;
}

/* ---- Requests ---- */

static tt_status start(tt_alarm *alarm) {
    packet *p = (packet *)alarm;
    tt_noc *noc = p->noc;
    TT_TRY(ask_for_channel(p));
    if (noc->ticking)
        return TT_OK;
    noc->ticking = true;
    return tt_clock_set(noc->clock, &noc->alarm, noc->clock->now);
}

static tt_status fetch(tt_alarm *alarm) {
    packet *p = (packet *)alarm;
    alarm->ring = start;
    return tt_clock_set(p->noc->clock, alarm, use_bank(p));
}

/* Of a multicast, the path to its farthest corner stands for the whole tree. */
static void find_path(packet *p) {
    const tt_request *request = &p->request;
    const tt_xy near = p->requester->at, far = request->multicasts && !request->noc ? request->corner : request->far;
    float *near_memory = &p->noc->memories[tt_spot(near)];
    float *far_memory = request->bank == TT_NONE ? &p->noc->memories[tt_spot(far)] : NULL;
    p->from = request->reads ? far_memory : near_memory;
    p->to = request->reads ? near_memory : far_memory;
    p->length = (uint8_t)tt_torus_path(p->noc->arch, request->noc, request->reads ? far : near,
                                       request->reads ? near : far, p->path);
    for (uint32_t i = 1; i + 1 < p->length; i++) {
        const uint32_t here = p->path[i], next = p->path[i + 1];
        const bool wraps = request->noc ? next / TT_WAYS > here / TT_WAYS : next / TT_WAYS < here / TT_WAYS;
        const bool straight = here % TT_WAYS == p->path[i - 1] % TT_WAYS;
        p->wrapped |= (uint32_t)(wraps || (straight && p->wrapped >> (i - 1) & 1)) << i;
    }
}

tt_status tt_noc_request(tt_requester *requester, const tt_request *request) {
    tt_noc *noc = requester->noc;
    const tt_costs *costs = noc->costs;
    packet *p = noc->spare;
    if (p)
        noc->spare = p->next;
    else
        TT_NEW(&noc->clock->arena, p, 1);
    const uint32_t cycles = tt_flit_cycles(costs, costs->link_rate, request->bytes, request->runs);
    *p = (packet){{start}, noc, requester, *request, .amount = (float)cycles, .pace = (float)costs->hop};
    find_path(p);
    for (uint32_t i = 0; !request->multicasts && i < p->length; i++)
        noc->busy[p->path[i]] += cycles;
    requester->unfinished++;
    requester->unsent[request->noc][request->reads]++;
    if (!request->reads)
        return tt_clock_set(noc->clock, &p->alarm, requester->time);
    if (p->from)
        p->pace *= (float)(costs->answer_rate / costs->link_rate);
    else
        p->alarm.ring = fetch;
    return tt_clock_set(noc->clock, &p->alarm,
                        requester->time + flight(noc, request->noc, requester->at, request->far) +
                            (p->from ? costs->l1_latency : costs->dram_latency));
}

uint64_t tt_noc_effort(const tt_noc *noc) {
    return noc->effort;
}

tt_status tt_noc_create(tt_clock *clock, const tt_arch *arch, const tt_costs *costs, uint64_t *busy, tt_noc **noc) {
    TT_NEW(&clock->arena, *noc, 1);
    (*noc)->alarm.ring = tick;
    (*noc)->clock = clock;
    (*noc)->arch = arch;
    (*noc)->costs = costs;
    (*noc)->busy = busy;
    (*noc)->step = (float)costs->hop;
    (*noc)->buffer = (float)costs->buffer_flits;
    (*noc)->l1 = (float)costs->hop * (float)(costs->l1_rate / costs->flit_bytes);
    for (uint32_t i = 0; i < TT_LONGEST_PATH; i++)
        (*noc)->parts[i] = 1;
    return TT_OK;
}
