#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "frontends/cli/run.h"

/* Whether the text is like the ".X-Y" that a shard's file has after the name. */
static bool is_shard_suffix(const char *text) {
    static const char digits[] = "0123456789";
    size_t x = *text == '.' ? strspn(text + 1, digits) : 0;
    size_t y = x && text[1 + x] == '-' ? strspn(text + 2 + x, digits) : 0;
    return y && !text[2 + x + y];
}

/* Writes as %XX whatever could lead out of the folder, or to another output's file. */
static void print_file_name(tt_text *text, const char *name, bool of_pages) {
    for (; *name; name++) {
        if (*name == '/' || *name == '%' || (uint8_t)*name < ' ' || (of_pages && is_shard_suffix(name)))
            tt_text_print(text, "%%%02X", (uint8_t)*name);
        else
            tt_text_append(text, name, 1);
    }
}

static tt_status make_path(cli_call *call, const char *name, const char *ending, const char **path) {
    const char *folder = call->options[CLI_OUTPUT_DIR];
    tt_text text = {0};
    tt_text_print(&text, "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    print_file_name(&text, name, strcmp(ending, ".npy") != 0);
    tt_text_print(&text, "%s", ending);
    return tt_text_keep(&text, &call->arena, path);
}

static tt_status make_folder(cli_call *call, const char *folder) {
    char *path = tt_arena_string(&call->arena, folder);
    if (!path)
        return tt_no_memory();
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        (void)mkdir(path, 0777); /* If this matters, the last one fails too. */
        *slash = '/';
    }
    struct stat facts;
    if (!mkdir(path, 0777))
        return TT_OK;
    int cause = errno;
    if (!stat(path, &facts) && S_ISDIR(facts.st_mode))
        return TT_OK;
    return tt_error(TT_IO, "%s: cannot make the folder: %s", folder, strerror(cause));
}

tt_status cli_prepare_output_dir(cli_call *call) {
    const tt_tensor_info *tensor = NULL;
    for (size_t i = 0; (tensor = tt_program_output(call->program, i)); i++) {
        const char *path = NULL;
        TT_TRY(make_path(call, tensor->name, call->options[CLI_DUMP_PAGES] ? ".15-15.bin" : ".npy", &path));
        size_t length = strlen(strrchr(path, '/') + 1);
        if (length > NAME_MAX)
            return tt_error(TT_INVALID, "output '%s': its file's name would have %zu bytes, and the most is %d",
                            tensor->name, length, NAME_MAX);
    }
    return make_folder(call, call->options[CLI_OUTPUT_DIR]);
}

typedef struct dump {
    cli_call *call;
    const char *name;
    size_t files;
} dump;

static tt_status save_pages(void *context, int x, int y, const void *bytes, size_t size) {
    dump *to = context;
    const char *path = NULL;
    TT_TRY(make_path(to->call, to->name, x < 0 ? ".bin" : tt_label_of(".%d-%d.bin", x, y).text, &path));
    to->files++;
    return tt_file_replace(path, &(tt_bytes){bytes, size}, 1);
}

static tt_status save_all(cli_call *call, tt_runner *runner, const tt_array *outputs) {
    cJSON *files = cJSON_AddObjectToObject(call->json, "files");
    size_t count = tt_program_output_count(call->program);
    dump pages = {call};
    for (size_t i = 0; i < count; i++) {
        const tt_tensor_info *tensor = tt_program_output(call->program, i);
        const char *path = NULL;
        TT_TRY(make_path(call, tensor->name, ".npy", &path));
        TT_TRY(tt_npy_save(path, tensor, &outputs[i]));
        cJSON_AddStringToObject(files, tensor->name, path);
        if (i < CLI_MOST_LISTED)
            tt_text_print(&call->text, "wrote     %s\n", path);
        pages.name = tensor->name;
        if (call->options[CLI_DUMP_PAGES])
            TT_TRY(tt_runner_visit_pages(runner, i, save_pages, &pages));
    }
    if (count > CLI_MOST_LISTED)
        tt_text_print(&call->text, "wrote     %zu more\n", count - CLI_MOST_LISTED);
    if (pages.files)
        tt_text_print(&call->text, "wrote     device bytes in %zu .bin file%s\n", pages.files,
                      pages.files > 1 ? "s" : "");
    return TT_OK;
}

tt_status cli_save_outputs(cli_call *call, tt_runner *runner, const tt_array *outputs) {
    tt_status status = save_all(call, runner, outputs);
    if (tt_status_code(status) != TT_IO)
        return status;
    /* The folder was there, so the fault is not in what the user gave. */
    tt_status failed = tt_error(TT_RUN_FAILED, "%s", tt_status_message(status));
    tt_status_free(status);
    return failed;
}
