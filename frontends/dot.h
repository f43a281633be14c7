/* A graph as written, for Graphviz. */
#ifndef TT_FRONTENDS_DOT_H
#define TT_FRONTENDS_DOT_H

#include "base/text.h"
#include "graph/graph.h"

tt_status tt_dot_write(const tt_graph *graph, tt_text *text);

#endif
