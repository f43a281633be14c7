/* An Ethernet core, which runs a router. On Wormhole it shares the core with the base firmware, which calls it like a
 * function; on Blackhole it has the second core to itself. */
#include "kernels/firmware/launch.h"
#include "kernels/router.h"

enum { BASE_FIRMWARE_CALL = 0x9020, LOOKS_PER_REPORT = 4, REPORTS_PER_YIELD = 16 };

void tt_ethernet_main(void);
#if TT_ON_BLACKHOLE
TT_ENTRY("erisc", 4096, "call tt_ethernet_main");
#else
/* Nothing but a long straight run clears the last program out of the instruction cache. */
__asm__(".pushsection .erisc, \"ax\"\n .rept 128\n nop\n .endr\n tail tt_ethernet_main\n.popsection");
#endif

static void finish_requests(tt_dev *dev) {
    while (!tt_dev_idle(dev)) {
    }
}

/* The base firmware keeps the link up and carries the host's tunnel. It uses the NoC too. */
static void yield(tt_dev *dev) {
    finish_requests(dev);
    ((void (*)(void))TT_REGISTER(BASE_FIRMWARE_CALL))();
    tt_dev_start(dev);
}

void tt_ethernet_main(void) {
    tt_launch *launch = (tt_launch *)TT_ROUTER_LAUNCH;
    volatile tt_report *report = &launch->report;
    tt_dev dev = {.niu = TT_NIU(TT_ROUTER_NOC),
                  .other_niu = TT_NIU(!TT_ROUTER_NOC),
                  .nodes = launch->nodes,
                  .scratch = &launch->scratch};
    tt_router router;
    tt_dev_start(&dev);
    tt_router_start(&router, tt_dev_l1(&dev, launch->router));

    for (uint32_t rounds = 1, worked = 0; !tt_dev_counter(&dev, (uint32_t)&launch->stop); rounds++) {
        for (uint32_t looks = 0; looks < LOOKS_PER_REPORT; looks++) {
            const uint32_t work = tt_router_run(&router, &dev, UINT32_MAX);
            worked += work;
            if (work)
                looks = 0;
        }
        if (!tt_dev_idle(&dev))
            continue;
        report->progress.work = worked;
        report->rounds = rounds;
        if (!TT_ON_BLACKHOLE && rounds % REPORTS_PER_YIELD == 0)
            yield(&dev);
    }
    finish_requests(&dev);
    if (!TT_ON_BLACKHOLE)
        TT_REGISTER(TT_ROUTER_FLAG) = 0;
    report->state = TT_LANE_DONE;
}
