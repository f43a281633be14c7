/* Until a run is shared out, this costs one look at the environment: MPI is in a module that the command carries. */
#include "frontends/cli/launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* hal/ranks/mpi/, as a shared object; NULL in a build without MPI. */
extern const uint8_t tt_mpi_module[] __attribute__((weak)), tt_mpi_module_end[] __attribute__((weak));

static uint32_t setting(const char *name) {
    const char *value = getenv(name);
    return value ? (uint32_t)strtoul(value, NULL, 10) : 0;
}

static uint32_t rank_count(void) {
    return setting("OMPI_COMM_WORLD_SIZE");
}

static uint32_t own_rank(void) {
    return rank_count() > 1 ? setting("OMPI_COMM_WORLD_RANK") : 0;
}

bool cli_follows(void) {
    return own_rank();
}

uint32_t cli_rank_threads(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return 1;
    const uint64_t each = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) / tt_max(setting("OMPI_COMM_WORLD_LOCAL_SIZE"), 1);
    return (uint32_t)tt_max(tt_min(each, (uint64_t)CPU_COUNT(&allowed)), 1);
}

static tt_label rank_label(void) {
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    return tt_label_of("rank %u of %u, on %s", own_rank(), rank_count(), host);
}

/* Returns in a child, which does the work. The process that mpirun knows only waits, so that a rank that is killed, as
 * for its memory, is a failed run with a message. mpirun then ends the others. */
static tt_status supervise(void) {
    const pid_t parent = getpid(), child = fork();
    if (child < 0)
        return tt_error(TT_RUN_FAILED, "cannot start a process: %s", strerror(errno));
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(1);
        return TT_OK;
    }
    int ending = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &ending, 0));
    if (WIFSIGNALED(ending))
        fprintf(stderr, "tt-graph: %s: it died of signal %d (%s)\n", rank_label().text, WTERMSIG(ending),
                strsignal(WTERMSIG(ending)));
    _exit(WIFSIGNALED(ending) ? 1 : WEXITSTATUS(ending));
}

/* The file stays open, as the loader knows the module by its path. */
static tt_status open_transport(tt_transport *transport) {
    const ssize_t bytes = tt_mpi_module_end - tt_mpi_module;
    const int file = memfd_create("tt-graph-mpi", MFD_CLOEXEC);
    if (file < 0 || write(file, tt_mpi_module, (size_t)bytes) != bytes)
        return tt_error(TT_RUN_FAILED, "cannot load Open MPI: %s", strerror(errno));
    void *module = dlopen(tt_label_of("/proc/self/fd/%d", file).text, RTLD_NOW | RTLD_GLOBAL);
    __typeof__(tt_transport_open) *open = module ? dlsym(module, "tt_transport_open") : NULL;
    if (!open)
        return tt_error(TT_UNAVAILABLE, "cannot load Open MPI: %s", dlerror());
    return open(transport) ? TT_OK : tt_error(TT_UNAVAILABLE, "this Open MPI cannot be called from several threads");
}

tt_status cli_join_ranks(const cli_call *call, const tt_transport **ranks) {
    static tt_transport transport;
    const char *backend = call->options[CLI_BACKEND];
    *ranks = NULL;
    if (rank_count() < 2 || (backend && strcasecmp(backend, "emulator") != 0) || (!tt_mpi_module && cli_follows()))
        return TT_OK;
    if (!tt_mpi_module)
        return tt_error(TT_UNAVAILABLE,
                        "found %u ranks, but this tt-graph was built without MPI; run it without mpirun, or build it "
                        "where Open MPI is installed",
                        rank_count());
    tt_status status = supervise();
    if (!status)
        status = open_transport(&transport);
    if (!status)
        *ranks = &transport;
    return tt_status_wrap(status, "%s", rank_label().text);
}

void cli_leave_ranks(const tt_transport *ranks) {
    tt_order_all(ranks, TT_ORDER_END);
    if (ranks)
        ranks->close();
}

tt_status cli_follow(int argc, char **argv, cli_call *call) {
    if (argc < 2 || strcmp(argv[1], cli_run.name) != 0)
        return TT_OK;
    tt_status status = cli_parse(&cli_run, argc - 1, argv + 1, call);
    if (!status && !call->options[CLI_HELP])
        return cli_run.perform(call);
    tt_status_free(status); /* The leader has the same to say. */
    return TT_OK;
}
