/* A graph as its author wrote it: items with keys. Each value has been checked against its key, and nothing more. */
#ifndef TT_GRAPH_GRAPH_H
#define TT_GRAPH_GRAPH_H

#include "base/arena.h"
#include "graph/keys.h"

typedef struct tt_value {
    const char *path; /* dotted, by the keys' own names */
    const tt_key *key;
    double number;       /* of an integer, a number or a truth; the index of a choice */
    const char *text;    /* of a text */
    const int64_t *list; /* flat */
    size_t count;
} tt_value;

typedef enum tt_item_kind { TT_SETTINGS_ITEM, TT_INPUT_ITEM, TT_NODE_ITEM, TT_OUTPUT_ITEM } tt_item_kind;

struct tt_item {
    tt_graph *graph;
    tt_item_kind kind;
    const char *name;
    const char *place;      /* in its file, such as "nodes[4]" or "line 12"; NULL if built through the API */
    const struct tt_op *op; /* of a node, */
    const char *op_name;    /* and which of the op's names it goes by */
    const char **inputs;
    size_t input_count;
    TT_VECTOR(tt_value) values; /* objects are not here, only their members; nor is a preset, only what it means */
};

struct tt_graph {
    tt_arena arena;
    const char *origin; /* the file, or NULL */
    tt_item settings;
    TT_VECTOR(tt_item *) inputs, nodes, outputs;
};

/* NULL if the key is not set. */
const tt_value *tt_item_get(const tt_item *item, const char *path);
double tt_item_number(const tt_item *item, const char *path, double otherwise);

/* Puts the file, the place and "node 'NAME' (OP)" or the like in front of the message. TT_OK passes through. */
tt_status tt_item_blame(const tt_item *item, tt_status status);

/* Fails if a required key is not set. */
tt_status tt_item_check_complete(const tt_item *item);

#endif
