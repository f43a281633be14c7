/* The timing model's NoC by itself, so that no change in the scheduler can take the hard cases away. */
#include <criterion/criterion.h>

#include "hal/timing/noc.h"

enum { LAST_CYCLE = 200000 };

/* Each core of a row writes to random places among the row's first `width`. */
typedef struct traffic {
    uint32_t width, requests, bytes, gap_cycles;
} traffic;

typedef struct outcome {
    uint32_t stuck; /* requests that are not done by the last cycle */
    uint64_t effort;
} outcome;

typedef struct core {
    tt_requester requester;
    traffic traffic;
    uint32_t left;
    uint64_t random;
} core;

static tt_status take_turn(tt_alarm *alarm) {
    core *it = (core *)alarm;
    tt_requester *requester = &it->requester;
    requester->has_turn = false;
    requester->time = tt_max(requester->time, requester->clock->now);
    for (; it->left && tt_noc_has_room(requester, 0, false); it->left--, requester->time += it->traffic.gap_cycles) {
        const tt_xy far = {(uint8_t)(tt_random(&it->random) % it->traffic.width), requester->at.y};
        TT_TRY(tt_noc_request(requester,
                              &(tt_request){.far = far, .bank = TT_NONE, .bytes = it->traffic.bytes, .runs = 1}));
    }
    return TT_OK;
}

static tt_status give_up(tt_alarm *alarm) {
    (void)alarm;
    return tt_error(TT_STOPPED, "the time is up");
}

static outcome simulate(const tt_arch *arch, traffic what, uint64_t seed) {
    static uint64_t busy[TT_CHIP_LINKS];
    tt_clock clock = {0};
    tt_noc *noc = NULL;
    core cores[TT_MOST_NOC_WIDTH];
    cr_assert_null(tt_noc_create(&clock, arch, tt_costs_of(arch), busy, &noc));
    for (uint8_t x = 0; x < arch->noc_width; x++) {
        cores[x] = (core){{{take_turn}, &clock, noc, {x, 2}, .channel = x}, what, what.requests, tt_random(&seed)};
        cr_assert_null(tt_requester_wake(&cores[x].requester));
    }
    tt_alarm end = {give_up};
    cr_assert_null(tt_clock_set(&clock, &end, LAST_CYCLE));
    tt_status status = tt_clock_run(&clock);
    cr_assert_eq(tt_status_code(status), TT_STOPPED, "%s", tt_status_message(status));
    tt_status_free(status);
    outcome found = {.effort = tt_noc_effort(noc)};
    tt_arena_release(&clock.arena);
    for (uint32_t x = 0; x < arch->noc_width; x++)
        found.stuck += cores[x].left + cores[x].requester.unfinished;
    return found;
}

/* Packets all round a ring can each have first claim on the link that the next one needs. */
Test(noc, packets_that_fill_a_ring_all_arrive) {
    static const uint32_t sizes[] = {512, 1024};
    for (tt_arch_id id = 0; id < TT_ARCHS; id++)
        for (size_t i = 0; i < TT_COUNT(sizes); i++)
            for (uint64_t seed = 0; seed < 40; seed++)
                cr_expect_eq(
                    simulate(tt_arch_of(id), (traffic){tt_arch_of(id)->noc_width, 64, sizes[i], 30}, seed).stuck, 0,
                    "%s, %u bytes, seed %u", tt_arch_of(id)->name, sizes[i], (unsigned)seed);
}

Test(noc, small_packets_to_one_place_take_effort_in_proportion) {
    for (uint32_t bytes = 32; bytes <= 128; bytes *= 4) {
        const outcome few = simulate(tt_arch_of(TT_WORMHOLE), (traffic){1, 200, bytes, 1}, 0);
        const outcome many = simulate(tt_arch_of(TT_WORMHOLE), (traffic){1, 2000, bytes, 1}, 0);
        cr_expect_eq(many.stuck, 0, "%u bytes", bytes);
        cr_expect_leq(many.effort, 13 * few.effort, "%u bytes: %zu times", bytes, (size_t)(many.effort / few.effort));
    }
}
