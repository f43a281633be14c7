/* Random graphs on the emulator against the reference evaluator. $TT_GRAPH_SEEDS sets how many of each kind. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "frontends/json.h"
#include "tests/support/judge.h"
#include "tests/support/random_graph.h"

static tt_status try_graph(const tt_graph *graph, bool fuse, const tt_run_options *options) {
    tt_program *program = NULL;
    TT_TRY(tt_compile(graph, &(tt_compile_options){.no_fuse = !fuse}, &program));
    tt_status status = judge_program(program, options);
    tt_program_free(program);
    return status;
}

static void try_seeds(random_kind kind, uint64_t usual) {
    const char *given = getenv("TT_GRAPH_SEEDS");
    for (uint64_t seed = 0, seeds = given ? strtoull(given, NULL, 10) : usual; seed < seeds; seed++) {
        tt_graph *graph = random_graph(kind, seed);
        for (int fuse = 0; fuse < 2; fuse++) {
            tt_status status = try_graph(
                graph, fuse, &(tt_run_options){.threads = 1, .shuffle = seed % 2 == (uint64_t)fuse, .seed = seed});
            tt_text text = {0};
            if (status)
                tt_status_free(tt_json_write(graph, &text));
            cr_expect_null(status, "seed %zu, %s: %s\n%s", (size_t)seed, fuse ? "fused" : "not fused",
                           tt_status_message(status), text.data);
            tt_text_free(&text);
            tt_status_free(status);
        }
        tt_graph_free(graph);
    }
}

Test(property, moves_give_the_references_bits) {
    try_seeds(RANDOM_MOVES, 400);
}

Test(property, maths_is_within_its_tolerance) {
    try_seeds(RANDOM_MATHS, 200);
}

Test(property, meshes_are_within_their_tolerance) {
    try_seeds(RANDOM_MESHES, 180);
}
