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

static void time_growth(const char *machine, uint32_t nodes) {
    double seconds[2];
    size_t bytes[2];
    for (uint32_t i = 0; i < 2; i++) {
        tt_graph *graph = NULL;
        bench_check(planted_graph(machine, i ? 10 * nodes : nodes, 1, PINS_NONE, &graph));
        bytes[i] = bench_peak_memory(compile, graph) - bench_peak_memory(NULL, NULL);
        seconds[i] = bench_best(compile, graph, 512 * MIB);
        tt_graph_free(graph);
    }
    printf("%-12s %8u %8.3f %8zu %8.3f %8zu %8.1f %8.1f\n", machine, nodes, seconds[0], bytes[0] / MIB, seconds[1],
           bytes[1] / MIB, seconds[1] / seconds[0], (double)bytes[1] / (double)bytes[0]);
}

void bench_planning(void) {
    time_examples();
    printf("\n%39s %17s %17s\n", "", "10 x the nodes", "ratio");
    printf("%-12s %8s %8s %8s %8s %8s %8s %8s\n", "machine", "nodes", "s", "MiB", "s", "MiB", "time", "memory");
    time_growth("galaxy", 1000);
    time_growth("galaxy-x8", 10000);
}
