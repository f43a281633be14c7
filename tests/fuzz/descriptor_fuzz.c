#include "tests/fuzz/fuzz.h"
#include "tests/support/judge.h"

/* It uses every chip of the mesh that is chosen for the machine, and the links between them. */
static const char gather[] =
    "{\"inputs\": [{\"name\": \"a\", \"shape\": [1, 8], \"dtype\": \"int32\", \"mesh_mapper\": {\"dims\": [null, "
    "null]}}], \"nodes\": [{\"name\": \"b\", \"op\": \"all_gather\", \"inputs\": [\"a\"], \"dim\": 0}], \"outputs\": "
    "[\"b\"]}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static tt_graph *graph;
    if (!graph)
        fuzz_must(tt_graph_parse(gather, sizeof gather - 1, "gather", &graph));
    tt_program *program = NULL;
    if (fuzz_accepted(tt_compile(graph, &(tt_compile_options){.machine = fuzz_file(data, size)}, &program)))
        fuzz_must(judge_program(program, &(tt_run_options){.threads = 1}));
    tt_program_free(program);
    return 0;
}
