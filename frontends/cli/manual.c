/* The man page and the shells' completions, from the tables of commands and options. */
#include <string.h>

#include "base/suggest.h"
#include "frontends/cli/cli.h"
#include "graph/op.h"
#include "hal/cabling.h"

#define EACH_COMMAND(command) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                         \
    for (const cli_command *const *command = cli_commands; *(command); (command)++)

/* Appends `words`, with `escape` in front of each of the `special` characters. */
static void put_escaped(tt_text *text, const char *words, const char *special, const char *escape) {
    for (; *words; words++)
        tt_text_print(text, "%s%c", strchr(special, *words) ? escape : "", *words);
}

static void put_roff(tt_text *text, const char *before, const char *words, const char *after) {
    tt_text_print(text, "%s", before);
    put_escaped(text, words, "-", "\\");
    tt_text_print(text, "%s", after);
}

static void write_man_command(tt_text *text, const cli_command *command) {
    put_roff(text, ".SS \"", command->name, " ");
    put_roff(text, "", command->usage, "\"\n");
    put_roff(text, "", command->help, ".\n");
    for (int i = 0; i < CLI_OPTIONS; i++) {
        const cli_option_info *info = &cli_option_infos[i];
        if (!cli_takes(command, i))
            continue;
        put_roff(text, ".TP\n\\fB", info->letter ? tt_label_of("-%c, ", info->letter).text : "", "");
        put_roff(text, "", info->name, "\\fR ");
        put_roff(text, "\\fI", info->value ? info->value : "", "\\fR\n");
        put_roff(text, "\\&", info->help, "\n");
    }
    put_roff(text, ".PP\n.EX\n$ tt\\-graph ", command->example, "\n.EE\n");
}

static void write_man(tt_text *text) {
    tt_text_print(text, ".TH TT\\-GRAPH 1 \"\" \"tt\\-graph %s\"\n", TT_VERSION);
    put_roff(text, ".SH NAME\n", "tt-graph - " CLI_PURPOSE, "\n");
    tt_text_print(text, ".SH SYNOPSIS\n.B tt\\-graph\n.I COMMAND\n[\\fIARGUMENTS\\fR] [\\fIOPTIONS\\fR]\n");
    tt_text_print(text, ".SH COMMANDS\nA graph is JSON or XML. In place of a file, \\- reads standard input.\n");
    EACH_COMMAND (command)
        write_man_command(text, *command);
    put_roff(text, ".SH \"EXIT STATUS\"\n", CLI_EXIT_STATUS, "\n");
    tt_text_print(text, ".SH ENVIRONMENT\n.TP\n.B TT_GRAPH_TTSIM_DIR\nwhere ttsim's libraries are; default: ~/sim\n"
                        ".SH \"SEE ALSO\"\nThe manual and the examples, in share/doc/tt\\-graph.\n");
}

static void put_machines(tt_text *text) {
    for (size_t i = 0; tt_preset_name(i); i++)
        tt_text_print(text, " %s", tt_preset_name(i));
}

static void write_bash(tt_text *text) {
    tt_text_print(text, "_tt_graph() {\n    local word=${COMP_WORDS[COMP_CWORD]} options= names=\n"
                        "    case ${COMP_WORDS[1]} in\n");
    EACH_COMMAND (command) {
        tt_text_print(text, "    %s) options='", (*command)->name);
        for (int i = 0; i < CLI_OPTIONS; i++)
            if (cli_takes(*command, i))
                tt_text_print(text, " %s", cli_option_infos[i].name);
        tt_text_print(text, "' ;;\n");
    }
    tt_text_print(text, "    esac\n    case ${COMP_WORDS[COMP_CWORD - 1]} in\n    --machine | machines) names='");
    put_machines(text);
    tt_text_print(text, "' ;;\n    --backend) names='emulator ttsim' ;;\n    ops) names='");
    for (const tt_op *const *op = tt_ops; *op; op++)
        tt_text_print(text, " %s", (*op)->names[0]);
    tt_text_print(text, "' ;;\n    esac\n    [[ $word == -* ]] && names=$options\n"
                        "    ((COMP_CWORD == 1)) && names='--help --version");
    EACH_COMMAND (command)
        tt_text_print(text, " %s", (*command)->name);
    tt_text_print(text, "'\n    mapfile -t COMPREPLY < <(compgen -W \"$names\" -- \"$word\")\n}\n"
                        "complete -o default -F _tt_graph tt-graph\n");
}

static void write_zsh_option(tt_text *text, int option) {
    const cli_option_info *info = &cli_option_infos[option];
    tt_text_print(text, " \"*%s[", info->name);
    put_escaped(text, info->help, "[]:\"$`", "\\");
    tt_text_print(text, "]");
    if (option == CLI_MACHINE) {
        tt_text_print(text, ":machine:{compadd");
        put_machines(text);
        tt_text_print(text, "; _files}");
    } else if (info->value) {
        tt_text_print(text, ":value:%s", option == CLI_BACKEND ? "(emulator ttsim)" : info->most ? " " : "_files");
    }
    tt_text_print(text, "\"");
}

static void write_zsh(tt_text *text) {
    tt_text_print(text, "#compdef tt-graph\nif ((CURRENT == 2)); then\n    local -a names=(");
    EACH_COMMAND (command) {
        tt_text_print(text, " \"%s:", (*command)->name);
        put_escaped(text, (*command)->help, "\"$`", "\\");
        tt_text_print(text, "\"");
    }
    tt_text_print(text, ")\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\n"
                        "case $words[1] in\n");
    EACH_COMMAND (command) {
        tt_text_print(text, "%s) _arguments", (*command)->name);
        for (int i = 0; i < CLI_OPTIONS; i++)
            if (cli_takes(*command, i))
                write_zsh_option(text, i);
        tt_text_print(text, " '*:file:_files' ;;\n");
    }
    tt_text_print(text, "esac\n");
}

static tt_status generate(cli_call *call) {
    static const char *const names[] = {"man", "bash", "zsh"};
    static void (*const writers[])(tt_text *) = {write_man, write_bash, write_zsh};
    for (size_t i = 0; i < TT_COUNT(names); i++)
        if (!strcmp(call->arguments[0], names[i])) {
            writers[i](&call->text);
            return TT_OK;
        }
    return tt_unknown_word("format", call->arguments[0], names, TT_COUNT(names));
}

const cli_command cli_generate = {.name = "generate",
                                  .usage = "man|bash|zsh",
                                  .help = "Print the man page, or a shell's completions",
                                  .example = "generate bash",
                                  .fewest_arguments = 1,
                                  .most_arguments = 1,
                                  .perform = generate};
