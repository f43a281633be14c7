/* Routes: which links they use, how they go round faults, and what they are predicted to cost. */
#include <string.h>

#include "hal/timing/timing.h"
#include "tests/support/backends.h"
#include "tests/support/graph_text.h"
#include "tests/support/judge.h"
#include "tests/support/must.h"
#include "tests/support/traffic.h"

typedef struct send_case {
    const char *machine;
    uint32_t from, to, kibibytes;
    const char *keys, *links, *chips; /* of the send, and what is disabled */
} send_case;

static tt_status compile_send(const send_case *c, tt_program **program) {
    tt_text json = {0};
    tt_text_print(&json,
                  "{'version': 1, 'inputs': [{'name': 'x', 'shape': [%u, 256], 'dtype': 'uint32', 'chip': %u}], "
                  "'nodes': [{'name': 's', 'op': 'send', 'inputs': ['x']%s}, {'name': 'y', 'op': 'recv', "
                  "'inputs': ['s'], 'chip': %u}], 'outputs': ['y']}",
                  c->kibibytes, c->from, c->keys ? c->keys : "", c->to);
    tt_graph *graph = graph_of(json.data);
    tt_text_free(&json);
    tt_status status =
        tt_compile(graph, &(tt_compile_options){c->machine, .disable_links = c->links, c->chips}, program);
    tt_graph_free(graph);
    return status;
}

static uint32_t links_of(const tt_program *program, uint32_t chip) {
    uint32_t count = 0;
    TT_EACH (router, program->routers)
        count += router->chip == chip;
    return count;
}

Test(fabric, a_send_uses_the_links_that_it_is_worth_and_is_allowed) {
    static const struct {
        send_case send;
        uint32_t leaving, links; /* at its first chip, and in all */
    } rows[] = {
        {{"n300", 0, 1, 4}, 1, 1},
        {{"n300", 0, 1, 64}, 2, 2},
        {{"t3k", 4, 0, 64}, 2, 2},
        {{"t3k", 4, 0, 1024}, 4, 8}, /* also round the other three sides of its square */
        {{"t3k", 4, 7, 1024}, 4, 16},
        {{"t3k", 4, 7, 1024, ", 'num_links': 1"}, 1, 4},
        {{"galaxy", 0, 4, 1024, ", 'num_links': 3"}, 3, 3},
        {{"p150x4", 0, 1, 1024}, 8, 16},
        {{"n300", 0, 1, 64, .links = "0:8"}, 1, 1},
        {{"t3k", 4, 0, 4, .links = "0-4"}, 1, 3},
        {{"t3k", 4, 2, 4, .chips = "0"}, 1, 4},
        {{"t3k", 4, 2, 4, .links = " 2:6 , 2:7,"}, 1, 4},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_program *program = NULL;
        MUST(compile_send(&rows[i].send, &program));
        cr_expect_eq(links_of(program, rows[i].send.from), rows[i].leaving, "row %zu: %u", i,
                     links_of(program, rows[i].send.from));
        cr_expect_eq(program->routers.count, 2 * rows[i].links, "row %zu: %zu routers", i, program->routers.count);
        MUST(judge_program(program, &(tt_run_options){.shuffle = true, .seed = i}));
        tt_program_free(program);
    }
}

Test(fabric, says_what_is_wrong_with_a_fault) {
    static const struct {
        const char *links, *chips, *words;
    } rows[] = {
        {"4-0,4-5", NULL,
         "chip 7 cannot be reached from chip 4: no Ethernet links of t3k join them without those that are disabled"},
        {NULL, "2,3", "chip 7 cannot be reached from chip 4"},
        {NULL, "7", "chip is 7, but that chip is disabled"},
        {NULL, "8", "disabled chip '8': t3k has no chip 8; its last is 7"},
        {NULL, "1,-1", "disabled chip '-1': expected a chip's number"},
        {NULL, "4294967296", "expected a chip's number"},
        {NULL, "0,1,2,3,4,5,6,7", "that leaves t3k no chip"},
        {"3", NULL, "disabled link '3': expected CHIP:CHANNEL for one link, or CHIP-CHIP"},
        {"0:8x", NULL, "expected CHIP:CHANNEL"},
        {"0:1", NULL, "chip 0 of t3k has no link on channel 1"},
        {"0-7", NULL, "chip 0 of t3k has no link to chip 7"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_program *program = NULL;
        expect_invalid(compile_send(&(send_case){"t3k", 4, 7, 4, NULL, rows[i].links, rows[i].chips}, &program),
                       rows[i].words, rows[i].words);
    }
}

Test(fabric, puts_nothing_on_a_disabled_chip) {
    tt_graph *graph =
        graph_of("{'version': 1, 'machine': 'n300', 'inputs': [{'name': 'x', 'shape': [64, 64], 'dtype': "
                 "'bfloat16'}], 'nodes': [{'name': 'y', 'op': 'tilize', 'inputs': ['x']}], 'outputs': ['y']}");
    tt_program *program = NULL;
    MUST(tt_compile(graph, &(tt_compile_options){.disable_chips = "0"}, &program));
    cr_expect_gt(program->lanes.count, 0);
    TT_EACH (lane, program->lanes)
        cr_expect_eq(lane->chip, 1);
    tt_program_free(program);
    tt_graph_free(graph);
}

Test(fabric, embeds_rings_and_meshes) {
    static const struct {
        const char *machine, *links, *chips;
        uint32_t rows, columns;
        bool closed;
    } rows[] = {
        {"t3k", NULL, NULL, 1, 8, true},        {"t3k", NULL, NULL, 1, 4, true},
        {"t3k", "0-4", NULL, 1, 8, false},      {"t3k", NULL, "4,5", 1, 6, true},
        {"t3k", NULL, "7", 1, 7, false},        {"t3k", NULL, "4", 2, 3, false},
        {"galaxy", NULL, NULL, 1, 32, true},    {"galaxy", NULL, NULL, 32, 1, true},
        {"galaxy", "20-22", NULL, 1, 32, true}, {"galaxy", NULL, NULL, 4, 8, false},
        {"bh-galaxy", NULL, NULL, 1, 32, true}, {"p150x8", NULL, NULL, 2, 4, true},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        const uint32_t count = rows[i].rows * rows[i].columns, width = rows[i].columns > 1 ? rows[i].columns : count;
        uint32_t chips[TT_MOST_CHIPS];
        tt_arena arena = {0};
        tt_machine machine;
        tt_bits seen = {0};
        MUST(tt_machine_find(rows[i].machine, &arena, &machine));
        MUST(tt_machine_disable(&machine, rows[i].links, rows[i].chips));
        MUST(tt_machine_embed(&machine, rows[i].rows, rows[i].columns, chips));
        for (uint32_t place = 0; place < count; place++) {
            tt_bits_add(&seen, chips[place]);
            if (place % width || rows[i].closed)
                cr_expect(
                    tt_links_between(&machine, chips[place], chips[place % width ? place - 1 : place + width - 1]),
                    "row %zu, place %u", i, place);
            if (place >= width)
                cr_expect(tt_links_between(&machine, chips[place], chips[place - width]), "row %zu, place %u", i,
                          place);
        }
        cr_expect_eq(tt_bits_count(&seen), count, "row %zu", i);
        tt_arena_release(&arena);
    }
}

Test(fabric, predicts_all_gathers) {
    static const struct {
        const char *op, *dtype, *keys;
        uint32_t height, width;
        uint64_t bound, most; /* in cycles: what the links into a corner chip allow, and what may be predicted */
    } rows[] = {
        {"all_gather", "bfloat8_b", ", 'num_links': 1", 32, 4096, 38993, 65000},
        {"all_gather", "bfloat8_b", "", 32, 4096, 19496, 40000},
        {"all_gather", "bfloat16", "", 512, 1024, 146800, 220000},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_text json = {0};
        tt_text_print(
            &json,
            "{'version': 1, 'machine': 't3k', 'mesh_shape': [1, 8], 'inputs': [{'name': 'x', 'shape': [%u, %u], "
            "'dtype': '%s', 'layout': 'TILE', 'mesh_mapper': {'dims': [null, 1]}}], 'nodes': [{'name': 'y', "
            "'op': '%s', 'inputs': ['x'], 'dim': 1%s}], 'outputs': ['y']}",
            rows[i].height, 8 * rows[i].width, rows[i].dtype, rows[i].op, rows[i].keys);
        tt_program *program = program_of(json.data, true);
        tt_timing timing;
        MUST(tt_time_program(program, tt_costs_of(program->machine.arch), TT_ONLY_TIMES, &program->arena, &timing));
        cr_expect(timing.cycles >= rows[i].bound && timing.cycles <= rows[i].most, "row %zu: %llu cycles", i,
                  (unsigned long long)timing.cycles);
        tt_program_free(program);
        tt_text_free(&json);
    }
}

Test(fabric, predicts_busy_links_with_pages_of_2_kib) {
    for (traffic_shape shape = 0; shape < TRAFFIC_SHAPES; shape++) {
        traffic_costs costs;
        MUST(measure_traffic(&(traffic){TT_WORMHOLE, shape, .both_ways = true}, false, &costs));
        cr_expect(costs.rate >= 10.5 && costs.rate <= 12.1, "shape %d: %.2f GB/s", shape, costs.rate);
    }
}

/* A load from L1 or a register takes 7 cycles or more, so the model must charge about two for an instruction. */
Test(fabric, a_packet_each_way_takes_at_most_90_instructions_on_ttsim) {
    static const traffic rows[] = {{TT_WORMHOLE, ON_A_LINE, false, true, false, 64},
                                   {TT_BLACKHOLE, ON_A_RING, false, true, false, 64}};
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        traffic_costs costs;
        need_ttsim(traffic_machine(&rows[i]));
        MUST(measure_traffic(&rows[i], true, &costs));
        cr_expect(costs.instructions > 40 && costs.instructions <= 90, "row %zu: %.1f", i, costs.instructions);
        cr_expect(costs.cycles >= 1.6 * costs.instructions && costs.cycles <= 2.3 * costs.instructions,
                  "row %zu: %.1f cycles for %.1f instructions", i, costs.cycles, costs.instructions);
    }
}
