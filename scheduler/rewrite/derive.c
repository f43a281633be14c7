#include <string.h>

#include "graph/ops/ops.h"
#include "scheduler/rewrite/rewrite.h"

/* The draft's inputs and offsets need not last. */
static tt_status add(tt_deriver *d, const tt_vertex *draft, tt_vertex **added) {
    tt_plan *plan = d->plan;
    const uint32_t count = draft->tensor.input_count;
    tt_vertex *vertex = NULL;
    TT_NEW(&plan->arena, vertex, 1);
    *vertex = *draft;
    vertex->tensor.id = (uint32_t)plan->vertices.count;
    vertex->tensor.chip = d->chip;
    vertex->links = (uint32_t)tt_item_number(d->origin->item, "num_links", TT_ETHERNET_CHANNELS);
    vertex->tensor.inputs = tt_arena_copy(&plan->arena, draft->tensor.inputs, count * sizeof(tt_tensor *));
    if (!vertex->tensor.inputs)
        return tt_no_memory();
    *added = vertex;
    if (vertex->tensor.op && plan->fuse)
        TT_TRY(tt_intern_vertex(plan, d->seen, d->chip, added));
    if (*added == vertex) {
        TT_PUSH(&plan->arena, plan->vertices, vertex);
    } else if (!draft->derived && plan->last_merged != d->origin) {
        plan->merged++;
        plan->last_merged = d->origin;
    }
    return TT_OK;
}

static tt_vertex *add_or(tt_deriver *d, const tt_vertex *draft, tt_vertex *otherwise) {
    tt_vertex *added = NULL;
    if (!d->status)
        d->status = add(d, draft, &added);
    return d->status ? otherwise : added;
}

static tt_vertex node_draft(const tt_deriver *d) {
    const tt_tensor *origin = d->origin;
    return (tt_vertex){.tensor = *origin,
                       .kept = origin->chip != TT_NONE || tt_item_get(origin->item, "chips") ||
                               tt_memory_is_pinned(&origin->memory) || origin->workers.count};
}

tt_vertex *tt_derive_node(tt_deriver *d, tt_vertex *const *inputs) {
    tt_vertex draft = node_draft(d);
    draft.tensor.inputs = (tt_tensor **)inputs;
    return add_or(d, &draft, NULL);
}

/* Whether a vertex that is about to be read only once can take over this step's op, in place of reading it. */
static bool is_own_step(const tt_deriver *d, const tt_vertex *step) {
    return step->derived && !step->kept && step->tensor.chip == d->chip;
}

static void take_op(tt_tensor *tensor, const tt_deriver *d, tt_vertex **step) {
    const tt_tensor *theirs = &(*step)->tensor;
    const tt_dtype dtype = theirs->type.dtype;
    if (is_own_step(d, *step) && tt_same_shape(&theirs->type, &tensor->type) &&
        (dtype == tensor->type.dtype || dtype == TT_FLOAT32)) {
        tensor->op = theirs->op;
        tensor->inputs = theirs->inputs;
        tensor->input_count = theirs->input_count;
        tensor->offsets = theirs->offsets;
        tensor->arguments = theirs->arguments;
    } else {
        tensor->op = &tt_op_reshape;
        tensor->inputs = (tt_tensor **)step;
        tensor->input_count = 1;
        tensor->arguments = (tt_arguments){0};
    }
}

tt_vertex *tt_derive_result(tt_deriver *d, tt_vertex *last) {
    tt_vertex draft = node_draft(d);
    take_op(&draft.tensor, d, &last);
    return add_or(d, &draft, last);
}

static tt_vertex step_draft(const tt_deriver *d, const tt_type *type) {
    return (tt_vertex){
        .tensor = {.name = d->origin->name, .item = d->origin->item, .type = *type, .workers = d->origin->workers},
        .role = "a part",
        .derived = true};
}

static tt_vertex *add_step(tt_deriver *d, tt_vertex *draft, const tt_op *op, tt_vertex *const *inputs, uint32_t count) {
    draft->tensor.op = op;
    draft->tensor.inputs = (tt_tensor **)inputs;
    draft->tensor.input_count = count;
    if (!d->status)
        d->status = tt_type_check(&draft->tensor.type);
    return add_or(d, draft, inputs[0]);
}

tt_vertex *tt_derive(tt_deriver *d, const tt_op *op, tt_vertex *const *inputs, uint32_t count, const tt_type *type,
                     const tt_arguments *arguments) {
    tt_vertex draft = step_draft(d, type);
    draft.tensor.arguments = *arguments;
    draft.tensor.type.pad_value = 0;
    return add_step(d, &draft, op, inputs, count);
}

static bool same_type(const tt_type *a, const tt_type *b) {
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): pad values count by bits. */
    return !memcmp(a, b, sizeof *a);
}

tt_vertex *tt_derive_copy(tt_deriver *d, tt_vertex *input, const tt_type *type) {
    tt_vertex draft = step_draft(d, type);
    return same_type(type, &input->tensor.type) ? input : add_step(d, &draft, &tt_op_reshape, &input, 1);
}

/* A step must round nothing, so block floats that would land in other blocks go on as bfloat16. */
static void shift_by(tt_type *type, uint32_t dim, uint32_t distance) {
    if (tt_is_block_float(type->dtype) && dim + 1 + type->transposed == type->rank && distance % TT_FACE)
        type->dtype = TT_BFLOAT16;
}

tt_vertex *tt_derive_slice(tt_deriver *d, tt_vertex *input, uint32_t dim, uint32_t start, uint32_t count) {
    tt_type type = input->tensor.type;
    if (count == type.shape[dim])
        return input;
    tt_arguments arguments = {0};
    for (uint32_t i = 0; i < type.rank; i++)
        arguments.step[i] = 1;
    arguments.start[dim] = start;
    type.shape[dim] = count;
    shift_by(&type, dim, start);
    return tt_derive(d, &tt_op_slice, &input, 1, &type, &arguments);
}

tt_type tt_derive_shape(tt_deriver *d, const tt_type *like, const int64_t *shape, uint32_t rank) {
    tt_type type = *like;
    if (!d->status)
        d->status = tt_status_wrap(tt_type_set_shape(&type, shape, rank), "a step of it");
    return type;
}

tt_vertex *tt_derive_concat(tt_deriver *d, tt_vertex *const *inputs, uint32_t count, uint32_t dim) {
    if (count == 1 || d->status)
        return inputs[0];
    tt_vertex draft = step_draft(d, &inputs[0]->tensor.type);
    uint32_t *offsets = draft.tensor.offsets = tt_arena_alloc(&d->plan->arena, count + 1, sizeof *offsets);
    if (!offsets) {
        d->status = tt_no_memory();
        return inputs[0];
    }
    for (uint32_t i = 0; i < count; i++) {
        offsets[i + 1] = offsets[i] + inputs[i]->tensor.type.shape[dim];
        shift_by(&draft.tensor.type, dim, offsets[i]);
        if (inputs[i]->tensor.type.dtype == TT_BFLOAT16 && tt_is_block_float(draft.tensor.type.dtype))
            draft.tensor.type.dtype = TT_BFLOAT16;
    }
    draft.tensor.type.shape[dim] = offsets[count];
    draft.tensor.type.pad_value = 0;
    draft.tensor.arguments = (tt_arguments){.dim = dim, .groups = 1};
    return add_step(d, &draft, &tt_op_concat, inputs, count);
}

tt_vertex *tt_derive_add(tt_deriver *d, tt_vertex *a, tt_vertex *b, tt_dtype dtype) {
    tt_type type = a->tensor.type;
    type.dtype = dtype;
    if (!d->status)
        d->status = tt_broadcast_shapes(&type, &b->tensor.type, 0);
    return tt_derive(d, &tt_op_add, (tt_vertex *[]){a, b}, 2, &type, &(tt_arguments){0});
}

tt_vertex *tt_derive_kept(tt_deriver *d, tt_vertex *step, const char *role, const tt_memory_config *hint) {
    tt_vertex draft = step_draft(d, &step->tensor.type);
    take_op(&draft.tensor, d, &step);
    draft.kept = true;
    draft.role = role;
    draft.hint = hint;
    return add_or(d, &draft, step);
}

tt_vertex *tt_derive_tiles(tt_deriver *d, tt_vertex *input, bool zeros) {
    tt_type type = input->tensor.type;
    type.tile_height = type.tile_width = TT_TILE;
    type.transposed = false;
    if (zeros || !tt_same_tiles(&type, &input->tensor.type))
        type.pad_value = 0;
    if (same_type(&type, &input->tensor.type) && (d->chip == TT_NONE || d->chip == input->tensor.chip)) {
        input->kept = true;
        return input;
    }
    if (tt_is_block_float(type.dtype) && input->tensor.type.transposed) /* Its blocks would be others. */
        type.dtype = TT_BFLOAT16;
    return tt_derive_kept(d, tt_derive_copy(d, input, &type), "an input, in tiles", NULL);
}

tt_memory_config *tt_derive_hint(tt_deriver *d, tt_memory_layout layout, const uint32_t *shard, uint32_t rank,
                                 uint32_t count, tt_core **cores) {
    tt_memory_config *hint = tt_arena_alloc(&d->plan->arena, 1, sizeof *hint);
    *cores = tt_arena_alloc(&d->plan->arena, count, sizeof **cores);
    if (!d->status && (!hint || !*cores))
        d->status = tt_no_memory();
    if (d->status || !hint)
        return NULL;
    *hint = (tt_memory_config){true, true, layout, TT_L1, rank, .cores = {*cores, count}};
    memcpy(hint->shard, shard, rank * sizeof *shard);
    return hint;
}

const tt_memory_config *tt_derive_spread(tt_deriver *d, tt_memory_layout layout, const uint32_t *shard, uint32_t rank,
                                         uint32_t count) {
    tt_core *cores = NULL;
    const tt_memory_config *hint =
        d->origin->workers.count ? NULL : tt_derive_hint(d, layout, shard, rank, count, &cores);
    for (uint32_t i = 0; hint && i < count; i++)
        cores[i] = tt_plan_worker(d->plan, i);
    return hint;
}
