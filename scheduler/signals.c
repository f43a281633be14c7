#include "scheduler/signals.h"

struct tt_peer {
    uint32_t done;    /* its jobs up to this position are known to be */
    uint32_t address; /* of the counter that it adds to; 0 if there is none yet */
    uint32_t count;
};

tt_status tt_signaller_make(tt_work *work, tt_signaller *signaller) {
    *signaller = (tt_signaller){work};
    TT_NEW(work->arena, signaller->counters, work->plan->machine->chip_count);
    return TT_OK;
}

bool tt_is_known_done(const tt_work_lane *lane, tt_mark earlier) {
    if (lane == earlier.lane)
        return tt_job_at(earlier)->fenced || !tt_job_at(earlier)->moves;
    const uint32_t index = tt_lane_index(earlier.lane);
    const struct tt_peer *page = lane->peers[index / TT_PEERS_IN_PAGE];
    return page && page[index % TT_PEERS_IN_PAGE].done >= earlier.position;
}

/* A fence covers all that a lane has started, so a later signal stands for the earlier ones. */
tt_status tt_wait_on_chip(tt_signaller *signaller, tt_job *later, tt_mark earlier) {
    tt_work *work = signaller->work;
    tt_work_lane *lane = later->lane;
    if (tt_is_known_done(lane, earlier))
        return TT_OK;
    tt_job_at(earlier)->fenced = true;
    if (lane == earlier.lane)
        return TT_OK;
    const uint32_t index = tt_lane_index(earlier.lane);
    struct tt_peer **page = &lane->peers[index / TT_PEERS_IN_PAGE];
    if (!*page)
        TT_NEW(work->arena, *page, TT_PEERS_IN_PAGE);
    struct tt_peer *peer = &(*page)[index % TT_PEERS_IN_PAGE];
    if (!peer->address)
        peer->address = tt_counter_address(work->program, signaller->counters[lane->chip][lane->node]++);
    peer->done = earlier.position;
    TT_PUSH(work->arena, later->waits, (struct tt_wait){peer->address, ++peer->count});
    return tt_work_add_signal(work, earlier, (struct tt_signal){lane->node, peer->address});
}

/* One header serves all the chips of a route, so the counter has the same address on each. */
static tt_status find_tally(tt_signaller *signaller, const tt_route *route, uint32_t node, uint32_t lane,
                            tt_tally **tally) {
    const uint32_t key[] = {route->id, node, lane};
    uint32_t index = (uint32_t)signaller->tallies.count, counter = 0;
    TT_TRY(tt_map_intern(&signaller->tally_of, signaller->work->arena, key, sizeof key, &index));
    if (index == signaller->tallies.count) {
        TT_EACH_BIT (chip, &route->chips)
            counter = (uint32_t)tt_max(counter, signaller->counters[chip][node]);
        TT_EACH_BIT (chip, &route->chips)
            signaller->counters[chip][node] = counter + 1;
        TT_PUSH(signaller->work->arena, signaller->tallies,
                (tt_tally){tt_counter_address(signaller->work->program, counter)});
    }
    *tally = &signaller->tallies.items[index];
    return TT_OK;
}

tt_status tt_signal_by_route(tt_signaller *signaller, tt_job *earlier, const tt_route *route, uint32_t node,
                             uint32_t lane, struct tt_wait *wait) {
    tt_tally *tally = NULL;
    TT_TRY(find_tally(signaller, route, node, lane, &tally));
    TT_PUSH(signaller->work->arena, earlier->increments,
            (tt_packet){.route = (uint16_t)route->label,
                        .command = TT_PACKET_INCREMENT,
                        .other_node = (uint8_t)node,
                        .value = 1,
                        .counter = tally->address});
    *wait = (struct tt_wait){tally->address, ++tally->count};
    return TT_OK;
}
