#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"

static char own_folder[] = "/tmp/tt-graph-test-XXXXXX";
static tt_arena arena;

void scratch_enter(void) {
    cr_assert_not_null(mkdtemp(own_folder));
    cr_assert_eq(chdir(own_folder), 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

void scratch_leave(void) {
    tt_arena_release(&arena);
    nftw(own_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void scratch_write(const char *path, const void *bytes, size_t size) {
    tt_status status = tt_file_replace(path, &(tt_bytes){bytes, size}, 1);
    cr_assert_null(status, "%s", tt_status_message(status));
}

void scratch_write_text(const char *path, const char *text) {
    scratch_write(path, text, strlen(text));
}

tt_bytes scratch_read(const char *path) {
    tt_file file;
    tt_status status = tt_file_open(path, SIZE_MAX, &file);
    cr_assert_null(status, "%s", tt_status_message(status));
    void *copy = tt_arena_alloc(&arena, file.size + 1, 1);
    cr_assert_not_null(copy);
    tt_bytes bytes = {memcpy(copy, file.data, file.size), file.size};
    tt_file_close(&file);
    return bytes;
}

size_t scratch_count_files(const char *folder) {
    DIR *entries = opendir(folder);
    cr_assert_not_null(entries, "%s", folder);
    size_t count = 0;
    while (readdir(entries))
        count++;
    closedir(entries);
    return count - 2;
}

scratch_result scratch_run(const char *input, const char *const *words) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input ? input : "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "stdout", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    int ending = 0;
    cr_assert_eq(posix_spawn(&child, words[0], &actions, NULL, (char *const *)words, environ), 0, "%s", words[0]);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert_eq(waitpid(child, &ending, 0), child);
    scratch_result result = {WEXITSTATUS(ending), scratch_read("stdout").data, scratch_read("stderr").data};
    unlink("stdout");
    unlink("stderr");
    cr_assert(WIFEXITED(ending), "%s died of signal %d: %s", words[0], WTERMSIG(ending), result.err);
    return result;
}

void scratch_use_turkish(void) {
    if (access("/usr/share/i18n/locales/tr_TR", R_OK))
        cr_skip_test("the sources of locales are not installed");
    const char *make[] = {"/usr/bin/localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./tr_XX", NULL};
    cr_assert_eq(scratch_run(NULL, make).status, 0);
    cr_assert(!setenv("LOCPATH", ".", 1) && setlocale(LC_NUMERIC, "tr_XX") && setlocale(LC_CTYPE, "tr_XX"));
    cr_assert_str_eq(localeconv()->decimal_point, ",");
}
