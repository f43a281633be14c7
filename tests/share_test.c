/* Cutting programs among ranks, and what a rank then holds. None of this needs MPI. */
#include <criterion/criterion.h>
#include <string.h>

#include "frontends/host_array.h"
#include "scheduler/cut.h"
#include "tests/support/scratch.h"

TestSuite(share, .init = scratch_enter, .fini = scratch_leave);

static const char galaxies[] = TT_SOURCE_DIR "/tests/ranks/galaxies.json";

static tt_program *compile(const char *path, const char *machine) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    tt_status status = tt_graph_load(path, &graph);
    if (!status)
        status = tt_compile(graph, &(tt_compile_options){machine}, &program);
    cr_assert_null(status, "%s", tt_status_message(status));
    tt_graph_free(graph);
    return program;
}

static tt_cut cut_of(const tt_program *program, uint32_t ranks) {
    tt_cut cut;
    cr_assert_null(tt_cut_program(program, ranks, &cut));
    return cut;
}

Test(share, equal_chips_are_dealt_evenly) {
    tt_program *program = compile(galaxies, NULL);
    static const uint32_t counts[] = {1, 2, 3, 4, 7, 64, 300};
    for (size_t i = 0; i < TT_COUNT(counts); i++) {
        const uint32_t used = (uint32_t)tt_min(counts[i], 64);
        const tt_cut cut = cut_of(program, counts[i]);
        uint32_t chips[TT_MOST_CHIPS] = {0};
        for (uint32_t chip = 0; chip < 64; chip++)
            chips[cut.ranks[chip]]++;
        for (uint32_t rank = 0; rank < used; rank++)
            cr_expect(chips[rank] && chips[rank] <= 64 / used + 1 + (64 % used > 0), "rank %u of %u has %u chips", rank,
                      counts[i], chips[rank]);
    }
    tt_program_free(program);
}

/* Cutting by chip ids would cross every byte of the gather along the columns. */
Test(share, chips_that_talk_stay_together) {
    for (uint32_t axis = 0; axis < 2; axis++) {
        tt_text graph = {0};
        tt_text_print(
            &graph,
            "{\"version\": 1, \"machine\": \"galaxy-x2\", \"outputs\": [\"y\"], \"inputs\": [{\"name\": \"x\", "
            "\"shape\": [256, 256], \"dtype\": \"bfloat16\", \"mesh_mapper\": {\"dims\": [0, 1]}}], \"nodes\": "
            "[{\"name\": \"y\", \"op\": \"all_gather\", \"inputs\": [\"x\"], \"dim\": 0, \"cluster_axis\": %u}]}",
            axis);
        scratch_write_text("g.json", graph.data);
        tt_text_free(&graph);
        tt_program *program = compile("g.json", NULL);
        const tt_cut cut = cut_of(program, 4);
        uint32_t chips[4] = {0};
        for (uint32_t chip = 0; chip < 64; chip++)
            chips[cut.ranks[chip]]++;
        cr_expect(chips[0] == 16 && chips[1] == 16 && chips[2] == 16, "axis %u", axis);
        TT_EACH (router, program->routers)
            cr_expect_eq(cut.ranks[router->chip],
                         cut.ranks[program->machine.chips[router->chip].links[router->channel].chip],
                         "axis %u, chip %u", axis, router->chip);
        tt_program_free(program);
    }
}

Test(share, a_rank_holds_only_its_own_parts) {
    tt_program *program = compile(TT_SOURCE_DIR "/tests/ranks/mesh.json", NULL);
    /* The first column of the mesh: two pieces of 'x', and one of 'w' that both chips take. */
    tt_cut cut = {0};
    cut.ranks[program->inputs.items[0].chip] = cut.ranks[program->inputs.items[4].chip] = 1;
    tt_share *share = NULL;
    cr_assert_null(tt_share_create(&(tt_transport){.rank = 1, .count = 2}, program, &cut, &program->arena, &share));
    for (size_t i = 0; i < program->input_tensors.count; i++)
        cr_expect_eq(share->parts[i].count, tt_program_input(program, i)->count / 4, "input %zu", i);
    tt_image image;
    tt_memory memory = {0};
    cr_assert_null(tt_image_build(program, &program->arena, &image));
    cr_assert_null(tt_memory_open(program, &image, &share->chips, &program->arena, &memory));
    for (uint32_t chip = 0; chip < program->machine.chip_count; chip++)
        cr_expect_eq(memory.chips[chip][0] != NULL, cut.ranks[chip] == 1, "chip %u", chip);
    tt_memory_close(&memory);
    tt_program_free(program);
}

Test(share, graphs_run_on_several_galaxies) {
    static const char *const machines[] = {"galaxy-x2",    "galaxy-x4",    "galaxy-x8",
                                           "bh-galaxy-x2", "bh-galaxy-x4", "bh-galaxy-x8"};
    for (size_t i = 0; i < TT_COUNT(machines); i++) {
        const scratch_result result = TT_GRAPH_CLI("run", galaxies, "--machine", machines[i], "--verify");
        cr_expect(!result.status && strstr(result.out, "matches the reference"), "%s: %s", machines[i], result.err);
    }
}
