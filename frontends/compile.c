/* From a graph to a program. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frontends/compile.h"
#include "frontends/json.h"
#include "hal/backend.h"
#include "hal/verify.h"
#include "scheduler/schedule.h"

static tt_status find_machine(const tt_graph *graph, const tt_compile_options *options, tt_arena *arena,
                              tt_machine *machine) {
    const tt_value *named = tt_item_get(&graph->settings, "machine");
    const tt_backend *backend = NULL;
    TT_TRY(tt_backend_find(options->backend, &backend));
    if (options->machine)
        TT_TRY(tt_machine_find(options->machine, arena, machine));
    else
        TT_TRY(tt_item_blame(&graph->settings, tt_machine_find(named ? named->text : "n150", arena, machine)));
    TT_TRY(backend->discover ? backend->discover(machine) : TT_OK);
    return tt_machine_disable(machine, options->disable_links, options->disable_chips);
}

/* The path is made absolute, so that the program finds the file from any folder. The file need not be there yet. */
static tt_status locate(const tt_graph *graph, const char *file, tt_arena *arena, const char **path) {
    if (!*file)
        return tt_error(TT_INVALID, "file: found no text; expected the path of a .npy or .safetensors file");
    const char *origin = graph->origin && *file != '/' ? graph->origin : "", *slash = strrchr(origin, '/');
    tt_text text = {0};
    if (*file != '/' && *origin != '/') {
        char *here = getcwd(NULL, 0);
        if (!here)
            return errno == ENOMEM ? tt_no_memory() : tt_error(TT_IO, "file: the working folder cannot be found");
        tt_text_print(&text, "%s/", here);
        free(here);
    }
    tt_text_print(&text, "%.*s%s", slash ? (int)(slash + 1 - origin) : 0, origin, file);
    return tt_text_keep(&text, arena, path);
}

static tt_status locate_files(const tt_graph *graph, tt_program *program) {
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const tt_item *input = graph->inputs.items[i];
        const tt_value *file = tt_item_get(input, "file");
        if (file)
            TT_TRY(tt_item_blame(input,
                                 locate(graph, file->text, &program->arena, &program->input_tensors.items[i].file)));
    }
    return TT_OK;
}

static tt_status finish(const tt_graph *graph, tt_program *program) {
    TT_TRY(locate_files(graph, program));
    tt_text source = {0};
    tt_status status = tt_json_write(graph, &source);
    if (status) {
        tt_text_free(&source);
        return status;
    }
    TT_TRY(tt_text_keep(&source, &program->arena, &program->source));
    status = tt_verify(program);
    if (tt_status_code(status) != TT_INVALID)
        return status;
    tt_status defect = tt_error(TT_INTERNAL, "the scheduler made a bad program: %s", tt_status_message(status));
    tt_status_free(status);
    return defect;
}

tt_status tt_compile(const tt_graph *graph, const tt_compile_options *options, tt_program **program) {
    const tt_compile_options defaults = {0};
    if (!options)
        options = &defaults;
    tt_model model = {0};
    tt_machine machine;
    tt_program *made = NULL;
    tt_arena arena = {0};
    tt_status status = find_machine(graph, options, &arena, &machine);
    if (!status)
        status = tt_model_make(graph, &machine, &model);
    if (!status)
        status = tt_schedule(&model, &machine, !options->no_fuse, &made);
    tt_arena_release(&model.arena);
    tt_arena_release(&arena);
    if (!status)
        status = finish(graph, made);
    if (status)
        tt_program_free(made);
    else
        *program = made;
    return status;
}

tt_status tt_graph_infer(const tt_graph *graph, const char *name, tt_type *type) {
    tt_graph draft = *graph;
    draft.unfinished = true;
    tt_item output = {.graph = &draft, .kind = TT_OUTPUT_ITEM, .name = name};
    draft.outputs = (tt_items){.items = (tt_item *[]){&output}, .count = 1};
    tt_model model = {0};
    tt_machine machine;
    tt_arena arena = {0};
    tt_status status = find_machine(graph, &(tt_compile_options){0}, &arena, &machine);
    if (!status)
        status = tt_model_make(&draft, &machine, &model);
    if (!status)
        *type = model.outputs.items[0]->type;
    tt_arena_release(&model.arena);
    tt_arena_release(&arena);
    return status;
}
