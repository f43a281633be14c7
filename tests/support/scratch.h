/* A folder of its own for each test, and programs that are run in it. */
#ifndef TT_TESTS_SCRATCH_H
#define TT_TESTS_SCRATCH_H

#include "base/file.h"

/* A suite's .init and .fini: they make a new folder the working directory, and remove it. */
void scratch_enter(void);
void scratch_leave(void);

void scratch_write(const char *path, const void *bytes, size_t size);
void scratch_write_text(const char *path, const char *text);

/* NUL-terminated, and valid until scratch_leave. */
tt_bytes scratch_read(const char *path);

size_t scratch_count_files(const char *folder);

typedef struct scratch_result {
    int status;
    const char *out, *err; /* valid until scratch_leave */
} scratch_result;

/* `words` ends with NULL. `input` is the file for standard input, or NULL. The program must not die of a signal. */
scratch_result scratch_run(const char *input, const char *const *words);

/* Builds that locale and enters it, or skips the test. It has a decimal comma, and its I is not the capital of i. */
void scratch_use_turkish(void);

#define TT_GRAPH_CLI(...) scratch_run(NULL, (const char *[]){TT_CLI_PATH, __VA_ARGS__, NULL})

#endif
