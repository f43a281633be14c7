#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/threads.h"
#include "tests/bench/bench.h"

typedef struct copy {
    tt_team *team;
    char *from, *to;
    size_t bytes, share;
} copy;

static void copy_share(void *context, size_t index) {
    const copy *job = context;
    const size_t start = index * job->share, bytes = tt_min(job->share, job->bytes - start);
    memcpy(job->to + start, job->from + start, bytes);
}

static void copy_all(void *context) {
    copy *job = context;
    tt_team_run(job->team, copy_share, job, tt_ceil_div(job->bytes, job->share));
}

double bench_memcpy(size_t bytes, uint32_t threads) {
    copy job = {NULL, bench_array(bytes), bench_array(bytes), bytes, tt_ceil_div(bytes, threads)};
    bench_check(tt_team_open(threads, &job.team));
    double seconds = bench_best(copy_all, &job, bytes);
    tt_team_close(job.team);
    free(job.from);
    free(job.to);
    return seconds;
}

#ifdef TT_HAVE_DNNL
#include <dlfcn.h>
#include <dnnl.h>

typedef struct reorder {
    dnnl_primitive_t primitive;
    dnnl_stream_t stream;
    dnnl_exec_arg_t arguments[2];
} reorder;

static void check_dnnl(dnnl_status_t status) {
    if (status != dnnl_success)
        bench_check(tt_error(TT_RUN_FAILED, "oneDNN failed with status %d", (int)status));
}

static void run_reorder(void *context) {
    const reorder *job = context;
    check_dnnl(dnnl_primitive_execute(job->primitive, job->stream, 2, job->arguments));
    check_dnnl(dnnl_stream_wait(job->stream));
}

/* Version 3 made descriptors opaque. */
#if DNNL_VERSION_MAJOR < 3
typedef dnnl_memory_desc_t descriptor[1];
#define DESCRIBE(into, ...) dnnl_memory_desc_init_by_strides(into, __VA_ARGS__)
#define dnnl_memory_desc_destroy(descriptor) ((void)0)
#else
typedef dnnl_memory_desc_t descriptor;
#define DESCRIBE(into, ...) dnnl_memory_desc_create_with_strides(&(into), __VA_ARGS__)
#endif

/* oneDNN's threads are OpenMP's, which it has loaded. */
static bool set_threads(uint32_t threads) {
    void (*set)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    if (set)
        set((int)threads);
    return set;
}

typedef struct gemm {
    dnnl_dim_t rows, depth, columns;
    float *a, *b, *c;
} gemm;

static void run_gemm(void *context) {
    const gemm *it = context;
    check_dnnl(dnnl_sgemm('N', 'N', it->rows, it->columns, it->depth, 1, it->a, it->depth, it->b, it->columns, 0, it->c,
                          it->columns));
}

double bench_gemm(size_t rows, size_t depth, size_t columns, uint32_t threads) {
    if (!set_threads(threads))
        return 0;
    gemm job = {(dnnl_dim_t)rows,
                (dnnl_dim_t)depth,
                (dnnl_dim_t)columns,
                bench_array(rows * depth * sizeof(float)),
                bench_array(depth * columns * sizeof(float)),
                bench_array(rows * columns * sizeof(float))};
    const double seconds = bench_best(run_gemm, &job, rows * depth * columns / BENCH_PRODUCTS_PER_BYTE);
    free(job.a);
    free(job.b);
    free(job.c);
    return seconds;
}

double bench_reorder(size_t rows, size_t columns, bool tilize, uint32_t threads) {
    if (!set_threads(threads))
        return 0;

    /* Tile row, tile column, face row, face column, row, column. */
    dnnl_dim_t width = (dnnl_dim_t)columns;
    dnnl_dims_t sizes = {(dnnl_dim_t)rows / 32, width / 32, 2, 2, 16, 16};
    dnnl_dims_t in_rows = {32 * width, 32, 16 * width, 16, width, 1}, in_tiles = {32 * width, 1024, 512, 256, 16, 1};
    dnnl_engine_t engine;
    descriptor sides[2];
    void *data[2];
    reorder job = {.arguments = {{DNNL_ARG_FROM}, {DNNL_ARG_TO}}};
    check_dnnl(dnnl_engine_create(&engine, dnnl_cpu, 0));
    check_dnnl(dnnl_stream_create(&job.stream, engine, dnnl_stream_default_flags));
    for (int i = 0; i < 2; i++) {
        data[i] = bench_array(2 * rows * columns);
        check_dnnl(DESCRIBE(sides[i], 6, sizes, dnnl_bf16, i == tilize ? in_tiles : in_rows));
        check_dnnl(dnnl_memory_create(&job.arguments[i].memory, sides[i], engine, data[i]));
    }
    dnnl_primitive_desc_t plan;
    check_dnnl(dnnl_reorder_primitive_desc_create(&plan, sides[0], engine, sides[1], engine, NULL));
    check_dnnl(dnnl_primitive_create(&job.primitive, plan));

    double seconds = bench_best(run_reorder, &job, 2 * rows * columns);

    dnnl_primitive_destroy(job.primitive);
    dnnl_primitive_desc_destroy(plan);
    for (int i = 0; i < 2; i++) {
        dnnl_memory_destroy(job.arguments[i].memory);
        dnnl_memory_desc_destroy(sides[i]);
        free(data[i]);
    }
    dnnl_stream_destroy(job.stream);
    dnnl_engine_destroy(engine);
    return seconds;
}
#else
double bench_gemm(size_t rows, size_t depth, size_t columns, uint32_t threads) {
    (void)rows, (void)depth, (void)columns, (void)threads;
    return 0;
}

double bench_reorder(size_t rows, size_t columns, bool tilize, uint32_t threads) {
    (void)rows, (void)columns, (void)tilize, (void)threads;
    return 0;
}
#endif
