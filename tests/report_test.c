#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frontends/writing.h"
#include "hal/program.h"
#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

#define QUICKSTART (TT_SOURCE_DIR "/examples/quickstart.json")
#define CHROMIUM "/usr/bin/chromium"

TestSuite(report, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

static void make_page(const char *file, const char *page) {
    const scratch_result result = TT_GRAPH_CLI("report", file, "-o", page);
    cr_assert_eq(result.status, 0, "%s", result.err);
}

/* Opens the graph's page with tests/report_checks.js after its own script, which runs the checks called `name`. */
static void check_in_browser(const char *graph, const char *name) {
    if (access(CHROMIUM, X_OK))
        cr_skip_test("there is no " CHROMIUM);
    make_page(graph, "page.html");
    tt_text page = {0};
    tt_text_print(&page, "%s<script>%s\ncheck('%s');</script>", (const char *)scratch_read("page.html").data,
                  (const char *)scratch_read(TT_SOURCE_DIR "/tests/report_checks.js").data, name);
    scratch_write("checked.html", page.data, page.size);
    tt_text_free(&page);
    const scratch_result result =
        scratch_run(NULL, (const char *[]){CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu",
                                           "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                                           "--user-data-dir=profile", "--window-size=1366,768",
                                           "--enable-logging=stderr", "--dump-dom", "checked.html", NULL});
    const char *verdict = strstr(result.out, "data-verdict="), *logged = strstr(result.err, ":CONSOLE");
    cr_assert_not_null(verdict, "%s", result.err);
    cr_expect(strstr(result.out, "data-verdict=\"passed\""), "%.500s", verdict);
    cr_expect_null(logged, "%.500s", logged);
}

Test(report, a_program_gives_the_same_page_as_its_graph) {
    cr_assert_eq(TT_GRAPH_CLI("compile", QUICKSTART, "-o", "p").status, 0);
    make_page(QUICKSTART, "a.html");
    make_page("p", "b.html");
    cr_expect(!strcmp(scratch_read("a.html").data, scratch_read("b.html").data));
}

Test(report, does_not_replace_its_graph_or_leave_half_a_page) {
    scratch_write_text("g.json", scratch_read(QUICKSTART).data);
    cr_expect(strstr(TT_GRAPH_CLI("report", "g.json", "-o", "./g.json").err, "would replace its own graph"));
    cr_expect_eq(TT_GRAPH_CLI("report", "g.json", "-o", "missing/page.html").status, 2);
    cr_expect_str_eq(scratch_read("g.json").data, scratch_read(QUICKSTART).data);
}

Test(report, a_program_that_holds_another_graph_is_refused) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    cr_assert_null(tt_graph_load(QUICKSTART, &graph));
    cr_assert_null(tt_compile(graph, NULL, &program));
    program->passes.items->nodes.items[0] = "stranger";
    expect_invalid(tt_program_report(program, "page.html"), "'stranger', which is not in its graph", "a node");
    cr_expect(access("page.html", F_OK));
    tt_program_free(program);
    tt_graph_free(graph);
}

Test(report, shows_the_quickstart_and_lights_up_a_node) {
    check_in_browser(QUICKSTART, "quickstart");
}

Test(report, names_stay_text) {
    check_in_browser(TT_SOURCE_DIR "/tests/report_names.json", "names");
}

Test(report, opens_with_nothing_for_the_device_to_do) {
    scratch_write_text("g.json",
                       "{\"version\": 1, \"machine\": \"p150\", \"inputs\": [{\"name\": \"x\", \"shape\": [4], "
                       "\"dtype\": \"float32\", \"layout\": \"ROW_MAJOR\"}], \"nodes\": [], \"outputs\": [\"x\"]}");
    check_in_browser("g.json", "idle");
}

Test(report, copes_with_32_chips_and_thousands_of_nodes) {
    enum { NODES = 2000, MOST_BYTES = 2 << 20 };
    tt_text graph = {0};
    tt_put(
        &graph,
        "{\"version\": 1, \"machine\": \"galaxy\", \"mesh_shape\": [8, 4], \"inputs\": [{\"name\": \"x\", "
        "\"shape\": [256, 128], \"dtype\": \"bfloat16\", \"layout\": \"TILE\", \"mesh_mapper\": {\"dims\": [0, 1]}}], "
        "\"nodes\": [{\"name\": \"n0\", \"op\": \"all_gather\", \"inputs\": [\"x\"], \"dim\": 1, \"cluster_axis\": 1}");
    for (int i = 1; i < NODES; i++)
        tt_text_print(&graph, ", {\"name\": \"n%d\", \"op\": \"relu\", \"inputs\": [\"n%d\"]}", i, i - 1);
    tt_text_print(&graph, "], \"outputs\": [\"n%d\"]}", NODES - 1);
    scratch_write("g.json", graph.data, graph.size);
    tt_text_free(&graph);
    check_in_browser("g.json", "large");
    cr_expect_lt(scratch_read("page.html").size, MOST_BYTES);
}
