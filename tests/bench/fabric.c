/* The fabric: predicted link rates and collectives, the router's instructions, and a send on the host. */
#include <stdio.h>

#include "hal/timing/timing.h"
#include "tests/bench/bench.h"
#include "tests/support/traffic.h"

static const char *const shapes[TRAFFIC_SHAPES] = {"line", "ring", "mesh"};

/* GB/s at 2 KiB and 4 KiB, from the golden files of tt-metal's fabric tests; by chip, shape, multicast and both ways.
 */
static const double vendor[TT_ARCHS][TRAFFIC_SHAPES][2][2][2] = {
    [TT_WORMHOLE] = {[ON_A_LINE] = {{{7.68, 11.74}, {5.32, 10.26}}, {{7.64, 11.63}, {4.85, 9.69}}},
                     [ON_A_RING] = {{[1] = {4.33, 7.57}}, {[1] = {4.89, 9.71}}},
                     [ON_A_MESH] = {{{3.45, 6.48}}, {{4.19, 7.63}}}},
    [TT_BLACKHOLE] = {[ON_A_LINE] = {[1] = {{16.44, 32.88}, {7.82, 15.65}}},
                      [ON_A_RING] = {{[1] = {11.85, 23.90}}, {[1] = {15.56, 31.32}}},
                      [ON_A_MESH] = {[1] = {{15.05, 29.89}}}}};

static void print_name(const traffic *it) {
    printf("%-10s%-5s%-10s%-5s%-9s", tt_arch_of(it->arch)->name, shapes[it->shape],
           it->multicast ? "multicast" : "unicast", it->both_ways ? "both" : "one",
           it->granular ? "granular" : "trimmed");
}

static void print_rates(traffic it) {
    static const uint32_t payloads[] = {16, 128, 512, 1024, 2048, 4096, 8192, 0};
    print_name(&it);
    for (size_t i = 0; i < TT_COUNT(payloads); i++) {
        traffic_costs costs;
        it.payload = payloads[i];
        bench_check(measure_traffic(&it, false, &costs));
        printf(" %6.2f", costs.rate);
    }
    const double *theirs = vendor[it.arch][it.shape][it.multicast][it.both_ways];
    printf(theirs[0] > 0 ? " %8.2f %6.2f\n" : "\n", theirs[0], theirs[1]);
}

void bench_links(void) {
    printf("Predicted GB/s on the busiest link, one way, by payload. \"pages\" has the default payload, and pages of 2 "
           "KiB\n"
           "in DRAM. Tenstorrent measured its own on cards, with traffic that is like this but not the same.\n");
    printf("%39s %6s %6s %6s %6s %6s %6s %6s %6s %15s\n", "", "16", "128", "512", "1024", "2048", "4096", "8192",
           "pages", "vendor 2K, 4K");
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++)
        for (traffic_shape shape = 0; shape < TRAFFIC_SHAPES; shape++)
            for (int way = 0; way < 8; way++)
                print_rates((traffic){arch, shape, way & 4, way & 2, way & 1});
}

static void bench_router(void) {
    printf("One packet of 64 B each way, on a router that is never idle\n");
    printf("%39s %24s %18s\n", "", "instructions, on ttsim", "cycles, predicted");
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++) {
        for (traffic_shape shape = 0; shape < TRAFFIC_SHAPES; shape++) {
            for (int multicast = 0; multicast < 2; multicast++) {
                const traffic it = {arch, shape, multicast, true, false, 64};
                traffic_costs costs;
                tt_status status = measure_traffic(&it, true, &costs);
                print_name(&it);
                if (tt_status_code(status) == TT_UNAVAILABLE) {
                    printf(" skipped: ttsim has no such model here\n");
                    tt_status_free(status);
                    continue;
                }
                bench_check(status);
                printf(" %24.1f %18.1f\n", costs.instructions, costs.cycles);
            }
        }
    }
}

typedef struct collective {
    const char *machine, *op, *keys, *dtype;
    uint32_t rows, columns, height, width; /* of the mesh, and of a piece */
    uint32_t links;                        /* that the chip with the fewest may use */
    double pieces;                         /* that must enter it */
    const char *vendor;
} collective;

static void print_collective(const collective *c) {
    tt_text text = {0};
    tt_text_print(
        &text,
        "{\"version\": 1, \"machine\": \"%s\", \"mesh_shape\": [%u, %u], \"inputs\": [{\"name\": \"x\", "
        "\"shape\": [%u, %u, %u, %u], \"dtype\": \"%s\", \"layout\": \"TILE\", \"mesh_mapper\": {\"dims\": [0, 1]}}], "
        "\"nodes\": [{\"name\": \"y\", \"op\": \"%s\", \"inputs\": [\"x\"]%s}], \"outputs\": [\"y\"]}",
        c->machine, c->rows, c->columns, c->rows, c->columns, c->height, c->width, c->dtype, c->op, c->keys);
    tt_program *program = bench_compile(text.data);
    const tt_costs *costs = tt_costs_of(program->machine.arch);
    const double megahertz = program->machine.arch->megahertz;
    const double bytes = (double)c->height * c->width / (TT_TILE * TT_TILE) *
                         tt_tile_bytes(tt_program_input(program, 0)->dtype, TT_TILE * TT_TILE);
    const double bound = c->pieces * bytes / c->links / costs->wire_rate;
    tt_arena arena = {0};
    tt_timing timing;
    bench_check(tt_time_program(program, costs, TT_ONLY_TIMES, &arena, &timing));
    printf("%-8s%-15s%-10s %5u x %-5u %6u %10.1f %8.1f %6.2f  %s\n", c->machine, c->op, c->dtype, c->height, c->width,
           c->links, (double)timing.cycles / megahertz, bound / megahertz, (double)timing.cycles / bound,
           c->vendor ? c->vendor : "");
    tt_arena_release(&arena);
    tt_program_free(program);
}

static void bench_collectives(void) {
    static const char dim[] = ", \"dim\": 3", one_link[] = ", \"dim\": 3, \"num_links\": 1",
                      exchange[] = ", \"in_dim\": 2, \"out_dim\": 3";
    static const collective rows[] = {
        {"t3k", "all_gather", one_link, "bfloat8_b", 1, 8, 32, 4096, 2, 7, "60 to 70, a target"},
        {"t3k", "all_gather", dim, "bfloat8_b", 1, 8, 32, 4096, 4, 7},
        {"t3k", "all_gather", dim, "bfloat16", 1, 8, 1024, 1024, 4, 7},
        {"t3k", "reduce_scatter", one_link, "bfloat16", 1, 8, 32, 256, 2, 7.0 / 8, "30.8"},
        {"t3k", "reduce_scatter", one_link, "bfloat16", 1, 8, 32, 3584, 2, 7.0 / 8, "45.9"},
        {"t3k", "reduce_scatter", one_link, "bfloat16", 1, 8, 8192, 1024, 2, 7.0 / 8, "897"},
        {"t3k", "reduce_scatter", dim, "bfloat16", 1, 8, 8192, 1024, 4, 7.0 / 8},
        {"t3k", "all_reduce", "", "bfloat16", 1, 8, 8192, 1024, 4, 2 * 7.0 / 8},
        {"t3k", "all_to_all", exchange, "bfloat16", 1, 8, 2048, 2048, 4, 2}, /* what crosses the middle */
        {"galaxy", "all_gather", dim, "bfloat16", 8, 4, 512, 1024, 8, 31},
        {"galaxy", "reduce_scatter", dim, "bfloat16", 8, 4, 1024, 4096, 8, 31.0 / 32},
    };
    printf("\nCollectives, in predicted us. The bound is that of the links into a corner chip, or across the middle\n");
    printf("%33s %13s %6s %10s %8s %6s  %s\n", "", "a piece", "links", "us", "bound", "ratio", "vendor");
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        print_collective(&rows[i]);
}

static void bench_host_send(void) {
    const size_t bytes = 32 * MIB;
    printf("\nA one-hop send of 32 MiB on the emulator, through its routers\n%-10s %8s %14s %8s\n", "", "GB/s",
           "memcpy, GB/s", "ratio");
    for (uint32_t threads = 1; threads <= 2; threads++) {
        tt_text text = {0};
        tt_text_print(
            &text, "{\"version\": 1, \"machine\": \"n300\", \"inputs\": [{\"name\": \"x\", \"shape\": [4096, 4096], "
                   "\"dtype\": \"bfloat16\", \"layout\": \"TILE\", \"chip\": 0}], \"nodes\": [{\"name\": \"s\", "
                   "\"op\": \"send\", \"inputs\": [\"x\"]}, {\"name\": \"y\", \"op\": \"recv\", \"inputs\": [\"s\"], "
                   "\"chip\": 1}], \"outputs\": [\"y\"]}");
        tt_program *program = bench_compile(text.data);
        const double ours = bench_program(program, threads, bytes).execute, copy = bench_memcpy(bytes, threads);
        printf("%u %-8s %8.2f %14.2f %8.2f\n", threads, threads > 1 ? "threads" : "thread", (double)bytes / ours / 1e9,
               (double)bytes / copy / 1e9, copy / ours);
        tt_program_free(program);
    }
}

void bench_fabric(void) {
    bench_router();
    bench_host_send();
    bench_collectives();
}
