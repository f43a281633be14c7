/* A graph with its names looked up and its types worked out. It refers to the graph. */
#ifndef TT_GRAPH_MODEL_H
#define TT_GRAPH_MODEL_H

#include "graph/op.h"
#include "graph/sharding.h"

/* What an op's inference leaves for its map. Unused parts are zero, so equal arguments have equal bytes. */
typedef struct tt_arguments {
    uint32_t dim, groups;
    uint32_t split_dim, axis; /* of a collective; its cluster_axis is TT_NONE for the whole mesh */
    uint32_t start[TT_MAX_RANK], step[TT_MAX_RANK];
    uint32_t window[TT_MAX_RANK], dilation[TT_MAX_RANK]; /* of a reduction, in each dimension; 0 where there is none */
    double fill;
} tt_arguments;

/* The chips that a tensor has a piece on. */
typedef struct tt_mesh {
    uint32_t rows, columns; /* 0 for a tensor on a single chip */
    const int64_t *chips;   /* in mesh order; NULL for the graph's mesh */
} tt_mesh;

static inline uint32_t tt_piece_count(tt_mesh mesh) {
    return mesh.rows ? mesh.rows * mesh.columns : 1;
}

/* How the pieces of an input or output lie in the caller's array. */
typedef struct tt_composition {
    tt_type whole;
    bool stacked;     /* on a new first axis */
    uint32_t dims[2]; /* or else along these, by mesh row and column; TT_NONE where they are copies */
} tt_composition;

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

    tt_type type; /* of one piece */
    tt_mesh mesh;
    double tolerance; /* as in tt_tensor_info */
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
    tt_mesh mesh;
    tt_composition *input_compositions, *output_compositions;
    tt_tensors order; /* each after its inputs; the scheduler finds it */
} tt_model;

/* Fills in `tensors`, with their names and inputs, and `outputs`. Release the arena whether or not it succeeds. */
tt_status tt_model_link(const tt_graph *graph, tt_model *model);

/* Fills in the rest, going by `order`. `mesh` is the machine's own. */
tt_status tt_model_infer(tt_model *model, tt_mesh mesh);

/* For ops: reads a key that names one of `rank` dimensions, from either end. An absent key is 0. */
tt_status tt_read_dim(const tt_tensor *result, const char *key, uint32_t rank, uint32_t *dim);
tt_status tt_wrap_dim(const char *key, int64_t value, uint32_t rank, uint32_t *dim);

/* For ops: reads a list that has one entry for each dimension of the first input; NULL if the key is absent. */
tt_status tt_read_per_dim(const tt_tensor *result, const char *key, const int64_t **list);

#endif
