/* Whole files. Errors are TT_IO, or TT_INVALID past the size limit, and name the path. */
#ifndef TT_BASE_FILE_H
#define TT_BASE_FILE_H

#include "base/status.h"

typedef struct tt_file {
    const char *data; /* not NUL-terminated; aligned for any type */
    size_t size;
    bool mapped;
} tt_file;

/* Maps a regular file, and reads anything else (a pipe) to its end. */
tt_status tt_file_open(const char *path, size_t most_bytes, tt_file *file);
tt_status tt_file_read(int descriptor, const char *path, size_t most_bytes, tt_file *file); /* of one that is open */
void tt_file_close(tt_file *file);

typedef struct tt_bytes {
    const void *data;
    size_t size;
} tt_bytes;

/* Writes the parts one after another. The file is replaced whole or not at all, even if the process is killed or
 * the power fails. One that replaces nothing is not flushed to the disk. */
tt_status tt_file_replace(const char *path, const tt_bytes *parts, size_t count);

#endif
