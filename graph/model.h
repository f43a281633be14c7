/* A graph with its names looked up and its types worked out. It refers to the graph. */
#ifndef TT_GRAPH_MODEL_H
#define TT_GRAPH_MODEL_H

#include "graph/op.h"
#include "graph/sharding.h"

/* What an op's inference leaves for its map. Unused parts are zero, so equal arguments have equal bytes. */
typedef struct tt_arguments {
    uint32_t dim, groups;
    uint32_t start[TT_MAX_RANK], step[TT_MAX_RANK];
    double fill;
} tt_arguments;

/* An input, or one result of a node. */
typedef struct tt_tensor {
    uint32_t id;
    const char *name;
    const tt_item *item;
    const tt_op *op; /* NULL for an input */
    uint32_t number; /* of the result, if the op's are numbered */
    struct tt_tensor **inputs;
    uint32_t input_count;
    uint32_t *offsets; /* one for each input and one more, for an op that joins its inputs */

    tt_type type;
    tt_arguments arguments;
    tt_memory_config memory;
    uint32_t chip;    /* TT_NONE if it is not pinned */
    tt_cores workers; /* sub_core_grids; none if any core may do the work */
} tt_tensor;

typedef TT_VECTOR(tt_tensor *) tt_tensors;

typedef struct tt_model {
    tt_arena arena;
    const tt_graph *graph;
    tt_tensors tensors; /* by id; the graph's inputs come first */
    tt_tensors outputs;
    tt_tensors order; /* each after its inputs; the scheduler finds it */
} tt_model;

/* Fills in `tensors`, with their names and inputs, and `outputs`. Release the arena whether or not it succeeds. */
tt_status tt_model_link(const tt_graph *graph, tt_model *model);

/* Fills in the rest of each tensor, going by `order`. */
tt_status tt_model_infer(tt_model *model);

/* For ops: reads a key that names one of `rank` dimensions, from either end. An absent key is 0. */
tt_status tt_read_dim(const tt_tensor *result, const char *key, uint32_t rank, uint32_t *dim);
tt_status tt_wrap_dim(const char *key, int64_t value, uint32_t rank, uint32_t *dim);

/* For ops: reads a list that has one entry for each dimension of the first input; NULL if the key is absent. */
tt_status tt_read_per_dim(const tt_tensor *result, const char *key, const int64_t **list);

#endif
