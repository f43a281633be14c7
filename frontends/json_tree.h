/* Strict JSON as a cJSON tree whose values know where they stood. */
#ifndef TT_FRONTENDS_JSON_TREE_H
#define TT_FRONTENDS_JSON_TREE_H

#include <cJSON.h>

#include "base/text.h"

enum { TT_JSON_DEEPEST = 32, TT_JSON_MOST_TOKENS = 1 << 24 };

typedef struct tt_json_tree {
    cJSON *root;
    const char *text;
    size_t size;
    size_t offset, line, column; /* the last place asked for; all count from 0 */
} tt_json_tree;

/* Takes Python's NaN, Infinity and -Infinity too. A failure gives the line and column. The text must outlive the
 * tree. The caller frees `root` with cJSON_Delete. */
tt_status tt_json_tree_parse(const char *text, size_t size, tt_json_tree *tree);

/* "line L, column C" of a value, or of its key if it has one. Quick when values are asked for in order. */
tt_label tt_json_tree_place(tt_json_tree *tree, const cJSON *value);

#endif
