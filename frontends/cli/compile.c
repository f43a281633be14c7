/* The commands that translate, and run nothing. */
#include "frontends/cli/cli.h"

static tt_status check(cli_call *call) {
    TT_TRY(cli_load_program(call));
    TT_TRY(cli_describe(call, TT_SUMMARY));
    tt_text_print(&call->text, "checked   it fits the machine and cannot deadlock\n");
    return TT_OK;
}

const cli_command cli_check = {.name = "check",
                               .usage = "GRAPH",
                               .help = "Validate and schedule a graph: does it fit, can it deadlock",
                               .example = "check examples/quickstart.json --machine t3k",
                               .fewest_arguments = 1,
                               .most_arguments = 1,
                               .options = CLI_COMPILE_OPTIONS,
                               .perform = check};

static tt_status compile(cli_call *call) {
    const char *path = call->options[CLI_OUTPUT];
    TT_TRY(cli_load_program(call));
    TT_TRY(tt_program_save(call->program, path));
    TT_TRY(cli_describe(call, TT_SUMMARY));
    tt_text_print(&call->text, "wrote     %s\n", path);
    return TT_OK;
}

const cli_command cli_compile = {.name = "compile",
                                 .usage = "GRAPH -o FILE",
                                 .help = "Write a graph's device programs and routes to a file",
                                 .example = "compile examples/quickstart.json -o quickstart.ttp",
                                 .fewest_arguments = 1,
                                 .most_arguments = 1,
                                 .options = CLI_COMPILE_OPTIONS | 1 << CLI_OUTPUT,
                                 .perform = compile};

static tt_status disasm(cli_call *call) {
    TT_TRY(cli_load_program(call));
    return cli_describe(call, TT_DISASSEMBLY);
}

const cli_command cli_disasm = {.name = "disasm",
                                .usage = "FILE",
                                .help = "Print placement, the memory map, routes and each core's commands",
                                .example = "disasm examples/quickstart.json",
                                .fewest_arguments = 1,
                                .most_arguments = 1,
                                .options = CLI_COMPILE_OPTIONS,
                                .perform = disasm};

static tt_status convert(cli_call *call) {
    TT_TRY(cli_load_graph(call));
    return tt_graph_save(call->graph, call->arguments[1]);
}

const cli_command cli_convert = {.name = "convert",
                                 .usage = "IN OUT",
                                 .help = "Write a graph as .json, .xml or .dot",
                                 .example = "convert examples/quickstart.json quickstart.xml",
                                 .fewest_arguments = 2,
                                 .most_arguments = 2,
                                 .perform = convert};
