/* From a model to a plan. */
#include "scheduler/plan.h"

#include "scheduler/network.h"
#include "scheduler/rewrite/rewrite.h"

static tt_status check_workers(const tt_plan *plan, const char *key, tt_cores cores) {
    for (const tt_core *core = cores.items; core && core < cores.items + cores.count; core++)
        if (core->x >= plan->columns || core->y >= plan->rows)
            return tt_error(TT_INVALID, "%s has core (%u, %u), but the workers of %s are (0, 0) to (%u, %u)", key,
                            core->x, core->y, plan->machine->name, plan->columns - 1, plan->rows - 1);
    return TT_OK;
}

static tt_status check_chip(const tt_machine *machine, const char *found, uint32_t chip) {
    if (chip < machine->chip_count && machine->chips[chip].disabled)
        return tt_error(TT_INVALID, "%s %u, but that chip is disabled", found, chip);
    if (chip == TT_NONE || chip < machine->chip_count)
        return TT_OK;
    return machine->chip_count == 1 ? tt_error(TT_INVALID, "%s %u, but %s has only chip 0", found, chip, machine->name)
                                    : tt_error(TT_INVALID, "%s %u, but %s has chips 0 to %u", found, chip,
                                               machine->name, machine->chip_count - 1);
}

static tt_status check_pins(const tt_plan *plan, const tt_tensor *tensor) {
    const tt_machine *machine = plan->machine;
    const tt_cores cores = tensor->memory.cores;
    TT_TRY(check_chip(machine, "chip is", tensor->chip));
    for (uint32_t piece = 0; tensor->mesh.chips && piece < tensor->mesh.columns; piece++)
        TT_TRY(check_chip(machine, "its chips include", (uint32_t)tensor->mesh.chips[piece]));
    TT_TRY(check_workers(plan, "sub_core_grids", tensor->workers));
    if (tensor->memory.buffer_type == TT_L1)
        return check_workers(plan, "the shard grid", cores);
    for (uint32_t i = 0; i < cores.count; i++)
        if (cores.items[i].x >= plan->dram_banks || cores.items[i].y)
            return tt_error(TT_INVALID, "the shard grid has (%u, %u), but the DRAM banks of %s are (0, 0) to (%u, 0)",
                            cores.items[i].x, cores.items[i].y, machine->name, plan->dram_banks - 1);
    return TT_OK;
}

typedef struct builder {
    tt_plan *plan;
    tt_map seen;
    tt_vertex ***pieces; /* by tensor id */
    uint32_t *readers;   /* likewise: the live nodes that read it, and the caller */
    uint32_t *mesh;      /* the chips of the graph's mesh, once they are needed */
} builder;

static tt_status find_chips(builder *b, const tt_tensor *tensor, uint32_t *chips) {
    const tt_mesh mesh = tensor->mesh;
    if (mesh.rows && !mesh.chips && !b->mesh) {
        TT_NEW(&b->plan->round_arena, b->mesh, TT_MOST_CHIPS);
        TT_TRY(tt_item_blame(&b->plan->model->graph->settings,
                             tt_machine_embed(b->plan->machine, mesh.rows, mesh.columns, b->mesh)));
    }
    for (uint32_t piece = 0; piece < tt_piece_count(mesh); piece++)
        chips[piece] = !mesh.rows ? tensor->chip : mesh.chips ? (uint32_t)mesh.chips[piece] : b->mesh[piece];
    return TT_OK;
}

static tt_vertex *rewrite(tt_deriver *d, tt_vertex *const *inputs) {
    const tt_maths *maths = d->origin->op ? d->origin->op->maths : NULL;
    if (!maths || !maths->reduction)
        return tt_derive_node(d, inputs);
    return (maths->reduction == TT_MATMUL ? tt_rewrite_matmul
            : maths->pools                ? tt_rewrite_pool
                                          : tt_rewrite_reduction)(d, inputs);
}

static tt_status add_tensor(builder *b, const tt_tensor *tensor) {
    tt_arena *arena = &b->plan->round_arena;
    const uint32_t count = tt_piece_count(tensor->mesh);
    uint32_t chips[TT_MOST_CHIPS];
    TT_TRY(find_chips(b, tensor, chips));
    tt_vertex **inputs = NULL, **pieces = NULL;
    TT_NEW(arena, inputs, tensor->input_count);
    TT_NEW(arena, pieces, count);
    b->pieces[tensor->id] = pieces;
    tt_deriver d = {b->plan, &b->seen, tensor};
    if (tensor->op && tensor->op->collective)
        tt_rewrite_collective(&d, chips, b->pieces[tensor->inputs[0]->id], pieces);
    else
        for (uint32_t piece = 0; piece < count && !d.status; piece++) {
            for (uint32_t i = 0; i < tensor->input_count; i++)
                inputs[i] = b->pieces[tensor->inputs[i]->id][tensor->inputs[i]->mesh.rows ? piece : 0];
            d.chip = chips[piece];
            pieces[piece] = rewrite(&d, inputs);
        }
    for (uint32_t piece = 0; piece < count && !d.status; piece++)
        pieces[piece]->shared |= b->readers[tensor->id] > 1;
    return tt_item_blame(tensor->item, d.status);
}

/* Rewriting leaves behind some vertices that nothing reads. */
static void drop_unused(tt_plan *plan) {
    for (size_t n = plan->vertices.count; n-- > 0;) {
        const tt_vertex *vertex = plan->vertices.items[n];
        for (uint32_t i = 0; i < vertex->tensor.input_count && (vertex->uses || vertex->output); i++)
            tt_input(vertex, i)->uses++;
    }
    size_t count = 0;
    TT_EACH (next, plan->vertices) {
        tt_vertex *vertex = *next;
        if (vertex->uses || vertex->output || !vertex->tensor.op) {
            vertex->tensor.id = (uint32_t)count;
            plan->vertices.items[count++] = vertex;
        }
    }
    plan->vertices.count = count;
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
    TT_TRY(tt_chip_network(plan->machine, &plan->arena, &(tt_network){0}, &plan->hops));
    TT_EACH (tensor, model->tensors)
        TT_TRY(tt_item_blame((*tensor)->item, check_pins(plan, *tensor)));

    uint32_t *readers = NULL;
    TT_NEW(&plan->round_arena, readers, model->tensors.count);
    TT_EACH (output, model->outputs)
        readers[(*output)->id] = 1;
    for (size_t n = model->order.count; n-- > 0;) {
        const tt_tensor *tensor = model->order.items[n];
        for (uint32_t i = 0; i < tensor->input_count; i++)
            readers[tensor->inputs[i]->id] += readers[tensor->id] > 0;
    }

    builder b = {plan, .readers = readers};
    TT_NEW(&plan->round_arena, b.pieces, model->tensors.count);
    for (size_t i = 0; i < model->graph->inputs.count; i++)
        TT_TRY(add_tensor(&b, model->tensors.items[i]));
    TT_EACH (input, plan->vertices)
        TT_PUSH(&plan->arena, plan->inputs, *input);
    TT_EACH (tensor, model->order) {
        if ((*tensor)->op && readers[(*tensor)->id])
            TT_TRY(add_tensor(&b, *tensor));
        plan->dead += (*tensor)->op && !(*tensor)->op->numbered && !readers[(*tensor)->id];
    }
    TT_EACH (output, model->outputs) {
        for (uint32_t piece = 0; piece < tt_piece_count((*output)->mesh); piece++) {
            b.pieces[(*output)->id][piece]->output = true;
            TT_PUSH(&plan->arena, plan->outputs, b.pieces[(*output)->id][piece]);
        }
    }
    drop_unused(plan);
    tt_arena_release(&plan->round_arena);
    return TT_OK;
}
