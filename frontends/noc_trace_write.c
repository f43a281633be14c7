#include <inttypes.h>
#include <stdlib.h>

#include "frontends/estimate.h"
#include "frontends/writing.h"

/* The lane or router behind one of a timing's cores. */
typedef struct issuer {
    uint32_t chip;
    tt_xy at;
    const char *processor;
} issuer;

static tt_xy position(const tt_program *program, uint32_t chip, uint32_t node) {
    return tt_node_position(program->machine.arch, &program->machine.chips[chip], node);
}

static issuer issuer_of(const tt_program *program, size_t core) {
    if (core < program->lanes.count) {
        const tt_lane_program *lane = &program->lanes.items[core];
        return (issuer){lane->chip, position(program, lane->chip, lane->node), lane->lane ? "NCRISC" : "BRISC"};
    }
    const tt_router_program *router = &program->routers.items[core - program->lanes.count];
    return (issuer){router->chip, position(program, router->chip, TT_FIRST_ETHERNET + router->channel), "ERISC"};
}

static void begin_event(const issuer *who, uint64_t time, tt_text *text) {
    tt_text_print(text, "%s\n{\"proc\":\"%s\",\"src_device_id\":%u,\"sx\":%u,\"sy\":%u,\"timestamp\":%" PRIu64,
                  text->size > 1 ? "," : "", who->processor, who->chip, who->at.x, who->at.y, time);
}

static void write_zone(const issuer *who, uint64_t time, const char *phase, tt_text *text) {
    begin_event(who, time, text);
    tt_text_print(text, ",\"zone\":\"%s-KERNEL\",\"zone_phase\":\"%s\"}", who->processor, phase);
}

static void write_transfer(const tt_program *program, const issuer *who, const tt_transfer *transfer, tt_text *text) {
    const tt_xy far = position(program, who->chip, transfer->node);
    begin_event(who, transfer->time, text);
    tt_text_print(text, ",\"noc\":\"NOC_%u\",\"vc\":-1,\"dst_device_id\":%u,\"num_bytes\":%u,", transfer->noc,
                  who->chip, transfer->bytes);
    if (transfer->kind != TT_MULTICAST) {
        tt_text_print(text, "\"type\":\"%s\",\"dx\":%u,\"dy\":%u}", transfer->kind == TT_READ ? "READ" : "WRITE_",
                      far.x, far.y);
        return;
    }
    const tt_xy corner = position(program, who->chip, transfer->corner);
    const tt_xy first = transfer->noc ? corner : far, last = transfer->noc ? far : corner;
    tt_text_print(text,
                  "\"type\":\"WRITE_MULTICAST\",\"mcast_start_x\":%u,\"mcast_start_y\":%u,\"mcast_end_x\":%u,"
                  "\"mcast_end_y\":%u}",
                  first.x, first.y, last.x, last.y);
}

static int by_core(const void *a, const void *b) {
    const tt_transfer *first = *(const tt_transfer *const *)a, *second = *(const tt_transfer *const *)b;
    if (first->core != second->core)
        return first->core < second->core ? -1 : 1;
    return first < second ? -1 : first > second;
}

tt_status tt_write_noc_trace(const tt_estimate *estimate, tt_text *text) {
    const tt_program *program = estimate->program;
    const tt_timing *timing = &estimate->timing;
    const size_t count = timing->transfers.count;
    const tt_transfer **order = (const tt_transfer **)calloc(count + 1, sizeof(tt_transfer *));
    if (!order)
        return tt_no_memory();
    for (size_t i = 0; i < count; i++)
        order[i] = &timing->transfers.items[i];
    qsort((void *)order, count, sizeof(tt_transfer *), by_core);
    tt_put(text, "[");
    for (size_t core = 0, next = 0; core < program->lanes.count + program->routers.count; core++) {
        const issuer who = issuer_of(program, core);
        write_zone(&who, 0, "ZONE_START", text);
        for (; next < count && order[next]->core == core; next++)
            write_transfer(program, &who, order[next], text);
        write_zone(&who, timing->cores[core].end, "ZONE_END", text);
    }
    tt_put(text, "\n]\n");
    free((void *)order);
    return TT_OK;
}
