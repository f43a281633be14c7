#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

TestSuite(file, .init = scratch_enter, .fini = scratch_leave);

static void expect_io(tt_status status, const char *message) {
    cr_expect_eq(tt_status_code(status), TT_IO);
    cr_expect_str_eq(tt_status_message(status), message);
    tt_status_free(status);
}

Test(file, writes_the_parts_in_order) {
    cr_assert_null(tt_file_replace("a", (tt_bytes[]){{"one ", 4}, {NULL, 0}, {"two", 3}}, 3));
    cr_expect_str_eq(scratch_read("a").data, "one two");
    cr_expect_eq(scratch_count_files("."), 1);
}

Test(file, a_failed_write_keeps_the_old_file_and_leaves_nothing) {
    scratch_write_text("a", "old");
    static const char large[4096];
    struct rlimit usual;
    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}), 0);
    tt_status status = tt_file_replace("a", &(tt_bytes){large, sizeof large}, 1);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &usual), 0);
    expect_io(status, "a: cannot write: File too large");
    cr_expect_str_eq(scratch_read("a").data, "old");
    cr_expect_eq(scratch_count_files("."), 1);
}

/* The signal for a file that is too large comes in the middle of the write. */
static void die(int number) {
    (void)number;
    raise(SIGKILL);
}

Test(file, a_killed_writer_keeps_the_old_file_and_leaves_nothing) {
    scratch_write_text("a", "old");
    const pid_t writer = fork();
    if (!writer) {
        static const char large[4096];
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
        _exit(!tt_file_replace("a", &(tt_bytes){large, sizeof large}, 1));
    }
    int ending = 0;
    cr_assert(waitpid(writer, &ending, 0) == writer && WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL);
    cr_expect_str_eq(scratch_read("a").data, "old");
    if (open(".", O_WRONLY | O_TMPFILE, 0600) < 0)
        cr_skip_test("this file system has no files without a name, so the draft is left");
    cr_expect_eq(scratch_count_files("."), 1);
}

Test(file, replacing_keeps_links_and_permissions) {
    scratch_write_text("a", "old");
    cr_assert(!chmod("a", 0600) && !symlink("a", "link"));
    scratch_write_text("link", "new");
    struct stat facts;
    cr_expect(!lstat("link", &facts) && S_ISLNK(facts.st_mode));
    cr_expect(!stat("a", &facts) && (facts.st_mode & 0777) == 0600);
    cr_expect_str_eq(scratch_read("a").data, "new");
}

Test(file, a_write_protected_file_is_kept) {
    enum { NOBODY = 65534 };
    const uid_t user = geteuid();
    scratch_write_text("a", "old");
    cr_assert(!chmod("a", 0444) && !chmod(".", 0777));
    if (!user && seteuid(NOBODY))
        cr_skip_test("root may write any file, and here it cannot become another user");
    tt_status status = tt_file_replace("a", &(tt_bytes){"new", 3}, 1);
    cr_assert_eq(seteuid(user), 0);
    expect_io(status, "a: cannot write: Permission denied");
    cr_expect_str_eq(scratch_read("a").data, "old");
}

Test(file, reads_pipes_and_empty_files) {
    int ends[2];
    cr_assert(!pipe(ends) && write(ends[1], "piped", 5) == 5 && !close(ends[1]));
    tt_file file;
    cr_assert_null(tt_file_read(ends[0], "pipe", 5, &file));
    cr_expect(file.size == 5 && !file.mapped && !memcmp(file.data, "piped", 5));
    tt_file_close(&file);
    scratch_write_text("empty", "");
    cr_expect_eq(scratch_read("empty").size, 0);
}

Test(file, errors_name_the_path) {
    tt_file file;
    scratch_write_text("a", "12345");
    expect_invalid(tt_file_open("a", 4, &file), "a: the file is larger than the limit of 4 B", "regular");
    expect_invalid(tt_file_open("/dev/zero", 1 << 20, &file), "limit of 1 MiB", "endless");
    expect_io(tt_file_open("b", 4, &file), "b: cannot read: No such file or directory");
    expect_io(tt_file_open(".", 4, &file), ".: cannot read: Is a directory");
    expect_io(tt_file_replace("b/c", NULL, 0), "b/c: cannot write: No such file or directory");
}
