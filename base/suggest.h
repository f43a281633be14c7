/* Messages for a word that is not among the known ones. */
#ifndef TT_BASE_SUGGEST_H
#define TT_BASE_SUGGEST_H

#include "base/status.h"

/* TT_INVALID: "unknown WHAT 'FOUND'; did you mean 'NEAREST'? Expected one of: ...". The suggestion is left out if
 * nothing is near, and the list if it is long. */
__attribute__((returns_nonnull)) tt_status tt_unknown_word(const char *what, const char *found,
                                                           const char *const *known, size_t count);
#ifdef __clang_analyzer__
#define tt_unknown_word(...) TT_NEVER_OK(tt_unknown_word(__VA_ARGS__))
#endif

#endif
