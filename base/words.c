#include "base/words.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t tt_utf8_next(const char *bytes, size_t size, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (uint8_t)bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = (size_t)__builtin_clz(~(*code << 24));
    if (length < 2 || length > 4 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    return *code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000) ? 0 : length;
}

bool tt_same_word(const char *bytes, size_t size, const char *word) {
    size_t i = 0;
    while (i < size && word[i] && tt_lower(bytes[i]) == tt_lower(word[i]))
        i++;
    return i == size && !word[i];
}

tt_label tt_quoted(const char *bytes, size_t size) {
    enum { SHOWN = 80, ESCAPE = 4 };
    char shown[SHOWN + ESCAPE];
    size_t used = 0, at = 0;
    while (at < size && used < SHOWN) {
        uint32_t code = 0;
        size_t length = tt_utf8_next(bytes + at, size - at, &code);
        if (length && !tt_is_control(code)) {
            memcpy(shown + used, bytes + at, length);
            used += length;
            at += length;
        } else {
            memcpy(shown + used, tt_label_of("\\x%02x", (uint8_t)bytes[at++]).text, ESCAPE);
            used += ESCAPE;
        }
    }
    return tt_label_of("'%.*s%s'", (int)used, shown, at < size ? "..." : "");
}

/* The C locale is built into the C library, so newlocale allocates nothing for it and does not fail. */
locale_t tt_locale_enter(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void tt_locale_leave(locale_t previous) {
    freelocale(uselocale(previous));
}

const char *tt_read_number(const char *text, double *number) {
    locale_t previous = tt_locale_enter();
    char *end = NULL;
    errno = 0;
    *number = strtod(text, &end);
    bool overflows = errno == ERANGE && isinf(*number);
    tt_locale_leave(previous);
    size_t size = (size_t)(end - text);
    return !size || overflows || memchr(text, 'x', size) || memchr(text, 'X', size) ? NULL : end;
}

tt_label tt_number_label(double number) {
    if (isnan(number))
        return tt_label_of("nan");
    if (number == 0 && signbit(number))
        return tt_label_of("-0.0");
    locale_t previous = tt_locale_enter();
    tt_label label = tt_label_of("%.15g", number);
    for (int digits = 16; digits <= 17 && strtod(label.text, NULL) != number; digits++)
        label = tt_label_of("%.*g", digits, number);
    tt_locale_leave(previous);
    return label;
}
