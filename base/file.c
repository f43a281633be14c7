#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { LARGE_FILE = 1 << 20 };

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
    if (file->mapped)
        munmap((void *)file->data, file->size);
    else
        free((void *)file->data);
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

static tt_status write_and_close(int descriptor, const char *path, const tt_bytes *parts, size_t count) {
    tt_status status = TT_OK;
    for (size_t i = 0; i < count && !status; i++)
        if (!write_all(descriptor, parts[i]))
            status = system_error(path, "write");
    if (close(descriptor) && !status)
        status = system_error(path, "write");
    return status;
}

/* A new file in the folder of `target`. Unlike mkstemp, this leaves its permissions to the umask. */
static int create_draft(const char *target, tt_text *draft) {
    static atomic_uint serial;
    const char *slash = strrchr(target, '/');
    int descriptor = -1;
    do {
        draft->size = 0;
        tt_text_print(draft, "%.*s.tt-graph-%d-%u", slash ? (int)(slash + 1 - target) : 0, target, getpid(), serial++);
        errno = ENOMEM;
        if (!draft->failed)
            descriptor = open(draft->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

/* Writing into blocks that are already allotted is faster. Where that cannot be done, the writes will tell. */
static void reserve(int descriptor, const tt_bytes *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    if (size >= LARGE_FILE)
        (void)fallocate(descriptor, 0, 0, (off_t)size);
}

static tt_status replace(const char *path, const char *target, const struct stat *old, const tt_bytes *parts,
                         size_t count) {
    tt_text draft = {0};
    int descriptor = create_draft(target, &draft);
    tt_status status = descriptor < 0 ? system_error(path, "write") : TT_OK;
    if (!status) {
        if (old)
            (void)fchmod(descriptor, old->st_mode & 0777); /* Some file systems have no permissions to keep. */
        reserve(descriptor, parts, count);
        status = write_and_close(descriptor, path, parts, count);
        if (!status && rename(draft.data, target))
            status = system_error(path, "write");
        if (status)
            unlink(draft.data);
    }
    tt_text_free(&draft);
    return status;
}

tt_status tt_file_replace(const char *path, const tt_bytes *parts, size_t count) {
    struct stat old;
    if (stat(path, &old))
        return replace(path, path, NULL, parts, count);
    if (!S_ISREG(old.st_mode)) { /* A pipe or a device has no contents to lose, and must stay what it is. */
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? system_error(path, "write") : write_and_close(descriptor, path, parts, count);
    }
    char *target = realpath(path, NULL); /* A symbolic link stays one. */
    tt_status status = target ? replace(path, target, &old, parts, count) : system_error(path, "write");
    free(target);
    return status;
}
