#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "kernels/host/step.h"
#include "tests/bench/bench.h"

static const struct {
    const char *name, *about;
    void (*run)(void);
} sections[] = {
    {"memory", "peak memory, beside the tensors on host and device", bench_memory},
    {"moves", "layout changes, concat, uploads and downloads, beside memcpy and oneDNN", bench_moves},
    {"matmul", "large and 32-row products, beside oneDNN", bench_matmul},
    {"fabric", "the router's instructions, a send beside memcpy, and predicted collectives", bench_fabric},
    {"links", "the fabric's predicted rates, beside Tenstorrent's", bench_links},
    {"ranks", "one thread, beside two threads and two MPI ranks", bench_ranks},
    {"placement", "bytes times hops, beside the known best and round-robin", bench_placement},
    {"planning", "the time and memory of compiling, as graphs grow", bench_planning},
    {"timing", "predicted device time, beside Tenstorrent's figures and --no-fuse", bench_timing},
    {"ttsim", "the firmware's instructions, and the emulator beside ttsim", bench_ttsim},
};

static size_t find_section(const char *name) {
    size_t i = 0;
    while (i < TT_COUNT(sections) && strcmp(sections[i].name, name) != 0)
        i++;
    return i;
}

int main(int count, char **arguments) {
    bool chosen[TT_COUNT(sections)] = {0};
    for (int i = 1; i < count; i++) {
        size_t section = find_section(arguments[i]);
        if (section < TT_COUNT(sections)) {
            chosen[section] = true;
            continue;
        }
        bool help = !strcmp(arguments[i], "--help") || !strcmp(arguments[i], "-h");
        FILE *out = help ? stdout : stderr;
        if (!help)
            fprintf(out, "there is no section '%s'\n", arguments[i]);
        fprintf(out, "usage: tt-graph-bench [SECTION]...\nRuns these sections, or all of them:\n");
        for (size_t j = 0; j < TT_COUNT(sections); j++)
            fprintf(out, "  %-10s%s\n", sections[j].name, sections[j].about);
        return help ? 0 : 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("The emulator, on this host, with its %s routines.\n", tt_host_simd());
    for (size_t i = 0; i < TT_COUNT(sections); i++) {
        if (count == 1 || chosen[i]) {
            printf("\n== %s: %s ==\n", sections[i].name, sections[i].about);
            sections[i].run();
        }
    }
    return 0;
}
