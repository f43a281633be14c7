/* What the writers of all formats share. */
#ifndef TT_FRONTENDS_WRITING_H
#define TT_FRONTENDS_WRITING_H

#include <string.h>

#include "graph/value.h"

static inline void tt_put(tt_text *text, const char *string) {
    tt_text_append(text, string, strlen(string));
}

/* Appends the string in double quotes, with `escapes[i]` in place of each `special[i]`. */
void tt_put_quoted(tt_text *text, const char *string, const char *special, const char *const *escapes);

void tt_put_json_string(tt_text *text, const char *string);
void tt_put_xml_string(tt_text *text, const char *string);

/* Appends a value as XML spells it, which the builder takes back as text. */
void tt_put_value(tt_text *text, const tt_value *value);

/* The result of a writer. The text stays the caller's. */
static inline tt_status tt_written(const tt_text *text) {
    return text->failed ? tt_no_memory() : TT_OK;
}

#endif
