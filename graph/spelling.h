/* Which texts a graph may hold, and the ways ttnn spells a word. */
#ifndef TT_GRAPH_SPELLING_H
#define TT_GRAPH_SPELLING_H

#include "base/status.h"

/* What passes these can be written in both file formats. Unlike a name, a text may be empty or hold tabs and lines. */
tt_status tt_check_name(const char *name);
tt_status tt_check_text(const char *text);

/* What follows qualifiers such as "ttnn." and "DataType::". */
const char *tt_unqualified(const char *word);

/* The index in `words`, which ends with NULL, or TT_NONE. Letter case, qualifiers and spaces around do not count. */
uint32_t tt_find_word(const char *found, const char *const *words);

/* As tt_find_word, but a failure suggests the nearest. */
tt_status tt_choose_word(const char *what, const char *found, const char *const *words, uint32_t *index);

#endif
