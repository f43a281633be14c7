/* The time that tt_compile takes, verification included, and the quality of its placement. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "hal/program.h"
#include "tests/bench/bench.h"
#include "tests/support/planted.h"

static void compile(void *graph) {
    tt_program *program = NULL;
    bench_check(tt_compile(graph, NULL, &program));
    tt_program_free(program);
}

static void time_examples(void) {
    static const char *const names[] = {"quickstart.json", "concat-shards.json", "reshard.xml", "multicast.xml"};
    printf("%-24s %10s\n", "example", "ms");
    for (size_t i = 0; i < TT_COUNT(names); i++) {
        tt_graph *graph = NULL;
        char path[4096];
        snprintf(path, sizeof path, "%s/examples/%s", TT_SOURCE_DIR, names[i]);
        bench_check(tt_graph_load(path, &graph));
        printf("%-24s %10.2f\n", names[i], 1e3 * bench_best(compile, graph, 16 * MIB));
        tt_graph_free(graph);
    }
}

static placement_cost place(const char *machine, uint64_t seed, planted_pins pins) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    placement_cost cost;
    bench_check(planted_graph(machine, 1000, seed, pins, &graph));
    bench_check(tt_compile(graph, NULL, &program));
    bench_check(placement_cost_of(program, &cost));
    tt_program_free(program);
    tt_graph_free(graph);
    return cost;
}

static void rate_placement(const char *machine) {
    enum { SEEDS = 10 };
    const double best = place(machine, 0, PINS_BEST).byte_hops;
    double mean = 0, worst = 0, imbalance = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const placement_cost ours = place(machine, seed, PINS_NONE);
        mean += ours.byte_hops / best / SEEDS;
        worst = fmax(worst, ours.byte_hops / best);
        imbalance = fmax(imbalance, ours.imbalance);
    }
    printf("%-12s %8.2f %8.2f %12.0f %22.2f\n", machine, mean, worst,
           place(machine, 0, PINS_ROUND_ROBIN).byte_hops / best, imbalance);
}

void bench_placement(void) {
    printf("Bytes times hops over the known best, on ten graphs of 1,000 nodes.\n");
    printf("%-12s %8s %8s %12s %22s\n", "machine", "mean", "worst", "round-robin", "busiest chip / mean");
    rate_placement("t3k");
    rate_placement("galaxy");
}

/* ---- Graphs of any size ---- */

typedef tt_graph *(*family)(const char *machine, uint32_t nodes);

static tt_graph *planted(const char *machine, uint32_t nodes) {
    tt_graph *graph = NULL;
    bench_check(planted_graph(machine, nodes, 1, PINS_NONE, &graph));
    return graph;
}

/* Ends a text of inputs and nodes, and frees it. */
static tt_graph *graph_of(tt_text *xml, const char *machine) {
    tt_graph *graph = NULL;
    tt_text_print(xml, "</graph>");
    bench_check(xml->failed ? tt_no_memory() : tt_graph_parse(xml->data, xml->size, "benchmark", &graph));
    bench_check(tt_set_text(tt_graph_settings(graph), "machine", machine));
    tt_text_free(xml);
    return graph;
}

#define TILES "dtype='bfloat16' layout='TILE'"

/* Every pass of a chain reads the same small tensor. */
static tt_graph *one_bias(const char *machine, uint32_t nodes) {
    tt_text xml = {0};
    tt_text_print(&xml, "<graph><input name='n0' shape='512 512' " TILES "/><input name='b' shape='1 512' " TILES "/>");
    for (uint32_t i = 0; i < nodes; i++)
        tt_text_print(&xml, "<node name='n%u' op='add' inputs='n%u b' memory_config='L1_MEMORY_CONFIG'/>", i + 1, i);
    tt_text_print(&xml, "<output name='n%u'/>", nodes);
    return graph_of(&xml, machine);
}

/* Each output is one tensor plus an input of its own. */
static tt_graph *fan_out(const char *machine, uint32_t nodes) {
    tt_text xml = {0};
    tt_text_print(&xml, "<graph><input name='a' shape='256 256' " TILES "/><node name='x' op='relu' inputs='a'/>");
    for (uint32_t i = 0; i < nodes; i++)
        tt_text_print(&xml,
                      "<input name='b%u' shape='1 256' " TILES "/><node name='n%u' op='add' inputs='x b%u'/>"
                      "<output name='n%u'/>",
                      i, i, i, i);
    return graph_of(&xml, machine);
}

/* Moves that are fused at first, and then stored one in a round, as they cut each other's tiles. */
static tt_graph *ragged(const char *machine, uint32_t nodes) {
    static const char *const ops[] = {"op='reshape' shape='770 130'", "op='transpose' dim1='0' dim2='1'",
                                      "op='reshape' shape='110 910'"};
    tt_text xml = {0};
    tt_text_print(&xml, "<graph><input name='n0' shape='110 910' " TILES "/>");
    for (uint32_t i = 0; i < nodes; i++)
        tt_text_print(&xml, "<node name='n%u' inputs='n%u' %s/>", i + 1, i, ops[i % TT_COUNT(ops)]);
    tt_text_print(&xml, "<output name='n%u'/>", nodes);
    return graph_of(&xml, machine);
}

static void time_growth(const char *name, family make, const char *machine, uint32_t nodes) {
    double seconds[2];
    size_t bytes[2];
    for (uint32_t i = 0; i < 2; i++) {
        tt_graph *graph = make(machine, i ? 10 * nodes : nodes);
        bytes[i] = bench_peak_memory(compile, graph) - bench_peak_memory(NULL, NULL);
        seconds[i] = bench_best(compile, graph, 512 * MIB);
        tt_graph_free(graph);
    }
    printf("%-10s %-12s %8u %8.3f %8zu %8.3f %8zu %8.1f %8.1f\n", name, machine, nodes, seconds[0], bytes[0] / MIB,
           seconds[1], bytes[1] / MIB, seconds[1] / seconds[0], (double)bytes[1] / (double)bytes[0]);
}

void bench_planning(void) {
    time_examples();
    printf("\n%50s %17s %17s\n", "", "10 x the nodes", "ratio");
    printf("%-10s %-12s %8s %8s %8s %8s %8s %8s %8s\n", "graph", "machine", "nodes", "s", "MiB", "s", "MiB", "time",
           "memory");
    time_growth("one bias", one_bias, "n150", 1000);
    time_growth("fan-out", fan_out, "n150", 1000);
    time_growth("ragged", ragged, "n150", 300);
    time_growth("planted", planted, "galaxy", 1000);
    time_growth("planted", planted, "galaxy-x8", 10000);
}
