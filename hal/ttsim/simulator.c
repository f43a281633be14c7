#include "hal/ttsim/simulator.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hal/ttsim/requests.h"

extern const uint8_t tt_ttsim_host[], tt_ttsim_host_end[]; /* hal/ttsim/host/, as an executable */

/* ---- The end of the process ---- */

/* Returns its wait status, or 0 if another has taken that. */
static int end_process(tt_simulator *simulator) {
    int status = 0;
    if (simulator->process) {
        shutdown(simulator->socket, SHUT_RDWR); /* Unlike close, this also reaches copies that a fork has made. */
        TEMP_FAILURE_RETRY(waitpid(simulator->process, &status, 0));
        simulator->process = 0;
    }
    return status;
}

static void hear_last_words(tt_simulator *simulator) {
    const int status = end_process(simulator);
    char *words = simulator->last_words;
    const ssize_t size = pread(simulator->output, words, sizeof simulator->last_words - 1, 0);
    words[size > 0 ? size : 0] = '\0';
    words[strcspn(words, "\n")] = '\0';
    if (WIFSIGNALED(status))
        snprintf(words, sizeof simulator->last_words, "it was ended by signal %d", WTERMSIG(status));
    else if (!words[0])
        snprintf(words, sizeof simulator->last_words, "it ended with status %d", WEXITSTATUS(status));
}

static bool receive(tt_simulator *simulator, void *to, size_t bytes) {
    if (TEMP_FAILURE_RETRY(recv(simulator->socket, to, bytes, 0)) == (ssize_t)bytes)
        return true;
    hear_last_words(simulator);
    return false;
}

/* ---- The bus ---- */

static void flush(tt_simulator *simulator) {
    uint32_t size = simulator->used;
    simulator->used = 0;
    if (!size || !simulator->process)
        return;
    TEMP_FAILURE_RETRY(send(simulator->socket, &size, sizeof size, MSG_NOSIGNAL)); /* If it fails, so does the next. */
    if (!receive(simulator, &size, sizeof size))
        return;
    for (uint32_t at = 0; at < size;) {
        const tt_request *request = (const tt_request *)(simulator->shared + at);
        if (request->kind == TT_REQUEST_READ)
            memcpy(request->read_to, request->data, request->bytes);
        at += tt_request_bytes(request);
    }
}

static tt_request *append(tt_simulator *simulator, const tt_request *request) {
    if (simulator->used + tt_request_bytes(request) > TT_SHARED_BYTES)
        flush(simulator);
    tt_request *added = (tt_request *)(simulator->shared + simulator->used);
    *added = *request;
    simulator->used += tt_request_bytes(request);
    return added;
}

static void transfer(tt_bus *bus, tt_bus_address at, uint8_t *to, const uint8_t *from, uint32_t bytes) {
    for (uint32_t done = 0, size; done < bytes; done += size) {
        size = (uint32_t)tt_min(bytes - done, TT_SHARED_BYTES / 4);
        tt_request *request =
            append((tt_simulator *)bus, &(tt_request){from ? TT_REQUEST_WRITE : TT_REQUEST_READ, at.device, at.xy,
                                                      at.address + done, size, to ? to + done : NULL});
        if (from)
            memcpy(request->data, from + done, size);
    }
}

static void bus_read(tt_bus *bus, tt_bus_address from, void *to, uint32_t bytes) {
    transfer(bus, from, to, NULL, bytes);
}

static void bus_write(tt_bus *bus, tt_bus_address to, const void *from, uint32_t bytes) {
    transfer(bus, to, NULL, from, bytes);
}

static tt_status bus_wait(tt_bus *bus, uint32_t clocks) {
    tt_simulator *simulator = (tt_simulator *)bus;
    if (clocks)
        append(simulator, &(tt_request){.kind = TT_REQUEST_CLOCKS, .address = clocks});
    flush(simulator);
    return simulator->process ? TT_OK : tt_error(TT_RUN_FAILED, "ttsim has stopped: %s", simulator->last_words);
}

/* ---- Starting ----
 * The process is a program of its own, run from memory: a mere fork of a host with threads could not load a library. */

typedef struct child_files {
    int program, shared, socket;
} child_files;

/* Moves a descriptor above those that the child's are put at. -1 passes through. */
static int lifted(int file) {
    if (file < 0 || file > TT_SHARED_FILE)
        return file;
    const int copy = fcntl(file, F_DUPFD_CLOEXEC, TT_SHARED_FILE + 1);
    close(file);
    return copy;
}

static bool open_files(tt_simulator *simulator, child_files *child) {
    const size_t program_bytes = (size_t)(tt_ttsim_host_end - tt_ttsim_host);
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
        return false;
    simulator->socket = lifted(sockets[0]);
    child->socket = lifted(sockets[1]);
    simulator->output = lifted(memfd_create("ttsim-output", MFD_CLOEXEC));
    child->shared = lifted(memfd_create("ttsim-requests", MFD_CLOEXEC));
    child->program = lifted(memfd_create("tt-ttsim-host", MFD_CLOEXEC));
    if ((simulator->socket | child->socket | simulator->output | child->shared | child->program) < 0 ||
        write(child->program, tt_ttsim_host, program_bytes) != (ssize_t)program_bytes ||
        ftruncate(child->shared, TT_SHARED_BYTES))
        return false;
    simulator->shared = mmap(NULL, TT_SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, child->shared, 0);
    return simulator->shared != MAP_FAILED;
}

/* Returns an errno. */
static int spawn(tt_simulator *simulator, const child_files *child, const char *library, const char *setting) {
    const int files[] = {[STDIN_FILENO] = child->socket,
                         [STDOUT_FILENO] = simulator->output,
                         [STDERR_FILENO] = simulator->output,
                         [TT_SHARED_FILE] = child->shared};
    const char *arguments[] = {"tt-ttsim-host", library, NULL}, *environment[] = {setting, NULL};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int i = 0; !error && i < (int)TT_COUNT(files); i++)
        error = posix_spawn_file_actions_adddup2(&actions, files[i], i);
    pid_t process = 0;
    if (!error)
        error = posix_spawn(&process, tt_label_of("/proc/self/fd/%d", child->program).text, &actions, NULL,
                            (char *const *)arguments, (char *const *)environment);
    posix_spawn_file_actions_destroy(&actions);
    simulator->process = error ? 0 : process;
    return error;
}

static void close_file(int file) {
    if (file >= 0)
        close(file);
}

static void bus_close(tt_bus *bus) {
    tt_simulator *simulator = (tt_simulator *)bus;
    end_process(simulator);
    close_file(simulator->socket);
    close_file(simulator->output);
    if (simulator->shared != MAP_FAILED)
        munmap(simulator->shared, TT_SHARED_BYTES);
}

tt_status tt_simulator_start(tt_simulator *simulator, const char *library, const char *setting) {
    *simulator = (tt_simulator){.bus = {.read = bus_read, .write = bus_write, .wait = bus_wait, .close = bus_close},
                                .socket = -1,
                                .output = -1,
                                .shared = MAP_FAILED};
    child_files child = {-1, -1, -1};
    const int error = open_files(simulator, &child) ? spawn(simulator, &child, library, setting) : errno;
    close_file(child.program);
    close_file(child.shared);
    close_file(child.socket);
    if (!simulator->process)
        return tt_error(TT_UNAVAILABLE, "cannot start a process for ttsim: %s", strerror(error));
    tt_greeting greeting;
    if (!receive(simulator, &greeting, sizeof greeting))
        return tt_error(TT_UNAVAILABLE, "cannot start ttsim from %s: %s", library, simulator->last_words);
    simulator->bus.arch = greeting.blackhole ? TT_BLACKHOLE : TT_WORMHOLE;
    simulator->bus.devices = greeting.devices;
    return TT_OK;
}
