/* Graphs to and from text, for tests. */
#ifndef TT_TESTS_GRAPH_TEXT_H
#define TT_TESTS_GRAPH_TEXT_H

#include "base/text.h"

typedef tt_status (*graph_writer)(const tt_graph *graph, tt_text *text);

/* Uses every kind of key, awkward names and awkward numbers. It is spelled as the JSON writer spells it. */
extern const char awkward_graph[];

/* Reads `source`, which must be valid, and returns what `write` makes of it, for free(). */
char *graph_converted(const char *source, graph_writer write);

/* Expects TT_INVALID with `words` in its message, and frees the status. `row` names the case. */
void expect_invalid(tt_status status, const char *words, const char *row);

#endif
