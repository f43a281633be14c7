#include <cJSON.h>
#include <criterion/criterion.h>
#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hal/timing/torus.h"
#include "tests/support/device_time.h"
#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

TestSuite(timing, .init = scratch_enter, .fini = scratch_leave);

static uint64_t cycles_of(const char *text, size_t size, bool no_fuse) {
    uint64_t cycles = 0, bound = 0;
    tt_status status = predict_graph(text, size, no_fuse, &cycles, &bound);
    cr_assert_null(status, "%s", tt_status_message(status));
    cr_expect_gt(cycles, bound);
    return cycles;
}

static cJSON *read_json(const char *text) {
    cJSON *json = cJSON_Parse(text);
    cr_assert_not_null(json, "not JSON: %.200s", text);
    return json;
}

static double number_of(const cJSON *json, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(json, key));
}

Test(timing, examples_keep_their_predicted_cycles) {
    static const char path[] = TT_SOURCE_DIR "/tests/predicted_cycles.json";
    const bool updates = getenv("TT_GRAPH_UPDATE");
    cJSON *kept = read_json(updates ? "{}" : scratch_read(path).data);
    glob_t found;
    cr_assert_eq(glob(TT_SOURCE_DIR "/examples/{,models/}*.{json,xml}", GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        const tt_bytes text = scratch_read(found.gl_pathv[i]);
        const double cycles = (double)cycles_of(text.data, text.size, false);
        if (updates)
            cJSON_AddNumberToObject(kept, name, cycles);
        const double before = number_of(kept, name);
        cr_expect(cycles <= before && cycles >= 0.95 * before,
                  "%s: %.0f cycles, and %.0f before; if that is meant, run this test with TT_GRAPH_UPDATE=1", name,
                  cycles, before);
    }
    cr_expect_eq((size_t)cJSON_GetArraySize(kept), found.gl_pathc, "%s lists other examples than there are", path);
    char *text = cJSON_Print(kept);
    if (updates)
        cr_assert_null(tt_file_replace(path, (const tt_bytes[]){{text, strlen(text)}, {"\n", 1}}, 2));
    cJSON_free(text);
    cJSON_Delete(kept);
    globfree(&found);
}

Test(timing, microbenchmarks_are_within_a_tenth) {
    tt_arena arena = {0};
    published_figures figures = {0};
    cr_assert_null(predict_microbenchmarks(&arena, &figures));
    cr_expect_eq(figures.count, 38);
    TT_EACH (it, figures)
        cr_expect(fabs(it->predicted / it->measured - 1) <= 0.1, "%s: %.1f, and %.1f on a card", it->name.text,
                  it->predicted, it->measured);
    tt_arena_release(&arena);
}

Test(timing, fusing_chains_keeps_its_gain) {
    for (const struct chain *chain = chains; chain->name; chain++)
        cr_expect_geq((double)cycles_of(chain->json, strlen(chain->json), true),
                      chain->gain * (double)cycles_of(chain->json, strlen(chain->json), false), "%s", chain->name);
}

Test(timing, the_nocs_turn_in_opposite_ways) {
    const tt_arch *arch = tt_arch_of(TT_WORMHOLE);
    const tt_xy from = {9, 0}, to = {0, 1};
    uint16_t path[TT_LONGEST_PATH];
    cr_assert_eq(tt_torus_path(arch, 0, from, to, path), 4);
    cr_expect_eq(path[1], tt_noc_link(0, from, TT_ALONG_ROW));
    cr_expect_eq(path[2], tt_noc_link(0, (tt_xy){0, 0}, TT_ALONG_COLUMN));
    cr_assert_eq(tt_torus_path(arch, 1, from, to, path), 2 + 11 + 9);
    cr_expect_eq(path[2], tt_noc_link(1, (tt_xy){9, 11}, TT_ALONG_COLUMN));
    cr_expect_eq(path[12], tt_noc_link(1, (tt_xy){9, 1}, TT_ALONG_ROW));
}

#define SHARDS(grid, rows)                                                                                             \
    "\"memory_config\": {\"memory_layout\": \"HEIGHT_SHARDED\", \"buffer_type\": \"L1\", \"shard_spec\": {\"grid\": "  \
    "[" grid "], \"shape\": [" rows ", 256]}}"

/* 512 KiB leave one core, whose two ports need 8,192 cycles for that. One NoC alone would need twice as long. */
Test(timing, a_scatter_uses_both_nocs_and_writes_its_traces) {
    scratch_write_text(
        "g.json",
        "{\"version\": 1, \"inputs\": [{\"name\": \"x\", \"shape\": [1024, 256], \"dtype\": "
        "\"bfloat16\", \"layout\": \"TILE\", " SHARDS(
            "[0, 0, 0, 0]", "1024") "}], \"nodes\": "
                                    "[{\"name\": \"y\\\"\", \"op\": \"to_memory_config\", \"inputs\": [\"x\"], " SHARDS(
                                        "[2, 2, 5, 3]", "128") "}], \"outputs\": [\"y\\\"\"]}");
    const scratch_result done =
        TT_GRAPH_CLI("estimate", "g.json", "--json", "--noc-trace", "noc.json", "--trace", "t.json");
    cr_assert_eq(done.status, 0, "%s", done.err);
    cJSON *result = read_json(done.out), *timeline = read_json(scratch_read("t.json").data);
    cJSON *events = read_json(scratch_read("noc.json").data), *event = NULL;
    const double cycles = number_of(result, "cycles");
    cr_expect_eq(number_of(result, "bound_cycles"), 8192);
    cr_expect(cycles > 8192 + 360 && cycles < 11000, "%.0f", cycles);
    cr_expect_eq(number_of(cJSON_GetArrayItem(cJSON_GetObjectItem(result, "critical_path"), 0), "end"), cycles);
    cr_expect_str_eq(
        cJSON_GetObjectItem(cJSON_GetArrayItem(cJSON_GetObjectItem(timeline, "traceEvents"), 1), "name")->valuestring,
        "y\"");
    double bytes = 0, first = cycles;
    cJSON_ArrayForEach (event, events) {
        bytes += cJSON_HasObjectItem(event, "type") ? number_of(event, "num_bytes") : 0;
        first = cJSON_HasObjectItem(event, "type") ? fmin(first, number_of(event, "timestamp")) : first;
    }
    cr_expect_geq(bytes, 512 << 10);
    cr_expect(first >= 360 && first <= 400, "the first request is at %.0f", first);
    cr_expect_eq(TT_GRAPH_CLI("replay", "noc.json").status, 0);
    cr_expect_eq(TT_GRAPH_CLI("estimate", "g.json", "--trace", "./g.json").status, 2);
    cJSON_Delete(result);
    cJSON_Delete(timeline);
    cJSON_Delete(events);
}

/* Of a tensor of 512 by 256, on a grid of so many rows and columns. */
static void print_blocks(tt_text *text, const uint32_t *grid) {
    tt_text_print(text,
                  "\"memory_config\": {\"memory_layout\": \"BLOCK_SHARDED\", \"buffer_type\": \"L1\", "
                  "\"shard_spec\": {\"grid\": [[0, 0, %u, %u]], \"shape\": [%u, %u]}}",
                  grid[1] - 1, grid[0] - 1, 512 / grid[0], 256 / grid[1]);
}

/* The limits are what ttnn was measured to take for these reshards on a card, over the gain that is to be kept.
 * Steering by loads alone misses each of them. */
Test(timing, rehearsed_reshards_beat_ttnn) {
    static const struct {
        uint32_t from[2], to[2];
        double ttnn, gain;
    } rows[] = {{{1, 2}, {8, 4}, 5352, 1.03}, {{2, 2}, {2, 4}, 3902, 1.17}, {{2, 4}, {2, 8}, 4150, 1.6}};
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_text text = {0};
        tt_text_print(&text, "{\"inputs\": [{\"name\": \"x\", \"shape\": [512, 256], \"dtype\": \"float32\", "
                             "\"layout\": \"TILE\", ");
        print_blocks(&text, rows[i].from);
        tt_text_print(&text, "}], \"nodes\": [{\"name\": \"y\", \"op\": \"to_memory_config\", \"inputs\": [\"x\"], ");
        print_blocks(&text, rows[i].to);
        tt_text_print(&text, "}], \"outputs\": [\"y\"], \"version\": 1}");
        const uint64_t cycles = cycles_of(text.data, strlen(text.data), false);
        cr_expect_leq((double)cycles * rows[i].gain, rows[i].ttnn, "row %zu: %" PRIu64 " cycles", i, cycles);
        cr_expect_eq(cycles_of(text.data, strlen(text.data), false), cycles, "row %zu is not repeatable", i);
        tt_text_free(&text);
    }
}

/* 20 MiB, which is too much to steer. Each core makes 10,240 writes of 32 bytes, at 20 cycles each. */
Test(timing, short_runs_of_a_huge_pass_use_both_lanes) {
    enum { ONE_LANE = 10240 * 20 };
    static const char *const parts[] = {
        "{\"inputs\": [{\"name\": \"x\", \"shape\": [327680, 16], \"dtype\": \"bfloat16\", \"layout\": \"ROW_MAJOR\", ",
        "}], \"nodes\": [{\"name\": \"y\", \"op\": \"concat\", \"inputs\": [\"x\", \"x\"], \"dim\": 1, "};
    tt_text text = {0};
    for (uint32_t i = 0; i < TT_COUNT(parts); i++)
        tt_text_print(&text,
                      "%s\"memory_config\": {\"memory_layout\": \"HEIGHT_SHARDED\", \"buffer_type\": \"L1\", "
                      "\"shard_spec\": {\"grid\": [[0, 0, 7, 7]], \"shape\": [5120, %u]}}",
                      parts[i], 16U << i);
    tt_text_print(&text, "}], \"outputs\": [\"y\"], \"version\": 1}");
    cr_expect_lt((double)cycles_of(text.data, strlen(text.data), false), 0.6 * ONE_LANE);
    tt_text_free(&text);
}

/* Each of `readers` cores in a row reads 64 KiB from core (1, 1). */
static tt_replay replay_readers(uint32_t readers, const char *phase, uint64_t tick) {
    tt_text text = {0};
    uint64_t time = 0;
    for (uint32_t x = 2; x < 2 + readers; x++) {
        const tt_label who =
            tt_label_of("{\"proc\": \"NCRISC\", \"noc\": \"NOC_0\", \"sx\": %u, \"sy\": 1, \"timestamp\": ", x);
        tt_text_print(&text, "%c%s%" PRIu64 ", \"zone\": \"NCRISC-KERNEL\", \"zone_phase\": \"%s\"}", x > 2 ? ',' : '[',
                      who.text, time += tick, phase);
        tt_text_print(&text, ",%s%" PRIu64 ", \"type\": \"READ\", \"dx\": 1, \"dy\": 1, \"num_bytes\": 65536}",
                      who.text, time += tick);
        tt_text_print(&text, ",%s%" PRIu64 ", \"type\": \"READ_BARRIER_START\"}", who.text, time += tick);
    }
    tt_text_print(&text, "]");
    scratch_write_text("trace.json", text.data);
    tt_text_free(&text);
    tt_replay replay;
    cr_assert_null(tt_trace_replay("trace.json", NULL, &replay));
    return replay;
}

Test(timing, replay_goes_by_order_alone) {
    const tt_replay blind = replay_readers(1, "begin", 1), timed = replay_readers(1, "ZONE_START", 1000);
    cr_expect_eq(blind.cycles, timed.cycles);
    cr_expect_eq(blind.measured_cycles, 0);
    cr_expect_eq(timed.measured_cycles, 2000 - 20);
    const double more = (double)(replay_readers(3, "begin", 1).cycles - blind.cycles);
    cr_expect(fabs(more / (2 * 65536 / 28.5) - 1) < 0.03, "two more readers take %.0f cycles more", more);
}

Test(timing, replay_refuses_what_is_no_trace) {
    static const char *const rows[][2] = {
        {"{}", "a list of events"},
        {"[]", "no reads or writes"},
        {"[\n 3]", "line 2, column 2: expected an event"},
        {"[{\"type\": \"READ\", \"sx\": 10, \"sy\": 1}]", "'sx': found 10, expected a whole number from 0 to 9"},
        {"[{\"type\": \"READ\", \"sx\": \"1\"}]", "'sx': found the text '1', expected a whole number"},
        {"[] []", "nothing after the first JSON value"},
        {"[{\"type\": \"READ\", \"sx\": 1, \"sy\": 1, \"noc\": \"NOC_2\"}]", "expected NOC_0 or NOC_1"},
        {"[{\"type\": \"READ\", \"sx\": 1, \"sy\": 1, \"noc\": \"NOC_1\", \"num_bytes\": 1e12}]", "'num_bytes'"},
        {"[{\"src_device_id\": 0}, {\"src_device_id\": 1}]", "a second chip"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_replay replay;
        scratch_write_text("trace.json", rows[i][0]);
        expect_invalid(tt_trace_replay("trace.json", NULL, &replay), rows[i][1], rows[i][0]);
    }
}
