/* BRISC and NCRISC, which each run a lane. */
#include "kernels/firmware/launch.h"

#define CLOCK TT_REGISTER(0xffb121f0U)
enum { POLLS_PER_REPORT = 32 };

void tt_worker_main(uint32_t index);
TT_ENTRY("brisc", 4096, "li a0, 0\n call tt_worker_main");
TT_ENTRY("ncrisc", 4096, "li a0, 1\n call tt_worker_main");

static void report_wait(volatile tt_report *report, const tt_lane *lane, tt_dev *dev, tt_lane_state state) {
    if (state == TT_LANE_WAITS_FOR_COUNTER) {
        const struct tt_wait *wait = &((const tt_waits *)lane->command)->items[lane->item];
        report->wait = *wait;
        report->reached = tt_dev_counter(dev, wait->counter);
    }
    report->progress = (struct tt_progress){dev->replies + TT_TILE_JOB->results, (uint32_t)lane->command, lane->item};
    report->state = state;
    report->rounds++;
}

/* The last lane to end puts all five cores back in reset. Each says so before it looks, so one sees the other. */
static void end(tt_launch *launches, uint32_t index) {
    TT_REGISTER(&launches[index].report.state) = TT_LANE_DONE;
    tt_settle(&launches[index].scratch);
    tt_refresh();
    if (TT_REGISTER(&launches[!index].report.state) == TT_LANE_DONE)
        TT_REGISTER(TT_RESET_REGISTER) = TT_RESET_WORKER;
}

void tt_worker_main(uint32_t index) {
    tt_launch *launches = (tt_launch *)TT_LANE_LAUNCH, *launch = &launches[index];
    const tt_lane_setup setup = launch->lane; /* Private RAM is quicker than L1. */
    tt_dev dev = {.niu = TT_NIU(index), .nodes = launch->nodes, .scratch = &launch->scratch};
    tt_lane lane;
    tt_dev_start(&dev);
    tt_lane_start(&lane, &dev, &setup);

    const uint32_t start = CLOCK;
    tt_lane_state state;
    for (uint32_t polls = 1; (state = tt_lane_run(&lane, &dev)) != TT_LANE_DONE; polls++)
        if (polls % POLLS_PER_REPORT == 0)
            report_wait(&launch->report, &lane, &dev, state);
    TT_REGISTER(&launch->report.clocks) = CLOCK - start;
    end(launches, index);
}
