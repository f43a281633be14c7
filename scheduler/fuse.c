/* Deciding which vertices are stored. A pass converts each value at most once, straight from its source's type to its
 * result's, so a vertex is only fused away if that gives the values that the graph spells out. */
#include "scheduler/maths/expression.h"

/* A walk back recurses, and goes through a shared vertex once for each use. */
enum { DEEPEST = 32, MOST_PATHS = 256, MOST_OPERAND_PATHS = 8 };

typedef struct tree {
    uint32_t depth;
    uint64_t paths;
    bool rounds; /* somewhere in it, values are rounded to the type of its root */
    bool computes;
    tt_expression_size size; /* if its root does maths */
} tree;

/* Whether converting through `to` changes no value that any later conversion sees. Integers of one sign wrap and
 * floats saturate, so the two kinds never stand in for each other. */
static bool is_exact(tt_dtype from, tt_dtype to) {
    if (from == to)
        return true;
    if (tt_is_float(from))
        return to == TT_FLOAT32 || (to == TT_BFLOAT16 && tt_is_block_float(from));
    return !tt_is_float(to) && tt_element_bytes(from) < tt_element_bytes(to);
}

static bool follows_blocks(const tt_nest *nest, uint32_t from, uint32_t from_rank) {
    bool follows = (nest->start[from] - nest->start[TT_TO]) % TT_FACE == 0;
    uint32_t along = 0;
    for (uint32_t a = 0; a < nest->rank; a++) {
        const uint32_t *step = nest->axes[a].step;
        if (step[TT_TO] % TT_FACE == 0 && step[from] % TT_FACE == 0)
            continue;
        uint32_t moved = 0;
        for (uint32_t d = 0; d < from_rank; d++)
            moved += step[TT_FROM + d] != 0;
        follows &= step[TT_TO] == 1 && step[from] == 1 && moved == 1 && !along;
        along = nest->axes[a].count;
    }
    return follows && along && along % TT_FACE == 0 && nest->start[from] % TT_FACE == 0;
}

/* Whether each block of 16 in a block-float vertex is a whole block of an input, so that nothing is rounded again. */
static tt_status keeps_blocks(const tt_tensor *tensor, bool *keeps) {
    const tt_type *type = &tensor->type, *first = &tensor->inputs[0]->type;
    if (!tensor->op->map && tt_same_shape(type, first)) {
        *keeps = type->transposed == first->transposed && type->pad_value == first->pad_value;
        return TT_OK;
    }
    *keeps = !type->transposed && !tensor->op->fills;
    if (!tensor->op->map) {
        *keeps &= !first->transposed && tt_width(type) % TT_FACE == 0 && tt_width(first) % TT_FACE == 0;
        return TT_OK;
    }
    tt_nest whole = {0};
    for (uint32_t d = 0; d < type->rank; d++) {
        if (type->shape[d] > 1) {
            whole.axes[whole.rank] = (tt_axis){type->shape[d]};
            whole.axes[whole.rank].step[TT_FROM + d] = 1;
            whole.axes[whole.rank++].step[TT_TO] = d + 1 == type->rank;
        }
    }
    for (uint32_t i = 0; i < tensor->input_count && *keeps; i++) {
        const tt_type *input = &tensor->inputs[i]->type;
        tt_nests nests = {.limit = MOST_PATHS};
        tt_nests_add(&nests, &whole);
        tensor->op->map(tensor, i, &nests);
        *keeps = !nests.state && !input->transposed;
        TT_EACH_NEST (nest, &nests)
            *keeps &= follows_blocks(nest, TT_FROM + input->rank - 1, input->rank);
        tt_nests_free(&nests);
        if (nests.state == TT_NESTS_NO_MEMORY)
            return tt_no_memory();
    }
    return TT_OK;
}

static bool must_store(const tt_plan *plan, const tt_vertex *vertex) {
    const tt_tensor *tensor = &vertex->tensor;
    return !tensor->op || vertex->output || vertex->kept || (!plan->fuse && !tensor->op->sends && !vertex->derived);
}

/* Maths takes in the maths that feeds it while that fits in one expression, and moves that round nothing. */
static void fuse_maths(tt_vertex *vertex, tree *trees) {
    const tt_tensor *tensor = &vertex->tensor;
    tree *own = &trees[tensor->id];
    const tt_expression_size *inner[TT_MOST_OPERANDS] = {0};
    for (uint32_t i = 0; i < tensor->input_count; i++) {
        tt_vertex *input = tt_input(vertex, i);
        const tree *theirs = &trees[input->tensor.id];
        if (!input->stored && tt_does_maths(input)) {
            inner[i] = &theirs->size;
            if (tt_expression_grow(vertex, inner, &own->size))
                continue;
            inner[i] = NULL;
        }
        input->stored |= theirs->computes || theirs->rounds || theirs->paths > MOST_OPERAND_PATHS;
    }
    tt_expression_grow(vertex, inner, &own->size);
    own->rounds = tensor->type.dtype != TT_FLOAT32;
    own->computes = true;
    own->paths = 1;
}

static tt_status fuse(const tt_plan *plan, tt_vertex *vertex, tree *trees) {
    const tt_tensor *tensor = &vertex->tensor;
    const tt_dtype dtype = tensor->type.dtype;
    tree *own = &trees[tensor->id];
    vertex->stored = must_store(plan, vertex);
    if (!tensor->op)
        return TT_OK;

    if (tt_does_maths(vertex)) {
        fuse_maths(vertex, trees);
        vertex->stored |= vertex->uses > 1;
        return TT_OK;
    }

    bool same_blocks = true;
    if (tt_is_block_float(dtype))
        TT_TRY(keeps_blocks(tensor, &same_blocks));
    const bool changes = dtype != tensor->inputs[0]->type.dtype || !same_blocks;
    /* A constant is rounded to its vertex's type too. */
    own->rounds = !is_exact(tensor->inputs[0]->type.dtype, dtype) || !same_blocks || tensor->arguments.fill != 0;
    for (uint32_t i = 0; i < tensor->input_count; i++) {
        tt_vertex *input = tt_input(vertex, i);
        const tree *theirs = &trees[input->tensor.id];
        input->stored |= changes && theirs->rounds;
        own->paths += input->stored ? 1 : theirs->paths;
        if (!input->stored) {
            own->rounds |= theirs->rounds;
            own->computes |= theirs->computes;
            own->depth = (uint32_t)tt_max(own->depth, theirs->depth + 1);
        }
    }
    vertex->stored |=
        own->depth >= DEEPEST || own->paths > MOST_PATHS || (own->computes && vertex->uses > 1 && !tensor->op->sends);
    return TT_OK;
}

tt_status tt_plan_fuse(tt_plan *plan) {
    tree *trees = NULL;
    TT_NEW(&plan->round_arena, trees, plan->vertices.count);
    TT_EACH (vertex, plan->vertices)
        TT_TRY(fuse(plan, *vertex, trees));
    return TT_OK;
}
