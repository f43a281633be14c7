/* Turning what a file or a caller gives into the value of a key. */
#ifndef TT_GRAPH_VALUE_H
#define TT_GRAPH_VALUE_H

#include "graph/graph.h"

typedef enum tt_given_kind { TT_GIVEN_TEXT, TT_GIVEN_NUMBER, TT_GIVEN_TRUTH, TT_GIVEN_LIST } tt_given_kind;

/* A text may spell a value of any other kind, a list as integers with spaces between. */
typedef struct tt_given {
    tt_given_kind kind;
    const char *text;
    double number; /* or truth */
    const int64_t *list;
    size_t count;
} tt_given;

/* Checks `given` against `value->key` and fills in `value`, but for its path. */
tt_status tt_value_make(tt_arena *arena, const tt_given *given, tt_value *value);

/* "found FOUND; expected ...". */
__attribute__((returns_nonnull)) tt_status tt_value_mismatch(const tt_key *key, const char *found);

/* Fails unless the number is an integer in the key's range. */
tt_status tt_value_integer(const tt_key *key, double number, int64_t *integer);

/* Appends the integers with `separator` between them. */
void tt_write_integers(tt_text *text, const int64_t *list, size_t count, const char *separator);

#endif
