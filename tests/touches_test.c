#include <criterion/criterion.h>

#include "base/arithmetic.h"
#include "hal/touches.h"

enum { ACTORS = 8, SETS = 6, TOUCHES = 20000 };

/* Single nodes in several words of a set, and pairs of them. */
static tt_bits set_of(uint64_t index) {
    static const uint8_t nodes[SETS][2] = {{0, 0}, {63, 63}, {64, 64}, {255, 255}, {0, 64}, {63, 200}};
    tt_bits set = tt_bits_of(nodes[index][0]);
    tt_bits_add(&set, nodes[index][1]);
    return set;
}

Test(touches, a_long_history_gives_each_actors_latest_conflict) {
    tt_arena arena = {0};
    tt_touches touches = {0};
    uint32_t latest[SETS][2][ACTORS] = {0}; /* that conflicts with a read of the set, and with a write */
    uint64_t random = 1;
    for (uint32_t i = 0; i < TOUCHES; i++) {
        const uint32_t actor = (uint32_t)(tt_random(&random) % ACTORS), epoch = 1 + i / 4;
        const bool writes = tt_random(&random) % 4 == 0;
        const tt_bits nodes = set_of(tt_random(&random) % SETS);
        cr_assert_null(tt_touches_add(&touches, &arena, writes, (tt_touch){actor, epoch, &nodes}));
        for (uint32_t set = 0; set < SETS; set++) {
            const tt_bits asked = set_of(set);
            for (int with_reads = !writes; with_reads < 2 && tt_bits_meet(&asked, &nodes); with_reads++)
                latest[set][with_reads][actor] = epoch;
        }
        const tt_bits asked = set_of(i % SETS);
        const bool with_reads = i / SETS % 2;
        uint32_t found[ACTORS] = {0};
        TT_EACH_TOUCH (touch, touches, &asked, with_reads)
            found[touch->actor] = (uint32_t)tt_max(found[touch->actor], touch->epoch);
        cr_assert_arr_eq(found, latest[i % SETS][with_reads], sizeof found, "after touch %u", i);
    }
    tt_arena_release(&arena);
}

Test(touches, reading_again_and_again_takes_no_more_room) {
    tt_arena arena = {0};
    tt_touches touches = {0};
    const tt_bits node = tt_bits_of(5);
    size_t room = 0;
    for (uint32_t i = 0; i < TOUCHES; i++) {
        cr_assert_null(tt_touches_add(&touches, &arena, false, (tt_touch){i % ACTORS, i, &node}));
        room = i == TOUCHES / 10 ? arena.total : room;
    }
    cr_expect_eq(arena.total, room);
    tt_arena_release(&arena);
}
