/* Each job is done again and again, with another of its allocations failing. It must say so or still give the right
 * result, and leave no memory and no file behind. */
#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frontends/host_array.h"
#include "hal/program_file.h"
#include "tests/faults/allocator.h"
#include "tests/support/judge.h"
#include "tests/support/must.h"
#include "tests/support/scratch.h"

#define SEEDS TT_SOURCE_DIR "/tests/fuzz/seeds/"

static void begin(void) {
    scratch_enter();
    stderr = tmpfile(); /* which libxml2 and igraph would print to; the sanitizers do not */
    cr_assert_not_null(stderr);
}

TestSuite(no_memory, .init = begin, .fini = scratch_leave);

/* What a job works on. A job writes its result, if it has one, to `result`. */
typedef struct subject {
    const char *path, *result;
    tt_graph *graph;
    tt_program *program;
    tt_compile_options options;
} subject;

typedef tt_status (*job)(const subject *it);

static bool holds(const char *path, tt_bytes wanted) {
    tt_file file;
    MUST(tt_file_open(path, SIZE_MAX, &file));
    const bool same = file.size == wanted.size && !memcmp(file.data, wanted.data, file.size);
    tt_file_close(&file);
    return same;
}

/* Returns how many sites failed that had not before. */
static size_t starve(job work, const subject *it, bool lasting) {
    MUST(work(it)); /* This also lets the libraries make what they keep for good. */
    const tt_bytes wanted = it->result ? scratch_read(it->result) : (tt_bytes){0};
    const size_t files = scratch_count_files(".");
    for (size_t sites = 0;; sites++) {
        allocator_arm(lasting);
        tt_status status = work(it);
        const tt_code code = tt_status_code(status);
        const tt_label message = tt_label_of("%s", tt_status_message(status));
        tt_status_free(status);
        const allocator_outcome outcome = allocator_disarm();
        cr_expect(code == TT_SUCCESS || (code == TT_NO_MEMORY && outcome.failed), "%s, site %zu: %s", it->path, sites,
                  message.text);
        cr_expect(outcome.kept <= 0, "%s, site %zu: %ld blocks are left", it->path, sites, outcome.kept);
        cr_assert(!it->result || holds(it->result, wanted), "%s, site %zu: %s differs", it->path, sites, it->result);
        cr_assert_eq(scratch_count_files("."), files, "%s, site %zu", it->path, sites);
        if (!outcome.failed)
            return sites;
    }
}

/* `prepare` may be NULL. */
static void starve_all(const char *pattern, const char *result, void (*prepare)(subject *it), job work) {
    glob_t found;
    cr_assert_eq(glob(pattern, GLOB_BRACE, NULL, &found), 0, "%s", pattern);
    for (int lasting = 0; lasting < 2; lasting++) {
        size_t sites = 0;
        allocator_forget_sites();
        for (size_t i = 0; i < found.gl_pathc; i++) {
            subject it = {found.gl_pathv[i], result};
            if (prepare)
                prepare(&it);
            sites += starve(work, &it, lasting);
            tt_program_free(it.program);
            tt_graph_free(it.graph);
        }
        cr_expect_gt(sites, 2, "%s", pattern);
        cr_log_info("%s: %zu sites", pattern, sites);
    }
    globfree(&found);
    cr_expect_eq(ftell(stderr), 0, "something was printed");
}

#define GRAPHS SEEDS "json/*.json"

static void with_graph(subject *it) {
    MUST(tt_graph_load(it->path, &it->graph));
}

static void with_baseline(subject *it) {
    with_graph(it);
    it->options.no_fuse = true;
}

static void with_program(subject *it) {
    with_graph(it);
    MUST(tt_compile(it->graph, NULL, &it->program));
    MUST(tt_program_save(it->program, "program"));
}

static void with_xml(subject *it) {
    with_graph(it);
    it->path = "graph.xml";
    MUST(tt_graph_save(it->graph, it->path));
}

static tt_status convert(const subject *it) {
    tt_graph *graph = NULL;
    TT_TRY(tt_graph_load(it->path, &graph));
    tt_status status = tt_graph_save(graph, it->result);
    tt_graph_free(graph);
    return status;
}

Test(no_memory, reading_and_writing_graphs) {
    starve_all(GRAPHS, "result.xml", NULL, convert);
    starve_all(GRAPHS, "result.dot", NULL, convert);
    starve_all(GRAPHS, "result.json", with_xml, convert);
}

static tt_status compile(const subject *it) {
    tt_program *program = NULL;
    TT_TRY(tt_compile(it->graph, &it->options, &program));
    tt_status status = tt_program_save(program, it->result);
    tt_program_free(program);
    return status;
}

Test(no_memory, compiling) {
    starve_all(GRAPHS, "result", with_graph, compile);
}

Test(no_memory, compiling_the_baseline) {
    starve_all(SEEDS "json/{moves,send}.json", "result", with_baseline, compile);
}

static tt_status keep_text(const subject *it, tt_status status, char *const *text) {
    if (!status)
        status = tt_file_replace(it->result, &(tt_bytes){*text, strlen(*text)}, 1);
    free(*text);
    return status;
}

static tt_status disassemble(const subject *it) {
    tt_program *program = NULL;
    char *text = NULL;
    TT_TRY(tt_program_load("program", &program));
    tt_status status = tt_program_describe(program, TT_DISASSEMBLY, &text);
    tt_program_free(program);
    return keep_text(it, status, &text);
}

Test(no_memory, loading_programs) {
    starve_all(GRAPHS, "result", with_program, disassemble);
}

static tt_status estimate(const subject *it) {
    tt_estimate *made = NULL;
    char *text = NULL;
    TT_TRY(tt_program_estimate(it->program, &(tt_estimate_options){"trace", "timeline"}, &made));
    tt_status status = tt_program_report(it->program, "page");
    if (!status)
        status = tt_estimate_describe(made, &text);
    tt_estimate_free(made);
    return keep_text(it, status, &text);
}

Test(no_memory, estimating) {
    starve_all(SEEDS "json/{send,maths}.json", "result", with_program, estimate);
}

static tt_status run(const subject *it) {
    TT_TRY(judge_program(it->program, &(tt_run_options){.threads = 2}));
    return judge_program(it->program, &(tt_run_options){.threads = 1, .shuffle = true});
}

Test(no_memory, running) {
    starve_all(GRAPHS, NULL, with_program, run);
}

static tt_status find_machine(const subject *it) {
    tt_arena arena = {0};
    tt_machine machine;
    tt_status status = tt_machine_find(it->path, &arena, &machine);
    tt_arena_release(&arena);
    return status;
}

Test(no_memory, reading_descriptors) {
    starve_all(SEEDS "descriptor/*", NULL, NULL, find_machine);
}

static tt_status replay(const subject *it) {
    tt_replay result;
    TT_TRY(tt_trace_replay(it->path, NULL, &result));
    return tt_file_replace(it->result, &(tt_bytes){&result, sizeof result}, 1);
}

Test(no_memory, replaying) {
    starve_all(SEEDS "trace/*", "result", NULL, replay);
}

static tt_status copy_array(const subject *it) {
    const tt_tensor_info tensor = {.name = "a", .dtype = TT_INT32, .rank = 1, .shape = {2}, .count = 2};
    tt_array *array = NULL;
    TT_TRY(tt_array_load(it->path, &tensor, &array));
    tt_status status = tt_npy_save(it->result, &tensor, array);
    tt_array_free(array);
    return status;
}

Test(no_memory, reading_and_writing_data) {
    static const char header[] = "{\"a\": {\"dtype\": \"U8\", \"shape\": [2], \"data_offsets\": [0, 2]}}";
    const tt_bytes parts[] = {{&(uint64_t){sizeof header - 1}, 8}, {header, sizeof header - 1}, {"ab", 2}};
    MUST(tt_file_replace("a.safetensors", parts, TT_COUNT(parts)));
    starve_all("a.safetensors", "a.npy", NULL, copy_array);
    starve_all("a.npy", "b.npy", NULL, copy_array);
}
