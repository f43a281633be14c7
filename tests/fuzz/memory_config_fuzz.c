#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tt_graph *graph = NULL;
    tt_item *input = NULL;
    fuzz_must(tt_graph_create(&graph));
    fuzz_must(tt_graph_add_input(graph, "a", &input));
    fuzz_must(tt_graph_add_output(graph, "a", NULL));
    fuzz_must(tt_set_list(input, "shape", (int64_t[]){2, 32, 64}, 3));
    fuzz_must(tt_set_text(input, "dtype", "bfloat16"));
    char *text = strndup((const char *)data, size);
    if (fuzz_accepted(tt_set_text(input, "memory_config", text)) && fuzz_accepted(tt_item_check_complete(input)))
        fuzz_graph(graph);
    free(text);
    tt_graph_free(graph);
    return 0;
}
