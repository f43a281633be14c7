#include <string.h>

#include "base/map.h"
#include "base/suggest.h"
#include "frontends/cli/run.h"
#include "kernels/formats.h"

tt_dtype cli_compact_dtype(tt_dtype dtype) {
    return tt_is_block_float(dtype) ? TT_BFLOAT16 : dtype;
}

static tt_status unknown_input(cli_call *call, const char *given) {
    size_t count = tt_program_input_count(call->program), length = strcspn(given, "=");
    if (!given[length])
        return tt_error(TT_INVALID, "--input: found '%s', expected NAME=FILE", given);
    const char **names = NULL;
    TT_NEW(&call->arena, names, count);
    for (size_t i = 0; i < count; i++)
        names[i] = tt_program_input(call->program, i)->name;
    return tt_status_wrap(tt_unknown_word("input", tt_label_of("%.*s", (int)length, given).text, names, count),
                          "--input");
}

/* Sets the file of the input that NAME=FILE names. Either part may itself have an equals sign in it. */
static tt_status assign(cli_call *call, const tt_map *names, const char *given, const char **files) {
    for (const char *sign = strchr(given, '='); sign; sign = strchr(sign + 1, '=')) {
        uint32_t index = tt_map_find(names, given, (size_t)(sign - given));
        if (index == TT_NONE)
            continue;
        if (files[index] || !sign[1])
            return tt_error(TT_INVALID, "--input: '%s' is given %s, expected one",
                            tt_program_input(call->program, index)->name, sign[1] ? "two files" : "no file");
        files[index] = sign + 1;
        return TT_OK;
    }
    return unknown_input(call, given);
}

static void list_others(cli_call *call, const char **files) {
    cJSON *list = cJSON_AddArrayToObject(call->json, "random_inputs");
    size_t filled = 0;
    for (size_t i = 0; i < tt_program_input_count(call->program); i++) {
        const tt_tensor_info *tensor = tt_program_input(call->program, i);
        if (files[i])
            continue;
        cJSON_AddItemToArray(list, list ? cJSON_CreateString(tensor->name) : NULL);
        if (filled++ < CLI_MOST_LISTED)
            tt_text_print(&call->text, "%s'%s'", filled > 1 ? ", " : "data      seeded random values for ",
                          tensor->name);
    }
    if (filled > CLI_MOST_LISTED)
        tt_text_print(&call->text, " and %zu more", filled - CLI_MOST_LISTED);
    if (filled)
        tt_text_print(&call->text, " (--input NAME=FILE gives your own)\n");
}

tt_status cli_find_inputs(cli_call *call, const char **files) {
    size_t count = tt_program_input_count(call->program);
    tt_map names = {0};
    for (uint32_t i = 0; i < count; i++) {
        const char *name = tt_program_input(call->program, i)->name;
        TT_TRY(tt_map_intern(&names, &call->arena, name, strlen(name), &(uint32_t){i}));
    }
    TT_EACH (given, call->inputs)
        TT_TRY(assign(call, &names, *given, files));
    for (size_t i = 0; i < count; i++)
        if (!files[i])
            files[i] = tt_program_input(call->program, i)->file;
    list_others(call, files);
    return TT_OK;
}

tt_status cli_load_inputs(const cli_call *call, const char *const *files, const tt_parts *parts,
                          tt_host_array *inputs) {
    const tt_tensor_info *tensor = NULL;
    for (size_t i = 0; (tensor = tt_program_input(call->program, i)); i++) {
        const tt_parts *own = parts ? &parts[i] : NULL;
        if (files[i]) {
            TT_TRY(tt_status_wrap(tt_host_array_load(files[i], tensor, own, &inputs[i]), "input '%s'", tensor->name));
            continue;
        }
        TT_TRY(tt_host_array_create(own ? own->count : tensor->count, cli_compact_dtype(tensor->dtype), &inputs[i]));
        tt_array_randomize(&inputs[i].array, own, i);
    }
    return TT_OK;
}
