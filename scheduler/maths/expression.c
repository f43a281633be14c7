#include "scheduler/maths/expression.h"

#include "scheduler/leaf.h"

static const tt_expression_size loaded = {.operands = 1, .instructions = 1, .stack = 1};

/* The input to work out first: a reduction, which starts on the stack, or else the one that needs more of it. */
static uint32_t first_of(const tt_expression_size *a, const tt_expression_size *b) {
    return b->reduces || (!a->reduces && b->stack > a->stack);
}

bool tt_expression_grow(const tt_vertex *vertex, const tt_expression_size *const *inputs, tt_expression_size *size) {
    const tt_tensor *tensor = &vertex->tensor;
    const tt_expression_size *parts[2] = {&loaded, &loaded};
    uint32_t reductions = 0;
    bool fits = true;
    *size =
        (tt_expression_size){.instructions = 2, .reduces = tensor->op->maths->reduction}; /* its own, and a rounding */
    for (uint32_t i = 0; i < tensor->input_count; i++) {
        if (inputs[i]) {
            const tt_type *type = &tensor->inputs[i]->type;
            parts[i] = inputs[i];
            reductions += parts[i]->reduces;
            fits &= !size->reduces && !tt_is_block_float(type->dtype) &&
                    (!parts[i]->reduces || tt_same_shape(type, &tensor->type));
        }
        size->operands += parts[i]->operands;
        size->instructions += parts[i]->instructions;
    }
    const uint32_t first = first_of(parts[0], parts[1]);
    size->stack =
        tensor->input_count == 1 ? parts[0]->stack : (uint32_t)tt_max(parts[first]->stack, parts[!first]->stack + 1);
    if (size->reduces)
        size->stack = 1;
    size->reduces |= reductions > 0;
    return fits && reductions <= 1 && size->operands <= TT_MOST_OPERANDS &&
           size->instructions <= TT_MOST_INSTRUCTIONS && size->stack <= TT_MATH_STACK;
}

static bool is_fused_maths(const tt_vertex *vertex) {
    return !vertex->stored && tt_does_maths(vertex);
}

static tt_expression_size size_of(const tt_vertex *vertex) {
    tt_expression_size own, inputs[2];
    const tt_expression_size *fused[2] = {0};
    for (uint32_t i = 0; i < vertex->tensor.input_count; i++) {
        if (is_fused_maths(tt_input(vertex, i))) {
            inputs[i] = size_of(tt_input(vertex, i));
            fused[i] = &inputs[i];
        }
    }
    tt_expression_grow(vertex, fused, &own);
    return own;
}

static void emit(tt_expression *e, tt_operation operation, uint32_t operand) {
    e->math.instructions[e->math.instruction_count++] = (tt_instruction){(uint8_t)operation, (uint8_t)operand};
}

static void start_with(tt_expression *e, tt_vertex *head) {
    const tt_tensor *tensor = &head->tensor;
    const tt_type *input = &tensor->inputs[0]->type;
    const tt_arguments *arguments = &tensor->arguments;
    e->head = head;
    e->math.reduction = (uint8_t)tensor->op->maths->reduction;
    for (uint32_t i = 0; i < tensor->input_count; i++)
        e->operands[e->math.operand_count++] = (tt_operand){head, i};
    if (e->math.reduction == TT_MATMUL)
        e->reduced[0] = (uint32_t)tt_ceil_div(tt_width(input), TT_TILE);
    for (uint32_t d = tensor->type.rank, place = 0; d-- > 0;)
        if (arguments->window[d])
            e->reduced[place++] = arguments->window[d];
    if (arguments->groups) {
        e->math.within = arguments->dim + 1 == input->rank ? TT_ACROSS_COLUMNS : TT_DOWN_ROWS;
        e->math.depth = (uint8_t)((input->shape[arguments->dim] - 1) % TT_TILE + 1);
    }
    if (tensor->op->maths->averages) {
        e->math.scale = tt_constant_bits(1.0 / arguments->fill, TT_FLOAT32);
        emit(e, TT_SCALE, 0);
    }
}

static void emit_vertex(tt_expression *e, tt_vertex *vertex);

static void emit_input(tt_expression *e, tt_vertex *user, uint32_t index) {
    tt_vertex *input = tt_input(user, index);
    if (is_fused_maths(input)) {
        emit_vertex(e, input);
        const bool exact = input->tensor.op->maths->exact && input->tensor.inputs[0]->type.dtype != TT_FLOAT32;
        if (input->tensor.type.dtype == TT_BFLOAT16 && !exact)
            emit(e, TT_ROUND, 0);
        return;
    }
    uint32_t operand = 0;
    while (operand < e->math.operand_count &&
           (tt_is_reduced(e, operand) || tt_operand_vertex(e->operands[operand]) != input))
        operand++;
    if (operand == e->math.operand_count)
        e->operands[e->math.operand_count++] = (tt_operand){user, index};
    emit(e, TT_LOAD, operand);
}

static void emit_vertex(tt_expression *e, tt_vertex *vertex) {
    const tt_maths *maths = vertex->tensor.op->maths;
    if (maths->reduction) {
        start_with(e, vertex);
        return;
    }
    tt_expression_size sizes[2] = {loaded, loaded};
    for (uint32_t i = 0; i < vertex->tensor.input_count; i++)
        if (is_fused_maths(tt_input(vertex, i)))
            sizes[i] = size_of(tt_input(vertex, i));
    const uint32_t first = first_of(&sizes[0], &sizes[1]);
    for (uint32_t i = 0; i < vertex->tensor.input_count; i++)
        emit_input(e, vertex, first ^ i);
    emit(e, first && maths->operation == TT_SUBTRACT ? TT_SUBTRACT_FROM : maths->operation, 0);
}

void tt_expression_of(tt_vertex *root, tt_expression *expression) {
    *expression = (tt_expression){root, .reduced = {1, 1}};
    emit_vertex(expression, root);
}
