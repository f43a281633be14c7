/* The command under mpirun, beside a single process. */
#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "frontends/host_array.h"
#include "tests/support/scratch.h"

#define IN_SOURCE(path) (TT_SOURCE_DIR "/" path)
#define RANKS(count, ...) scratch_run(NULL, (const char *[]){mpirun, "-n", count, __VA_ARGS__, NULL})

static const char mpirun[] = TT_SOURCE_DIR "/tests/ranks/mpirun", mesh[] = TT_SOURCE_DIR "/tests/ranks/mesh.json",
                  quickstart[] = TT_SOURCE_DIR "/examples/quickstart.json", cli[] = TT_CLI_PATH,
                  faults[] = TT_BIN_DIR "/tt-graph-faults";

static void enter(void) {
    scratch_enter();
    if (!TT_HAVE_MPI)
        cr_skip_test("built without Open MPI");
    setenv("MPIEXEC_TIMEOUT", "240", 1); /* A hang is then a failure. */
}

TestSuite(ranks, .init = enter, .fini = scratch_leave);

static void expect_same_summary(scratch_result one, scratch_result many, const char *why) {
    cr_assert(!one.status && !many.status && !*many.err, "%s: exit %d: %s%s", why, many.status, one.err, many.err);
    const char *a = strstr(one.out, "host time"), *b = strstr(many.out, "host time");
    cr_assert(a && b, "%s: %s", why, many.out);
    cr_expect(a - one.out == b - many.out && !memcmp(one.out, many.out, (size_t)(a - one.out)) &&
                  !strcmp(strchr(a, '\n'), strchr(b, '\n')),
              "%s:\n%s\nexpected:\n%s", why, many.out, one.out);
}

/* `options` has three words. */
static void expect_same_run(const char *count, const char *graph, const char *const *options) {
#define WORDS "run", graph, "--output-dir=out", "--dump-pages", "--verify", options[0], options[1], options[2]
    const scratch_result one = TT_GRAPH_CLI(WORDS);
    glob_t files;
    cr_assert_eq(glob("out/*", 0, NULL, &files), 0, "%s: %s", graph, one.err);
    tt_bytes *wanted = calloc(files.gl_pathc, sizeof *wanted);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        wanted[i] = scratch_read(files.gl_pathv[i]);
        remove(files.gl_pathv[i]);
    }
    expect_same_summary(one, RANKS(count, cli, WORDS), graph);
    cr_expect_eq(scratch_count_files("out"), files.gl_pathc);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const tt_bytes got = scratch_read(files.gl_pathv[i]);
        cr_expect(got.size == wanted[i].size && !memcmp(got.data, wanted[i].data, got.size), "%s with %s ranks: %s",
                  graph, count, files.gl_pathv[i]);
        remove(files.gl_pathv[i]);
    }
    free(wanted);
    globfree(&files);
}

Test(ranks, give_the_files_and_summary_of_one_process) {
    static const struct {
        const char *count, *graph, *options[3];
    } rows[] = {
        {"2", mesh, {"--repeat=8"}},
        {"4", mesh, {"--threads=2", "--repeat=2"}},
        {"3", mesh, {"--shuffle=7", "--no-fuse"}},
        {"4", quickstart, {"--repeat=2"}},                       /* more ranks than chips */
        {"2", IN_SOURCE("examples/concat-shards.json"), {NULL}}, /* one chip */
        {"4", IN_SOURCE("tests/cases/core/multicast-t3k.json"), {NULL}},
        {"4", IN_SOURCE("tests/cases/core/send-galaxy-0-to-31.json"), {NULL}}, /* ranks that only forward */
        {"4", IN_SOURCE("tests/ranks/galaxies.json"), {NULL}},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_same_run(rows[i].count, rows[i].graph, rows[i].options);
}

Test(ranks, work_over_tcp_as_between_hosts) {
    setenv("OMPI_MCA_btl", "self,tcp", 1);
    expect_same_run("2", mesh, (const char *[3]){"--repeat=2"});
}

static void save_npy(const char *path, const char *type, bool column_major, const char *shape, tt_bytes data) {
    const tt_label header = tt_label_of("{'descr': '%s', 'fortran_order': %s, 'shape': (%s)}", type,
                                        column_major ? "True" : "False", shape);
    const uint16_t length = (uint16_t)strlen(header.text);
    const tt_bytes parts[] = {{"\x93NUMPY\1\0", 8}, {&length, sizeof length}, {header.text, length}, data};
    cr_assert_null(tt_file_replace(path, parts, TT_COUNT(parts)));
}

enum { IDS = 3 * 6 * 28 };

Test(ranks, read_their_parts_of_data_files) {
    static int64_t ids[IDS];
    static double x[66 * 256];
    static float large[1024 * 1024];
    for (size_t i = 0; i < TT_COUNT(large); i++) {
        ids[i % IDS] = (int64_t)(i % 251);
        x[i % TT_COUNT(x)] = (double)(i % 1009) / 1009;
        large[i] = (float)i;
    }
    save_npy("ids.npy", "<i8", true, "3, 6, 28", (tt_bytes){ids, sizeof ids});
    save_npy("x.npy", "<f8", false, "66, 256", (tt_bytes){x, sizeof x});
    save_npy("large.npy", "<f4", false, "1024, 1024", (tt_bytes){large, sizeof large});
    expect_same_run("4", mesh, (const char *[]){"--input=ids=ids.npy", "--input=x=x.npy", "--input=large=large.npy"});
}

static void expect_one_error(scratch_result result, int status, const char *words) {
    const char *first = strstr(result.err, "tt-graph: ");
    cr_expect(result.status == status && first && strstr(first, words) && !strstr(first + 1, "tt-graph: "),
              "expected exit %d and '%s' once; found exit %d:\n%s", status, words, result.status, result.err);
}

Test(ranks, an_error_ends_the_job_with_one_message) {
    static int64_t ids[IDS] = {[IDS - 1] = 256};
    save_npy("ids.npy", "<i8", false, "3, 6, 28", (tt_bytes){ids, sizeof ids});
    scratch_write_text("file", "");
    static const char *const rows[][3] = {
        {"absent.json", "--verify", "absent.json: cannot read"},
        {mesh, "--verfy", "did you mean '--verify'"},
        {mesh, "--input=x=absent.npy", "tt-graph: input 'x': absent.npy: cannot read"},
        {mesh, "--output-dir=file", "cannot make the folder"},
        {mesh, "--input=ids=ids.npy", "input 'ids': ids.npy: element 503: found 256"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        expect_one_error(RANKS("3", cli, "run", rows[i][0], rows[i][1]), 2, rows[i][2]);
    expect_one_error(
        RANKS("1", cli, "run", mesh, "--output-dir=out", ":", "-n", "1", cli, "run", mesh, "--input=x=absent.npy"), 2,
        "rank 1: input 'x': absent.npy");
    cr_expect_eq(scratch_count_files("out"), 0);
}

Test(ranks, a_dead_rank_ends_the_job_with_one_message) {
#define ENDLESS cli, "run", quickstart, "--repeat=4000000000", "--output-dir=out"
    const scratch_result result = RANKS("1", ENDLESS, ":", "-n", "1", "prlimit", "--cpu=1", ENDLESS);
    expect_one_error(result, 1, "rank 1 of 2");
    cr_expect(strstr(result.err, "died of signal 9"), "%s", result.err);
}

Test(ranks, a_stuck_run_is_reported_as_by_one_process) {
    const scratch_result one = RANKS("1", faults, "stuck");
    cr_assert(strstr(one.out, "deadlock: no lane can go on\n  chip "), "%s%s", one.out, one.err);
    cr_expect_str_eq(RANKS("2", faults, "stuck").out, one.out);
    cr_expect_str_eq(RANKS("4", faults, "stuck", "5").out, one.out);
}

Test(ranks, a_failure_within_a_run_stops_the_others) {
    const scratch_result result = RANKS("2", faults, "stopped");
    cr_expect_str_eq(result.out, "rank 1: stopped while running\nsuccess\n");
}

Test(ranks, other_commands_do_their_work_once) {
    cr_expect_str_eq(RANKS("3", cli, "check", mesh).out, TT_GRAPH_CLI("check", mesh).out);
    cr_expect_str_eq(RANKS("2", cli, "run", "--help").out, TT_GRAPH_CLI("run", "--help").out);
    expect_one_error(RANKS("2", cli, "rnu"), 2, "did you mean 'run'");
}

Test(ranks, only_the_leader_needs_the_graph) {
    const scratch_result result =
        scratch_run(quickstart, (const char *[]){mpirun, "-n", "2", cli, "run", "-", "--verify", "--json", NULL});
    cr_expect(!result.status && strstr(result.out, "\"rank_of_chip\":[0,1]") && strstr(result.out, "bit for bit"),
              "%s%s", result.out, result.err);
}
