#include "frontends/schema.h"

#include "base/words.h"
#include "frontends/writing.h"

static void put_any_case(tt_text *text, const char *word) {
    for (; *word; word++) {
        int lower = tt_lower(*word);
        if (lower >= 'a' && lower <= 'z')
            tt_text_print(text, "[%c%c]", lower, lower - 'a' + 'A');
        else
            tt_text_append(text, word, 1);
    }
}

void tt_put_word_pattern(tt_text *text, const char *const *words) {
    tt_put(text, "([A-Za-z_]+([.]|::))*(");
    for (const char *const *word = words; *word; word++) {
        tt_put(text, word == words ? "" : "|");
        put_any_case(text, *word);
    }
    tt_put(text, ")");
    if (words == tt_layout_choices) {
        tt_put(text, "(");
        put_any_case(text, "_LAYOUT");
        tt_put(text, ")?");
    }
}

tt_status tt_schema_write(bool xml, tt_text *text) {
    return xml ? tt_xsd_write(text) : tt_json_schema_write(text);
}
