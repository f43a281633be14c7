#include "frontends/cli/run.h"

#include <inttypes.h>
#include <math.h>

/* The arrays of all inputs, then those of all outputs. */
typedef struct run {
    size_t input_count, count;
    tt_host_array *hosts;
    tt_array *arrays;
    tt_runner *runner;
} run;

static tt_status make_arrays(cli_call *call, run *state) {
    TT_TRY(cli_load_inputs(call, state->hosts));
    for (size_t i = state->input_count; i < state->count; i++) {
        const tt_tensor_info *tensor = tt_program_output(call->program, i - state->input_count);
        tt_dtype type = call->options[CLI_OUTPUT_DIR] ? tt_file_dtype(tensor->dtype) : cli_compact_dtype(tensor->dtype);
        TT_TRY(tt_host_array_create(tensor->count, type, &state->hosts[i]));
    }
    for (size_t i = 0; i < state->count; i++)
        state->arrays[i] = state->hosts[i].array;
    return TT_OK;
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

static tt_status execute(cli_call *call, run *state) {
    tt_run_options options = {.backend = call->options[CLI_BACKEND],
                              .threads = (uint32_t)call->numbers[CLI_THREADS],
                              .shuffle = call->options[CLI_SHUFFLE] != NULL,
                              .seed = call->numbers[CLI_SHUFFLE],
                              .numerics = call->options[CLI_NUMERICS]};
    TT_TRY(tt_runner_open(call->program, &options, &state->runner));
    uint64_t runs = tt_max(call->numbers[CLI_REPEAT], 1);
    tt_seconds best = {INFINITY, INFINITY, INFINITY};
    for (uint64_t i = 0; i < runs; i++) {
        tt_seconds took;
        TT_TRY(tt_runner_run(state->runner, state->arrays, state->arrays + state->input_count, &took));
        best = (tt_seconds){fmin(best.upload, took.upload), fmin(best.execute, took.execute),
                            fmin(best.download, took.download)};
    }
    report_times(call, best, runs);
    return TT_OK;
}

static tt_status run_and_save(cli_call *call, run *state) {
    TT_TRY(make_arrays(call, state));
    if (call->options[CLI_OUTPUT_DIR])
        TT_TRY(cli_prepare_output_dir(call));
    TT_TRY(execute(call, state));
    if (call->options[CLI_OUTPUT_DIR])
        TT_TRY(cli_save_outputs(call, state->runner, state->arrays + state->input_count));
    return TT_OK;
}

static tt_status perform(cli_call *call) {
    if (call->options[CLI_DUMP_PAGES] && !call->options[CLI_OUTPUT_DIR])
        return tt_error(TT_INVALID, "--dump-pages needs --output-dir DIR");
    TT_TRY(cli_load_program(call));
    TT_TRY(cli_describe(call, TT_SUMMARY));
    run state = {.input_count = tt_program_input_count(call->program)};
    state.count = state.input_count + tt_program_output_count(call->program);
    TT_NEW(&call->arena, state.hosts, state.count);
    TT_NEW(&call->arena, state.arrays, state.count);
    tt_status status = run_and_save(call, &state);
    tt_runner_close(state.runner); /* before the reference needs memory of its own */
    if (!status && call->options[CLI_VERIFY])
        status = cli_verify(call, state.arrays, state.arrays + state.input_count);
    for (size_t i = 0; i < state.count; i++)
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
