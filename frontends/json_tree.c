/* cJSON lets bad strings and numbers through, keeps no positions and gives no reasons. So a first pass checks each
 * token and notes where it starts, and cJSON is left with the grammar and the values. */
#include "frontends/json_tree.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/words.h"

typedef struct scanner {
    tt_json_tree *tree;
    tt_arena arena;
    char *copy; /* what cJSON reads: NUL-terminated, with 0 in place of a number that it does not know */
    size_t at;
    tt_ids starts; /* of every key and value */
    size_t located;
} scanner;

static tt_label place_of(tt_json_tree *tree, size_t offset) {
    if (offset < tree->offset)
        tree->offset = tree->line = tree->column = 0;
    for (; tree->offset < offset; tree->offset++) {
        const char *at = tree->text + tree->offset;
        if (*at == '\n' || (*at == '\r' && (tree->offset + 1 == tree->size || at[1] != '\n'))) {
            tree->line++;
            tree->column = 0;
        } else {
            tree->column += (*at & 0xc0) != 0x80;
        }
    }
    return tt_label_of("line %zu, column %zu", tree->line + 1, tree->column + 1);
}

tt_label tt_json_tree_place(tt_json_tree *tree, const cJSON *value) {
    return place_of(tree, (size_t)value->valueint);
}

static tt_status unexpected(scanner *s, size_t size, const char *expected) {
    const char *found = s->tree->text + s->at;
    size_t left = s->tree->size - s->at;
    return tt_error(TT_INVALID, "%s: found %s; expected %s", place_of(s->tree, s->at).text,
                    left ? tt_quoted(found, tt_min(size, left)).text : "the end of the text", expected);
}

static tt_status scan_escape(scanner *s) {
    const char *at = s->copy + s->at;
    if (at[1] != 'u' && (!at[1] || !strchr("\"\\/bfnrt", at[1])))
        return unexpected(s, 2, "an escape such as \\n, or \\\\ for a backslash");
    for (int i = 2; at[1] == 'u' && i < 6; i++)
        if (!at[i] || !strchr("0123456789abcdefABCDEF", at[i]))
            return unexpected(s, 6, "\\u and four hexadecimal digits, or \\\\ for a backslash");
    if (!strncmp(at, "\\u0000", 6))
        return unexpected(s, 6, "text without NUL characters");
    s->at += 2;
    return TT_OK;
}

static tt_status scan_string(scanner *s) {
    for (s->at++; s->copy[s->at] != '"';) {
        uint32_t code = 0;
        size_t length = tt_utf8_next(s->copy + s->at, s->tree->size - s->at, &code);
        if (!length)
            return unexpected(s, 1, "valid UTF-8; save the file in that encoding");
        if (code < ' ')
            return unexpected(s, 1, "the string's closing quote, or an escape such as \\n or \\t");
        if (code == '\\')
            TT_TRY(scan_escape(s));
        else
            s->at += length;
    }
    s->at++;
    return TT_OK;
}

static bool is_one_of(const char *word, size_t size, const char *const words[3]) {
    for (int i = 0; i < 3; i++)
        if (strlen(words[i]) == size && !memcmp(word, words[i], size))
            return true;
    return false;
}

static bool is_number(const char *word, size_t size) {
    enum { LONGEST = 63 }; /* cJSON reads no further */
    const char *digits = word + (*word == '-');
    if (size > LONGEST || !tt_is_digit(*digits) || (*digits == '0' && tt_is_digit(digits[1])))
        return false;
    double number = 0;
    return digits + strspn(digits, "0123456789") == word + size || tt_read_number(word, &number) == word + size;
}

static tt_status scan_word(scanner *s, int depth) {
    char *word = s->copy + s->at;
    size_t size = tt_max(strcspn(word, TT_SPACES ",:[]{}\""), 1);
    if (is_number(word, size) || is_one_of(word, size, (const char *const[]){"true", "false", "null"})) {
        s->at += size;
    } else if (is_one_of(word, size, (const char *const[]){"NaN", "Infinity", "-Infinity"})) {
        memset(word, ' ', size);
        *word = '0';
        s->at += size;
    } else if (*word == '/' || *word == '#') {
        return unexpected(s, size, "no comments, which JSON does not have; use the key \"description\"");
    } else {
        return unexpected(s, size,
                          depth ? "a string in straight double quotes, a number, true, false or null"
                                : "JSON, which starts with { or [");
    }
    return TT_OK;
}

static tt_status scan_token(scanner *s, int *depth) {
    char c = s->copy[s->at];
    if (s->starts.count == TT_JSON_MOST_TOKENS)
        return unexpected(s, 1, tt_label_of("at most %d keys and values in one file", TT_JSON_MOST_TOKENS).text);
    TT_PUSH(&s->arena, s->starts, (uint32_t)s->at);
    if (c != '[' && c != '{')
        return c == '"' ? scan_string(s) : scan_word(s, *depth);
    if (++*depth > TT_JSON_DEEPEST)
        return unexpected(s, 1, tt_label_of("nesting at most %d deep", TT_JSON_DEEPEST).text);
    s->at++;
    return TT_OK;
}

/* Up to the end of the first value. */
static tt_status scan(scanner *s) {
    int depth = 0;
    size_t comma = 0; /* where the last token stands, if it is one */
    do {
        s->at += strspn(s->copy + s->at, TT_SPACES);
        char c = s->copy[s->at];
        bool closes = c == ']' || c == '}';
        if (s->at == s->tree->size)
            return unexpected(s, 0, depth ? "a closing bracket" : "JSON");
        if (closes && comma) {
            s->at = comma;
            return unexpected(s, 1, "no trailing comma before a closing bracket");
        }
        comma = c == ',' ? s->at : 0;
        depth -= closes;
        if (closes || c == ',' || c == ':')
            s->at++;
        else
            TT_TRY(scan_token(s, &depth));
    } while (depth > 0);
    return TT_OK;
}

/* cJSON's `valueint` only repeats `valuedouble`, and so is free to hold the offset. */
static void locate(scanner *s, cJSON *value) {
    value->valueint = (int)s->starts.items[s->located];
    s->located += value->string != NULL;
    size_t start = s->starts.items[s->located++];
    if (s->copy[start] != s->tree->text[start])
        tt_read_number(tt_label_of("%.*s", 3 + (s->tree->text[start] == '-'), s->tree->text + start).text,
                       &value->valuedouble);
    for (cJSON *child = value->child; child; child = child->next)
        locate(s, child);
}

static tt_status build(scanner *s) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* cJSON writes globals, its own and localeconv's. */
    const char *end = s->copy;
    pthread_mutex_lock(&lock);
    locale_t previous = tt_locale_enter();
    errno = 0;
    s->tree->root = cJSON_ParseWithLengthOpts(s->copy, s->at, &end, false);
    bool no_memory = errno == ENOMEM;
    tt_locale_leave(previous);
    pthread_mutex_unlock(&lock);
    if (s->tree->root) {
        locate(s, s->tree->root);
        return TT_OK;
    }
    if (no_memory)
        return tt_no_memory();
    s->at = (size_t)(end - s->copy);
    return unexpected(s, strcspn(end, "\r\n"),
                      *end == '\\' ? "both halves of a surrogate pair"
                                   : "JSON: look for a missing or extra comma, colon or bracket");
}

static tt_status parse(scanner *s) {
    TT_NEW(&s->arena, s->copy, s->tree->size + 1);
    if (s->tree->size)
        memcpy(s->copy, s->tree->text, s->tree->size);
    if (!strncmp(s->copy, "\xff\xfe", 2) || !strncmp(s->copy, "\xfe\xff", 2) ||
        memchr(s->copy, 0, tt_min(s->tree->size, 2)))
        return unexpected(s, 2, "JSON in UTF-8, but this looks like UTF-16; save the file as UTF-8");
    TT_TRY(scan(s));
    TT_TRY(build(s));
    s->at += strspn(s->copy + s->at, TT_SPACES);
    if (s->at == s->tree->size)
        return TT_OK;
    cJSON_Delete(s->tree->root);
    s->tree->root = NULL;
    return unexpected(s, tt_max(strcspn(s->copy + s->at, "\r\n"), 1), "nothing after the first JSON value");
}

tt_status tt_json_tree_parse(const char *text, size_t size, tt_json_tree *tree) {
    if (size > INT32_MAX)
        return tt_error(TT_INVALID, "the text has %zu bytes; expected less than 2 GiB", size);
    size_t mark = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    *tree = (tt_json_tree){.text = mark ? text + mark : text, .size = size - mark};
    scanner s = {.tree = tree};
    tt_status status = parse(&s);
    tt_arena_release(&s.arena);
    return status;
}
