#include "scheduler/ports.h"

#include <string.h>

#include "scheduler/lower.h"
#include "scheduler/trace.h"

typedef tt_status (*tracing)(const tt_vertex *vertex, tt_arena *arena, tt_pieces *pieces);

static tt_status emit(const tt_vertex *vertex, tracing trace, const tt_lowering *lowering) {
    tt_arena scratch = {0};
    tt_pieces pieces = {0};
    tt_status status = trace(vertex, &scratch, &pieces);
    for (size_t i = 0; i < pieces.count && !status; i++)
        status = tt_lower_for_host(lowering, pieces.items[i]);
    tt_arena_release(&scratch);
    return tt_item_blame(vertex->tensor.item, status);
}

static tt_status describe(tt_program *program, const char *name, const tt_vertex *vertex, tt_port *port) {
    const tt_type *type = &vertex->tensor.type;
    *port = (tt_port){.info = {tt_arena_string(&program->arena, name), type->dtype, type->rank},
                      .chip = vertex->tensor.chip,
                      .buffer = tt_storage_of(vertex)->buffer};
    memcpy(port->info.shape, type->shape, sizeof type->shape);
    port->info.count = tt_element_count(type);
    return port->info.name ? TT_OK : tt_no_memory();
}

static tt_status add_input(tt_program *program, const tt_vertex *vertex) {
    tt_port port;
    TT_TRY(describe(program, vertex->tensor.name, vertex, &port));
    TT_TRY(emit(vertex, tt_trace_upload,
                &(tt_lowering){&program->arena, &port.moves, .storage = {[TT_RESULT] = tt_storage_of(vertex)}}));
    TT_PUSH(&program->arena, program->inputs, port);
    return TT_OK;
}

static tt_status add_output(tt_program *program, const char *name, const tt_vertex *vertex) {
    const tt_storage *storage = tt_storage_of(vertex);
    tt_port port;
    TT_TRY(describe(program, name, vertex, &port));
    port.page_count = tt_layout_page_count(&storage->layout);
    port.page_bytes = (uint32_t)storage->layout.page_bytes;
    port.sharded = storage->config.shard_rank;
    TT_TRY(emit(vertex, tt_trace_download, &(tt_lowering){&program->arena, &port.moves, .storage = {storage}}));
    TT_TRY(emit(
        vertex, tt_trace_pages,
        &(tt_lowering){&program->arena, &port.page_moves, .storage = {storage}, .host_chunk_bytes = port.page_bytes}));
    TT_PUSH(&program->arena, program->outputs, port);
    return TT_OK;
}

tt_status tt_plan_ports(const tt_plan *plan, tt_program *program) {
    for (size_t i = 0; i < plan->model->graph->inputs.count; i++)
        TT_TRY(add_input(program, plan->vertices.items[i]));
    for (size_t i = 0; i < plan->outputs.count; i++)
        TT_TRY(add_output(program, plan->model->outputs.items[i]->name, plan->outputs.items[i]));
    return TT_OK;
}
