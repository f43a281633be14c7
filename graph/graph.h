/* A graph as its author wrote it: items with keys. Each value has been checked against its key, and nothing more. */
#ifndef TT_GRAPH_GRAPH_H
#define TT_GRAPH_GRAPH_H

#include "base/arena.h"
#include "graph/keys.h"

enum {
    TT_MOST_ITEMS = 1 << 21, /* of each kind, and of one node's inputs */
    TT_LONGEST_NAME = 1024,  /* bytes */
    TT_LONGEST_TEXT = 1 << 16,
    TT_LONGEST_LIST = 1 << 16 /* integers */
};

typedef struct tt_value {
    const char *path; /* dotted, by the keys' own names */
    const tt_key *key;
    double number;       /* of an integer, a number or a truth; the index of a choice */
    const char *text;    /* of a text, and of an ignored key whatever it was given */
    const int64_t *list; /* flat */
    size_t count;
} tt_value;

typedef enum tt_item_kind { TT_SETTINGS_ITEM, TT_INPUT_ITEM, TT_NODE_ITEM, TT_OUTPUT_ITEM } tt_item_kind;

struct tt_item {
    tt_graph *graph;
    tt_item_kind kind;
    const char *name;
    const char *place;      /* in its file, such as "line 12"; NULL if built through the API */
    const struct tt_op *op; /* of a node, */
    const char *op_name;    /* and which of the op's names it goes by */
    const char **inputs;
    size_t input_count;
    TT_VECTOR(tt_value) values; /* objects are not here, only their members; nor is a preset, only what it means */
};

typedef TT_VECTOR(tt_item *) tt_items;

struct tt_graph {
    tt_arena arena;
    const char *origin; /* the file, or NULL */
    tt_item settings;
    tt_items inputs, nodes, outputs;
    bool unfinished; /* Only a type is asked for, so a send needs no recv yet, and may be the output. */
};

/* As tt_graph_add_input and its like, for any kind but the settings. `op` and `inputs` are a node's. A failure names
 * the file, the place and the item. */
typedef struct tt_heading {
    tt_item_kind kind;
    const char *name, *place, *op;
    const char *const *inputs;
    size_t input_count;
} tt_heading;
tt_status tt_graph_add(tt_graph *graph, const tt_heading *heading, tt_item **item);

tt_keys tt_item_keys(const tt_item *item);

/* The value of one of the item's keys; for an object, that of any of its members. NULL if there is none. */
const tt_value *tt_item_value(const tt_item *item, const tt_key *key);

/* NULL if the key is not set. */
const tt_value *tt_item_get(const tt_item *item, const char *path);
double tt_item_number(const tt_item *item, const char *path, double otherwise);

/* Puts the file, the place and "node 'NAME' (OP)" or the like in front of the message. TT_OK passes through. */
tt_status tt_item_blame(const tt_item *item, tt_status status);
tt_status tt_item_blame_at(const tt_item *item, const char *place, tt_status status); /* not at its own place */

/* The same with only the file and the place, which may be NULL. */
tt_status tt_graph_blame(const tt_graph *graph, const char *place, tt_status status);

/* Fails, and blames the item, if a required key is not set. An object's members are required only if it is there. */
tt_status tt_item_check_complete(const tt_item *item);

#endif
