/* A program on a back end. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/suggest.h"
#include "base/words.h"
#include "hal/access.h"
#include "hal/arrays.h"
#include "hal/host_moves.h"
#include "hal/pages.h"
#include "hal/ranks/share.h"

enum { MOST_THREADS = 1024 };

/* An output's port on another rank. These are downloaded one at a time. */
typedef struct visiting_port {
    const tt_port *port;
    tt_host_moves downloads;
} visiting_port;

struct tt_runner {
    tt_arena arena;
    tt_load load;
    const tt_backend *backend;
    void *device;
    tt_host_moves uploads, downloads;
    TT_VECTOR(visiting_port) visitors;
    bool *overwritten; /* for each input: whether a run reuses its place */
    tt_array *inputs;  /* the caller's, `unchanged` only where the upload can really be left out */
    bool has_results;
};

static tt_status start_threads(tt_load *load) {
    uint32_t *threads = &load->options.threads;
    cpu_set_t allowed;
    if (*threads > MOST_THREADS)
        return tt_error(TT_INVALID, "%u threads; expected at most %d", *threads, MOST_THREADS);
    if (!*threads)
        *threads = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (uint32_t)CPU_COUNT(&allowed);
    return tt_team_open(*threads, &load->team);
}

static tt_status choose_numerics(tt_load *load, const tt_backend *backend) {
    static const char *const names[] = {"ieee", "device"};
    const char *name = load->options.numerics;
    load->options.numerics = NULL; /* The caller's string need not outlive the call. */
    load->device_numerics = name && tt_same_word(name, strlen(name), names[1]);
    if (!name || load->device_numerics)
        return TT_OK;
    if (!tt_same_word(name, strlen(name), names[0]))
        return tt_unknown_word("numerics", name, names, sizeof names / sizeof *names);
    if (backend != &tt_emulator_backend)
        return tt_error(TT_INVALID, "only the emulator has ieee numerics, and the back end is %s", backend->name);
    return TT_OK;
}

static tt_status find_overwritten(tt_runner *runner, tt_arena *scratch) {
    const tt_program *program = runner->load.program;
    tt_residences residences;
    bool *replaced = NULL;
    TT_TRY(tt_residences_find(program, scratch, &residences));
    TT_NEW(scratch, replaced, residences.count);
    for (uint32_t i = 0; i < residences.count; i++)
        TT_EACH (predecessor, residences.predecessors[i])
            replaced[*predecessor] = true;
    bool *overwritten = NULL;
    TT_NEW(&runner->arena, overwritten, program->input_tensors.count);
    TT_EACH (port, program->inputs)
        overwritten[port->tensor] |= replaced[tt_residence(&residences, port->buffer, port->chip)];
    runner->overwritten = overwritten;
    return TT_OK;
}

static tt_status choose_uploads(tt_runner *runner, const tt_array *inputs) {
    for (size_t i = 0; i < runner->load.program->input_tensors.count; i++) {
        const bool may_stay = inputs[i].unchanged && runner->has_results;
        if (may_stay && !runner->overwritten) {
            tt_arena scratch = {0};
            tt_status status = find_overwritten(runner, &scratch);
            tt_arena_release(&scratch);
            TT_TRY(status);
        }
        runner->inputs[i] = inputs[i];
        runner->inputs[i].unchanged = may_stay && runner->overwritten && !runner->overwritten[i];
    }
    return TT_OK;
}

static tt_status add_download(tt_runner *runner, const tt_port *port) {
    tt_host_moves *moves = &runner->downloads;
    if (!tt_share_has(runner->load.share, port->chip) && port->moves.count) {
        TT_PUSH(&runner->arena, runner->visitors, (visiting_port){port, {&runner->load}});
        moves = &runner->visitors.items[runner->visitors.count - 1].downloads;
    }
    return tt_host_moves_add(moves, &runner->arena, port, port->moves, port->tensor);
}

static tt_status open_runner(tt_runner *runner) {
    tt_load *load = &runner->load;
    const tt_program *program = load->program;
    if (load->options.port && load->options.backend)
        return tt_error(TT_INVALID, "found both a back end and a device port; expected one");
    TT_TRY(tt_backend_find(load->options.backend, &runner->backend));
    if (load->options.port)
        runner->backend = &tt_port_backend;
    load->options.backend = runner->backend->name;
    if (load->options.shuffle && runner->backend != &tt_emulator_backend)
        return tt_error(TT_INVALID, "only the emulator can shuffle, and the back end is %s", runner->backend->name);
    TT_TRY(choose_numerics(load, runner->backend));
    TT_TRY(start_threads(load));
    TT_TRY(tt_image_build(program, &runner->arena, &load->image));
    TT_TRY(
        tt_memory_open(program, &load->image, load->share ? &load->share->chips : NULL, &runner->arena, &load->memory));
    TT_NEW(&runner->arena, runner->inputs, program->input_tensors.count);
    runner->uploads.load = runner->downloads.load = load;
    TT_EACH (port, program->inputs)
        TT_TRY(tt_host_moves_add(&runner->uploads, &runner->arena, port, port->moves, port->tensor));
    TT_EACH (port, program->outputs)
        TT_TRY(add_download(runner, port));
    tt_host_moves_sort(&runner->uploads);
    tt_host_moves_sort(&runner->downloads);
    return runner->backend->open(load, &runner->device);
}

static tt_status make_runner(const tt_program *program, const tt_share *share, const tt_run_options *options,
                             tt_runner **runner) {
    tt_runner *made = calloc(1, sizeof *made);
    if (!made)
        return tt_no_memory();
    made->load.program = program;
    made->load.share = share;
    if (options)
        made->load.options = *options;
    tt_status status = open_runner(made);
    if (status)
        tt_runner_close(made);
    else
        *runner = made;
    return status;
}

tt_status tt_runner_open(const tt_program *program, const tt_run_options *options, tt_runner **runner) {
    return make_runner(program, NULL, options, runner);
}

tt_status tt_runner_open_share(const tt_share *share, const tt_run_options *options, tt_runner **runner) {
    return make_runner(&share->program, share, options, runner);
}

void tt_runner_close(tt_runner *runner) {
    if (!runner)
        return;
    if (runner->device)
        runner->backend->close(runner->device);
    tt_team_close(runner->load.team);
    tt_memory_close(&runner->load.memory);
    tt_arena_release(&runner->arena);
    free(runner);
}

/* Seconds since `*since`, which becomes now. */
static double lap(struct timespec *since) {
    const struct timespec before = *since;
    clock_gettime(CLOCK_MONOTONIC, since);
    return (double)(since->tv_sec - before.tv_sec) + 1e-9 * (double)(since->tv_nsec - before.tv_nsec);
}

static tt_status upload(tt_runner *runner, const tt_array *inputs) {
    TT_TRY(choose_uploads(runner, inputs));
    tt_host_moves_run(&runner->uploads, runner->inputs);
    TT_EACH (port, runner->load.program->inputs)
        if (runner->backend->write && !runner->inputs[port->tensor].unchanged)
            TT_TRY(runner->backend->write(runner->device, port));
    return TT_OK;
}

static void download(const tt_runner *runner, const tt_array *outputs) {
    tt_host_moves_run(&runner->downloads, outputs);
    TT_EACH (visitor, runner->visitors) {
        tt_share_receive(runner->load.share, &runner->load.memory, visitor->port, NULL);
        tt_host_moves_run(&visitor->downloads, outputs);
    }
}

tt_status tt_runner_run(tt_runner *runner, const tt_array *inputs, const tt_array *outputs, tt_seconds *seconds) {
    const tt_program *program = runner->load.program;
    const tt_backend *backend = runner->backend;
    TT_TRY(tt_check_arrays(program, inputs, outputs));
    tt_order_run(runner->load.share, inputs, outputs);
    struct timespec clock = {0};
    tt_seconds taken;
    lap(&clock);

    tt_status status = upload(runner, inputs);
    runner->has_results = false;
    TT_TRY(tt_ranks_agree(tt_share_ranks(runner->load.share), status));
    taken.upload = lap(&clock);

    TT_TRY(backend->run(runner->device));
    taken.execute = lap(&clock);

    TT_EACH (port, program->outputs)
        TT_TRY(backend->read ? backend->read(runner->device, port) : TT_OK);
    if (outputs)
        download(runner, outputs);
    taken.download = lap(&clock);

    runner->has_results = true;
    if (seconds)
        *seconds = taken;
    return TT_OK;
}

void tt_runner_follow(tt_runner *runner, tt_array *inputs) {
    tt_share_follow(runner->load.share, &runner->load.memory, runner, inputs);
}

tt_status tt_runner_visit_pages(tt_runner *runner, size_t output, tt_page_visitor visit, void *context) {
    const tt_program *program = runner->load.program;
    if (output >= program->output_tensors.count)
        return tt_error(TT_INVALID, "there is no output %zu; the program has %zu", output,
                        program->output_tensors.count);
    if (!runner->has_results)
        return tt_error(TT_INVALID, "there are no pages to visit until a run has succeeded");
    return tt_visit_pages(&runner->load, output, visit, context);
}
