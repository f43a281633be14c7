/* Walking back through maths: to each operand in turn, with the nests that the one before has left. */
#include "graph/ops/ops.h"
#include "scheduler/maths/tiles.h"
#include "scheduler/tracer.h"

typedef struct tt_operand_walk {
    tt_expression expression;
    uint32_t operand; /* that the walk is on its way to */
    tt_task pattern;
} walk;

static void obstruct(tt_tracer *t, uint32_t better_chip) {
    t->region.obstacles = (tt_obstacles){.maths = t->operands->expression.root, .better_chip = better_chip};
}

/* All operands must be on one chip. If the result is on another, the few gateways do the work, so it must be light. */
static void check_chips(tt_tracer *t) {
    const tt_task *task = &t->operands->pattern;
    const uint32_t chip = task->vertices[0]->tensor.chip;
    const tt_bits own = tt_bits_of(chip);
    bool together = true, light = !task->math.reduction && !t->root->tensor.workers.count;
    for (uint32_t i = 1; i < task->math.operand_count; i++)
        together &= task->vertices[i]->tensor.chip == chip;
    for (uint32_t i = 0; i < task->math.instruction_count; i++)
        light &= task->math.instructions[i].operation <= TT_RELU || task->math.instructions[i].operation == TT_ROUND;
    if (together && (light || tt_bits_within(&t->root->round.chips, &own)))
        return;
    if (t->operands->expression.root == t->root)
        t->region.obstacles.slow_transfer = true;
    else
        obstruct(t, together ? chip : t->operands->expression.root->tensor.chip);
}

static tt_status finish(tt_tracer *t, tt_nests *nests) {
    tt_status status = TT_OK;
    check_chips(t);
    TT_EACH_NEST (nest, nests)
        if (!status && !tt_is_obstructed(&t->region.obstacles))
            status = tt_tasks_of_nest(&t->region, &t->operands->expression, &t->operands->pattern, nest, t->tasks);
    tt_status finished = tt_region_finish(&t->region, nests);
    return status ? status : finished;
}

static tt_status walk_to_operand(tt_tracer *t, tt_nests *nests) {
    const tt_expression *e = &t->operands->expression;
    const uint32_t index = t->operands->operand;
    if (index == e->math.operand_count)
        return finish(t, nests);
    const tt_operand operand = e->operands[index];
    const tt_type *type = &e->root->tensor.type;
    tt_nests_add_to(nests, TT_FROM, TT_KEPT, 1);
    tt_nests_unflatten(nests, TT_FROM, type->shape, type->rank);
    if (tt_is_reduced(e, index)) {
        e->head->tensor.op->map(&e->head->tensor, operand.input, nests);
    } else {
        /* A broadcast of a broadcast is one, straight from the root. */
        const tt_tensor direct = {.inputs = operand.user->tensor.inputs, .type = *type};
        tt_broadcast_map(&direct, operand.input, nests);
    }
    return tt_walk_to(t, tt_operand_vertex(operand), nests, false);
}

tt_status tt_reach_operand(tt_tracer *t, const tt_vertex *source, tt_nests *nests) {
    walk *w = t->operands;
    w->pattern.vertices[w->operand] = source;
    tt_layout_locate(&tt_storage_of(source)->layout, nests, TT_FROM);
    for (uint32_t c = TT_CHUNK; c <= TT_TILE_COLUMN; c++)
        tt_nests_fold(nests, tt_stream_coordinate(w->operand) + c, TT_FROM + c, 1);
    w->operand++;
    tt_status status = walk_to_operand(t, nests);
    w->operand--;
    return status;
}

tt_status tt_refuse_operand(tt_tracer *t, tt_nests *nests) {
    if (nests->count)
        obstruct(t, TT_NONE);
    return tt_region_finish(&t->region, nests);
}

tt_status tt_walk_maths(tt_tracer *t, tt_vertex *vertex, tt_nests *nests) {
    walk w = {0};
    tt_expression_of(vertex, &w.expression);
    w.pattern.math = w.expression.math;
    w.pattern.vertices[TT_MATH_RESULT] = t->root;
    tt_nests_fold(nests, TT_KEPT, TT_FROM, 1);
    tt_layout_locate(t->region.layout, nests, TT_TO);
    for (uint32_t i = 0; i < TT_REDUCE_LOOPS; i++)
        tt_nests_repeat(nests, TT_REDUCED + i, w.expression.reduced[i]);
    t->operands = &w;
    tt_status status = walk_to_operand(t, nests);
    t->operands = NULL;
    return status;
}
