#include "tests/support/traffic.h"

#include "hal/timing/timing.h"
#include "tests/support/loaded.h"

enum { LINE = 4 };

typedef struct writer {
    const traffic *traffic;
    const char *backend;
    tt_machine machine;
    uint32_t chips[TT_MOST_CHIPS]; /* round a ring */
    uint32_t pages, flows, results;
    tt_text inputs, nodes, outputs, disabled;
} writer;

const char *traffic_machine(const traffic *it) {
    return it->arch == TT_WORMHOLE ? "t3k" : it->shape == ON_A_MESH ? "p150x8" : "p150x4";
}

/* A packet takes a stretch of a shard, or several interleaved pages. */
static const char *memory_of(const writer *w) {
    return w->traffic->payload ? "" : ", \"memory_config\": \"DRAM_MEMORY_CONFIG\"";
}

static void add_flow(writer *w, uint32_t from, const tt_bits *to) {
    const uint32_t flow = w->flows++;
    tt_text_print(
        &w->inputs,
        "%s{\"name\": \"x%u\", \"shape\": [%u, 32], \"dtype\": \"bfloat16\", \"layout\": \"TILE\", \"chip\": %u%s}",
        flow ? ", " : "", flow, 32 * w->pages, from, memory_of(w));
    tt_text_print(&w->nodes, "%s{\"name\": \"s%u\", \"op\": \"send\", \"inputs\": [\"x%u\"], \"num_links\": 1}",
                  flow ? ", " : "", flow, flow);
    TT_EACH_BIT (chip, to) {
        tt_text_print(&w->nodes, ", {\"name\": \"y%u\", \"op\": \"recv\", \"inputs\": [\"s%u\"], \"chip\": %u%s}",
                      w->results, flow, chip, memory_of(w));
        tt_text_print(&w->outputs, "%s\"y%u\"", w->results ? ", " : "", w->results);
        w->results++;
    }
}

/* `step` is 1, or 1 less than the ring's length. */
static void add_along(writer *w, uint32_t place, uint32_t step, uint32_t hops) {
    tt_bits to = {0};
    for (uint32_t hop = w->traffic->multicast ? 1 : hops; hop <= hops; hop++)
        tt_bits_add(&to, w->chips[(place + hop * step) % w->machine.chip_count]);
    add_flow(w, w->chips[place], &to);
}

static void add_across(writer *w, uint32_t from, uint32_t farthest) {
    tt_bits to = tt_bits_of(farthest);
    for (uint32_t chip = 0; w->traffic->multicast && chip < w->machine.chip_count; chip++)
        tt_bits_add(&to, chip);
    tt_bits_remove(&to, from);
    add_flow(w, from, &to);
}

static void add_flows(writer *w) {
    const traffic *it = w->traffic;
    const uint32_t count = w->machine.chip_count;
    for (uint32_t back = 0; back <= it->both_ways; back++) {
        const uint32_t step = back ? count - 1 : 1, corner = it->arch == TT_WORMHOLE ? 4 : 0;
        if (it->shape == ON_A_LINE)
            add_along(w, back * (LINE - 1), step, LINE - 1);
        else if (it->shape == ON_A_MESH)
            add_across(w, back ? 7 : corner, back ? corner : 7);
        else
            for (uint32_t place = 0; place < count; place++)
                add_along(w, place, step, count / 2 - 1);
    }
    for (uint32_t a = 0; it->shape != ON_A_MESH && a < count; a++)
        for (uint32_t b = a + 2; b < count - (!a && it->shape == ON_A_RING); b++)
            if (tt_links_between(&w->machine, w->chips[a], w->chips[b]))
                tt_text_print(&w->disabled, "%u-%u,", w->chips[a], w->chips[b]);
}

static tt_status compile(writer *w, tt_arena *arena, tt_program **program) {
    const traffic *it = w->traffic;
    const char *parts[4], *json;
    tt_text text = {0};
    add_flows(w);
    TT_TRY(tt_text_keep(&w->inputs, arena, &parts[0]));
    TT_TRY(tt_text_keep(&w->nodes, arena, &parts[1]));
    TT_TRY(tt_text_keep(&w->outputs, arena, &parts[2]));
    TT_TRY(tt_text_keep(&w->disabled, arena, &parts[3]));
    tt_text_print(&text,
                  "{\"version\": 1, \"fabric\": {\"flow_control\": \"%s\"%s}, \"inputs\": [%s], \"nodes\": [%s], "
                  "\"outputs\": [%s]}",
                  it->granular ? "granular" : "trimmed",
                  it->payload ? tt_label_of(", \"max_payload\": %u", it->payload).text : "", parts[0], parts[1],
                  parts[2]);
    const size_t size = text.size;
    tt_graph *graph = NULL;
    TT_TRY(tt_text_keep(&text, arena, &json));
    TT_TRY(tt_graph_parse(json, size, "traffic", &graph));
    tt_status status =
        tt_compile(graph, &(tt_compile_options){traffic_machine(it), w->backend, .disable_links = parts[3]}, program);
    tt_graph_free(graph);
    return status;
}

typedef struct totals {
    double bytes, packets, cycles, clocks;
} totals;

static tt_status run(const tt_program *program, bool on_ttsim, tt_arena *arena, totals *found) {
    tt_timing timing;
    lane_clocks clocks = {0};
    TT_TRY(tt_time_program(program, tt_costs_of(program->machine.arch), TT_ONLY_TIMES, arena, &timing));
    TT_TRY(on_ttsim ? count_lane_clocks(program, &clocks) : TT_OK);
    const tt_core_timing *busiest = timing.cores + program->lanes.count;
    for (const tt_core_timing *router = busiest; router < timing.cores + program->lanes.count + program->routers.count;
         router++)
        busiest = router->wire_bytes > busiest->wire_bytes ? router : busiest;
    *found = (totals){(double)(busiest->wire_bytes - busiest->packets * TT_PACKET_HEADER), (double)busiest->packets,
                      (double)timing.cycles, clocks.most};
    return TT_OK;
}

/* A rate is the difference between two streams, so both must be long enough to be planned alike. */
static tt_status measure(const traffic *it, bool on_ttsim, tt_arena *arena, traffic_costs *costs) {
    writer blank = {it, on_ttsim ? "ttsim" : NULL};
    const tt_backend *backend = NULL;
    TT_TRY(tt_machine_find(traffic_machine(it), arena, &blank.machine));
    TT_TRY(tt_backend_find(blank.backend, &backend));
    TT_TRY(backend->discover ? backend->discover(&blank.machine) : TT_OK);
    tt_machine_chain(&blank.machine, NULL, blank.machine.chip_count, blank.chips);
    totals found[2];
    for (uint32_t i = 0; i < 2; i++) {
        writer w = blank;
        tt_program *program = NULL;
        w.pages = (i + 1) * (!it->payload ? 384 : it->payload < 512 ? 32 : 512);
        TT_TRY(compile(&w, arena, &program));
        tt_status status = run(program, on_ttsim, arena, &found[i]);
        tt_program_free(program);
        TT_TRY(status);
    }
    const double packets = found[1].packets - found[0].packets, cycles = found[1].cycles - found[0].cycles;
    *costs = (traffic_costs){(found[1].bytes - found[0].bytes) / cycles * blank.machine.arch->megahertz / 1000,
                             cycles / packets, (found[1].clocks - found[0].clocks) / packets};
    return TT_OK;
}

tt_status measure_traffic(const traffic *it, bool on_ttsim, traffic_costs *costs) {
    tt_arena arena = {0};
    tt_status status = measure(it, on_ttsim, &arena, costs);
    tt_arena_release(&arena);
    return status;
}
