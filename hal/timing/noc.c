#include "hal/timing/noc.h"

enum { MOST_UNSENT_WRITES = 2, MOST_UNSENT_READS = 32 };

typedef struct packet {
    tt_alarm alarm;
    tt_noc *noc;
    tt_requester *requester;
    tt_request request;
    struct packet *next;
    uint64_t ready, tail;
    uint32_t cycles, hop, length;
    uint16_t path[TT_LONGEST_PATH];
} packet;

typedef struct source {
    packet *first, *last;
    uint64_t free;
} source;

struct tt_noc {
    tt_clock *clock;
    const tt_arch *arch;
    const tt_costs *costs;
    uint64_t *busy;
    packet *spare;
    uint64_t free[TT_CHIP_LINKS];
    source sources[TT_NOCS * TT_SPOTS][2];
};

tt_status tt_noc_create(tt_clock *clock, const tt_arch *arch, const tt_costs *costs, uint64_t *busy, tt_noc **noc) {
    TT_NEW(&clock->arena, *noc, 1);
    (*noc)->clock = clock;
    (*noc)->arch = arch;
    (*noc)->costs = costs;
    (*noc)->busy = busy;
    return TT_OK;
}

tt_status tt_requester_wake(tt_requester *requester) {
    if (requester->has_turn)
        return TT_OK;
    requester->has_turn = true;
    requester->needs = TT_NEEDS_NOTHING;
    return tt_clock_set(requester->clock, &requester->turn, requester->time);
}

bool tt_noc_has_room(tt_requester *requester, bool reads) {
    if (requester->unsent[reads] < (reads ? MOST_UNSENT_READS : MOST_UNSENT_WRITES))
        return true;
    requester->needs = TT_NEEDS_ROOM;
    return false;
}

static source *source_of(const packet *p) {
    return &p->noc->sources[p->path[0] / TT_WAYS][p->request.reads];
}

static uint32_t flight(const tt_noc *noc, uint32_t index, tt_xy from, tt_xy to) {
    return 2 * noc->costs->entry + noc->costs->hop * tt_torus_hops(noc->arch, index, from, to);
}

static uint64_t use_channel(packet *p, uint64_t time) {
    tt_noc *noc = p->noc;
    const uint32_t link = tt_channel_link(p->request.bank);
    const uint32_t cycles =
        (uint32_t)(p->request.runs * tt_round_up(p->request.bytes, noc->arch->dram_alignment) / noc->costs->dram_rate +
                   0.5);
    noc->busy[link] += cycles;
    return noc->free[link] = tt_max(noc->free[link], time) + cycles;
}

static tt_status land(packet *p, uint64_t time) {
    tt_noc *noc = p->noc;
    tt_requester *requester = p->requester;
    const tt_request *request = &p->request;
    source *from = source_of(p);
    from->free = p->tail;
    from->first = p->next;
    if (from->first)
        TT_TRY(tt_clock_set(noc->clock, &from->first->alarm, tt_max(from->free, from->first->ready)));
    if (!request->reads) {
        if (request->bank == TT_NONE)
            time += noc->costs->l1_latency;
        else
            time = use_channel(p, time - p->cycles) + noc->costs->dram_latency;
        if (request->landed)
            TT_TRY(tt_clock_set(noc->clock, request->landed, time));
        time += flight(noc, request->noc, request->far, requester->at);
    }
    requester->finished = tt_max(requester->finished, time);
    requester->unfinished--;
    requester->unsent[request->reads]--;
    p->next = noc->spare;
    noc->spare = p;
    if (requester->needs == TT_NEEDS_ROOM || (requester->needs == TT_NEEDS_ANSWERS && !requester->unfinished))
        return tt_requester_wake(requester);
    return TT_OK;
}

static tt_status spread(packet *p) {
    tt_noc *noc = p->noc;
    const tt_request *request = &p->request;
    uint16_t links[TT_NOC_LINKS];
    const uint32_t count =
        tt_torus_tree(noc->arch, request->noc, p->requester->at, request->far, request->corner, links);
    const tt_xy first = request->noc ? request->corner : request->far,
                last = request->noc ? request->far : request->corner;
    const uint32_t depth = flight(noc, request->noc, p->requester->at, first) + flight(noc, request->noc, first, last);
    uint64_t start = noc->clock->now;
    for (uint32_t i = 0; i < count; i++)
        start = tt_max(start, noc->free[links[i]]);
    p->tail = start + p->request.runs * 2 * (uint64_t)depth + p->cycles;
    for (uint32_t i = 0; i < count; i++) {
        noc->free[links[i]] = p->tail;
        noc->busy[links[i]] += p->cycles;
    }
    return land(p, p->tail + depth);
}

static tt_status advance(tt_alarm *alarm) {
    packet *p = (packet *)alarm;
    tt_noc *noc = p->noc;
    const tt_costs *costs = noc->costs;
    uint64_t time = noc->clock->now;
    if (p->request.multicasts)
        return spread(p);
    if (!p->hop)
        p->tail = time + tt_flit_cycles(costs, p->request.reads ? costs->answer_rate : costs->link_rate,
                                        p->request.bytes, p->request.runs);
    while (p->hop < p->length) {
        const uint32_t link = p->path[p->hop], slack = p->hop * costs->buffer_flits;
        const uint64_t start = tt_max(time, noc->free[link]);
        noc->free[link] = start + p->cycles;
        noc->busy[link] += p->cycles;
        p->tail = tt_max(p->tail + slack, start + p->cycles) - slack;
        const bool waited = start > time;
        time = start + (p->hop && p->hop + 1 < p->length ? costs->hop : costs->entry);
        if (++p->hop < p->length && waited)
            return tt_clock_set(noc->clock, alarm, time);
    }
    return land(p, time + p->cycles);
}

static tt_status enqueue(tt_alarm *alarm) {
    packet *p = (packet *)alarm;
    tt_noc *noc = p->noc;
    source *from = source_of(p);
    if (p->request.reads && p->request.bank != TT_NONE)
        p->ready = use_channel(p, p->ready) - p->cycles;
    p->alarm.ring = advance;
    *(from->first ? &from->last->next : &from->first) = p;
    from->last = p;
    return from->first == p ? tt_clock_set(noc->clock, alarm, tt_max(p->ready, from->free)) : TT_OK;
}

tt_status tt_noc_request(tt_requester *requester, const tt_request *request) {
    tt_noc *noc = requester->noc;
    const tt_costs *costs = noc->costs;
    packet *p = noc->spare;
    if (p)
        noc->spare = p->next;
    else
        TT_NEW(&noc->clock->arena, p, 1);
    *p = (packet){{enqueue}, noc, requester, *request, .ready = requester->time};
    p->cycles = tt_flit_cycles(costs, costs->link_rate, request->bytes, request->runs);
    requester->unfinished++;
    requester->unsent[request->reads]++;
    if (!request->reads) {
        p->length = tt_torus_path(noc->arch, request->noc, requester->at, request->far, p->path);
        return enqueue(&p->alarm);
    }
    p->length = tt_torus_path(noc->arch, request->noc, request->far, requester->at, p->path);
    p->ready += flight(noc, request->noc, requester->at, request->far) +
                (request->bank == TT_NONE ? costs->l1_latency : costs->dram_latency);
    return tt_clock_set(noc->clock, &p->alarm, p->ready);
}
