#include "scheduler/ports.h"

#include <string.h>

#include "scheduler/lower.h"
#include "scheduler/trace.h"

typedef tt_status (*tracing)(const tt_vertex *vertex, const tt_window *window, tt_arena *arena, tt_pieces *pieces);

static tt_status emit(const tt_vertex *vertex, const tt_window *window, tracing trace, const tt_lowering *lowering) {
    tt_arena scratch = {0};
    tt_pieces pieces = {0};
    tt_status status = trace(vertex, window, &scratch, &pieces);
    for (size_t i = 0; i < pieces.count && !status; i++)
        status = tt_lower_for_host(lowering, pieces.items[i]);
    tt_arena_release(&scratch);
    return tt_item_blame(vertex->tensor.item, status);
}

static tt_status describe(tt_program *program, const tt_tensor *tensor, const tt_type *whole, tt_tensor_info *info) {
    *info = (tt_tensor_info){tt_arena_string(&program->arena, tensor->name), tensor->type.dtype, whole->rank,
                             .count = tt_element_count(whole), .tolerance = tensor->tolerance};
    memcpy(info->shape, whole->shape, sizeof whole->shape);
    return info->name ? TT_OK : tt_no_memory();
}

static tt_status add_input(tt_program *program, const tt_vertex *vertex, const tt_window *window) {
    const tt_storage *storage = tt_storage_of(vertex);
    tt_port port = {(uint32_t)program->input_tensors.count - 1, vertex->tensor.chip, storage->buffer};
    TT_TRY(emit(vertex, window, tt_trace_upload,
                &(tt_lowering){&program->arena, &port.moves, .storage = {[TT_RESULT] = storage}}));
    TT_PUSH(&program->arena, program->inputs, port);
    return TT_OK;
}

static tt_status add_output(tt_program *program, const tt_vertex *vertex, const tt_window *window) {
    const tt_storage *storage = tt_storage_of(vertex);
    tt_port port = {(uint32_t)program->output_tensors.count - 1,
                    vertex->tensor.chip,
                    storage->buffer,
                    .page_count = tt_layout_page_count(&storage->layout),
                    .page_bytes = (uint32_t)storage->layout.page_bytes,
                    .sharded = storage->config.shard_rank};
    if (!window->copy)
        TT_TRY(emit(vertex, window, tt_trace_download,
                    &(tt_lowering){&program->arena, &port.moves, .storage = {storage}}));
    TT_TRY(emit(
        vertex, window, tt_trace_pages,
        &(tt_lowering){&program->arena, &port.page_moves, .storage = {storage}, .host_chunk_bytes = port.page_bytes}));
    TT_PUSH(&program->arena, program->outputs, port);
    return TT_OK;
}

static tt_status add_ports(const tt_plan *plan, tt_program *program, bool inputs) {
    const tt_model *model = plan->model;
    tt_vertex *const *vertex = (inputs ? plan->inputs : plan->outputs).items;
    __auto_type infos = inputs ? &program->input_tensors : &program->output_tensors;
    for (size_t i = 0; i < (inputs ? model->graph->inputs.count : model->outputs.count); i++) {
        const tt_tensor *tensor = (inputs ? model->tensors : model->outputs).items[i];
        const tt_composition *composition = &(inputs ? model->input_compositions : model->output_compositions)[i];
        tt_tensor_info info;
        TT_TRY(describe(program, tensor, &composition->whole, &info));
        TT_PUSH(&program->arena, *infos, info);
        for (uint32_t piece = 0; piece < tt_piece_count(tensor->mesh); piece++) {
            const tt_window window = tt_window_of(composition, tensor, piece);
            TT_TRY((inputs ? add_input : add_output)(program, *vertex++, &window));
        }
    }
    return TT_OK;
}

tt_status tt_plan_ports(const tt_plan *plan, tt_program *program) {
    TT_TRY(add_ports(plan, program, true));
    return add_ports(plan, program, false);
}
