/* Graphs as XML. */
#ifndef TT_FRONTENDS_XML_H
#define TT_FRONTENDS_XML_H

#include "base/text.h"
#include "graph/graph.h"

/* Adds what the text says to an empty graph. */
tt_status tt_xml_read(const char *text, size_t size, tt_graph *graph);
tt_status tt_xml_write(const tt_graph *graph, tt_text *text);

#endif
