/* A growing string. Appending never fails on the spot: a lack of memory sets `failed`, to be checked once. */
#ifndef TT_BASE_TEXT_H
#define TT_BASE_TEXT_H

#include <stdarg.h>

#include "base/arena.h"

typedef struct tt_text {
    char *data; /* NUL-terminated once anything was appended */
    size_t size, capacity;
    bool failed;
} tt_text;

void tt_text_append(tt_text *text, const void *bytes, size_t size);
__attribute__((format(printf, 2, 3))) void tt_text_print(tt_text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void tt_text_vprint(tt_text *text, const char *format, va_list arguments);
void tt_text_free(tt_text *text);

/* Each of these empties `text`, also on failure. */
tt_status tt_text_take(tt_text *text, char **string); /* for free() */
tt_status tt_text_keep(tt_text *text, tt_arena *arena, const char **string);
__attribute__((returns_nonnull)) tt_status tt_text_error(tt_text *text, tt_code code);

/* A short string by value, for use among the arguments of a message. */
typedef struct tt_label {
    char text[128];
} tt_label;

__attribute__((format(printf, 1, 2))) tt_label tt_label_of(const char *format, ...);
tt_label tt_bytes_label(uint64_t bytes); /* "1.5 MiB", in any locale */

#endif
