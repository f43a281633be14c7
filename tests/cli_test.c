/* The command, as a user runs it. */
#include <cJSON.h>
#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "frontends/host_array.h"
#include "tests/support/scratch.h"

TestSuite(cli, .init = scratch_enter, .fini = scratch_leave);

static const char quickstart[] = TT_SOURCE_DIR "/examples/quickstart.json";

/* `words` are looked for in standard output after a success, and otherwise in standard error. */
static void expect(scratch_result result, int status, const char *words) {
    cr_expect_eq(result.status, status, "expecting '%s': exit %d: %s", words, result.status, result.err);
    cr_expect(strstr(status ? result.err : result.out, words), "no '%s' in:\n%s%s", words, result.out, result.err);
    cr_expect(status || !*result.err, "%s", result.err);
}

static void expect_file(const char *path, tt_bytes want) {
    tt_bytes got = scratch_read(path);
    cr_expect(got.size == want.size && !memcmp(got.data, want.data, got.size), "%s", path);
}

Test(cli, runs_every_example) {
    glob_t found;
    cr_assert_eq(glob(TT_SOURCE_DIR "/examples/*.{json,xml}", GLOB_BRACE, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++) {
        expect(TT_GRAPH_CLI("run", *path, "--verify"), 0, "matches the reference bit for bit");
        expect(TT_GRAPH_CLI("run", *path, "--verify", "--no-fuse", "--shuffle", "5"), 0, "bit for bit");
        expect(TT_GRAPH_CLI("disasm", *path), 0, "    move   ");
    }
    globfree(&found);
}

/* These are at their true sizes, so only the two small ones are run. */
Test(cli, checks_every_model) {
    glob_t found;
    cr_assert_eq(glob(TT_SOURCE_DIR "/examples/models/*.json", 0, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++) {
        expect(TT_GRAPH_CLI("check", *path), 0, "cannot deadlock");
        if (strstr(*path, "/pipeline.json") || strstr(*path, "/llama-logits.json"))
            expect(TT_GRAPH_CLI("run", *path, "--verify"), 0, "matches the reference");
    }
    globfree(&found);
}

Test(cli, routes_round_what_is_disabled) {
    static const char logits[] = TT_SOURCE_DIR "/examples/models/llama-logits.json";
    expect(TT_GRAPH_CLI("compile", logits, "--disable-link", "0-1", "--disable-link", "2:14", "-o", "a.ttp"), 0,
           "of 17 Ethernet links");
    expect(TT_GRAPH_CLI("check", "a.ttp", "--disable-chip", "1"), 2, "--disable-chip needs the graph");
    expect(TT_GRAPH_CLI("check", logits, "--disable-link", "0-4,4-5"), 2, "cannot be reached");
}

Test(cli, runs_the_c_example) {
    expect(scratch_run(NULL, (const char *[]){TT_BIN_DIR "/example-join", NULL}), 0,
           "run 3: joined[5][7] = 1521, joined[5][39] = -1521\n");
}

Test(cli, gives_the_same_from_every_form_of_a_graph) {
    expect(TT_GRAPH_CLI("run", quickstart, "--output-dir", "want"), 0, "seeded random values for 'a', 'b'");
    expect(TT_GRAPH_CLI("convert", quickstart, "graph.xml"), 0, "");
    expect(TT_GRAPH_CLI("compile", "graph.xml", "-o", "graph.ttp"), 0, "wrote     graph.ttp");
    expect(TT_GRAPH_CLI("convert", "graph.ttp", "back.json"), 0, "");
    static const char *const forms[] = {"graph.xml", "graph.ttp", "back.json"};
    for (size_t i = 0; i < TT_COUNT(forms); i++) {
        expect(scratch_run(forms[i], (const char *[]){TT_CLI_PATH, "run", "-", "--output-dir", "deep/got/", NULL}), 0,
               "wrote     deep/got/result.npy");
        expect_file("deep/got/result.npy", scratch_read("want/result.npy"));
        cr_assert_eq(unlink("deep/got/result.npy"), 0);
    }
    expect(TT_GRAPH_CLI("run", "graph.ttp", "--machine", "N300", "--verify"), 0, "bit for bit");
    expect(TT_GRAPH_CLI("run", "graph.ttp", "--machine", "t3k"), 2, "already compiled for n300");
    expect(TT_GRAPH_CLI("run", "graph.ttp", "--no-fuse"), 2, "--no-fuse needs the graph");
    expect(TT_GRAPH_CLI("check", "graph.ttp", "--backend", "emu"), 2, "unknown back end 'emu'");
}

Test(cli, never_writes_over_what_it_has_read) {
    static const char descriptor[] = "arch: {0: blackhole}";
    static const char graph[] =
        "<graph machine='m.yaml'><input name='x' shape='4' dtype='uint8'/><output name='x'/></graph>";
    static const char *const rows[][2] = {
        {"compile", "-o"}, {"report", "-o"}, {"estimate", "--trace"}, {"estimate", "--noc-trace"}};
    scratch_write_text("g.xml", graph);
    scratch_write_text("m.yaml", descriptor);
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        const char *command = rows[i][0], *option = rows[i][1];
        expect(TT_GRAPH_CLI(command, "g.xml", option, "./g.xml"), 2, "would replace its own graph");
        expect(scratch_run("g.xml", (const char *[]){TT_CLI_PATH, command, "-", option, "g.xml", NULL}), 2,
               "would replace its own graph");
        expect(TT_GRAPH_CLI(command, "g.xml", option, "./m.yaml"), 2, "would replace its own cluster descriptor");
        expect(TT_GRAPH_CLI(command, "g.xml", option, "-"), 2, "stands only for standard input");
    }
    expect(TT_GRAPH_CLI("estimate", "g.xml", "--trace", "t", "--noc-trace", "t"), 2, "need a file each");
    expect_file("g.xml", (tt_bytes){graph, strlen(graph)});
    expect_file("m.yaml", (tt_bytes){descriptor, strlen(descriptor)});
    cr_expect_eq(scratch_count_files("."), 2);
}

Test(cli, a_program_needs_no_descriptor) {
    scratch_write_text("pair.yaml", "arch: {0: blackhole, 1: blackhole}\n"
                                    "ethernet_connections: [[{chip: 0, chan: 13}, {chip: 1, chan: 2}]]");
    expect(TT_GRAPH_CLI("compile", quickstart, "--machine", "pair.yaml", "-o", "p"), 0, "2 Blackhole chips");
    cr_assert_eq(unlink("pair.yaml"), 0);
    expect(TT_GRAPH_CLI("run", "p", "--verify"), 0, "1 of 1 Ethernet links");
}

Test(cli, takes_data_from_files_to_files) {
    scratch_write_text("g.xml", "<graph version='1'><input name='a=b' shape='2 2' dtype='bfloat16'/>"
                                "<input name='c' shape='2 1' dtype='bfloat16'/>"
                                "<node name='n' op='concat' inputs='a=b c' dim='1'/><output name='n'/></graph>");
    float a[] = {1, 2, 3, 4.001F}, want[] = {1, 2, -1, 3, 4, -2};
    cr_assert_null(tt_npy_save("a=.npy", &(tt_tensor_info){.rank = 2, .shape = {2, 2}}, &(tt_array){a, 4, TT_FLOAT32}));
    cr_assert_null(
        tt_npy_save("want", &(tt_tensor_info){.rank = 2, .shape = {2, 3}}, &(tt_array){want, 6, TT_FLOAT32}));
    static const char header[] = "{\"k\": {\"dtype\": \"I8\", \"shape\": [2, 1], \"data_offsets\": [0, 2]}}";
    const tt_bytes parts[] = {{&(uint64_t){sizeof header - 1}, 8}, {header, sizeof header - 1}, {"\xff\xfe", 2}};
    cr_assert_null(tt_file_replace("c.safetensors", parts, TT_COUNT(parts)));

    scratch_result result = TT_GRAPH_CLI("run", "g.xml", "--input", "a=b=a=.npy", "--input", "c=c.safetensors:k",
                                         "--output-dir", ".", "--dump-pages", "--verify");
    expect(result, 0, "wrote     ./n.npy");
    cr_expect_null(strstr(result.out, "random"));
    expect_file("n.npy", scratch_read("want"));
    expect_file("n.bin", (tt_bytes){(uint16_t[]){0x3f80, 0x4000, 0xbf80, 0x4040, 0x4080, 0xc000}, 12});
    expect(TT_GRAPH_CLI("run", "g.xml", "--input", "c=want"), 2,
           "input 'c': want: found the shape [2, 3], expected [2, 1]");
    expect(TT_GRAPH_CLI("run", "g.xml", "--input", "c=c.safetensors"), 2, "unknown key 'c'");
}

#define IN_AND_OUT(name)                                                                                               \
    "<input name='" name "' shape='4' dtype='uint8' memory_config='DRAM_MEMORY_CONFIG'/><output name='" name "'/>"

Test(cli, names_stay_inside_the_folder_and_apart) {
    scratch_write_text("g.xml",
                       "<graph version='1'><input name='x' shape='1 64' dtype='uint8'>"
                       "<memory_config memory_layout='HEIGHT_SHARDED' buffer_type='L1'>"
                       "<shard_spec grid='0 0 0 0' shape='1 64'/></memory_config></input><output name='x'/>" IN_AND_OUT(
                           "x.0-0") IN_AND_OUT("../x") IN_AND_OUT("..%2Fx") "</graph>");
    expect(TT_GRAPH_CLI("run", "g.xml", "--output-dir", "out", "--dump-pages"), 0, "out/..%252Fx.npy");
    cr_expect_eq(scratch_count_files("."), 2);
    cr_expect_eq(scratch_count_files("out"), 9);
    expect_file("out/x.0-0.bin", scratch_read("out/x.bin"));
    cr_expect_eq(scratch_read("out/x%2E0-0.bin").size, 4);
    cr_expect_eq(scratch_read("out/..%2Fx.npy").size, 128 + 4);
}

Test(cli, an_output_that_cannot_be_written_fails_the_run) {
    cr_assert_eq(mkdir("result.npy", 0700), 0);
    expect(TT_GRAPH_CLI("run", quickstart, "--output-dir", "."), 1, "./result.npy: cannot write");
}

/* The limit on a file's size stands for a full disk. */
Test(cli, a_full_disk_is_named_and_leaves_the_old_files) {
    const char *const rows[][5] = {{"run", quickstart, "--output-dir", ".", "result.npy"},
                                   {"compile", quickstart, "-o", "program", "program"},
                                   {"report", quickstart, "-o", "page.html", "page.html"},
                                   {"estimate", quickstart, "--trace", "timeline", "timeline"},
                                   {"convert", quickstart, "--", "g.xml", "g.xml"}};
    struct rlimit usual;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        scratch_write_text(rows[i][4], "old");
        cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){256, usual.rlim_max}), 0);
        const scratch_result result = TT_GRAPH_CLI(rows[i][0], rows[i][1], rows[i][2], rows[i][3]);
        cr_assert_eq(setrlimit(RLIMIT_FSIZE, &usual), 0);
        expect(result, i ? 2 : 1, tt_label_of("%s: cannot write: File too large", rows[i][4]).text);
        expect_file(rows[i][4], (tt_bytes){"old", 3});
        cr_expect_eq(scratch_count_files("."), i + 1);
    }
}

static const cJSON *member(const cJSON *object, const char *outer, const char *inner) {
    return cJSON_GetObjectItem(cJSON_GetObjectItem(object, outer), inner);
}

Test(cli, prints_json) {
    scratch_result result = TT_GRAPH_CLI("run", quickstart, "--json", "--verify", "--repeat", "3", "--threads", "2");
    cJSON *json = cJSON_ParseWithOpts(result.out, NULL, true);
    cr_assert(!result.status && cJSON_IsTrue(cJSON_GetObjectItem(json, "ok")), "%s%s", result.out, result.err);
    static const char *const phases[] = {"upload", "execute", "download"};
    for (size_t i = 0; i < TT_COUNT(phases); i++)
        cr_expect_gt(cJSON_GetNumberValue(member(json, "seconds", phases[i])), 0, "%s", phases[i]);
    cr_expect_eq(cJSON_GetNumberValue(member(cJSON_GetObjectItem(json, "verify"), "result", "pcc")), 1);
    cJSON_Delete(json);
    cr_expect(strstr(result.out, "\"outputs\":[{\"name\":\"result\",\"dtype\":\"bfloat16\",\"shape\":[1,1,256,96]}]"));
    cr_expect(strstr(TT_GRAPH_CLI("check", "absent", "--json").out, "{\"ok\":false,\"error\":\"absent: cannot read"));
}

Test(cli, answers) {
    static const struct {
        int status;
        const char *words, *line[8];
    } rows[] = {
        {0, "$ tt-graph run examples/", {"--help"}},
        {0, "tt-graph 0.", {"--version"}},
        {0, "--dump-pages", {"run", "--help"}},
        {0, "-o, --output FILE", {"help", "compile"}},
        {0, "bh-galaxy     Blackhole     32  8 x 4", {"machines"}},
        {0, "Ethernet 9 -> chip 1, Ethernet 1", {"machines", "n300"}},
        {0, "reshard", {"ops"}},
        {0, "groups", {"ops", "concat"}},
        {0, "groups", {"ops", "ttnn.concat"}},
        {2,
         "'arch'; expected JSON, which starts with { or [",
         {"run", TT_SOURCE_DIR "/tests/fuzz/seeds/descriptor/ring.yaml"}},
        {0, "cannot deadlock", {"check", quickstart, "--machine", "t3k"}},
        {2, "expected a command", {NULL}},
        {2, "did you mean 'run'", {"rnu"}},
        {2, "did you mean 'concat'", {"ops", "concta"}},
        {2, "did you mean '--verify'", {"run", quickstart, "--verfiy"}},
        {2, "check: unknown option '--verify'", {"check", quickstart, "--verify"}},
        {2, "unknown option '-o'", {"run", quickstart, "-o", "x"}},
        {2, "--verify takes no value", {"run", quickstart, "--verify=1"}},
        {2, "--machine needs a value", {"run", quickstart, "--machine"}},
        {2, "--output-dir needs a value", {"run", quickstart, "--output-dir", ""}},
        {2, "--threads: found '0'", {"run", quickstart, "--threads", "0"}},
        {2, "--shuffle: found '-1'", {"run", quickstart, "--shuffle", "-1"}},
        {2, "--repeat: found '2x'", {"run", quickstart, "--repeat", "2x"}},
        {2, "usage: tt-graph run FILE", {"run"}},
        {2, "usage: tt-graph compile GRAPH -o FILE", {"compile", quickstart}},
        {2, "unexpected argument 'more'", {"run", quickstart, "more"}},
        {2, "absent.json: cannot read", {"run", "absent.json"}},
        {2, "standard input: ", {"run", "-"}},
        {2, "unknown machine 'n30'", {"run", quickstart, "--machine", "n30"}},
        {2, "'result'", {"check", quickstart, "--machine", "n150"}},
        {2, "emulator", {"run", quickstart, "--backend", "emu"}},
        {2, "needs --output-dir", {"run", quickstart, "--dump-pages"}},
        {2, "cannot make the folder", {"run", quickstart, "--output-dir", quickstart}},
        {2, "expected NAME=FILE", {"run", quickstart, "--input", "a.npy"}},
        {2, "unknown input 'c'", {"run", quickstart, "--input", "c=c.npy"}},
        {2, "'a' is given two files", {"run", quickstart, "--input", "a=x", "--input", "a=y"}},
        {2, "input 'a': x: cannot read", {"run", quickstart, "--input", "a=x"}},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        const char *line[1 + TT_COUNT(rows[i].line)] = {TT_CLI_PATH};
        memcpy(line + 1, rows[i].line, sizeof rows[i].line);
        expect(scratch_run(NULL, line), rows[i].status, rows[i].words);
    }
}
