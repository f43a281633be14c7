/* What the commands that take a graph or a program share. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "frontends/cli/cli.h"
#include "hal/backend.h"
#include "hal/program_file.h"

static bool reads_standard_input(const cli_call *call) {
    return !strcmp(call->arguments[0], "-");
}

static const char *origin(const cli_call *call) {
    return reads_standard_input(call) ? "standard input" : call->arguments[0];
}

/* Sets either the graph or the program. The file is read only once, as it may be a pipe. */
static tt_status load(cli_call *call) {
    tt_file file;
    TT_TRY(reads_standard_input(call) ? tt_file_read(STDIN_FILENO, origin(call), TT_MOST_PROGRAM_BYTES, &file)
                                      : tt_file_open(origin(call), TT_MOST_PROGRAM_BYTES, &file));
    tt_status status = tt_is_program_file(file.data, file.size)
                           ? tt_program_parse(file.data, file.size, origin(call), &call->program)
                           : tt_graph_parse(file.data, file.size, origin(call), &call->graph);
    tt_file_close(&file);
    return status;
}

tt_status cli_load_graph(cli_call *call) {
    TT_TRY(load(call));
    if (call->graph)
        return TT_OK;
    return tt_graph_parse(call->program->source, strlen(call->program->source), origin(call), &call->graph);
}

static tt_status get_program(cli_call *call) {
    TT_TRY(load(call));
    tt_compile_options options = {.machine = call->options[CLI_MACHINE],
                                  .backend = call->options[CLI_BACKEND],
                                  .no_fuse = call->options[CLI_NO_FUSE] != NULL,
                                  .disable_links = call->options[CLI_DISABLE_LINK],
                                  .disable_chips = call->options[CLI_DISABLE_CHIP]};
    if (call->graph)
        return tt_compile(call->graph, &options, &call->program);
    const tt_backend *backend = NULL;
    TT_TRY(tt_backend_find(options.backend, &backend));
    const char *machine = call->program->machine.name;
    static const cli_option scheduling[] = {CLI_NO_FUSE, CLI_MACHINE, CLI_DISABLE_LINK, CLI_DISABLE_CHIP};
    for (const cli_option *option = scheduling; option < scheduling + TT_COUNT(scheduling); option++)
        if (call->options[*option] && (*option != CLI_MACHINE || strcasecmp(options.machine, machine) != 0))
            return tt_error(TT_INVALID, "%s: this is a program, already compiled for %s; %s needs the graph",
                            origin(call), machine, cli_option_infos[*option].name);
    return TT_OK;
}

tt_status cli_load_program(cli_call *call) {
    TT_TRY(get_program(call));
    return cli_check_targets(call);
}

static void add_tensors(cli_call *call, const char *key, const tt_tensor_info *(*get)(const tt_program *, size_t)) {
    cJSON *list = cJSON_AddArrayToObject(call->json, key);
    const tt_tensor_info *info = NULL;
    for (size_t i = 0; list && (info = get(call->program, i)); i++) {
        cJSON *tensor = cJSON_CreateObject();
        cJSON_AddItemToArray(list, tensor);
        cJSON_AddStringToObject(tensor, "name", info->name);
        cJSON_AddStringToObject(tensor, "dtype", tt_dtype_name(info->dtype));
        cJSON *shape = cJSON_AddArrayToObject(tensor, "shape");
        for (uint32_t axis = 0; shape && axis < info->rank; axis++)
            cJSON_AddItemToArray(shape, cJSON_CreateNumber(info->shape[axis]));
    }
}

tt_status cli_describe(cli_call *call, tt_detail detail) {
    char *text = NULL;
    TT_TRY(tt_program_describe(call->program, detail, &text));
    tt_text_append(&call->text, text, strlen(text));
    free(text);
    cJSON_AddStringToObject(call->json, "machine", call->program->machine.name);
    add_tensors(call, "inputs", tt_program_input);
    add_tensors(call, "outputs", tt_program_output);
    return TT_OK;
}
