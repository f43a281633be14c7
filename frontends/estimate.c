#include "frontends/estimate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "hal/routes.h"

enum { MOST_LISTED = 12 };

const char *tt_resource_name(tt_resource resource) {
    static const char *const names[TT_RESOURCES] = {"NoC link",      "NoC port", "DRAM channel",
                                                    "Ethernet link", "core",     "coprocessor"};
    return names[resource];
}

/* If so, the caller gives the name. */
static bool is_busier(tt_load_peak *peak, uint64_t cycles) {
    const bool busier = cycles > peak->cycles;
    peak->cycles = tt_max(peak->cycles, cycles);
    return busier;
}

static void find_busiest_links(tt_estimate *e) {
    const tt_machine *machine = &e->program->machine;
    for (uint32_t chip = 0; chip < machine->chip_count; chip++) {
        for (uint32_t link = 0; link < TT_CHIP_LINKS; link++) {
            const bool port = link % TT_WAYS == TT_INTO_NOC || link % TT_WAYS == TT_OUT_OF_NOC;
            tt_load_peak *peak = &e->busiest[link >= TT_NOC_LINKS ? TT_DRAM_CHANNEL : port ? TT_NOC_PORT : TT_NOC_LINK];
            if (is_busier(peak, e->timing.chips[chip].busy[link]))
                peak->name =
                    tt_label_of("chip %u, %s", chip, tt_link_label(machine->arch, &machine->chips[chip], link).text);
        }
    }
}

static void find_busiest_cores(tt_estimate *e) {
    const tt_program *program = e->program;
    const tt_core_timing *core = e->timing.cores;
    TT_EACH (lane, program->lanes) {
        if (is_busier(&e->busiest[TT_RISCV_CORE], core->busy))
            e->busiest[TT_RISCV_CORE].name = tt_lane_label(lane);
        if (is_busier(&e->busiest[TT_COPROCESSOR], core++->tensix))
            e->busiest[TT_COPROCESSOR].name =
                tt_label_of("chip %u, coprocessor of %s", lane->chip, tt_node_label(lane->node).text);
    }
    TT_EACH (router, program->routers) {
        if (is_busier(&e->busiest[TT_RISCV_CORE], core->busy))
            e->busiest[TT_RISCV_CORE].name =
                tt_label_of("chip %u, router on Ethernet %u", router->chip, router->channel);
        if (is_busier(&e->busiest[TT_ETHERNET_LINK], core++->wire))
            e->busiest[TT_ETHERNET_LINK].name =
                tt_label_of("chip %u, Ethernet link %u to chip %u", router->chip, router->channel,
                            program->machine.chips[router->chip].links[router->channel].chip);
    }
}

static tt_status save(const char *path, tt_text *text, tt_status status) {
    if (!status)
        status = text->failed ? tt_no_memory() : tt_file_replace(path, &(tt_bytes){text->data, text->size}, 1);
    tt_text_free(text);
    return status;
}

static tt_status fill_in(tt_estimate *e, const tt_estimate_options *options) {
    const tt_arch *arch = e->program->machine.arch;
    TT_TRY(tt_time_program(e->program, tt_costs_of(arch), options->noc_trace ? TT_WITH_TRANSFERS : TT_WITH_CAUSES,
                           &e->arena, &e->timing));
    TT_TRY(tt_find_bound(e->program, &e->timing, &e->bound));
    find_busiest_links(e);
    find_busiest_cores(e);
    for (tt_resource resource = 0; resource < TT_RESOURCES; resource++)
        if (e->busiest[resource].cycles > e->busiest[e->bottleneck].cycles)
            e->bottleneck = resource;
    e->prediction = (tt_prediction){e->timing.cycles, (double)e->timing.cycles / arch->megahertz, e->bound.cycles,
                                    e->busiest[e->bottleneck].name.text};
    tt_text text = {0};
    if (options->noc_trace)
        TT_TRY(save(options->noc_trace, &text, tt_write_noc_trace(e, &text)));
    if (!options->timeline)
        return TT_OK;
    tt_write_timeline(e, &text);
    return save(options->timeline, &text, TT_OK);
}

tt_status tt_program_estimate(const tt_program *program, const tt_estimate_options *options, tt_estimate **estimate) {
    tt_estimate *made = calloc(1, sizeof *made);
    if (!made)
        return tt_no_memory();
    made->program = program;
    tt_status status = fill_in(made, options ? options : &(tt_estimate_options){0});
    if (status)
        tt_estimate_free(made);
    else
        *estimate = made;
    return status;
}

void tt_estimate_free(tt_estimate *estimate) {
    if (estimate)
        tt_arena_release(&estimate->arena);
    free(estimate);
}

const tt_prediction *tt_estimate_prediction(const tt_estimate *estimate) {
    return &estimate->prediction;
}

static void describe_path(const tt_estimate *e, tt_text *text) {
    const tt_spans *path = &e->timing.critical;
    for (size_t i = 0; i < tt_min(path->count, MOST_LISTED); i++) {
        const tt_span *span = &path->items[i];
        tt_text_print(text, "%-10s%" PRIu64 " to %" PRIu64 ": '%s' on %s\n", i ? "" : "critical", span->begin,
                      span->end, e->program->passes.items[span->pass].name,
                      tt_lane_label(&e->program->lanes.items[span->lane]).text);
    }
    if (path->count > MOST_LISTED)
        tt_text_print(text, "%-10sand %zu more\n", "", path->count - MOST_LISTED);
}

tt_status tt_estimate_describe(const tt_estimate *estimate, char **text) {
    const tt_machine *machine = &estimate->program->machine;
    const uint64_t cycles = estimate->timing.cycles;
    tt_text out = {0};
    tt_text_print(&out, "predicted %" PRIu64 " cycles, %s us, on %s\n", cycles,
                  tt_microseconds_label(machine->arch, cycles).text, machine->name);
    tt_text_print(&out, "bound     %" PRIu64 " cycles: %s\n", estimate->bound.cycles, estimate->bound.reason.text);
    for (uint32_t i = 0; i < TT_RESOURCES; i++) {
        const tt_load_peak *peak = &estimate->busiest[(estimate->bottleneck + i) % TT_RESOURCES];
        if (peak->cycles && cycles)
            tt_text_print(&out, "%-10s%3" PRIu64 "%% %s\n", i ? "" : "busiest", 100 * peak->cycles / cycles,
                          peak->name.text);
    }
    describe_path(estimate, &out);
    return tt_text_take(&out, text);
}
