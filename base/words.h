/* Words and numbers as people type them. Nothing here depends on the locale. */
#ifndef TT_BASE_WORDS_H
#define TT_BASE_WORDS_H

#include <locale.h>

#include "base/text.h"

/* The length of the UTF-8 character that starts the `size` bytes, or 0 if none does. */
size_t tt_utf8_next(const char *bytes, size_t size, uint32_t *code);

/* C0, DEL and C1, and the two code points that XML cannot hold. */
static inline bool tt_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff;
}

static inline bool tt_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline int tt_lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

#define TT_SPACES " \t\r\n"

/* Whether the `size` bytes are `word`, in any letter case. */
bool tt_same_word(const char *bytes, size_t size, const char *word);

/* Users' bytes for a message: in quotes, cut short if long, with whatever cannot be printed as \xNN. */
tt_label tt_quoted(const char *bytes, size_t size);

/* Between these two, the calling thread is in the C locale. */
locale_t tt_locale_enter(void);
void tt_locale_leave(locale_t previous);

/* Reads a decimal number, "inf" or "nan", and returns where it ends: NULL if there is none or it overflows. */
const char *tt_read_number(const char *text, double *number);

/* Text that tt_read_number turns into the same number. */
tt_label tt_number_label(double number);

#endif
