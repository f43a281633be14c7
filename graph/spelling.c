#include "graph/spelling.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/suggest.h"
#include "base/words.h"
#include "graph/graph.h"

static tt_status check(const char *what, const char *text, size_t longest, bool lines) {
    size_t size = strlen(text);
    if (size > longest)
        return tt_error(TT_INVALID, "the %s %s has %zu bytes; the limit is %zu", what, tt_quoted(text, size).text, size,
                        longest);
    for (size_t at = 0, length = 0; at < size; at += length) {
        uint32_t code = 0;
        length = tt_utf8_next(text + at, size - at, &code);
        if (!length)
            return tt_error(TT_INVALID, "the %s %s is not valid UTF-8", what, tt_quoted(text, size).text);
        if (tt_is_control(code) && !(lines && (code == '\t' || code == '\n' || code == '\r')))
            return tt_error(TT_INVALID, "the %s %s holds the control character U+%04X; expected printable characters",
                            what, tt_quoted(text, size).text, code);
    }
    return TT_OK;
}

tt_status tt_check_name(const char *name) {
    if (!name || !*name)
        return tt_error(TT_INVALID, "a name is %s; expected 1 to %d bytes of text", name ? "empty" : "missing",
                        TT_LONGEST_NAME);
    return check("name", name, TT_LONGEST_NAME, false);
}

tt_status tt_check_text(const char *text) {
    return check("text", text, TT_LONGEST_TEXT, true);
}

const char *tt_unqualified(const char *word) {
    word += strspn(word, TT_SPACES);
    for (const char *at = word; *at; at++) {
        if (at > word && (*at == '.' || (*at == ':' && at[1] == ':'))) {
            at += *at == ':';
            word = at[1] ? at + 1 : word;
        } else if (*at != '_' && (tt_lower(*at) < 'a' || tt_lower(*at) > 'z')) {
            break;
        }
    }
    return word;
}

uint32_t tt_find_word(const char *found, const char *const *words) {
    static const char suffix[] = "_LAYOUT"; /* as in TILE_LAYOUT */
    const char *word = tt_unqualified(found);
    size_t size = strlen(word), suffix_size = sizeof suffix - 1;
    while (size && strchr(TT_SPACES, word[size - 1]))
        size--;
    bool suffixed = size > suffix_size && tt_same_word(word + size - suffix_size, suffix_size, suffix);
    for (uint32_t i = 0; words[i]; i++)
        if (tt_same_word(word, size, words[i]) || (suffixed && tt_same_word(word, size - suffix_size, words[i])))
            return i;
    return TT_NONE;
}

tt_status tt_choose_word(const char *what, const char *found, const char *const *words, uint32_t *index) {
    *index = tt_find_word(found, words);
    if (*index != TT_NONE)
        return TT_OK;
    size_t count = 0;
    while (words[count])
        count++;
    return tt_unknown_word(what, tt_unqualified(found), words, count);
}
