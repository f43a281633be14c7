#include "hal/timing/replay.h"

/* What ttnn's kernels spend between events with tracing on. Each is the usual gap between two timestamps in the traces
 * of a Wormhole card, and was not fitted to their total times. The kernels that read DRAM and L1 differ. */
typedef struct habits {
    uint32_t second_start; /* from BRISC's start to NCRISC's */
    uint32_t first[2];     /* from there to the first request, on each */
    uint32_t next, turn;   /* to a request that goes on from the last, and to one that begins a new stretch */
    uint32_t resume;       /* to the first after a barrier */
} habits;

static const habits l1_habits = {145, {189, 224}, 146, 184, 94}, dram_habits = {66, {244, 244}, 124, 148, 94};

enum {
    TO_BARRIER = 120,  /* from a request to the start of a barrier */
    IN_BARRIER = 84,   /* one that has nothing to wait for */
    EVENTS_HELD = 125, /* after so many events the profiler sends its buffer to DRAM, */
    FLUSH = 180        /* which takes this long */
};

/* The signal to start is a multicast on NoC 1 from the dispatcher. */
static const tt_xy dispatcher = {2, 11};

typedef struct replayer {
    tt_clock clock;
    const tt_arch *arch;
    const habits *habits;
    uint32_t banks[TT_SPOTS]; /* behind each tile; TT_NONE if it is not DRAM */
    uint64_t busy[TT_CHIP_LINKS];
    uint64_t end;
} replayer;

typedef struct player {
    tt_requester requester;
    replayer *replayer;
    const tt_traced_kernel *kernel;
    size_t next;
    uint32_t byte;
    bool paid; /* for the way to the next event */
} player;

static uint32_t bank_of(const replayer *r, const tt_traced_event *event) {
    return event->kind <= TT_TRACED_WRITE ? r->banks[tt_spot(event->far)] : TT_NONE;
}

/* A reader of L1 turns to a new stretch when it turns to another core, and a reader of DRAM when it skips a bank. */
static bool goes_on(const replayer *r, const tt_traced_event *last, const tt_traced_event *event) {
    static const tt_xy order[TT_DRAM_BANKS] = {{0, 11}, {0, 1}, {0, 5}, {0, 7}, {5, 1}, {5, 11},
                                               {5, 2},  {5, 9}, {5, 8}, {5, 3}, {5, 5}, {5, 7}};
    for (uint32_t i = 0; r->habits == &dram_habits && i < TT_DRAM_BANKS; i++)
        if (tt_spot(order[i]) == tt_spot(last->far))
            return tt_spot(order[(i + 1) % TT_DRAM_BANKS]) == tt_spot(event->far);
    return tt_spot(last->far) == tt_spot(event->far);
}

static uint32_t gap_before(const player *p) {
    const habits *h = p->replayer->habits;
    const tt_traced_event *event = &p->kernel->events.items[p->next];
    const uint32_t flush = p->next && p->next % EVENTS_HELD == 0 ? FLUSH : 0;
    if (event->kind >= TT_TRACED_BARRIER)
        return TO_BARRIER + flush;
    if (!p->next)
        return h->first[p->kernel->second];
    if (event[-1].kind >= TT_TRACED_BARRIER)
        return h->resume + flush;
    return (goes_on(p->replayer, event - 1, event) ? h->next : h->turn) + flush;
}

/* Leaves `*done` false if it has to wait. */
static tt_status play(player *p, const tt_traced_event *event, bool *done) {
    tt_requester *requester = &p->requester;
    const bool reads = event->kind == TT_TRACED_READ;
    if (event->kind == TT_TRACED_BARRIER) {
        *done = !requester->unfinished;
        if (*done)
            requester->time = tt_max(requester->time, requester->finished) + IN_BARRIER;
        else
            requester->needs = TT_NEEDS_ANSWERS;
        return TT_OK;
    }
    while (p->byte < event->bytes && tt_noc_has_room(requester, event->noc, reads)) {
        const uint32_t bytes = (uint32_t)tt_min(event->bytes - p->byte, p->replayer->arch->noc_packet_bytes);
        p->byte += bytes;
        TT_TRY(
            tt_noc_request(requester, &(tt_request){event->noc, reads, event->kind == TT_TRACED_MULTICAST, event->far,
                                                    event->corner, bank_of(p->replayer, event), bytes, 1}));
    }
    *done = p->byte == event->bytes;
    return TT_OK;
}

static tt_status take_turn(tt_alarm *alarm) {
    player *p = (player *)alarm;
    tt_requester *requester = &p->requester;
    replayer *r = p->replayer;
    requester->has_turn = false;
    for (; p->next < p->kernel->events.count; p->next++, p->byte = 0, p->paid = false) {
        requester->time = tt_max(requester->time, r->clock.now);
        if (!p->paid) {
            p->paid = true;
            requester->time += gap_before(p);
            return tt_requester_wake(requester);
        }
        bool done = false;
        TT_TRY(play(p, &p->kernel->events.items[p->next], &done));
        if (!done)
            return TT_OK;
    }
    r->end = tt_max(r->end, requester->time);
    return TT_OK;
}

/* A trace names DRAM by its ports. tt-metal gives each bank of a tile a port of its own. */
static void claim_port(replayer *r, const tt_chip *chip, uint32_t bank, const bool *used) {
    for (uint32_t port = 0; port < TT_DRAM_PORTS; port++) {
        const uint32_t spot = tt_spot(tt_node_position(r->arch, chip, tt_dram_node(bank, port)));
        if (used[spot] && r->banks[spot] == TT_NONE) {
            r->banks[spot] = bank;
            r->habits = &dram_habits;
            return;
        }
    }
}

static tt_status find_banks(replayer *r, const tt_traced_kernels *kernels) {
    tt_chip chip;
    TT_TRY(tt_chip_make(r->arch, 0, 0, 0, &chip));
    bool used[TT_SPOTS] = {0};
    TT_EACH (kernel, *kernels)
        TT_EACH (event, kernel->events)
            used[tt_spot(event->far)] |= event->kind <= TT_TRACED_WRITE;
    for (uint32_t spot = 0; spot < TT_SPOTS; spot++)
        r->banks[spot] = TT_NONE;
    r->habits = &l1_habits;
    for (uint32_t turn = 0; turn < TT_DRAM_PORTS * chip.dram_banks; turn++)
        claim_port(r, &chip, turn % chip.dram_banks, used);
    return TT_OK;
}

static tt_status run(replayer *r, const tt_traced_kernels *kernels, uint64_t *cycles) {
    const tt_costs *costs = tt_costs_of(r->arch);
    tt_noc *noc = NULL;
    player *players = NULL;
    uint64_t start = UINT64_MAX;
    TT_TRY(find_banks(r, kernels));
    TT_TRY(tt_noc_create(&r->clock, r->arch, costs, r->busy, &noc));
    TT_NEW(&r->clock.arena, players, kernels->count);
    TT_EACH (kernel, *kernels) {
        player *p = &players[kernel - kernels->items];
        const uint64_t signal = (uint64_t)costs->hop * tt_torus_hops(r->arch, 1, dispatcher, kernel->at);
        start = tt_min(start, signal);
        *p =
            (player){{{take_turn}, &r->clock, noc, kernel->at, signal + (kernel->second ? r->habits->second_start : 0)},
                     r,
                     kernel};
        TT_TRY(tt_requester_wake(&p->requester));
    }
    TT_TRY(tt_clock_run(&r->clock));
    *cycles = kernels->count ? r->end - start : 0;
    return TT_OK;
}

tt_status tt_replay_kernels(const tt_arch *arch, const tt_traced_kernels *kernels, uint64_t *cycles) {
    replayer r = {.arch = arch};
    tt_status status = run(&r, kernels, cycles);
    tt_arena_release(&r.clock.arena);
    return status;
}
