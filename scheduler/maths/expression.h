/* A vertex that does maths, and the maths that is fused into it, as one program for the device's stack. */
#ifndef TT_SCHEDULER_MATHS_EXPRESSION_H
#define TT_SCHEDULER_MATHS_EXPRESSION_H

#include "scheduler/plan.h"

typedef struct tt_expression_size {
    uint32_t operands, instructions, stack;
    bool reduces;
} tt_expression_size;

/* The size of a vertex's expression, given those of its inputs that are fused into it; NULL for the rest. False if the
 * device cannot do that as one. */
bool tt_expression_grow(const tt_vertex *vertex, const tt_expression_size *const *inputs, tt_expression_size *size);

/* An input of one of the expression's vertices that is not maths fused into it. */
typedef struct tt_operand {
    tt_vertex *user;
    uint32_t input;
} tt_operand;

typedef struct tt_expression {
    tt_vertex *root;
    tt_vertex *head; /* the reduction that it starts with, whose inputs are its first operands; or NULL */
    uint32_t reduced[TT_REDUCE_LOOPS]; /* places, for each TT_REDUCED coordinate */
    tt_operand operands[TT_MOST_OPERANDS];
    tt_math math; /* without its streams, counts and tile */
} tt_expression;

void tt_expression_of(tt_vertex *root, tt_expression *expression);

static inline tt_vertex *tt_operand_vertex(tt_operand operand) {
    return tt_input(operand.user, operand.input);
}

static inline bool tt_is_reduced(const tt_expression *expression, uint32_t operand) {
    return expression->operands[operand].user == expression->head;
}

#endif
