/* What docs/limits.md promises. Each test is a process, and is held to a cap on memory, processor time and stack. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "frontends/host_array.h"
#include "hal/machine.h"
#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

/* With room for the sanitizers, whose reserved addresses rule out a cap by RLIMIT_AS. */
enum { MOST_SECONDS = 60, MOST_KIB = 1536 << 10, STACK_BYTES = 1 << 20 };

static void lower(int resource, rlim_t most) {
    cr_assert_eq(setrlimit(resource, &(struct rlimit){most, most}), 0);
}

static void begin(void) {
    scratch_enter();
    lower(RLIMIT_CPU, MOST_SECONDS);
    lower(RLIMIT_STACK, STACK_BYTES);
}

TestSuite(limits, .init = begin, .fini = scratch_leave);

static void expect_little_memory(void) {
    struct rusage usage;
    cr_assert_eq(getrusage(RUSAGE_SELF, &usage), 0);
    cr_expect_lt(usage.ru_maxrss, MOST_KIB, "the peak was %ld KiB", usage.ru_maxrss);
}

/* Single quotes stand for double ones. Takes over the text. */
static tt_status compile_text(tt_text *text) {
    cr_assert(!text->failed);
    for (char *quote = text->data; (quote = strchr(quote, '\''));)
        *quote = '"';
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    tt_status status = tt_graph_parse(text->data, text->size, "g", &graph);
    if (!status)
        status = tt_compile(graph, NULL, &program);
    tt_program_free(program);
    tt_graph_free(graph);
    tt_text_free(text);
    expect_little_memory();
    return status;
}

/* `start`, then `middle` many times, then `end`. */
static tt_status compile_repeated(const char *start, const char *middle, size_t times, const char *end) {
    tt_text text = {0};
    tt_text_append(&text, start, strlen(start));
    for (size_t i = 0; i < times; i++)
        tt_text_append(&text, middle, strlen(middle));
    tt_text_append(&text, end, strlen(end));
    return compile_text(&text);
}

/* It has no blocks, and so costs no time to make. */
static const char *file_of(off_t bytes) {
    const int file = open("large.npy", O_WRONLY | O_CREAT, 0600);
    cr_assert(file >= 0 && !ftruncate(file, bytes) && !close(file));
    return "large.npy";
}

Test(limits, a_file_that_is_too_large_is_not_read) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    tt_arena arena = {0};
    tt_machine machine;
    tt_replay replay;
    expect_invalid(tt_machine_find(file_of((4 << 20) + 1), &arena, &machine), "limit of 4 MiB", "descriptor");
    expect_invalid(tt_graph_load(file_of((256 << 20) + 1), &graph), "limit of 256 MiB", "graph");
    expect_invalid(tt_trace_replay(file_of((256 << 20) + 1), NULL, &replay), "limit of 256 MiB", "trace");
    expect_invalid(tt_program_load(file_of((1 << 30) + 1), &program), "limit of 1 GiB", "program");
    tt_arena_release(&arena);
    expect_little_memory();
}

Test(limits, text_past_a_limit_is_refused) {
    static const struct {
        const char *start, *middle;
        size_t times;
        const char *end, *words;
    } rows[] = {
        {"{'nodes': ", "[", 1 << 20, "", "nesting at most 32 deep"},
        {"<graph>", "<node>", 1 << 20, "", "32 deep"},
        {"[", "0,", 1 << 24, "0]", "at most 16777216 keys and values"},
        {"<graph><node name='r' op='concat' inputs='", "a ", (1 << 21) + 1, "'/></graph>", "2097152"},
        {"{'outputs': ['", "a", 1025, "']}", "1024"},
        {"{'description': '", "a", (1 << 16) + 1, "'}", "65536"},
        {"<graph mesh_shape='", "1 ", (1 << 16) + 1, "'/>", "the limit is 65536"},
        {"<!DOCTYPE graph [<!ENTITY a 'aaaa'><!ENTITY b '", "&a;", 1000, "'>]><graph description='&b;'/>", "DOCTYPE"},
        {"<!DOCTYPE graph [<!ENTITY a SYSTEM 'secret'>]><graph>", "&a;", 1, "</graph>", "DOCTYPE"},
        {"<graph description='", "&a;", 1, "'/>", "not defined"},
    };
    scratch_write_text("secret", "<output name='a'/>");
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_invalid(compile_repeated(rows[i].start, rows[i].middle, rows[i].times, rows[i].end), rows[i].words,
                       rows[i].start);
}

Test(limits, a_safetensors_header_has_the_limits_of_json) {
    char header[4096];
    memset(header, '[', sizeof header);
    *header = '{';
    cr_assert_null(tt_file_replace("a", (tt_bytes[]){{&(uint64_t){sizeof header}, 8}, {header, sizeof header}}, 2));
    tt_host_array host;
    expect_invalid(tt_safetensors_load("a", "a", &(tt_tensor_info){0}, NULL, &host), "at most 32 deep", "nesting");
}

#define ROWS(shape) "'shape': [" shape "], 'dtype': 'uint8'"
#define TILES(shape) "'shape': [" shape "], 'dtype': 'bfloat16', 'layout': 'TILE'"

static tt_status compile_node(const char *input, const char *node, const char *output) {
    tt_text text = {0};
    tt_text_print(&text,
                  "{'machine': 'p150', 'inputs': [{'name': 'a', %s}], 'nodes': [{'name': 'r', %s}], 'outputs': ['%s']}",
                  input, node, output);
    return compile_text(&text);
}

#define OP(name) "'inputs': ['a'], 'op': '" name "'"

Test(limits, a_graph_past_a_limit_is_refused) {
    static const char *const rows[][4] = {
        {ROWS("65536, 65536"), OP("reshard"), "r", "more than 4294967295 elements"},
        {TILES("65535, 65535"), OP("reshard"), "r", "padded to whole tiles, has more than 4294967295 elements"},
        {ROWS("2, 2"), OP("repeat") ", 'repeat_dims': [2147483647, 2147483647]", "r", "more than 4294967295 elements"},
        {ROWS("2147483648"), OP("reshard"), "r", "from 1 to 2147483647"},
        {ROWS("1, 1, 1, 1, 1, 1, 1, 1, 1"), OP("reshard"), "r", "a list of 1 to 8 integers"},
        {ROWS("4"), OP("relu"), "r", "uint8"},
        {ROWS("4"), OP("split") ", 'split_size': 1, 'dim': 0", "r.0.1", "unknown tensor 'r.0.1'"},
        {ROWS("4"), OP("send"), "a", "recv"},
        {ROWS("4"), OP("reshard") ", 'memory_config': {'buffer_type': 'L1_SMALL'}", "r", "L1_SMALL"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_invalid(compile_node(rows[i][0], rows[i][1], rows[i][2]), rows[i][3], rows[i][1]);
}

static void expect_compiled(tt_status status, const char *row) {
    cr_expect_null(status, "%s: %s", row, tt_status_message(status));
    tt_status_free(status);
}

Test(limits, one_absurd_node_compiles) {
    static const char *const rows[][3] = {
        {ROWS("1, 3"), OP("repeat") ", 'repeat_dims': [65535, 21845]", "r"},
        {TILES("3, 5"), OP("repeat") ", 'repeat_dims': [10000, 10000]", "r"},
        {ROWS("65535, 65535"), OP("transpose") ", 'dim1': 0, 'dim2': 1", "r"},
        {TILES("65503, 65501"), OP("transpose") ", 'dim1': 0, 'dim2': 1", "r"},
        {TILES("65497, 65479"), OP("reshape") ", 'shape': [65479, 65497]", "r"},
        {TILES("7, 11, 13, 5, 9, 15, 17, 19"), OP("permute") ", 'dims': [7, 6, 5, 4, 3, 2, 1, 0]", "r"},
        {ROWS("2147483647"), OP("split") ", 'split_size': 1, 'dim': 0", "r.2147483646"},
        {TILES("1, 1"), OP("pad") ", 'padding': [[30001, 30001], [30001, 30001]]", "r"},
        {TILES("65503, 65501"), OP("sum") ", 'dim': 0", "r"},
        {TILES("32, 3000000"), "'op': 'concat', 'inputs': ['a', 'a'], 'dim': 1, 'groups': 1000000", "r"},
        {TILES("60001, 60001"), "'op': 'matmul', 'inputs': ['a', 'a']", "r"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_compiled(compile_node(rows[i][0], rows[i][1], rows[i][2]), rows[i][1]);
}

/* Its products are not many, but the grid of cores would cover it in 50,000 steps. */
Test(limits, a_tall_matmul_compiles) {
    expect_compiled(
        compile_repeated("{'machine': 'p150', 'inputs': [{'name': 'a', " TILES(
                             "100000000, 32") "}, {'name': 'b', " TILES("32, 32") "}], ",
                         "", 0, "'nodes': [{'name': 'r', 'op': 'matmul', 'inputs': ['a', 'b']}], 'outputs': ['r']}"),
        "tall");
}

Test(limits, thousands_of_splits_compile) {
    enum { PARTS = 5000 };
    tt_text text = {0};
    tt_text_print(&text,
                  "{'inputs': [{'name': 'a', " TILES("%d, 64") "}], 'nodes': [{'name': 's', " OP(
                      "split") ", 'split_size': 1, 'dim': 0}, "
                               "{'name': 'r', 'op': 'concat', 'dim': 0, 'inputs': ['a'",
                  PARTS);
    for (int i = PARTS; i--;)
        tt_text_print(&text, ", 's.%d'", i);
    tt_text_print(&text, "]}], 'outputs': ['r']}");
    expect_compiled(compile_text(&text), "splits");
}

/* Listed from the end, so that whatever followed inputs by recursion would go to the full depth. */
static void expect_chain_compiled(int length, const char *op, int uses, const char *keys) {
    tt_text text = {0};
    tt_text_print(&text, "<graph><input name='n0' shape='32 32' dtype='bfloat16' layout='TILE'/>");
    for (int i = length; i--;)
        tt_text_print(&text, "<node name='n%d' op='%s' inputs='n%d %s' %s/>", i + 1, op, i,
                      uses > 1 ? tt_label_of("n%d", i).text : "", keys);
    tt_text_print(&text, "<output name='n%d'/></graph>", length);
    expect_compiled(compile_text(&text), op);
}

Test(limits, a_deep_chain_of_moves_compiles) {
    expect_chain_compiled(100000, "transpose", 1, "dim1='0' dim2='1'");
}

/* There are 2 to the power of 10,000 paths from its input to its output. */
Test(limits, a_deep_chain_of_sums_compiles) {
    expect_chain_compiled(10000, "add", 2, "");
}
