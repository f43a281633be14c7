#include "frontends/cli/run.h"

#include <inttypes.h>
#include <math.h>

#include "frontends/cli/launch.h"

/* The arrays of all inputs, then those of all outputs. */
typedef struct run {
    size_t input_count, count;
    tt_host_array *hosts;
    tt_array *arrays;
    const char **files; /* of the inputs */
    tt_runner *runner;
    const tt_transport *ranks; /* NULL in a single process, as is the share */
    tt_share *share;
} run;

static tt_status load_inputs(cli_call *call, run *state, const tt_parts *parts) {
    TT_TRY(cli_load_inputs(call, state->files, parts, state->hosts));
    for (size_t i = 0; i < state->input_count; i++)
        state->arrays[i] = state->hosts[i].array;
    return TT_OK;
}

static tt_status make_arrays(cli_call *call, run *state) {
    state->input_count = tt_program_input_count(call->program);
    state->count = state->input_count + (cli_follows() ? 0 : tt_program_output_count(call->program));
    TT_NEW(&call->arena, state->hosts, state->count);
    TT_NEW(&call->arena, state->arrays, state->count);
    TT_NEW(&call->arena, state->files, state->input_count);
    TT_TRY(cli_find_inputs(call, state->files));
    TT_TRY(load_inputs(call, state, state->share ? state->share->parts : NULL));
    for (size_t i = state->input_count; i < state->count; i++) {
        const tt_tensor_info *tensor = tt_program_output(call->program, i - state->input_count);
        tt_dtype type = call->options[CLI_OUTPUT_DIR] ? tt_file_dtype(tensor->dtype) : cli_compact_dtype(tensor->dtype);
        TT_TRY(tt_host_array_create(tensor->count, type, &state->hosts[i]));
        state->arrays[i] = state->hosts[i].array;
    }
    return TT_OK;
}

static tt_status prepare(cli_call *call, run *state) {
    TT_TRY(make_arrays(call, state));
    if (call->options[CLI_OUTPUT_DIR] && !cli_follows())
        TT_TRY(cli_prepare_output_dir(call));
    tt_run_options options = {.backend = call->options[CLI_BACKEND],
                              .threads = (uint32_t)call->numbers[CLI_THREADS],
                              .shuffle = call->options[CLI_SHUFFLE] != NULL,
                              .seed = call->numbers[CLI_SHUFFLE],
                              .numerics = call->options[CLI_NUMERICS]};
    if (!state->share)
        return tt_runner_open(call->program, &options, &state->runner);
    options.threads = options.threads ? options.threads : cli_rank_threads();
    return tt_runner_open_share(state->share, &options, &state->runner);
}

static void report_times(cli_call *call, tt_seconds best, uint64_t runs) {
    const char *backend = call->options[CLI_BACKEND] ? call->options[CLI_BACKEND] : "emulator";
    tt_text_print(&call->text, "ran       on %s; host time%s: upload %.3f ms, execute %.3f ms, download %.3f ms\n",
                  backend, runs > 1 ? tt_label_of(", best of %" PRIu64, runs).text : "", 1e3 * best.upload,
                  1e3 * best.execute, 1e3 * best.download);
    cJSON_AddStringToObject(call->json, "backend", backend);
    cJSON *seconds = cJSON_AddObjectToObject(call->json, "seconds");
    cJSON_AddNumberToObject(seconds, "upload", best.upload);
    cJSON_AddNumberToObject(seconds, "execute", best.execute);
    cJSON_AddNumberToObject(seconds, "download", best.download);
}

/* The inputs do not change, so only the first runs upload all of them, and only the last download. */
static tt_status execute(cli_call *call, run *state) {
    enum { TRANSFERS = 3 };
    uint64_t runs = tt_max(call->numbers[CLI_REPEAT], 1);
    tt_seconds best = {INFINITY, INFINITY, INFINITY};
    for (uint64_t i = 0; i < runs; i++) {
        tt_seconds took;
        const bool uploads = i < TRANSFERS, downloads = runs - i <= TRANSFERS;
        for (size_t input = 0; input < state->input_count; input++)
            state->arrays[input].unchanged = !uploads;
        TT_TRY(
            tt_runner_run(state->runner, state->arrays, downloads ? state->arrays + state->input_count : NULL, &took));
        best = (tt_seconds){fmin(best.upload, uploads ? took.upload : INFINITY), fmin(best.execute, took.execute),
                            fmin(best.download, downloads ? took.download : INFINITY)};
    }
    report_times(call, best, runs);
    return TT_OK;
}

/* All ranks succeed or fail together. */
static tt_status get_ready(cli_call *call, run *state) {
    if (state->ranks)
        TT_TRY(cli_share_program(call, state->ranks, &state->share));
    return tt_ranks_agree(state->ranks, prepare(call, state));
}

static tt_status lead(cli_call *call, run *state) {
    if (call->options[CLI_DUMP_PAGES] && !call->options[CLI_OUTPUT_DIR])
        return tt_error(TT_INVALID, "--dump-pages needs --output-dir DIR");
    TT_TRY(cli_load_program(call));
    TT_TRY(cli_describe(call, TT_SUMMARY));
    TT_TRY(get_ready(call, state));
    TT_TRY(execute(call, state));
    if (!call->options[CLI_DUMP_PAGES]) { /* The files can then have the device's memory. */
        tt_runner_close(state->runner);
        state->runner = NULL;
    }
    if (call->options[CLI_OUTPUT_DIR])
        TT_TRY(cli_save_outputs(call, state->runner, state->arrays + state->input_count));
    return TT_OK;
}

/* The leader reports every failure, and always gives the order to end. */
static void follow(cli_call *call, run *state) {
    if (!state->ranks || tt_order_take(state->ranks) == TT_ORDER_END)
        return;
    tt_status status = get_ready(call, state);
    if (status)
        tt_order_take(state->ranks);
    else
        tt_runner_follow(state->runner, state->arrays);
    tt_status_free(status);
}

/* The reference needs the whole inputs. */
static tt_status verify(cli_call *call, run *state) {
    for (size_t i = 0; state->share && i < state->input_count; i++)
        tt_host_array_free(&state->hosts[i]);
    if (state->share)
        TT_TRY(load_inputs(call, state, NULL));
    return cli_verify(call, state->arrays, state->arrays + state->input_count);
}

static tt_status perform(cli_call *call) {
    run state = {0};
    tt_status status = TT_OK;
    TT_TRY(cli_join_ranks(call, &state.ranks));
    if (cli_follows())
        follow(call, &state);
    else
        status = lead(call, &state);
    tt_runner_close(state.runner); /* before the reference needs memory of its own */
    cli_leave_ranks(state.ranks);
    if (!status && call->options[CLI_VERIFY] && !cli_follows())
        status = verify(call, &state);
    for (size_t i = 0; state.hosts && i < state.count; i++)
        tt_host_array_free(&state.hosts[i]);
    return status;
}

const cli_command cli_run = {.name = "run",
                             .usage = "FILE",
                             .help = "Run a graph or a compiled program",
                             .example = "run examples/quickstart.json --verify --output-dir out",
                             .fewest_arguments = 1,
                             .most_arguments = 1,
                             .options = CLI_COMPILE_OPTIONS | 1 << CLI_INPUT | 1 << CLI_OUTPUT_DIR |
                                        1 << CLI_DUMP_PAGES | 1 << CLI_VERIFY | 1 << CLI_NUMERICS | 1 << CLI_SHUFFLE |
                                        1 << CLI_THREADS | 1 << CLI_REPEAT,
                             .perform = perform};
