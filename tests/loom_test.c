/* Random strands at any alignment, woven, against plain loops. All bytes around them must stay. */
#include <criterion/criterion.h>
#include <string.h>

#include "hal/emulator/loom.h"

enum { BYTES = 8 * TT_PATCH_BYTES, WEAVES = 400 };

typedef struct trial {
    _Alignas(TT_CACHE_LINE) uint8_t source[2 * BYTES], got[BYTES], wanted[BYTES];
    bool written[BYTES];
    uint64_t random;
    tt_arena arena;
    tt_loom loom;
} trial;

static size_t below(trial *it, size_t limit) {
    return tt_random(&it->random) % limit;
}

static void start(trial *it) {
    if (!tt_host_routines()->weave)
        cr_skip_test("only AVX-512 weaves");
    it->loom = (tt_loom){&it->arena, &it->arena, BYTES};
    for (size_t i = 0; i < sizeof it->source; i++)
        it->source[i] = (uint8_t)tt_random(&it->random);
}

/* It is left out if it would write a byte again. */
static void add_strand(trial *it, size_t from, uint32_t word, bool fills, size_t to, size_t size, tt_span span) {
    for (size_t run = 0; run < span.count; run++)
        if (memchr(it->written + to + run * span.to, true, size))
            return;
    for (size_t run = 0; run < span.count; run++) {
        for (size_t i = 0, at = to + run * span.to; i < size; i++, at++) {
            it->wanted[at] = fills ? (uint8_t)(word >> i % 4 * 8) : it->source[from + run * span.from + i];
            it->written[at] = true;
        }
    }
    const uintptr_t source = fills ? word : (uintptr_t)(it->source + from);
    cr_assert_null(tt_loom_add(&it->loom, (tt_strand){source, fills, 0, it->got, to, size, span}));
}

static void add_random_strand(trial *it) {
    const bool fills = !below(it, 4);
    const size_t size = 1 + below(it, below(it, 8) ? 80 : 2 * TT_PATCH_BYTES), to = below(it, BYTES - size);
    const size_t stride = below(it, 2) ? tt_round_up(size, 32) : size + below(it, 300);
    const size_t count = 1 + below(it, tt_min((BYTES - to - size) / stride + 1, 100));
    add_strand(it, below(it, BYTES), (uint32_t)tt_random(&it->random), fills, to, size,
               (tt_span){count, fills ? 0 : stride * below(it, 3) / 2, stride});
}

Test(loom, gives_the_bytes_of_its_strands) {
    static trial it;
    size_t woven = 0;
    start(&it);
    for (size_t round = 0; round < WEAVES; round++) {
        memset(it.written, 0, sizeof it.written);
        memcpy(it.wanted, it.got, BYTES);
        for (size_t strands = 1 + below(&it, 12); strands; strands--)
            add_random_strand(&it);
        tt_weave weave;
        cr_assert_null(tt_loom_finish(&it.loom, &weave));
        if (!weave.count)
            continue;
        weave.streaming = round % 2;
        tt_host_routines()->weave(&weave);
        cr_assert_arr_eq(it.got, it.wanted, BYTES, "weave %zu", round);
        woven++;
    }
    cr_expect_gt(woven, WEAVES / 2);
    tt_arena_release(&it.arena);
}

Test(loom, shares_patterns_and_refuses_crowded_lines) {
    static trial it;
    tt_weave weave;
    start(&it);
    add_strand(&it, 6, 0, false, 0, 26, (tt_span){BYTES / 32, 32, 32});
    add_strand(&it, 512, 0, false, 26, 6, (tt_span){BYTES / 32, 32, 32});
    cr_assert_null(tt_loom_finish(&it.loom, &weave));
    cr_expect_eq(weave.count, BYTES / TT_PATCH_BYTES);
    cr_expect_eq(it.loom.patterns.count, 1);

    memset(it.written, 0, sizeof it.written);
    add_strand(&it, 0, 0, false, 0, 2, (tt_span){TT_MOST_PICKS + 1, 4, 2});
    cr_assert_null(tt_loom_finish(&it.loom, &weave));
    cr_expect_eq(weave.count, 0, "a line has too many sources");

    add_strand(&it, 0, 1, true, 64, 4, (tt_span){1});
    add_strand(&it, 0, 2, true, 68, 4, (tt_span){1});
    cr_assert_null(tt_loom_finish(&it.loom, &weave));
    cr_expect_eq(weave.count, 0, "a line has two constants");
    tt_arena_release(&it.arena);
}
