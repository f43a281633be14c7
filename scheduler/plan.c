/* From a model to a plan. */
#include "scheduler/plan.h"

#include "base/map.h"

static tt_status check_workers(const tt_plan *plan, const char *key, tt_cores cores) {
    for (const tt_core *core = cores.items; core && core < cores.items + cores.count; core++)
        if (core->x >= plan->columns || core->y >= plan->rows)
            return tt_error(TT_INVALID, "%s has core (%u, %u), but the workers of %s are (0, 0) to (%u, %u)", key,
                            core->x, core->y, plan->machine->name, plan->columns - 1, plan->rows - 1);
    return TT_OK;
}

static tt_status check_pins(const tt_plan *plan, const tt_tensor *tensor) {
    const tt_machine *machine = plan->machine;
    const tt_cores cores = tensor->memory.cores;
    if (tensor->chip != TT_NONE && tensor->chip >= machine->chip_count)
        return machine->chip_count == 1
                   ? tt_error(TT_INVALID, "chip is %u, but %s has only chip 0", tensor->chip, machine->name)
                   : tt_error(TT_INVALID, "chip is %u, but %s has chips 0 to %u", tensor->chip, machine->name,
                              machine->chip_count - 1);
    TT_TRY(check_workers(plan, "sub_core_grids", tensor->workers));
    if (tensor->memory.buffer_type == TT_L1)
        return check_workers(plan, "the shard grid", cores);
    for (uint32_t i = 0; i < cores.count; i++)
        if (cores.items[i].x >= plan->dram_banks || cores.items[i].y)
            return tt_error(TT_INVALID, "the shard grid has (%u, %u), but the DRAM banks of %s are (0, 0) to (%u, 0)",
                            cores.items[i].x, cores.items[i].y, machine->name, plan->dram_banks - 1);
    return TT_OK;
}

static void add_cores(tt_text *key, tt_cores cores) {
    tt_text_append(key, &cores.count, sizeof cores.count);
    tt_text_append(key, cores.items, cores.count * sizeof *cores.items);
}

void tt_vertex_key(const tt_vertex *vertex, tt_text *key) {
    const tt_tensor *tensor = &vertex->tensor;
    const tt_memory_config *memory = &tensor->memory;
    const uintptr_t words[] = {(uintptr_t)tensor->op, memory->has_layout, memory->has_buffer_type, memory->layout,
                               memory->buffer_type,   vertex->links,      vertex->fetches,         vertex->decodes};
    tt_text_append(key, words, sizeof words);
    tt_text_append(key, &tensor->type, sizeof tensor->type);
    tt_text_append(key, &tensor->arguments, sizeof tensor->arguments);
    tt_text_append(key, memory->shard, sizeof memory->shard);
    add_cores(key, memory->cores);
    add_cores(key, tensor->workers);
    tt_text_append(key, tensor->inputs, tensor->input_count * sizeof(tt_tensor *));
}

/* Replaces `*vertex` by an earlier one that is equal, if there is one. */
static tt_status merge(tt_plan *plan, tt_map *seen, tt_vertex **vertex) {
    tt_text key = {0};
    tt_vertex_key(*vertex, &key);
    tt_text_append(&key, &(*vertex)->tensor.chip, sizeof(*vertex)->tensor.chip);
    uint32_t id = (*vertex)->tensor.id;
    tt_status status = key.failed ? tt_no_memory() : tt_map_intern(seen, &plan->round_arena, key.data, key.size, &id);
    tt_text_free(&key);
    if (id != (*vertex)->tensor.id)
        *vertex = plan->vertices.items[id];
    return status;
}

static tt_status add_vertex(tt_plan *plan, const tt_tensor *tensor, tt_map *seen, tt_vertex **vertex_of) {
    tt_vertex *vertex = NULL;
    TT_NEW(&plan->arena, vertex, 1);
    vertex->tensor = *tensor;
    vertex->tensor.id = (uint32_t)plan->vertices.count;
    vertex->links = (uint32_t)tt_item_number(tensor->item, "num_links", TT_ETHERNET_CHANNELS);
    TT_NEW(&plan->arena, vertex->tensor.inputs, tensor->input_count);
    for (uint32_t i = 0; i < tensor->input_count; i++)
        vertex->tensor.inputs[i] = &vertex_of[tensor->inputs[i]->id]->tensor;
    vertex_of[tensor->id] = vertex;
    if (tensor->op && plan->fuse)
        TT_TRY(merge(plan, seen, &vertex_of[tensor->id]));
    if (vertex_of[tensor->id] == vertex)
        TT_PUSH(&plan->arena, plan->vertices, vertex);
    else
        plan->merged++;
    return TT_OK;
}

static void find_common_grid(tt_plan *plan) {
    plan->columns = plan->rows = plan->dram_banks = UINT32_MAX;
    for (const tt_chip *chip = plan->machine->chips; chip < plan->machine->chips + plan->machine->chip_count; chip++) {
        plan->columns = (uint32_t)tt_min(plan->columns, chip->columns);
        plan->rows = (uint32_t)tt_min(plan->rows, chip->rows);
        plan->dram_banks = (uint32_t)tt_min(plan->dram_banks, chip->dram_banks);
    }
}

tt_status tt_plan_build(tt_plan *plan) {
    const tt_model *model = plan->model;
    find_common_grid(plan);
    TT_EACH (tensor, model->tensors)
        TT_TRY(tt_item_blame((*tensor)->item, check_pins(plan, *tensor)));

    bool *live = NULL;
    TT_NEW(&plan->round_arena, live, model->tensors.count);
    TT_EACH (output, model->outputs)
        live[(*output)->id] = true;
    for (size_t n = model->order.count; n-- > 0;) {
        const tt_tensor *tensor = model->order.items[n];
        for (uint32_t i = 0; i < tensor->input_count; i++)
            live[tensor->inputs[i]->id] |= live[tensor->id];
    }

    tt_vertex **vertex_of = NULL;
    tt_map seen = {0};
    TT_NEW(&plan->round_arena, vertex_of, model->tensors.count);
    for (size_t i = 0; i < model->graph->inputs.count; i++)
        TT_TRY(add_vertex(plan, model->tensors.items[i], &seen, vertex_of));
    TT_EACH (tensor, model->order) {
        if ((*tensor)->op && live[(*tensor)->id])
            TT_TRY(add_vertex(plan, *tensor, &seen, vertex_of));
        plan->dead += (*tensor)->op && !(*tensor)->op->numbered && !live[(*tensor)->id];
    }
    TT_EACH (output, model->outputs) {
        vertex_of[(*output)->id]->output = true;
        TT_PUSH(&plan->arena, plan->outputs, vertex_of[(*output)->id]);
    }
    return TT_OK;
}
