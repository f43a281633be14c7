#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "frontends/cli/cli.h"

enum { FIRST_CODE = 256 }; /* getopt's code for option 0, above every letter */

const cli_option_info cli_option_infos[CLI_OPTIONS] = {
    [CLI_OUTPUT] = {"--output", "FILE", "the file to write", 'o'},
    [CLI_MACHINE] = {"--machine", "M", "a preset or a tt-umd cluster descriptor, in place of the graph's machine"},
    [CLI_DISABLE_LINK] = {"--disable-link", "L",
                          "route round the link CHIP:CHANNEL, or all links CHIP-CHIP; may be repeated"},
    [CLI_DISABLE_CHIP] = {"--disable-chip", "N", "use neither this chip nor its links; may be repeated"},
    [CLI_INPUT] = {"--input", "NAME=FILE",
                   "an input's data: .npy, or .safetensors[:KEY]; default: seeded random values"},
    [CLI_OUTPUT_DIR] = {"--output-dir", "DIR", "write each output to DIR/NAME.npy"},
    [CLI_DUMP_PAGES] = {"--dump-pages", NULL,
                        "also its device bytes: DIR/NAME.bin, and DIR/NAME.X-Y.bin for each shard"},
    [CLI_VERIFY] = {"--verify", NULL, "compare the outputs with the reference evaluator's"},
    [CLI_BACKEND] = {"--backend", "B", "emulator (default) or ttsim"},
    [CLI_NO_FUSE] = {"--no-fuse", NULL, "store each node's result whole before the next node starts"},
    [CLI_NUMERICS] = {"--numerics", "N", "the emulator's maths: ieee (default), or device for the chip's own bits"},
    [CLI_SHUFFLE] = {"--shuffle", "SEED", "the emulator delays and reorders whatever the hardware may", 0, 0,
                     UINT64_MAX},
    [CLI_THREADS] = {"--threads", "N", "host threads; default: one for each processor", 0, 1, 1024},
    [CLI_REPEAT] = {"--repeat", "N", "run N times and report the best times", 0, 1, UINT32_MAX},
    [CLI_NOC_TRACE] = {"--noc-trace", "FILE", "write the program's transfers as a NoC trace, which tt-npe reads"},
    [CLI_TRACE] = {"--trace", "FILE", "write a timeline, which ui.perfetto.dev opens"},
    [CLI_JSON] = {"--json", NULL, "print one JSON object"},
    [CLI_HELP] = {"--help", NULL, "print this", 'h'},
};

bool cli_takes(const cli_command *command, int option) {
    return option == CLI_JSON || option == CLI_HELP || command->options >> option & 1;
}

void cli_print_command_help(const cli_command *command, tt_text *text) {
    tt_text_print(text, "%s.\n\nUsage: tt-graph %s %s [OPTIONS]\n\n", command->help, command->name, command->usage);
    for (int i = 0; i < CLI_OPTIONS; i++) {
        const cli_option_info *info = &cli_option_infos[i];
        if (cli_takes(command, i))
            tt_text_print(text, "  %-4s%-20s%s\n", info->letter ? tt_label_of("-%c,", info->letter).text : "",
                          tt_label_of("%s %s", info->name, info->value ? info->value : "").text, info->help);
    }
    tt_text_print(text, "\nExample: tt-graph %s\n", command->example);
}

static tt_status read_number(const cli_option_info *info, const char *value, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(value, &end, 10);
    if (*value < '0' || *value > '9' || *end || errno || *number < info->least || *number > info->most)
        return tt_error(TT_INVALID, "%s: found '%s', expected a whole number from %" PRIu64 " to %" PRIu64, info->name,
                        value, info->least, info->most);
    return TT_OK;
}

static tt_status missing_value(const cli_option_info *info) {
    return tt_error(TT_INVALID, "%s needs a value: %s %s", info->name, info->name, info->value);
}

static tt_status set_option(cli_call *call, int option, const char *value) {
    const cli_option_info *info = &cli_option_infos[option];
    if (info->value && !*value)
        return missing_value(info);
    if ((option == CLI_DISABLE_LINK || option == CLI_DISABLE_CHIP) && call->options[option]) {
        tt_text list = {0};
        tt_text_print(&list, "%s,%s", call->options[option], value);
        TT_TRY(tt_text_keep(&list, &call->arena, &value));
    }
    call->options[option] = value;
    if (option == CLI_INPUT)
        TT_PUSH(&call->arena, call->inputs, value);
    return info->most ? read_number(info, value, &call->numbers[option]) : TT_OK;
}

/* The option that getopt means by `code`, if the command takes it; or else CLI_OPTIONS. */
static int option_of(const cli_command *command, int code) {
    int option = 0;
    while (option < CLI_OPTIONS && !(cli_takes(command, option) && code &&
                                     (code == FIRST_CODE + option || code == cli_option_infos[option].letter)))
        option++;
    return option;
}

/* `code` is that of the option that getopt refused, or 0 for a long one that it does not know. */
static tt_status refuse(const cli_command *command, int code, const char *word) {
    int option = option_of(command, code);
    if (option < CLI_OPTIONS)
        return cli_option_infos[option].value
                   ? missing_value(&cli_option_infos[option])
                   : tt_error(TT_INVALID, "%s takes no value", cli_option_infos[option].name);
    const char *names[CLI_OPTIONS];
    size_t count = 0;
    for (int i = 0; i < CLI_OPTIONS; i++)
        if (cli_takes(command, i))
            names[count++] = cli_option_infos[i].name;
    tt_label found = code ? tt_label_of("-%c", code) : tt_label_of("%.*s", (int)strcspn(word, "="), word);
    return tt_status_wrap(tt_unknown_word("option", found.text, names, count), "%s", command->name);
}

static tt_status check_arguments(const cli_command *command, const cli_call *call) {
    if (call->argument_count > command->most_arguments)
        return tt_error(TT_INVALID, "unexpected argument '%s'; usage: tt-graph %s %s [OPTIONS]",
                        call->arguments[command->most_arguments], command->name, command->usage);
    if (call->argument_count < command->fewest_arguments ||
        (cli_takes(command, CLI_OUTPUT) && !call->options[CLI_OUTPUT]))
        return tt_error(TT_INVALID, "an argument is missing; usage: tt-graph %s %s [OPTIONS]", command->name,
                        command->usage);
    return TT_OK;
}

tt_status cli_parse(const cli_command *command, int argc, char **argv, cli_call *call) {
    struct option table[CLI_OPTIONS + 1] = {0};
    for (int i = 0, count = 0; i < CLI_OPTIONS; i++)
        if (cli_takes(command, i))
            table[count++] =
                (struct option){cli_option_infos[i].name + 2, cli_option_infos[i].value != NULL, NULL, FIRST_CODE + i};
    opterr = 0;
    for (int code = 0;
         (code = getopt_long(argc, argv, cli_takes(command, CLI_OUTPUT) ? "ho:" : "h", table, NULL)) != -1;) {
        int option = option_of(command, code);
        if (option == CLI_OPTIONS)
            return refuse(command, optopt, argv[optind - 1]);
        TT_TRY(set_option(call, option, cli_option_infos[option].value ? optarg : ""));
    }
    call->arguments = argv + optind;
    call->argument_count = (size_t)(argc - optind);
    return call->options[CLI_HELP] ? TT_OK : check_arguments(command, call);
}
