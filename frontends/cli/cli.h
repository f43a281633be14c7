/* The tt-graph command. Each of its commands is a cli_command, with a line in the table in main.c. */
#ifndef TT_FRONTENDS_CLI_CLI_H
#define TT_FRONTENDS_CLI_CLI_H

#include <cJSON.h>

#include "base/arithmetic.h"
#include "base/text.h"

typedef enum cli_option {
    CLI_OUTPUT,
    CLI_MACHINE,
    CLI_DISABLE_LINK,
    CLI_DISABLE_CHIP,
    CLI_INPUT,
    CLI_OUTPUT_DIR,
    CLI_DUMP_PAGES,
    CLI_VERIFY,
    CLI_BACKEND,
    CLI_NO_FUSE,
    CLI_NUMERICS,
    CLI_SHUFFLE,
    CLI_THREADS,
    CLI_REPEAT,
    CLI_NOC_TRACE,
    CLI_TRACE,
    CLI_JSON,
    CLI_HELP,
    CLI_OPTIONS
} cli_option;

enum {
    CLI_COMPILE_OPTIONS =
        1 << CLI_MACHINE | 1 << CLI_DISABLE_LINK | 1 << CLI_DISABLE_CHIP | 1 << CLI_BACKEND | 1 << CLI_NO_FUSE,
    CLI_MOST_LISTED = 12 /* a longer list in a summary ends with how many more there are */
};

#define CLI_PURPOSE "runs dataflow graphs for Tenstorrent's Wormhole and Blackhole"
#define CLI_EXIT_STATUS                                                                                                \
    "0 for success, 1 for a failed run or check of values, 2 for a bad command line,\ngraph or data file."

typedef struct cli_option_info {
    const char *name, *value, *help;
    char letter;
    uint64_t least, most; /* of a number */
} cli_option_info;

extern const cli_option_info cli_option_infos[CLI_OPTIONS];

/* One use of a command: what it was given, what it has loaded, and what it will print. */
typedef struct cli_call {
    tt_arena arena;
    char *const *arguments;
    size_t argument_count;
    const char *options[CLI_OPTIONS]; /* NULL if not given, and empty for one that takes no value */
    uint64_t numbers[CLI_OPTIONS];    /* of those that take a number; 0 if not given */
    TT_VECTOR(const char *) inputs;   /* each --input */

    tt_graph *graph;
    tt_program *program;

    tt_text text; /* printed even if the command then fails */
    cJSON *json;  /* printed in its place with --json, with the text as one member */
} cli_call;

typedef struct cli_command {
    const char *name, *usage, *help, *example;
    uint32_t fewest_arguments, most_arguments;
    uint32_t options; /* a bit for each that it takes, besides --json and --help */
    tt_status (*perform)(cli_call *call);
} cli_command;

extern const cli_command cli_run, cli_check, cli_compile, cli_disasm, cli_convert, cli_machines, cli_ops;
extern const cli_command cli_estimate, cli_report, cli_replay, cli_generate;
extern const cli_command *const cli_commands[]; /* ends with NULL */

bool cli_takes(const cli_command *command, int option);

/* `argv[0]` is the command's name. */
tt_status cli_parse(const cli_command *command, int argc, char **argv, cli_call *call);
void cli_print_command_help(const cli_command *command, tt_text *text);

/* On standard error, if that is a terminal. The end wipes the line. */
void cli_start_progress(void);
void cli_end_progress(void);

/* These read the first argument: a graph or a compiled program, or "-" for either on standard input. */
tt_status cli_load_graph(cli_call *call);
tt_status cli_load_program(cli_call *call);

/* Refuses to write over what the program was made from. cli_load_program asks this. */
tt_status cli_check_targets(const cli_call *call);

/* Adds the program's description to the text, and its machine, inputs and outputs to the JSON. */
tt_status cli_describe(cli_call *call, tt_detail detail);

#endif
