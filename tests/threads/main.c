/* Two threads each read, compile, time and run every graph that is named, and one of their own making, with two more
 * threads in the emulator. Both also run one program that they share. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "frontends/xml.h"
#include "tests/support/judge.h"

typedef struct worker {
    pthread_t thread;
    char **paths; /* ends with NULL */
    const tt_program *shared;
    tt_status status;
} worker;

static tt_status use_program(const tt_program *program) {
    TT_TRY(judge_program(program, &(tt_run_options){.threads = 2}));
    tt_estimate *estimate = NULL;
    TT_TRY(tt_program_estimate(program, NULL, &estimate));
    tt_estimate_free(estimate);
    return TT_OK;
}

/* By way of XML, so that libxml2 is used too. */
static tt_status use_graph(const tt_graph *graph) {
    tt_text xml = {0};
    tt_graph *again = NULL;
    tt_program *program = NULL;
    tt_status status = tt_xml_write(graph, &xml);
    if (!status)
        status = tt_graph_parse(xml.data, xml.size, "as XML", &again);
    if (!status)
        status = tt_compile(again, NULL, &program);
    if (!status)
        status = use_program(program);
    tt_program_free(program);
    tt_graph_free(again);
    tt_text_free(&xml);
    return status;
}

/* Large enough for the emulator to share it among its threads, with traffic between cores and between chips. */
static tt_status build(tt_graph **graph) {
    tt_item *input = NULL, *gather = NULL;
    TT_TRY(tt_graph_create(graph));
    TT_TRY(tt_set_text(tt_graph_settings(*graph), "machine", "n300"));
    TT_TRY(tt_graph_add_input(*graph, "a", &input));
    TT_TRY(tt_set_list(input, "shape", (int64_t[]){1024, 512}, 2));
    TT_TRY(tt_set_text(input, "dtype", "bfloat16"));
    TT_TRY(tt_set_text(input, "layout", "TILE"));
    TT_TRY(tt_set_list(input, "mesh_mapper.dims", (int64_t[]){TT_NULL, 0}, 2));
    TT_TRY(tt_graph_add_node(*graph, "b", "add", (const char *[]){"a", "a"}, 2, NULL));
    TT_TRY(tt_graph_add_node(*graph, "c", "all_gather", (const char *[]){"b"}, 1, &gather));
    TT_TRY(tt_set_number(gather, "dim", 1));
    TT_TRY(tt_graph_add_node(*graph, "d", "untilize", (const char *[]){"c"}, 1, NULL));
    return tt_graph_add_output(*graph, "d", NULL);
}

/* NULL stands for the graph that is built. */
static tt_status use_path(const char *path) {
    tt_graph *graph = NULL;
    tt_status status = path ? tt_graph_load(path, &graph) : build(&graph);
    if (!status)
        status = use_graph(graph);
    tt_graph_free(graph);
    return tt_status_wrap(status, "%s", path ? path : "the built graph");
}

static void *work(void *context) {
    worker *it = context;
    for (char **path = it->paths; *path && !it->status; path++)
        it->status = use_path(*path);
    if (!it->status)
        it->status = use_path(NULL);
    if (!it->status)
        it->status = use_program(it->shared);
    return NULL;
}

static void must(tt_status status) {
    if (status) {
        fprintf(stderr, "%s\n", tt_status_message(status));
        abort();
    }
}

int main(int argc, char **argv) {
    tt_graph *graph = NULL;
    tt_program *shared = NULL;
    must(build(&graph));
    must(tt_compile(graph, NULL, &shared));
    worker workers[2];
    for (int i = 0; i < 2; i++) {
        workers[i] = (worker){.paths = argv + 1, .shared = shared};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            must(tt_no_memory());
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(workers[i].thread, NULL);
        must(workers[i].status);
    }
    tt_program_free(shared);
    tt_graph_free(graph);
    printf("two threads each ran %d graphs\n", argc + 1);
    return 0;
}
