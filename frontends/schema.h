/* The published descriptions of graph files, made from the key tables and the op registry. */
#ifndef TT_FRONTENDS_SCHEMA_H
#define TT_FRONTENDS_SCHEMA_H

#include "base/text.h"

/* schemas/graph.xsd or schemas/graph.schema.json. */
tt_status tt_schema_write(bool xml, tt_text *text);

/* docs/graph-reference.md. */
tt_status tt_reference_write(tt_text *text);

/* The parts of tt_schema_write. */
tt_status tt_json_schema_write(tt_text *text);
tt_status tt_xsd_write(tt_text *text);

/* Appends a regular expression, good in both kinds of schema, for the spellings of `words`, which end with NULL. */
void tt_put_word_pattern(tt_text *text, const char *const *words);

#endif
