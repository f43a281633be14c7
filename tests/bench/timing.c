#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/bench/bench.h"
#include "tests/support/device_time.h"

void bench_timing(void) {
    tt_arena arena = {0};
    published_figures figures = {0};
    bench_check(predict_microbenchmarks(&arena, &figures));
    printf("%-40s %12s %10s %8s\n", "Tenstorrent's microbenchmarks", "on a card", "predicted", "error");
    TT_EACH (it, figures)
        printf("%-40s %12.1f %10.1f %+7.1f%%\n", it->name.text, it->measured, it->predicted,
               100 * (it->predicted / it->measured - 1));
    tt_arena_release(&arena);
    printf("\n%-40s %12s %10s %8s\n", "Chains of moves, predicted cycles", "--no-fuse", "fused", "ratio");
    for (const struct chain *chain = chains; chain->name; chain++) {
        uint64_t fused = 0, apart = 0, bound = 0;
        bench_check(predict_graph(chain->json, strlen(chain->json), false, &fused, &bound));
        bench_check(predict_graph(chain->json, strlen(chain->json), true, &apart, &bound));
        printf("%-40s %12" PRIu64 " %10" PRIu64 " %8.2f\n", chain->name, apart, fused, (double)apart / (double)fused);
    }
}
