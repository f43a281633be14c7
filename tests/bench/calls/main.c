/* tt-graph-calls GRAPH THREADS FOLDER: the best time of each call of the C API on one graph, as JSON, for sweep.py. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "tests/bench/bench.h"

enum { RUN_BYTES = 16 << 20, TOOL_BYTES = 1 << 30 }; /* What bench_best is told, for 32 and 4 repeats. */

typedef struct subject {
    const char *path;
    char program_path[4096], other_path[4096];
    tt_run_options options;
    tt_graph *graph;
    tt_program *program;
    tt_runner *runner;
    tt_array *inputs, *outputs;
} subject;

static void convert(void *context) {
    const subject *it = context;
    tt_graph *graph = NULL;
    bench_check(tt_graph_load(it->path, &graph));
    bench_check(tt_graph_save(graph, it->other_path));
    tt_graph_free(graph);
}

static void compile(void *context) {
    const subject *it = context;
    tt_program *program = NULL;
    bench_check(tt_compile(it->graph, NULL, &program));
    bench_check(tt_program_save(program, it->program_path));
    tt_program_free(program);
}

static void disasm(void *context) {
    const subject *it = context;
    tt_program *program = NULL;
    char *text = NULL;
    bench_check(tt_program_load(it->program_path, &program));
    bench_check(tt_program_describe(program, TT_DISASSEMBLY, &text));
    free(text);
    tt_program_free(program);
}

static void estimate(void *context) {
    const subject *it = context;
    tt_estimate *made = NULL;
    bench_check(tt_program_estimate(it->program, NULL, &made));
    tt_estimate_free(made);
}

static void report(void *context) {
    const subject *it = context;
    bench_check(tt_program_report(it->program, it->other_path));
}

static void evaluate(void *context) {
    const subject *it = context;
    bench_check(tt_program_evaluate(it->program, it->inputs, it->outputs));
}

static void run(void *context) {
    const subject *it = context;
    bench_check(tt_runner_run(it->runner, it->inputs, it->outputs, NULL));
}

static void first_run(void *context) {
    subject it = *(const subject *)context;
    bench_check(tt_runner_open(it.program, &it.options, &it.runner));
    run(&it);
    tt_runner_close(it.runner);
}

static const struct {
    const char *name;
    void (*job)(void *context);
    size_t bytes;
    bool is_tool;
} calls[] = {
    {"run", run, RUN_BYTES},
    {"first run", first_run, TOOL_BYTES},
    {"convert", convert, TOOL_BYTES, true},
    {"compile", compile, TOOL_BYTES, true},
    {"disasm", disasm, TOOL_BYTES, true},
    {"estimate", estimate, TOOL_BYTES, true},
    {"report", report, TOOL_BYTES, true},
    {"verify", evaluate, TOOL_BYTES, true},
};

int main(int count, char **arguments) {
    if (count != 4) {
        fprintf(stderr, "usage: tt-graph-calls GRAPH THREADS FOLDER\nWith an empty FOLDER, it times only runs.\n");
        return 2;
    }
    subject it = {arguments[1], .options.threads = (uint32_t)strtoul(arguments[2], NULL, 10)};
    snprintf(it.program_path, sizeof it.program_path, "%s/program.ttp", arguments[3]);
    snprintf(it.other_path, sizeof it.other_path, "%s/other.xml", arguments[3]);
    bench_check(tt_graph_load(it.path, &it.graph));
    bench_check(tt_compile(it.graph, NULL, &it.program));
    it.inputs = bench_arrays(it.program);
    it.outputs = it.inputs + tt_program_input_count(it.program);
    bench_check(tt_runner_open(it.program, &it.options, &it.runner));
    for (size_t i = 0; i < TT_COUNT(calls) && (*arguments[3] || !calls[i].is_tool); i++)
        printf("%s\"%s\": %g", i ? ", " : "{", calls[i].name, bench_best(calls[i].job, &it, calls[i].bytes));
    printf("}\n");
    tt_runner_close(it.runner);
    bench_free_arrays(it.program, it.inputs);
    tt_program_free(it.program);
    tt_graph_free(it.graph);
    return 0;
}
