#include "frontends/writing.h"

#include "base/words.h"

void tt_put_quoted(tt_text *text, const char *string, const char *special, const char *const *escapes) {
    tt_put(text, "\"");
    for (;; string++) {
        size_t plain = strcspn(string, special);
        tt_text_append(text, string, plain);
        string += plain;
        if (!*string)
            break;
        tt_put(text, escapes[strchr(special, *string) - special]);
    }
    tt_put(text, "\"");
}

/* The builder lets in no control characters but these three. */
void tt_put_json_string(tt_text *text, const char *string) {
    static const char *const escapes[] = {"\\t", "\\n", "\\r", "\\\"", "\\\\"};
    tt_put_quoted(text, string, "\t\n\r\"\\", escapes);
}

void tt_put_xml_string(tt_text *text, const char *string) {
    static const char *const escapes[] = {"&#9;", "&#10;", "&#13;", "&quot;", "&apos;", "&amp;", "&lt;", "&gt;"};
    tt_put_quoted(text, string, "\t\n\r\"'&<>", escapes);
}

void tt_put_value(tt_text *text, const tt_value *value) {
    switch (value->key->kind) {
    case TT_KEY_INTEGER:
        tt_write_integers(text, &(int64_t){(int64_t)value->number}, 1, "");
        break;
    case TT_KEY_NUMBER:
        tt_put(text, tt_number_label(value->number).text);
        break;
    case TT_KEY_TRUTH:
        tt_put(text, value->number != 0 ? "true" : "false");
        break;
    case TT_KEY_CHOICE:
        tt_put(text, value->key->choices[(size_t)value->number]);
        break;
    case TT_KEY_LIST:
        tt_write_integers(text, value->list, value->count, " ");
        break;
    default:
        tt_put(text, value->text);
    }
}
