#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

/* A caller's locale may have a decimal comma, which would also break the JSON that is written. */
static int format_plainly(char *to, size_t room, const char *format, va_list arguments) {
    locale_t previous = tt_locale_enter();
    const int length = vsnprintf(to, room, format, arguments);
    tt_locale_leave(previous);
    return length;
}

static bool make_room(tt_text *text, size_t extra) {
    if (!text->failed && extra >= text->capacity - text->size) {
        size_t capacity = 2 * text->size + extra + 64;
        char *data = realloc(text->data, capacity);
        text->failed = !data;
        if (data) {
            text->data = data;
            text->capacity = capacity;
        }
    }
    return !text->failed;
}

void tt_text_append(tt_text *text, const void *bytes, size_t size) {
    if (!make_room(text, size))
        return;
    if (size)
        memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = 0;
}

void tt_text_vprint(tt_text *text, const char *format, va_list arguments) {
    for (size_t needed = 0; make_room(text, needed);) {
        va_list copy;
        va_copy(copy, arguments);
        int length = format_plainly(text->data + text->size, text->capacity - text->size, format, copy);
        va_end(copy);
        text->failed = length < 0;
        needed = (size_t)length;
        if (needed < text->capacity - text->size) {
            text->size += needed;
            return;
        }
    }
}

void tt_text_print(tt_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tt_text_vprint(text, format, arguments);
    va_end(arguments);
}

void tt_text_free(tt_text *text) {
    free(text->data);
    *text = (tt_text){0};
}

tt_status tt_text_take(tt_text *text, char **string) {
    tt_text_append(text, "", 0);
    if (text->failed) {
        tt_text_free(text);
        return tt_no_memory();
    }
    *string = text->data;
    *text = (tt_text){0};
    return TT_OK;
}

tt_status tt_text_keep(tt_text *text, tt_arena *arena, const char **string) {
    *string = text->failed ? NULL : tt_arena_string(arena, text->data ? text->data : "");
    tt_text_free(text);
    return *string ? TT_OK : tt_no_memory();
}

tt_status tt_text_error(tt_text *text, tt_code code) {
    tt_status status = text->failed ? tt_no_memory() : tt_error(code, "%s", text->data ? text->data : "");
    tt_text_free(text);
    return status;
}

tt_label tt_label_of(const char *format, ...) {
    tt_label label;
    va_list arguments;
    va_start(arguments, format);
    if (format_plainly(label.text, sizeof label.text, format, arguments) < 0)
        label.text[0] = 0;
    va_end(arguments);
    return label;
}

tt_label tt_bytes_label(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    unsigned unit = 0;
    while (unit < 5 && bytes >> (10 * (unit + 1)))
        unit++;
    uint64_t whole = bytes >> (10 * unit), tenth = (bytes - (whole << (10 * unit))) * 10 >> (10 * unit);
    return tenth ? tt_label_of("%" PRIu64 ".%" PRIu64 " %s", whole, tenth, units[unit])
                 : tt_label_of("%" PRIu64 " %s", whole, units[unit]);
}
