#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/file.h"
#include "frontends/dot.h"
#include "frontends/json.h"
#include "frontends/xml.h"
#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

#define INPUT(keys) "{\"inputs\": [{\"name\": \"a\", \"dtype\": \"int32\", " keys "}]}"
#define NODE(keys) "{\"nodes\": [\n {\"name\": \"n\", \"op\": \"pad\", \"inputs\": [\"a\"],\n  " keys "}]}"
#define XML_NODE(rest) "<graph>\n<node name='n' op='untilize'\n " rest "</graph>"

static void expect_same(const char *a, const char *b) {
    char *first = graph_converted(a, tt_json_write), *second = graph_converted(b, tt_json_write);
    cr_expect_str_eq(first, second, "%.2000s\nis not\n%.2000s", first, second);
    free(first);
    free(second);
}

static void expect_round_trip(const char *source) {
    char *json = graph_converted(source, tt_json_write), *xml = graph_converted(source, tt_xml_write);
    cr_expect_str_eq(json, source, "got %.2000s", json);
    expect_same(xml, source);
    free(json);
    free(xml);
}

static void expect_refused(const char *text, size_t size, const char *words) {
    tt_graph *graph = NULL;
    expect_invalid(tt_graph_parse(text, size, "g", &graph), words, text);
    cr_expect_null(graph);
}

Test(graph_file, json_and_xml_lose_nothing) {
    expect_round_trip(awkward_graph);
}

Test(graph_file, a_decimal_comma_changes_nothing, .init = scratch_enter, .fini = scratch_leave) {
    scratch_use_turkish();
    expect_round_trip(awkward_graph);
}

Test(graph_file, reads_files_as_people_save_them) {
    static const char *const rows[][2] = {
        {"\xef\xbb\xbf\r\n" INPUT("\"shape\":\r\n\t[64.0, 1e2]") "\r\n", INPUT("\"shape\": [64, 100]")},
        {INPUT("\"shape\": [1], \"chip\": null, \"memory_config\": {\"shard_spec\": null}"), INPUT("\"shape\": [1]")},
        {NODE("\"padding\": [0, 1, 2, 3]"), NODE("\"padding\": [[0, 1], [2, 3]]")},
        {NODE("\"padding\": [], \"value\": -Infinity"), NODE("\"padding\": [], \"value\": \"-inf\"")},
        {NODE("\"value\": NaN,\"padding\": []"), NODE("\"padding\": [], \"value\": \"nan\"")},
        {NODE("\"padding\": [], \"output_memory_config\": {\"memory_layout\": 0, \"buffer_type\": 1}"),
         NODE("\"padding\": [], \"memory_config\": \"L1_MEMORY_CONFIG\"")},
        {"{\"$schema\": \"x\", \"outputs\": [{\"name\": \"\\u00e9\\ud83d\\ude00\"}]}", "{\"outputs\": [\"é😀\"]}"},
        {"<?xml version='1.0' encoding='ISO-8859-1'?><graph><output name='\xe9'/></graph>", "{\"outputs\": [\"é\"]}"},
        {"\xef\xbb\xbf<!-- a note -->\r\n<graph xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' "
         "xsi:noNamespaceSchemaLocation='graph.xsd'>\r\n<input name='a' dtype='INT32' shape=' 64.0\r\n 2 "
         "'></input></graph>",
         INPUT("\"shape\": [64, 2]")},
        {XML_NODE("><input name='a'/></node>"), XML_NODE("inputs=' a '/>")},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_same(rows[i][0], rows[i][1]);
}

Test(graph_file, errors_give_the_place_and_the_cause) {
    static const char *const rows[][2] = {
        {"", "g: line 1, column 1: found the end of the text; expected JSON"},
        {"[]", "found a list of 0; expected an object"},
        {"{\"nodes\": [", "column 12: found the end of the text"},
        {"{\"nodes", "found the end of the text; expected the string's closing quote"},
        {"{}\n x", "line 2, column 2: found 'x'; expected nothing after"},
        {"{\"machine\": \"é\",\r\n}", "line 1, column 16: found ','; expected no trailing comma"},
        {"{\"version\": 1\n \"nodes\": []}", "line 2, column 2: found '\"nodes\": []}'"},
        {"{'version': 1}", "double quotes"},
        {"{// note\n}", "no comments"},
        {"{\"version\": 01}", "found '01'"},
        {"{\"version\": 1e999}", "found '1e999'"},
        {"{\"version\": 2}", "version: found 2; expected 1"},
        {"{\"machine\": \"a\\u0000b\"}", "column 15: found '\\u0000'"},
        {"{\"machine\": \"c:\\users\"}", "four hexadecimal digits"},
        {"{\"machine\": \"\\ud83d\"}", "column 14"},
        {"{\"machine\": \"\xe9\"}", "found '\\xe9'; expected valid UTF-8"},
        {"\xff\xfe{", "UTF-16"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nesting at most 32 deep"},
        {"{\"node\": []}", "unknown key 'node'; did you mean 'nodes'?"},
        {"{\"nodes\": [], \"nodes\": []}", "column 15: the key 'nodes' is given twice"},
        {"{\"nodes\": {}}", "nodes: found an object; expected a list"},
        {"{\"outputs\": [\"a\", 3]}", "column 19, outputs[1]: found 3; expected a name"},
        {"{\"nodes\": [{\"name\": \"n\", \"inputs\": \"a\"}]}",
         "node 'n': inputs: found 'a'; expected a list of names"},
        {"{\"nodes\": [{\"name\": \"n\", \"inputs\": []}]}", "node 'n': the key 'op' is missing"},
        {NODE("\"valeu\": 1"),
         "g: line 3, column 3, nodes[0]: node 'n' (pad): unknown key 'valeu'; did you mean 'value'?"},
        {NODE("\"value\": 1"), "g: line 2, column 2, nodes[0]: node 'n' (pad): the key 'padding' is missing"},
        {NODE("\"padding\": [[0, 1, 2], [3]]"), "padding: found a list of 3 in the list"},
        {NODE("\"padding\": [[0, 1], 2, 3]"), "padding: found 2 in the list"},
        {NODE("\"chip\": true"), "chip: found true; expected an integer"},
        {NODE("\"chip\": {}"), "chip: found an object"},
        {NODE("\"memory_config\": \"L1_MEMORY_CONFIG\", \"output_memory_config\": {}"), "is given twice"},
        {"<graph>\n<node></graph>", "g: line 2, column 15: not well-formed XML"},
        {"<graph/><graph/>", "not well-formed XML"},
        {"<graph machine='&x;'/>", "not well-formed XML"},
        {"<graph machine='\xe9'/>", "UTF-8"},
        {"<!DOCTYPE graph [<!ENTITY x 'y'>]><graph machine='&x;'/>", "line 1: found a DOCTYPE"},
        {"<model/>", "found the element 'model'; expected <graph>"},
        {"<graph><nodes/></graph>", "unknown element 'nodes'; did you mean 'node'?"},
        {"<graph><machine/></graph>", "expected an attribute"},
        {"<graph>\n<output>a</output></graph>", "line 2: found the text 'a'"},
        {XML_NODE("inputs='a' chip='x'/>"), "g: line 2: node 'n' (untilize): chip: found 'x'"},
        {XML_NODE("inputs='a'><input name='a'/></node>"), "node 'n': expected either"},
        {XML_NODE("inputs='a' memory_config='L1_MEMORY_CONFIG'><memory_config/></node>"),
         "line 3: node 'n' (untilize): the key"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_refused(rows[i][0], strlen(rows[i][0]), rows[i][1]);
    expect_refused("{}\0{}", 5, "nothing after");
}

Test(graph_file, every_truncation_is_refused) {
    const graph_writer writers[] = {tt_json_write, tt_xml_write};
    for (size_t i = 0; i < TT_COUNT(writers); i++) {
        char *text = graph_converted(awkward_graph, writers[i]);
        for (size_t size = strlen(text) - 2; size; size--) {
            text = realloc(text, size + 1); /* NOLINT(bugprone-suspicious-realloc-usage) */
            text[size] = 0;
            expect_refused(text, size, "g: line ");
        }
        free(text);
    }
}

Test(graph_file, xml_has_limits_and_exact_lines) {
    static const struct {
        const char *start, *repeated, *end, *want;
    } rows[] = {
        {"<graph>", "\n", "<output/></graph>", "g: line 70001: a name is missing"},
        {"<graph>", "<a>", "", "32 deep"},
        {"<graph", " a=''", "/>", "quotes in one tag"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_text text = {0};
        for (int k = 0; k < 70000; k++)
            tt_text_print(&text, "%s%s", k ? "" : rows[i].start, rows[i].repeated);
        tt_text_print(&text, "%s", rows[i].end);
        expect_refused(text.data, text.size, rows[i].want);
        tt_text_free(&text);
    }
}

Test(graph_file, xml_with_endless_names_is_refused) {
    tt_text text = {0};
    for (int i = 0; i < 30000; i++)
        tt_text_print(&text, "<?p%d?>", i);
    expect_refused(text.data, text.size, "different XML names");
    tt_text_free(&text);
}

Test(graph_file, an_xml_item_is_placed_where_its_tag_starts) {
    tt_text text = {0};
    for (int i = 0; i < 2000; i++)
        tt_text_print(&text, "%s<output\n description='%*s'\n name='a'\n/>\n", i ? "" : "<graph>", i * 7 % 5000, "");
    tt_text_print(&text, "</graph>");
    tt_graph *graph = NULL;
    cr_assert_null(tt_graph_parse(text.data, text.size, NULL, &graph));
    for (int i = 0; i < 2000; i++)
        cr_assert(!strcmp(graph->outputs.items[i]->place, tt_label_of("line %d", 4 * i + 1).text), "output %d", i);
    tt_graph_free(graph);
    tt_text_free(&text);
}

Test(graph_file, a_node_may_have_very_many_inputs) {
    tt_text text = {0};
    tt_text_print(&text, "<graph><node name='n' op='concat' inputs='");
    for (int i = 0; i < 30000; i++)
        tt_text_print(&text, " a%d", i);
    tt_text_print(&text, "'/></graph>");
    char *json = graph_converted(text.data, tt_json_write);
    cr_expect(strstr(json, "\"a29998\", \"a29999\"]"));
    expect_round_trip(json);
    free(json);
    tt_text_free(&text);
}

/* Returns NULL if the text always reads as the awkward graph. */
static void *read_often(void *source) {
    bool same = true;
    for (int i = 0; i < 200 && same; i++) {
        tt_graph *graph = NULL;
        tt_text text = {0};
        same = !tt_graph_parse(source, strlen(source), NULL, &graph) && !tt_json_write(graph, &text) &&
               !strcmp(text.data, awkward_graph);
        tt_text_free(&text);
        tt_graph_free(graph);
    }
    return same ? NULL : source;
}

Test(graph_file, threads_read_at_once) {
    char *xml = graph_converted(awkward_graph, tt_xml_write);
    pthread_t threads[4];
    for (size_t i = 0; i < TT_COUNT(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, read_often, i % 2 ? xml : (char *)awkward_graph), 0);
    for (size_t i = 0; i < TT_COUNT(threads); i++) {
        void *failed = NULL;
        pthread_join(threads[i], &failed);
        cr_expect_null(failed);
    }
    free(xml);
}

Test(graph_file, dot_keeps_names_as_text) {
    char *dot = graph_converted(
        "<graph><input name='\"];\\N&amp;' shape='4' dtype='int32'/><node name='s' op='split' split_size='2' "
        "inputs='\"];\\N&amp;'/><node name='c' op='concat' inputs='s.1 lost'/><output name='c'/></graph>",
        tt_dot_write);
    cr_expect_str_eq(dot,
                     "digraph {\n  node [shape=box];\n"
                     "  v0 [style=rounded, label=\"\\\"];\\\\N&amp;\\nshape: 4\\ndtype: int32\"];\n"
                     "  v1 [label=\"s\\nsplit\\nsplit_size: 2\"];\n  v2 [label=\"c\\nconcat\"];\n"
                     "  v3 [style=rounded, peripheries=2, label=\"c\"];\n  v0 -> v1;\n"
                     "  v1 -> v2 [taillabel=\".1\"] [label=\"0\"];\n  v4 [style=dashed, label=\"lost\"];\n"
                     "  v4 -> v2 [label=\"1\"];\n  v2 -> v3;\n}\n",
                     "got %s", dot);
    free(dot);
}

Test(graph_file, saves_by_extension_and_loads_by_content) {
    char path[] = "/tmp/tt-graph-XXXXXX.XML";
    close(mkstemps(path, 4));
    tt_graph *graph = NULL, *loaded = NULL;
    cr_assert_null(tt_graph_parse(awkward_graph, strlen(awkward_graph), NULL, &graph));
    expect_invalid(tt_graph_save(graph, "graph.yaml"), ".json, .xml or .dot", "yaml");
    cr_expect_null(tt_graph_save(graph, path));
    tt_status status = tt_graph_load(path, &loaded);
    unlink(path);
    cr_assert_null(status);
    cr_expect_str_eq(loaded->origin, path);
    cr_expect_str_eq(loaded->inputs.items[0]->place, "line 4");
    tt_graph_free(graph);
    tt_graph_free(loaded);
}

/* The first block of the manual's page in that language, for free(). */
static char *example(const char *language) {
    tt_file page = {0};
    cr_assert_null(tt_file_open(TT_SOURCE_DIR "/docs/graphs.md", 1 << 20, &page));
    const char *start = memmem(page.data, page.size, language, strlen(language));
    cr_assert_not_null(start);
    start += strlen(language);
    char *text = strndup(start, strcspn(start, "`"));
    tt_file_close(&page);
    return text;
}

Test(graph_file, the_manual_gives_one_graph_in_both_formats) {
    char *json = example("```json"), *xml = example("```xml");
    expect_same(json, xml);
    free(json);
    free(xml);
}
