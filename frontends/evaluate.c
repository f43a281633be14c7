/* From a program back to what its graph means. */
#include <string.h>

#include "graph/reference.h"
#include "hal/arrays.h"
#include "scheduler/schedule.h"

static bool is_like(const tt_tensor_info *info, const tt_composition *composition, const tt_tensor *tensor) {
    return info->dtype == tensor->type.dtype && info->count == tt_element_count(&composition->whole);
}

/* A program file holds both, and nothing else ties them together. */
static tt_status check_source(const tt_program *program, const tt_model *model) {
    bool same = program->input_tensors.count == model->graph->inputs.count &&
                program->output_tensors.count == model->outputs.count;
    for (size_t i = 0; same && i < program->input_tensors.count; i++)
        same = is_like(&program->input_tensors.items[i], &model->input_compositions[i], model->tensors.items[i]);
    for (size_t i = 0; same && i < program->output_tensors.count; i++)
        same = is_like(&program->output_tensors.items[i], &model->output_compositions[i], model->outputs.items[i]);
    return same ? TT_OK : tt_error(TT_INVALID, "the program's inputs and outputs are not those of the graph in it");
}

tt_status tt_program_evaluate(const tt_program *program, const tt_array *inputs, const tt_array *outputs) {
    tt_graph *graph = NULL;
    tt_model model = {0};
    if (!outputs)
        return tt_error(TT_INVALID, "there are no arrays for the outputs");
    TT_TRY(tt_check_arrays(program, inputs, outputs));
    TT_TRY(tt_graph_parse(program->source, strlen(program->source), "the program's graph", &graph));
    tt_status status = tt_model_make(graph, &program->machine, &model);
    if (!status)
        status = check_source(program, &model);
    if (!status)
        status = tt_model_evaluate(&model, inputs, outputs);
    tt_arena_release(&model.arena);
    tt_graph_free(graph);
    return status;
}
