/* Finding an item's keys and setting them. Failures name the key; the caller blames the item. */
#ifndef TT_GRAPH_FIELD_H
#define TT_GRAPH_FIELD_H

#include "graph/value.h"

enum { TT_MOST_KEYS = 64 }; /* that a message chooses among */

/* One key of one item, or with no key the item itself. */
typedef struct tt_field {
    tt_item *item;
    const tt_key *key;
    tt_label path;
} tt_field;

/* For each kind of item, the words in a file that give the graph's structure and are not keys. Each ends with NULL. */
extern const char *const tt_structure_words[][4];

/* Finds a key of an item or of an object, by its name or its alias. It is for a file, which may give a key only once.
 */
tt_status tt_field_find_unset(const tt_field *parent, const char *name, tt_field *field);

tt_status tt_field_set(const tt_field *field, const tt_given *given);

/* tt_field_set by a dotted path. */
tt_status tt_item_set(tt_item *item, const char *path, const tt_given *given);

#endif
