/* Where a chain is not a few pieces of whole tiles, a tensor is stored on the way. */
#include "scheduler/revise.h"

#include "graph/ops/ops.h"
#include "scheduler/turn.h"

tt_status tt_add_copy(tt_plan *plan, tt_vertex *user, tt_vertex *input, const tt_type *type, const char *work,
                      const char *role, tt_vertex **added) {
    tt_vertex *copy = NULL;
    TT_NEW(&plan->arena, copy, 1);
    *copy = (tt_vertex){.tensor = {.name = input->tensor.name,
                                   .item = user->tensor.item,
                                   .op = &tt_op_to_memory_config,
                                   .input_count = 1,
                                   .type = *type,
                                   .chip = user->tensor.chip,
                                   .workers = user->tensor.workers},
                        .added = work,
                        .role = role,
                        .links = user->stored ? user->round.links : user->links,
                        .stored = true};
    TT_NEW(&plan->arena, copy->tensor.inputs, 1);
    copy->tensor.inputs[0] = &input->tensor;
    TT_PUSH(&plan->arena, copy->before, input); /* That may be another pass's copy, and so far come later. */
    TT_PUSH(&plan->arena, user->before, copy);
    *added = copy;
    return TT_OK;
}

/* Passes share such copies, and the first that needs one has it made. */
static tt_status need_copy(tt_plan *plan, tt_vertex *user, tt_vertex *source, uint32_t chip, tt_dtype dtype) {
    tt_vertex *copy = tt_copy_of(source, chip, dtype);
    if (copy == source) {
        tt_type type = source->tensor.type;
        const bool decodes = dtype != type.dtype;
        type.dtype = dtype;
        TT_TRY(tt_add_copy(plan, user, source, &type, decodes ? "decode to bfloat16" : "copy to another chip",
                           decodes ? "decoded" : "fetched", &copy));
        copy->tensor.chip = chip;
        copy->unbounded = true;
        copy->fetched = !decodes;
        TT_PUSH(&plan->arena, source->copies, copy);
    } else {
        TT_PUSH(&plan->arena, user->before, copy);
    }
    return TT_OK;
}

/* All twins' copies go in front of their leader, so that they cross the links in one wave. */
static tt_status fetch_sources(tt_plan *plan, tt_vertex *leader, tt_vertex *vertex) {
    const size_t known = vertex->before.count;
    vertex->fetches = true;
    TT_EACH (source, vertex->round.sources)
        if ((*source)->tensor.chip != vertex->tensor.chip)
            TT_TRY(need_copy(plan, vertex, *source, vertex->tensor.chip, (*source)->tensor.type.dtype));
    for (size_t i = known; vertex != leader && i < vertex->before.count; i++)
        TT_PUSH(&plan->arena, leader->before, vertex->before.items[i]);
    return TT_OK;
}

static tt_status decode_sources(tt_plan *plan, tt_vertex *vertex) {
    vertex->decodes = true;
    TT_EACH (source, vertex->round.sources)
        if (tt_is_block_float((*source)->tensor.type.dtype))
            TT_TRY(need_copy(plan, vertex, *source, (*source)->tensor.chip, TT_BFLOAT16));
    return TT_OK;
}

static bool fits_bfloat16(const tt_vertex *vertex) {
    bool fits = true;
    TT_EACH (source, vertex->round.sources)
        fits &= (*source)->tensor.type.dtype == TT_BFLOAT16 || tt_is_block_float((*source)->tensor.type.dtype);
    TT_EACH (fused, vertex->round.fused)
        fits &= (*fused)->tensor.arguments.fill == 0 && !tt_does_maths(*fused);
    return fits;
}

tt_status tt_hand_over(tt_plan *plan, tt_vertex *vertex, const tt_type *type, const char *work, const char *role) {
    tt_vertex *worker = NULL;
    TT_NEW(&plan->arena, worker, 1);
    *worker = *vertex;
    worker->tensor.type = *type;
    worker->hint = NULL;
    worker->tensor.memory = (tt_memory_config){0};
    worker->output = false;
    worker->copies = (tt_vertices){0};
    worker->role = role;

    vertex->before = (tt_vertices){0};
    TT_PUSH(&plan->arena, vertex->before, worker);
    TT_NEW(&plan->arena, vertex->tensor.inputs, 1);
    vertex->tensor.inputs[0] = &worker->tensor;
    vertex->tensor.input_count = 1;
    vertex->tensor.op = &tt_op_typecast;
    vertex->tensor.arguments = (tt_arguments){0};
    vertex->added = work;
    vertex->fetches = vertex->decodes = false;
    return TT_OK;
}

/* The work is done in a type that rounds nothing, and the vertex is left to encode that, tile by tile. */
static tt_status widen_result(tt_plan *plan, tt_vertex *vertex) {
    tt_type type = vertex->tensor.type;
    type.dtype = fits_bfloat16(vertex) ? TT_BFLOAT16 : TT_FLOAT32;
    return tt_hand_over(plan, vertex, &type, "round to blocks", "not yet rounded");
}

/* A ragged reshape has a piece for each row, but to and from a vector it has one for each shard. */
static tt_status go_through_vector(tt_plan *plan, tt_vertex *vertex) {
    tt_vertex *input = tt_input(vertex, 0), *vector = NULL;
    tt_type type = {.dtype = input->tensor.type.dtype, .rank = 1, .shape = {tt_element_count(&input->tensor.type)}};
    tt_type_set_layout(&type, TT_ROW_MAJOR_LAYOUT);
    TT_TRY(tt_add_copy(plan, vertex, input, &type, "flatten to a vector", "flat", &vector));
    vertex->tensor.inputs[0] = &vector->tensor;
    vector->unbounded = vertex->unbounded = true;
    return TT_OK;
}

static tt_status shorten(tt_plan *plan, tt_vertex *vertex, bool was_fused) {
    const tt_tensor *tensor = &vertex->tensor;
    for (uint32_t i = 0; i < tensor->input_count; i++)
        tt_input(vertex, i)->stored = true;
    if (was_fused)
        return TT_OK;
    if (vertex->unbounded)
        return tt_item_blame(tensor->item, tt_error(TT_NO_ROOM, "its shards and its inputs' cut it into too many "
                                                                "pieces; use shards that line up with each other"));
    if (!tensor->op->map && tensor->type.rank > 1 && !tt_same_shape(&tensor->type, &tensor->inputs[0]->type))
        return go_through_vector(plan, vertex);
    vertex->unbounded = true;
    return TT_OK;
}

tt_status tt_plan_revise(tt_plan *plan, tt_vertex *leader, tt_obstacles obstacles) {
    if (obstacles.maths && !obstacles.too_many_pieces)
        return tt_revise_maths(plan, leader, &obstacles);
    for (tt_vertex *vertex = leader; vertex; vertex = vertex->round.next_twin) {
        if (obstacles.slow_turn)
            TT_TRY(tt_turn_by_tiles(plan, vertex));
        else if (obstacles.too_many_pieces)
            TT_TRY(shorten(plan, vertex, leader->round.fuses));
        else if (obstacles.slow_transfer)
            TT_TRY(fetch_sources(plan, leader, vertex));
        else if (obstacles.ragged_source)
            TT_TRY(decode_sources(plan, vertex));
        else
            TT_TRY(widen_result(plan, vertex));
    }
    return TT_OK;
}
