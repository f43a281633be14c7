/* The timing model's NoC by itself, so that no change in the scheduler can take the hard cases away. */
#include <criterion/criterion.h>

#include "hal/timing/noc.h"

enum { REQUESTS = 64, GAP_CYCLES = 30, LAST_CYCLE = 200000 };

/* A core that writes to random places in its own row. */
typedef struct core {
    tt_requester requester;
    uint32_t width, left, bytes;
    uint64_t random;
} core;

static tt_status take_turn(tt_alarm *alarm) {
    core *it = (core *)alarm;
    tt_requester *requester = &it->requester;
    requester->has_turn = false;
    requester->time = tt_max(requester->time, requester->clock->now);
    for (; it->left && tt_noc_has_room(requester, 0, false); it->left--, requester->time += GAP_CYCLES) {
        const tt_xy far = {(uint8_t)(tt_random(&it->random) % it->width), requester->at.y};
        TT_TRY(tt_noc_request(requester, &(tt_request){.far = far, .bank = TT_NONE, .bytes = it->bytes, .runs = 1}));
    }
    return TT_OK;
}

static tt_status give_up(tt_alarm *alarm) {
    (void)alarm;
    return tt_error(TT_STOPPED, "the time is up");
}

/* How many requests are not done by the last cycle. */
static uint32_t count_stuck(const tt_arch *arch, uint32_t bytes, uint64_t seed) {
    static uint64_t busy[TT_CHIP_LINKS];
    tt_clock clock = {0};
    tt_noc *noc = NULL;
    core cores[TT_MOST_NOC_WIDTH];
    cr_assert_null(tt_noc_create(&clock, arch, tt_costs_of(arch), busy, &noc));
    for (uint8_t x = 0; x < arch->noc_width; x++) {
        cores[x] = (core){
            {{take_turn}, &clock, noc, {x, 2}, .channel = x}, arch->noc_width, REQUESTS, bytes, tt_random(&seed)};
        cr_assert_null(tt_requester_wake(&cores[x].requester));
    }
    tt_alarm end = {give_up};
    cr_assert_null(tt_clock_set(&clock, &end, LAST_CYCLE));
    tt_status status = tt_clock_run(&clock);
    cr_assert_eq(tt_status_code(status), TT_STOPPED, "%s", tt_status_message(status));
    tt_status_free(status);
    tt_arena_release(&clock.arena);
    uint32_t stuck = 0;
    for (uint32_t x = 0; x < arch->noc_width; x++)
        stuck += cores[x].left + cores[x].requester.unfinished;
    return stuck;
}

/* Packets all round a ring can each have first claim on the link that the next one needs. */
Test(noc, packets_that_fill_a_ring_all_arrive) {
    static const uint32_t sizes[] = {512, 1024};
    for (tt_arch_id id = 0; id < TT_ARCHS; id++)
        for (size_t i = 0; i < TT_COUNT(sizes); i++)
            for (uint64_t seed = 0; seed < 40; seed++)
                cr_expect_eq(count_stuck(tt_arch_of(id), sizes[i], seed), 0, "%s, %u bytes, seed %u",
                             tt_arch_of(id)->name, sizes[i], (unsigned)seed);
}
