/* Graphs as JSON. */
#ifndef TT_FRONTENDS_JSON_H
#define TT_FRONTENDS_JSON_H

#include "base/text.h"
#include "graph/graph.h"

/* Adds what the text says to an empty graph. */
tt_status tt_json_read(const char *text, size_t size, tt_graph *graph);
tt_status tt_json_write(const tt_graph *graph, tt_text *text);

#endif
