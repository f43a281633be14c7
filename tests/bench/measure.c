#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/arithmetic.h"
#include "kernels/formats.h"
#include "tests/bench/bench.h"

void bench_check(tt_status status) {
    if (status) {
        fprintf(stderr, "%s\n", tt_status_message(status));
        exit(1);
    }
}

static void *allocate(size_t bytes) {
    void *memory = tt_allocate_large(bytes);
    if (!memory)
        bench_check(tt_error(TT_NO_MEMORY, "no memory for %zu bytes", bytes));
    return memory;
}

void *bench_array(size_t bytes) {
    uint64_t *array = allocate(tt_round_up(bytes, sizeof *array)), state = 0;
    for (size_t i = 0; i < tt_ceil_div(bytes, sizeof *array); i++)
        array[i] = (tt_random(&state) & 0x83ff83ff83ff83ff) | 0x3c003c003c003c00;
    return array;
}

tt_program *bench_compile(char *json) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    bench_check(tt_graph_parse(json, strlen(json), "benchmark", &graph));
    bench_check(tt_compile(graph, NULL, &program));
    tt_graph_free(graph);
    free(json);
    return program;
}

static size_t repeats(size_t bytes) {
    return tt_min(tt_max(512 * MIB / bytes, 4), 200);
}

static tt_array array_for(const tt_tensor_info *tensor) {
    tt_dtype type = tt_is_block_float(tensor->dtype) ? TT_FLOAT32 : tensor->dtype;
    return (tt_array){bench_array(tensor->count * tt_element_bytes(type)), tensor->count, type};
}

static size_t array_count(const tt_program *program) {
    return tt_program_input_count(program) + tt_program_output_count(program);
}

tt_array *bench_arrays(const tt_program *program) {
    const size_t inputs = tt_program_input_count(program), count = array_count(program);
    tt_array *arrays = allocate(count * sizeof *arrays);
    for (size_t i = 0; i < count; i++)
        arrays[i] = array_for(i < inputs ? tt_program_input(program, i) : tt_program_output(program, i - inputs));
    return arrays;
}

void bench_free_arrays(const tt_program *program, tt_array *arrays) {
    for (size_t i = 0; i < array_count(program); i++)
        free(arrays[i].data);
    free(arrays);
}

tt_seconds bench_program(const tt_program *program, uint32_t threads, size_t bytes) {
    const size_t inputs = tt_program_input_count(program);
    tt_array *arrays = bench_arrays(program);
    tt_runner *runner = NULL;
    bench_check(tt_runner_open(program, &(tt_run_options){.threads = threads}, &runner));
    tt_seconds best = {INFINITY, INFINITY, INFINITY}, one;
    for (size_t i = 0; i < repeats(bytes); i++) {
        bench_check(tt_runner_run(runner, arrays, arrays + inputs, &one));
        best = (tt_seconds){fmin(best.upload, one.upload), fmin(best.execute, one.execute),
                            fmin(best.download, one.download)};
    }
    tt_runner_close(runner);
    bench_free_arrays(program, arrays);
    return best;
}

double bench_best(void (*job)(void *context), void *context, size_t bytes) {
    double best = INFINITY;
    for (size_t i = 0; i < repeats(bytes); i++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        job(context);
        clock_gettime(CLOCK_MONOTONIC, &end);
        best = fmin(best, (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec));
    }
    return best;
}

/* A peak cannot be reset, so each is taken in a process of its own. */
size_t bench_peak_memory(void (*job)(void *context), void *context) {
    malloc_trim(0);
    pid_t child = fork();
    if (!child) {
        if (job)
            job(context);
        _exit(0);
    }
    int status = 0;
    struct rusage usage = {0};
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
        bench_check(tt_error(TT_RUN_FAILED, "the job did not finish"));
    return (size_t)usage.ru_maxrss * KIB;
}
