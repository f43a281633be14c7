/* The command as users run it: one thread, beside two threads and two ranks of one thread. */
#include <cJSON.h>
#include <malloc.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/file.h"
#include "tests/bench/bench.h"

static const char mpirun[] = TT_SOURCE_DIR "/tests/ranks/mpirun";

typedef struct result {
    double milliseconds, mebibytes; /* of upload, execute and download; and the peak of the largest process */
} result;

static double total_seconds(const tt_file *output) {
    cJSON *json = cJSON_ParseWithLength(output->data, output->size);
    const cJSON *phase = NULL;
    double seconds = 0;
    cJSON_ArrayForEach (phase, cJSON_GetObjectItem(json, "seconds"))
        seconds += phase->valuedouble;
    cJSON_Delete(json);
    return seconds;
}

/* A child's peak starts as this process's, which other sections have raised. */
static void forget_peak_memory(void) {
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (!file || fputs("5", file) < 0 || fclose(file))
        bench_check(tt_error(TT_RUN_FAILED, "cannot reset the peak of memory"));
}

static result measure_once(const char *const *words) {
    int ends[2], ending = 0;
    pid_t child = 0;
    posix_spawn_file_actions_t actions;
    forget_peak_memory();
    if (pipe(ends) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) ||
        posix_spawn(&child, words[0], &actions, NULL, (char *const *)words, environ))
        bench_check(tt_error(TT_RUN_FAILED, "cannot start %s", words[0]));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    tt_file output;
    struct rusage usage = {0};
    bench_check(tt_file_read(ends[0], words[0], SIZE_MAX, &output));
    close(ends[0]);
    if (wait4(child, &ending, 0, &usage) < 0 || ending)
        bench_check(tt_error(TT_RUN_FAILED, "%s failed", words[0]));
    const result found = {1e3 * total_seconds(&output), (double)usage.ru_maxrss / KIB};
    tt_file_close(&output);
    return found;
}

/* The command uploads and downloads only a few times, however often it repeats. */
static result measure(const char *const *words) {
    result best = measure_once(words);
    for (int i = 1; i < 4; i++) {
        const result next = measure_once(words);
        best = next.milliseconds < best.milliseconds ? next : best;
    }
    return best;
}

#define RUN(threads) TT_CLI_PATH, "run", graph, "--json", "--threads", threads, "--repeat", repeat, NULL

static void compare(const char *name, const char *graph, const char *repeat) {
    const result one = measure((const char *[]){RUN("1")}), threads = measure((const char *[]){RUN("2")});
    printf("%-22s %10.3f %8.0f %10.3f %8.2f", name, one.milliseconds, one.mebibytes, threads.milliseconds,
           one.milliseconds / threads.milliseconds);
    if (TT_HAVE_MPI) {
        const result ranks = measure((const char *[]){mpirun, "-n", "2", RUN("1")});
        printf(" %10.3f %8.2f %7.0f%%", ranks.milliseconds, one.milliseconds / ranks.milliseconds,
               100 * ranks.mebibytes / one.mebibytes);
    }
    printf("%s\n", TT_HAVE_MPI ? "" : "   skipped: built without Open MPI");
}

void bench_ranks(void) {
    printf("%-22s %19s %19s %28s\n", "", "1 thread", "2 threads", "2 ranks");
    printf("%-22s %10s %8s %10s %8s %10s %8s %8s\n", "", "ms", "MiB", "ms", "speed", "ms", "speed", "memory");
    compare("Llama MLP, quarter", TT_SOURCE_DIR "/tests/ranks/llama-mlp-quarter.json", "10");
    compare("collectives, 64 chips", TT_SOURCE_DIR "/tests/ranks/galaxies.json", "40");
    compare("quick start", TT_SOURCE_DIR "/examples/quickstart.json", "2000");
}
