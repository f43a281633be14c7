#include "frontends/cli/cli.h"

static tt_status report(cli_call *call) {
    const char *path = call->options[CLI_OUTPUT];
    TT_TRY(cli_load_program(call));
    TT_TRY(tt_program_report(call->program, path));
    tt_text_print(&call->text, "wrote     %s\n", path);
    return TT_OK;
}

const cli_command cli_report = {.name = "report",
                                .usage = "FILE -o PAGE",
                                .help = "Write one HTML page: predicted time, the graph, routes, cores and L1",
                                .example = "report examples/quickstart.json -o quickstart.html",
                                .fewest_arguments = 1,
                                .most_arguments = 1,
                                .options = CLI_COMPILE_OPTIONS | 1 << CLI_OUTPUT,
                                .perform = report};
