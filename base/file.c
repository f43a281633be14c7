#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { LARGE_FILE = 1 << 20, SMALLEST_PAGE = 4096 };

static tt_status system_error(const char *path, const char *action) {
    char room[128];
    if (errno == ENOMEM)
        return tt_no_memory();
    return tt_error(TT_IO, "%s: cannot %s: %s", path, action, strerror_r(errno, room, sizeof room));
}

static tt_status too_large(const char *path, size_t most_bytes) {
    return tt_error(TT_INVALID, "%s: the file is larger than the limit of %s", path, tt_bytes_label(most_bytes).text);
}

static tt_status read_to_end(int descriptor, const char *path, size_t most_bytes, tt_text *text) {
    char block[16 << 10];
    for (;;) {
        ssize_t size = read(descriptor, block, sizeof block);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return system_error(path, "read");
        if ((size_t)size > most_bytes - text->size)
            return too_large(path, most_bytes);
        tt_text_append(text, block, (size_t)size);
        if (text->failed)
            return tt_no_memory();
        if (!size)
            return TT_OK;
    }
}

tt_status tt_file_read(int descriptor, const char *path, size_t most_bytes, tt_file *file) {
    struct stat facts;
    if (fstat(descriptor, &facts))
        return system_error(path, "read");
    if (S_ISREG(facts.st_mode) && facts.st_size && lseek(descriptor, 0, SEEK_CUR) == 0) {
        size_t size = (size_t)facts.st_size;
        if (size > most_bytes)
            return too_large(path, most_bytes);
        void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (data == MAP_FAILED)
            return system_error(path, "read");
        ASAN_POISON_MEMORY_REGION((char *)data + size, -size % SMALLEST_PAGE);
        *file = (tt_file){data, size, true};
        return TT_OK;
    }
    tt_text text = {0};
    tt_status status = read_to_end(descriptor, path, most_bytes, &text);
    if (status)
        tt_text_free(&text);
    else
        *file = (tt_file){text.data, text.size, false};
    return status;
}

tt_status tt_file_open(const char *path, size_t most_bytes, tt_file *file) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return system_error(path, "read");
    tt_status status = tt_file_read(descriptor, path, most_bytes, file);
    close(descriptor);
    return status;
}

void tt_file_close(tt_file *file) {
    if (file->mapped) {
        ASAN_UNPOISON_MEMORY_REGION(file->data, file->size + -file->size % SMALLEST_PAGE);
        munmap((void *)file->data, file->size);
    } else {
        free((void *)file->data);
    }
    *file = (tt_file){0};
}

/* On failure errno says why. */
static bool write_all(int descriptor, tt_bytes part) {
    for (size_t done = 0; done < part.size;) {
        ssize_t size = write(descriptor, (const char *)part.data + done, part.size - done);
        if (size < 0 && errno != EINTR)
            return false;
        done += size < 0 ? 0 : (size_t)size;
    }
    return true;
}

static tt_status write_parts(int descriptor, const char *path, const tt_bytes *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!write_all(descriptor, parts[i]))
            return system_error(path, "write");
    return TT_OK;
}

/* Some file systems tell of a failed write only now. An earlier failure passes through. */
static tt_status close_written(int descriptor, const char *path, tt_status status) {
    return close(descriptor) && !status ? system_error(path, "write") : status;
}

/* A new file beside the one that it will replace. Where the file system allows, it has no name until it is whole, so
 * that a killed process leaves nothing behind. */
typedef struct draft {
    int descriptor;
    bool named;
    tt_text path;
    size_t folder_bytes; /* of the path */
} draft;

/* Gives the draft a name that is free, and makes its file if it has none. On failure errno says why. Unlike mkstemp,
 * this leaves its permissions to the umask. */
static bool name_draft(draft *d) {
    static atomic_uint serial;
    const tt_label unnamed = tt_label_of("/proc/self/fd/%d", d->descriptor);
    do {
        d->path.size = d->folder_bytes;
        tt_text_print(&d->path, ".tt-graph-%d-%u", getpid(), serial++);
        errno = ENOMEM;
        if (d->path.failed)
            return false;
        if (d->descriptor >= 0) {
            d->named = !linkat(AT_FDCWD, unnamed.text, AT_FDCWD, d->path.data, AT_SYMLINK_FOLLOW);
        } else {
            d->descriptor = open(d->path.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            d->named = d->descriptor >= 0;
        }
    } while (!d->named && errno == EEXIST);
    return d->named;
}

static bool open_draft(const char *target, draft *d) {
    const char *slash = strrchr(target, '/');
    *d = (draft){.descriptor = -1, .folder_bytes = slash ? (size_t)(slash + 1 - target) : 0};
    tt_text_append(&d->path, target, d->folder_bytes);
    if (!d->path.failed && !access("/proc/self/fd", F_OK))
        d->descriptor = open(slash ? d->path.data : ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    return d->descriptor >= 0 || name_draft(d);
}

/* Writing into blocks that are already allotted is faster. Where that cannot be done, the writes will tell. */
static void reserve(int descriptor, const tt_bytes *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    if (size >= LARGE_FILE)
        (void)fallocate(descriptor, 0, 0, (off_t)size);
}

static tt_status fill_draft(draft *d, const char *path, const struct stat *old, const tt_bytes *parts, size_t count) {
    if (old)
        (void)fchmod(d->descriptor, old->st_mode & 0777); /* Some file systems have no permissions to keep. */
    reserve(d->descriptor, parts, count);
    TT_TRY(write_parts(d->descriptor, path, parts, count));
    if (old && fdatasync(d->descriptor)) /* Or the new name could reach the disk before the new bytes do. */
        return system_error(path, "write");
    return d->named || name_draft(d) ? TT_OK : system_error(path, "write");
}

static tt_status replace(const char *path, const char *target, const struct stat *old, const tt_bytes *parts,
                         size_t count) {
    draft d;
    tt_status status = open_draft(target, &d)
                           ? close_written(d.descriptor, path, fill_draft(&d, path, old, parts, count))
                           : system_error(path, "write");
    if (!status && rename(d.path.data, target))
        status = system_error(path, "write");
    if (status && d.named)
        unlink(d.path.data);
    tt_text_free(&d.path);
    return status;
}

tt_status tt_file_replace(const char *path, const tt_bytes *parts, size_t count) {
    struct stat old;
    if (stat(path, &old))
        return replace(path, path, NULL, parts, count);
    if (!S_ISREG(old.st_mode)) { /* A pipe or a device has no contents to lose, and must stay what it is. */
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? system_error(path, "write")
                              : close_written(descriptor, path, write_parts(descriptor, path, parts, count));
    }
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS)) /* Renaming would pass over its write protection. */
        return system_error(path, "write");
    char *target = realpath(path, NULL); /* A symbolic link stays one. */
    tt_status status = target ? replace(path, target, &old, parts, count) : system_error(path, "write");
    free(target);
    return status;
}
