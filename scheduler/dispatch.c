/* Whichever lane is free first takes next the errand of its own that would wait least for links, and of those the one
 * whose links have most left to carry. */
#include <stdlib.h>
#include <string.h>

#include "base/queue.h"
#include "scheduler/steer.h"

/* How many cycles of waiting are worth one that the links have left to carry. */
static const float urgency = 0.01F;

typedef struct use {
    uint16_t link;
    float cycles;
} use;

typedef struct errand {
    tt_flow *flow;
    uint32_t first, end; /* its slices */
    TT_VECTOR(use) uses;
} errand;

typedef TT_VECTOR(errand) errands;

typedef struct dispatcher {
    tt_loads *loads; /* of the errands that are left */
    tt_arena *scratch;
    errands lanes[TT_CHIP_LANES];
    float free[TT_CHIP_LINKS]; /* when each link has done with those that are not */
} dispatcher;

static tt_status add_use(dispatcher *d, errand *e, uint16_t link, float cycles) {
    for (size_t i = 0; e->flow->bank_count > 1 && i < e->uses.count; i++) {
        if (e->uses.items[i].link == link) {
            e->uses.items[i].cycles += cycles;
            return TT_OK;
        }
    }
    TT_PUSH(d->scratch, e->uses, (use){link, cycles});
    return TT_OK;
}

static tt_status add_haul(dispatcher *d, errand *e, const tt_haul *haul) {
    const tt_costs *costs = d->loads->costs;
    const float bytes = haul->bytes * (float)(e->end - e->first);
    const uint32_t far = haul->read ? haul->from : haul->to;
    uint16_t path[TT_LONGEST_PATH];
    for (uint32_t i = 0, length = tt_haul_path(d->loads, haul, path); i < length; i++)
        TT_TRY(add_use(d, e, path[i], bytes / (float)costs->link_rate));
    if (!tt_is_dram(far))
        return TT_OK;
    const uint16_t channel = tt_channel_link(tt_dram_bank(far));
    d->loads->links[channel] += bytes / (float)costs->dram_rate;
    return add_use(d, e, channel, bytes / (float)costs->dram_rate);
}

static int by_way(const void *a, const void *b) {
    return memcmp(a, b, sizeof(tt_flow_way));
}

static tt_status add_errands(dispatcher *d, tt_flow *flow) {
    qsort(flow->ways, flow->slice_count, sizeof *flow->ways, by_way);
    for (uint32_t first = 0, end = 1; first < flow->slice_count; first = end++) {
        const tt_flow_way *way = &flow->ways[first];
        while (end < flow->slice_count && !by_way(way, &flow->ways[end]))
            end++;
        errand e = {flow, first, end};
        tt_haul haul;
        for (uint32_t index = 0; index <= flow->bank_count; index++)
            if (tt_flow_haul(flow, way, index, &haul))
                TT_TRY(add_haul(d, &e, &haul));
        TT_PUSH(d->scratch, d->lanes[tt_lane_of(way)], e);
    }
    return TT_OK;
}

static errand take_next(const dispatcher *d, errands *left, float now) {
    enum { MOST_COMPARED = 64 };
    errand *best = left->items;
    float least = __builtin_inff();
    for (errand *e = left->items; e < left->items + tt_min(left->count, MOST_COMPARED); e++) {
        float start = now, load = 0;
        TT_EACH (u, e->uses) {
            start = d->free[u->link] > start ? d->free[u->link] : start;
            load += d->loads->links[u->link];
        }
        const float key = start - load * urgency;
        if (key < least) {
            least = key;
            best = e;
        }
    }
    const errand taken = *best;
    *best = left->items[--left->count];
    return taken;
}

/* Returns when its lane can go on: at once after a read, but writes leave one after another. */
static float occupy(dispatcher *d, const errand *e, float now) {
    const tt_flow *flow = e->flow;
    const bool reads = flow->ways[e->first].node == (flow->far_side == TT_SOURCE ? flow->home : flow->banks->node);
    float end = now + (float)(d->loads->costs->command + d->loads->costs->brief);
    TT_EACH (u, e->uses) {
        const float wait = d->free[u->link] > now ? d->free[u->link] - now : 0;
        const float done = now + u->cycles + (wait < u->cycles ? wait : u->cycles);
        d->free[u->link] = now + wait + u->cycles;
        d->loads->links[u->link] -= u->cycles;
        end = !reads && done > end ? done : end;
    }
    return end;
}

tt_status tt_dispatch(tt_traffic *traffic, tt_errands *ordered) {
    tt_arena *scratch = traffic->scratch;
    dispatcher d = {&traffic->loads, scratch};
    tt_queue turns = {0};
    ordered->count = 0;
    TT_EACH (flow, traffic->flows)
        TT_TRY(add_errands(&d, *flow));
    for (errands *lane = d.lanes; lane < d.lanes + TT_CHIP_LANES; lane++)
        if (lane->count)
            TT_TRY(tt_queue_put(&turns, scratch, 0, lane));
    while (turns.heap.count) {
        const tt_event turn = tt_queue_take(&turns);
        errands *left = turn.what;
        const errand next = take_next(&d, left, (float)turn.time);
        const float end = occupy(&d, &next, (float)turn.time);
        TT_PUSH(scratch, *ordered, (tt_errand){next.flow, next.flow->ways[next.first], next.end - next.first});
        if (left->count)
            TT_TRY(tt_queue_put(&turns, scratch, (uint64_t)end, left));
    }
    return TT_OK;
}
