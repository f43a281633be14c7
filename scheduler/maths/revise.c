/* Where maths cannot reach its operands or its result in whole tiles, the cheapest change that may help comes first.
 * At the end of them all, every stream is interleaved, in rows or ordinary tiles, and that always works. */
#include "scheduler/revise.h"

#include "scheduler/maths/expression.h"

typedef struct reviser {
    tt_plan *plan;
    const tt_vertex *leader;
    tt_expression expression;
    bool changed;
} reviser;

/* What the maths really reads, which may be a copy that its pass has fetched. */
static tt_vertex *source_of(const reviser *r, tt_operand operand) {
    tt_vertex *vertex = tt_operand_vertex(operand);
    return vertex->stored ? tt_source_for(r->leader, vertex) : vertex;
}

/* The same, or where that is only a rewrite's view of a stored vertex, that vertex. */
static tt_vertex *viewed_by(const reviser *r, tt_operand operand) {
    tt_vertex *vertex = tt_operand_vertex(operand);
    while (!vertex->stored && vertex->derived && vertex->tensor.input_count == 1)
        vertex = tt_input(vertex, 0);
    return vertex->stored ? tt_source_for(r->leader, vertex) : vertex;
}

static tt_type plain_type(const tt_type *type) {
    tt_type plain = *type;
    if (tt_is_tiled(type)) {
        plain.tile_height = plain.tile_width = TT_TILE;
        plain.transposed = false;
    }
    return plain;
}

static bool is_interleaved(const tt_vertex *vertex) {
    const tt_memory_config *asked = &vertex->tensor.memory;
    return asked->has_layout ? asked->layout == TT_INTERLEAVED : !tt_storage_of(vertex)->config.shard_rank;
}

static void interleave(reviser *r, tt_vertex *vertex) {
    vertex->tensor.memory = (tt_memory_config){.has_layout = true, .layout = TT_INTERLEAVED, .buffer_type = TT_L1};
    r->changed = true;
}

static void store_operands(reviser *r, bool only_reduced) {
    for (uint32_t i = 0; i < r->expression.math.operand_count; i++) {
        tt_vertex *operand = tt_operand_vertex(r->expression.operands[i]);
        if (!operand->stored && (!only_reduced || tt_is_reduced(&r->expression, i)))
            r->changed = operand->stored = true;
    }
}

static bool has_its_storage(const tt_vertex *vertex) {
    return !vertex->stored ||
           (vertex->round.leader && is_interleaved(vertex) == !tt_storage_of(vertex)->config.shard_rank);
}

/* Another pass's revision may have stored or interleaved a stream in this very round. Then this one must wait. */
static bool is_settled(const reviser *r) {
    bool settled = has_its_storage(r->expression.root);
    for (uint32_t i = 0; i < r->expression.math.operand_count; i++)
        settled &= has_its_storage(viewed_by(r, r->expression.operands[i]));
    return settled;
}

static tt_status replace_operand(reviser *r, tt_operand operand, bool interleaved) {
    tt_vertex *old = source_of(r, operand), *copy = NULL;
    tt_type type = plain_type(&old->tensor.type);
    if (tt_is_block_float(type.dtype) && old->tensor.type.transposed)
        type.dtype = TT_BFLOAT16;
    if (interleaved && !tt_memory_is_pinned(&old->tensor.memory)) {
        interleave(r, old);
        return TT_OK;
    }
    TT_TRY(
        tt_add_copy(r->plan, operand.user, old, &type, "copy into a layout that the maths can read", "copied", &copy));
    operand.user->tensor.inputs[operand.input] = &copy->tensor;
    r->changed = true;
    if (interleaved)
        interleave(r, copy);
    return TT_OK;
}

typedef enum fault { ODD_TILES, CUT_REDUCTION, CUT_ROWS } fault;

static bool has_fault(const tt_vertex *vertex, fault which, bool reduced) {
    const tt_type plain = plain_type(&vertex->tensor.type);
    if (which == ODD_TILES)
        return !tt_same_tiles(&plain, &vertex->tensor.type);
    return !is_interleaved(vertex) && (which == CUT_REDUCTION ? reduced : !tt_is_tiled(&plain));
}

static tt_status mend_operands(reviser *r, fault which) {
    for (uint32_t i = 0; i < r->expression.math.operand_count; i++) {
        const tt_vertex *operand = source_of(r, r->expression.operands[i]);
        if (operand->stored && has_fault(operand, which, tt_is_reduced(&r->expression, i)))
            TT_TRY(replace_operand(r, r->expression.operands[i], which != ODD_TILES));
    }
    return TT_OK;
}

static void interleave_viewed(reviser *r) {
    for (uint32_t i = 0; i < r->expression.math.operand_count; i++) {
        tt_vertex *viewed = viewed_by(r, r->expression.operands[i]);
        if (viewed->stored && tt_is_tiled(&viewed->tensor.type) && !tt_memory_is_pinned(&viewed->tensor.memory) &&
            has_fault(viewed, CUT_REDUCTION, tt_is_reduced(&r->expression, i)))
            interleave(r, viewed);
    }
}

static tt_status mend_result(reviser *r, tt_vertex *result) {
    const tt_type *old = &result->tensor.type;
    const bool odd = has_fault(result, ODD_TILES, false) || old->pad_value != 0;
    if (!odd && !has_fault(result, CUT_ROWS, false))
        return TT_OK;
    r->changed = true;
    if (!odd && !tt_memory_is_pinned(&result->tensor.memory)) {
        interleave(r, result);
        return TT_OK;
    }
    tt_type type = plain_type(old);
    type.pad_value = 0;
    if (odd && tt_is_block_float(type.dtype))
        type.dtype = TT_FLOAT32;
    return tt_hand_over(r->plan, result, &type, "copy from a layout that the maths can write", "as computed");
}

tt_status tt_revise_maths(tt_plan *plan, tt_vertex *leader, const tt_obstacles *obstacles) {
    tt_vertex *maths = obstacles->maths;
    reviser r = {plan, leader};
    tt_expression_of(maths, &r.expression);
    if (!is_settled(&r))
        return TT_OK;
    if (obstacles->better_chip != TT_NONE) {
        maths->stored = true;
        maths->tensor.chip = obstacles->better_chip;
        return TT_OK;
    }
    TT_TRY(mend_operands(&r, ODD_TILES));
    if (!r.changed && obstacles->split_reduction)
        TT_TRY(mend_operands(&r, CUT_REDUCTION));
    if (!r.changed && obstacles->split_reduction)
        interleave_viewed(&r);
    if (!r.changed && obstacles->split_reduction)
        store_operands(&r, true);
    if (!r.changed && maths != leader)
        r.changed = maths->stored = true;
    if (!r.changed)
        store_operands(&r, false);
    if (!r.changed)
        TT_TRY(mend_result(&r, maths));
    if (!r.changed)
        TT_TRY(mend_operands(&r, CUT_ROWS));
    return r.changed ? TT_OK : tt_item_blame(maths->tensor.item, tt_error(TT_INTERNAL, "its maths fits no layout"));
}
