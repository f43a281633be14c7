/* What a builder may ask of a graph that is not finished. */
#ifndef TT_FRONTENDS_COMPILE_H
#define TT_FRONTENDS_COMPILE_H

#include "graph/type.h"

/* The type of one piece of a tensor, on the graph's own machine. It checks all inputs and nodes. */
tt_status tt_graph_infer(const tt_graph *graph, const char *name, tt_type *type);

#endif
