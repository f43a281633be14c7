/* Tensors that have a piece on each of several chips. */
#ifndef TT_GRAPH_MESH_H
#define TT_GRAPH_MESH_H

#include "graph/model.h"

/* Given the input's whole shape as its type, leaves that of one piece, and fills in its composition. */
tt_status tt_infer_input_mesh(tt_model *model, tt_tensor *input);
tt_status tt_infer_node_mesh(tt_tensor *result);
tt_status tt_infer_output_mesh(const tt_item *item, const tt_tensor *tensor, tt_composition *composition);

/* Where a piece lies in the caller's array, which for this has the piece's rank. */
typedef struct tt_window {
    uint32_t shape[TT_MAX_RANK], start[TT_MAX_RANK];
    bool copy; /* an earlier piece lies there too */
} tt_window;

tt_window tt_window_of(const tt_composition *composition, const tt_tensor *tensor, uint32_t piece);

/* The pieces that a collective mixes with one of them. */
typedef struct tt_group {
    uint32_t first, stride, count;
    uint32_t own; /* the one's place among them */
} tt_group;

tt_group tt_group_of(const tt_tensor *collective, uint32_t piece);

#endif
