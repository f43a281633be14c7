#include <stdio.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "tests/bench/bench.h"

static const struct product {
    size_t rows, depth, columns;
    const char *activations, *weights;
} products[] = {
    {1024, 1024, 1024, "float32", "float32"},   {1024, 1024, 1024, "bfloat16", "bfloat16"},
    {1000, 1000, 1000, "bfloat16", "bfloat16"}, {32, 4096, 4096, "bfloat16", "bfloat16"},
    {32, 4096, 4096, "bfloat16", "bfloat8_b"},  {32, 4096, 4096, "bfloat16", "bfloat4_b"},
    {32, 1024, 1024, "bfloat16", "bfloat8_b"},
};

static tt_program *compile_product(const struct product *it) {
    tt_text text = {0};
    tt_text_print(&text,
                  "{\"version\": 1, \"outputs\": [\"y\"], \"inputs\": ["
                  "{\"name\": \"a\", \"shape\": [%zu, %zu], \"dtype\": \"%s\", \"layout\": \"TILE\"}, "
                  "{\"name\": \"b\", \"shape\": [%zu, %zu], \"dtype\": \"%s\", \"layout\": \"TILE\"}], "
                  "\"nodes\": [{\"name\": \"y\", \"op\": \"matmul\", \"inputs\": [\"a\", \"b\"]}]}",
                  it->rows, it->depth, it->activations, it->depth, it->columns, it->weights);
    char *json = NULL;
    bench_check(tt_text_take(&text, &json));
    return bench_compile(json);
}

void bench_matmul(void) {
    printf("GFLOP/s of the emulator and of oneDNN's float32 GEMM, and their ratio. A dash: no oneDNN.\n");
    printf("%-42s %22s %22s\n", "", "one thread", "two threads");
    for (const struct product *it = products; it < products + TT_COUNT(products); it++) {
        const size_t work = it->rows * it->depth * it->columns;
        const double billions = 2e-9 * (double)work;
        tt_program *program = compile_product(it);
        printf("%4zu x %4zu x %4zu, %-9s by %-9s", it->rows, it->depth, it->columns, it->activations, it->weights);
        for (uint32_t threads = 1; threads <= 2; threads++) {
            const double ours = bench_program(program, threads, work / BENCH_PRODUCTS_PER_BYTE).execute;
            const double peer = bench_gemm(it->rows, it->depth, it->columns, threads);
            if (peer > 0)
                printf("    %6.0f %5.0f (%4.2f)", billions / ours, billions / peer, peer / ours);
            else
                printf("    %6.0f %12s", billions / ours, "-");
        }
        printf("\n");
        tt_program_free(program);
    }
}
