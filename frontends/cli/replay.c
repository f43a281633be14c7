#include <inttypes.h>

#include "frontends/cli/cli.h"

static tt_status replay(cli_call *call) {
    tt_replay result;
    TT_TRY(tt_trace_replay(call->arguments[0], call->options[CLI_MACHINE], &result));
    tt_text_print(&call->text, "predicted %" PRIu64 " cycles, %.3f us, for %zu transfers with tracing on\n",
                  result.cycles, result.microseconds, result.transfers);
    cJSON_AddNumberToObject(call->json, "cycles", (double)result.cycles);
    cJSON_AddNumberToObject(call->json, "microseconds", result.microseconds);
    cJSON_AddNumberToObject(call->json, "transfers", (double)result.transfers);
    if (!result.measured_cycles)
        return TT_OK;
    tt_text_print(&call->text, "measured  %" PRIu64 " cycles; the prediction is off by %+.1f%%\n",
                  result.measured_cycles, 100 * ((double)result.cycles / (double)result.measured_cycles - 1));
    cJSON_AddNumberToObject(call->json, "measured_cycles", (double)result.measured_cycles);
    return TT_OK;
}

const cli_command cli_replay = {.name = "replay",
                                .usage = "TRACE",
                                .help = "Predict the cycles of a NoC trace from tt-metal's profiler",
                                .example = "replay noc_trace_dev0_ID1.json",
                                .fewest_arguments = 1,
                                .most_arguments = 1,
                                .options = 1 << CLI_MACHINE,
                                .perform = replay};
