#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "frontends/cli/launch.h"

const cli_command *const cli_commands[] = {&cli_run,      &cli_check,  &cli_compile,  &cli_disasm,
                                           &cli_estimate, &cli_report, &cli_replay,   &cli_convert,
                                           &cli_machines, &cli_ops,    &cli_generate, NULL};
enum { COMMANDS = TT_COUNT(cli_commands) - 1 };

static void print_help(tt_text *text) {
    tt_text_print(text, "tt-graph " CLI_PURPOSE ".\n\n"
                        "Usage: tt-graph COMMAND [ARGUMENTS] [OPTIONS]\n\n");
    for (size_t i = 0; i < COMMANDS; i++)
        tt_text_print(text, "  %-10s%s\n  %-10s$ tt-graph %s\n", cli_commands[i]->name, cli_commands[i]->help, "",
                      cli_commands[i]->example);
    tt_text_print(text, "\n'tt-graph COMMAND --help' lists a command's options, and --version prints the version.\n"
                        "Exit status: " CLI_EXIT_STATUS "\n");
}

static tt_status find_command(const char *name, const cli_command **command) {
    const char *names[COMMANDS];
    for (size_t i = 0; i < COMMANDS; i++) {
        *command = cli_commands[i];
        names[i] = cli_commands[i]->name;
        if (!strcmp(name, names[i]))
            return TT_OK;
    }
    return tt_unknown_word("command", name, names, TT_COUNT(names));
}

static tt_status dispatch(int argc, char **argv, cli_call *call) {
    if (argc < 2) {
        tt_text help = {0};
        tt_text_print(&help, "expected a command\n\n");
        print_help(&help);
        return tt_text_error(&help, TT_INVALID);
    }
    if (!strcmp(argv[1], "--version")) {
        tt_text_print(&call->text, "tt-graph %s\n", TT_VERSION);
        return TT_OK;
    }
    bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (help && argc == 2) {
        print_help(&call->text);
        return TT_OK;
    }
    const cli_command *command = NULL;
    TT_TRY(find_command(argv[1 + help], &command));
    if (!help)
        TT_TRY(cli_parse(command, argc - 1, argv + 1, call));
    if (!help && !call->options[CLI_HELP])
        return command->perform(call);
    cli_print_command_help(command, &call->text);
    return TT_OK;
}

/* cJSON's builders pass over a failed allocation, so it is noted here and checked once. */
static bool json_failed;

static void *allocate_for_json(size_t size) {
    void *memory = malloc(size);
    json_failed |= !memory;
    return memory;
}

static tt_status print_result(cli_call *call, tt_status outcome) {
    const char *text = call->text.data ? call->text.data : "";
    char *json = NULL;
    if (call->options[CLI_JSON]) {
        cJSON_AddBoolToObject(call->json, "ok", !outcome);
        if (outcome)
            cJSON_AddStringToObject(call->json, "error", tt_status_message(outcome));
        cJSON_AddStringToObject(call->json, "text", text);
        json = cJSON_PrintUnformatted(call->json);
    }
    tt_status status = TT_OK;
    if (call->text.failed || json_failed)
        status = tt_no_memory();
    else if ((json ? puts(json) : fputs(text, stdout)) < 0 || fflush(stdout))
        status = tt_error(TT_RUN_FAILED, "cannot write to standard output: %s", strerror(errno));
    cJSON_free(json);
    return status;
}

/* Prints a failure, frees it, and gives the exit status. */
static int report(tt_status status) {
    tt_code code = tt_status_code(status);
    if (status)
        fprintf(stderr, "tt-graph: %s\n", tt_status_message(status));
    tt_status_free(status);
    if (code == TT_SUCCESS)
        return 0;
    return code == TT_RUN_FAILED || code == TT_NO_MEMORY || code == TT_INTERNAL ? 1 : 2;
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* A write past the limit on file size then fails, and is cleaned up. */
    cJSON_InitHooks(&(cJSON_Hooks){allocate_for_json, free});
    cli_call call = {.json = cJSON_CreateObject()};
    cli_start_progress();
    tt_status outcome = cli_follows() ? cli_follow(argc, argv, &call) : dispatch(argc, argv, &call);
    cli_end_progress();
    int printed = cli_follows() ? 0 : report(print_result(&call, outcome)), result = report(outcome);
    cJSON_Delete(call.json);
    tt_text_free(&call.text);
    tt_program_free(call.program);
    tt_graph_free(call.graph);
    tt_arena_release(&call.arena);
    return result ? result : printed;
}
