/* Starting a loaded program, watching it, and stopping it. */
#include <stddef.h>
#include <string.h>

#include "base/progress.h"
#include "hal/card/card.h"

#define SECOND_ERISC_ENTRY 0xffb14008U /* Blackhole */

enum {
    SETTLE_CLOCKS = 256,
    FIRST_POLL_CLOCKS = 256,
    LAST_POLL_CLOCKS = 2048,
    QUIET_ROUNDS = 3,       /* The second report after a moment ends a whole round of waiting that began after it. */
    TRANSFER_ROUNDS = 4096, /* A lane sees nothing of a step of tiles, or of one tile of maths, until it ends. */
    MOST_STOP_POLLS = 1 << 16
};

static bool on_blackhole(const tt_card *card) {
    return card->cluster->bus->arch == TT_BLACKHOLE;
}

static void set(const tt_card *card, const tt_card_core *core, uint32_t address, uint32_t word) {
    tt_cluster_set(card->cluster, core->chip, core->node, address, word);
}

/* Blackhole's first core runs the base firmware, and has to be left as it is. */
static tt_status hold_second_erisc(const tt_card *card, const tt_card_core *router, bool held) {
    uint32_t resets = 0;
    tt_cluster_read(card->cluster, router->chip, router->node, TT_RESET_REGISTER, &resets, sizeof resets);
    TT_TRY(tt_cluster_wait(card->cluster, 0));
    set(card, router, TT_RESET_REGISTER, held ? resets | TT_RESET_SECOND_ERISC : resets & ~TT_RESET_SECOND_ERISC);
    return TT_OK;
}

/* ---- Starting ---- */

static void clear_stream(const tt_card *card, const tt_card_core *core, uint32_t stream) {
    set(card, core, tt_stream_register(on_blackhole(card), stream, TT_STREAM_SET), 0);
}

static void clear_counters(const tt_card *card) {
    static const uint8_t zeros[4096];
    TT_EACH (segment, card->load->image.counters)
        for (uint32_t done = 0; done < segment->bytes; done += sizeof zeros)
            tt_cluster_write(card->cluster, segment->chip, segment->node, segment->address + done, zeros,
                             (uint32_t)tt_min(segment->bytes - done, sizeof zeros));
}

static void clear_core(const tt_card *card, size_t index) {
    tt_card_core *core = &card->cores[index];
    const tt_launch start = {.report.state = TT_CORE_RUNS};
    core->report = core->earlier = start.report;
    tt_cluster_write(card->cluster, core->chip, core->node, core->launch, &start, offsetof(tt_launch, router));
    if (index >= card->lane_count)
        for (uint32_t stream = TT_FIRST_STREAM; stream < TT_STREAMS; stream++)
            clear_stream(card, core, stream);
    else if (card->load->image.lanes[index].outlet.slots)
        clear_stream(card, core, card->load->image.lanes[index].outlet.freed);
}

static tt_status start_router(const tt_card *card, const tt_card_core *router) {
    if (!on_blackhole(card)) {
        set(card, router, TT_ROUTER_FLAG, 1);
        return TT_OK;
    }
    set(card, router, SECOND_ERISC_ENTRY, TT_ROUTER_ENTRY);
    return hold_second_erisc(card, router, false);
}

/* A worker's lanes start together, as the last of them to end stops the worker. */
static void start_lanes(const tt_card *card) {
    uint32_t resets = 0;
    for (size_t i = 0; i < card->lane_count; i++) {
        const tt_card_core *core = &card->cores[i];
        resets |= core->resets;
        if (i + 1 == card->lane_count || core[1].chip != core->chip || core[1].node != core->node) {
            set(card, core, TT_RESET_REGISTER, TT_RESET_WORKER & ~resets);
            resets = 0;
        }
    }
}

/* The base firmware must be between commands when its core is taken, so the tunnels are left idle first, and the
 * chips that they start from go first. */
static tt_status start(const tt_card *card) {
    clear_counters(card);
    for (size_t i = 0; i < card->core_count; i++)
        clear_core(card, i);
    TT_TRY(tt_cluster_wait(card->cluster, card->core_count > card->lane_count ? SETTLE_CLOCKS : 0));
    for (size_t i = card->lane_count; i < card->core_count; i++)
        TT_TRY(start_router(card, &card->cores[i]));
    start_lanes(card);
    return TT_OK;
}

/* ---- Watching ---- */

static bool has_ended(const tt_card_core *core) {
    return core->report.state == TT_LANE_DONE;
}

static bool have_ended(const tt_card *card, size_t first) {
    for (size_t i = first; i < card->core_count; i++)
        if (!has_ended(&card->cores[i]))
            return false;
    return true;
}

static tt_status poll(const tt_card *card, size_t first, uint32_t clocks) {
    TT_TRY(tt_cluster_wait(card->cluster, clocks));
    for (size_t i = first; i < card->core_count; i++) {
        tt_card_core *core = &card->cores[i];
        if (!has_ended(core))
            tt_cluster_read(card->cluster, core->chip, core->node, core->launch, &core->report, sizeof core->report);
    }
    return tt_cluster_wait(card->cluster, 0);
}

static bool has_moved(const tt_card_core *core) {
    return core->report.state != core->earlier.state ||
           memcmp(&core->report.progress, &core->earlier.progress, sizeof core->report.progress) != 0;
}

/* Whether every core that has not ended has been waiting, all at the same time, for long enough to have seen all that
 * the others did. A core that works does not report, so its rounds stand still. */
static bool is_quiet(const tt_card *card) {
    bool moved = false, quiet = true;
    for (size_t i = 0; i < card->core_count; i++) {
        const tt_card_core *core = &card->cores[i];
        const uint32_t enough = core->report.state == TT_LANE_WAITS_FOR_TRANSFERS ? TRANSFER_ROUNDS : QUIET_ROUNDS;
        moved |= has_moved(core);
        quiet &= has_ended(core) || core->report.rounds - core->earlier.rounds >= enough;
    }
    for (size_t i = 0; moved && i < card->core_count; i++)
        card->cores[i].earlier = card->cores[i].report;
    return quiet && !moved;
}

static tt_status check_lanes(const tt_card *card) {
    bool stuck = false;
    for (size_t i = 0; i < card->lane_count; i++) {
        const tt_report *report = &card->cores[i].report;
        card->stops[i] = (tt_lane_stop){report->state, report->wait, report->reached};
        stuck |= !has_ended(&card->cores[i]);
    }
    return stuck ? tt_stuck_error(card->load->program, card->stops) : TT_OK;
}

/* Each packet that was put into the router must have been completed by the far one. */
static tt_status check_drained(const tt_card *card, const tt_card_core *router) {
    uint32_t streams[TT_STREAM_FREED] = {0}, held = 0;
    for (uint32_t stream = TT_STREAM_COMPLETED; stream < TT_STREAM_FREED; stream++)
        tt_cluster_read(card->cluster, router->chip, router->node,
                        tt_stream_register(on_blackhole(card), stream, TT_STREAM_GET), &streams[stream],
                        sizeof *streams);
    TT_TRY(tt_cluster_wait(card->cluster, 0));
    for (uint32_t stream = TT_STREAM_COMPLETED; stream < TT_STREAM_FREED; stream++)
        held += stream < TT_STREAM_FILLED ? 0 - streams[stream] : streams[stream];
    if (held & TT_STREAM_MASK)
        return tt_error(TT_RUN_FAILED, "the run is stuck: %s of chip %u still holds packets: %u",
                        tt_node_label(router->node).text, router->chip, held & TT_STREAM_MASK);
    return TT_OK;
}

static tt_status watch(const tt_card *card) {
    uint32_t clocks = FIRST_POLL_CLOCKS;
    for (; !have_ended(card, 0) && !is_quiet(card); clocks = (uint32_t)tt_min(2 * clocks, LAST_POLL_CLOCKS)) {
        TT_TRY(tt_progress_tell("running", 0, 0));
        TT_TRY(poll(card, 0, clocks));
    }
    TT_TRY(check_lanes(card));
    for (size_t i = card->lane_count; i < card->core_count; i++)
        TT_TRY(check_drained(card, &card->cores[i]));
    return TT_OK;
}

/* ---- Stopping ---- */

static tt_status stop_routers(const tt_card *card) {
    for (size_t i = card->lane_count; i < card->core_count; i++)
        set(card, &card->cores[i], card->cores[i].launch + offsetof(tt_launch, stop), 1);
    for (uint32_t polls = 0; !have_ended(card, card->lane_count); polls++) {
        if (polls == MOST_STOP_POLLS)
            return tt_error(TT_RUN_FAILED, "a router does not stop");
        TT_TRY(poll(card, card->lane_count, FIRST_POLL_CLOCKS));
    }
    for (size_t i = card->lane_count; on_blackhole(card) && i < card->core_count; i++)
        TT_TRY(hold_second_erisc(card, &card->cores[i], true));
    return tt_cluster_wait(card->cluster, 0);
}

/* A lane that has ended may not yet have stopped its worker, and one that is stuck never will. */
static tt_status stop(const tt_card *card) {
    for (size_t i = 0; i < card->lane_count; i++)
        set(card, &card->cores[i], TT_RESET_REGISTER, TT_RESET_WORKER);
    return stop_routers(card);
}

tt_status tt_card_run(void *card) {
    tt_status watched = start(card);
    if (!watched)
        watched = watch(card);
    tt_status stopped = stop(card);
    if (!watched)
        return stopped;
    tt_status_free(stopped);
    return watched;
}
