#include "graph/value.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/words.h"
#include "graph/spelling.h"

static const char *const truths[] = {"false", "true", NULL};

tt_status tt_value_mismatch(const tt_key *key, const char *found) {
    tt_text text = {0};
    tt_text_print(&text, "found %s; expected ", found);
    tt_key_describe(key, &text);
    return tt_text_error(&text, TT_INVALID);
}

static tt_label given_label(const tt_given *given) {
    if (given->kind == TT_GIVEN_TEXT)
        return tt_quoted(given->text, strlen(given->text));
    if (given->kind == TT_GIVEN_LIST)
        return tt_label_of("a list of %zu integer%s", given->count, given->count == 1 ? "" : "s");
    return given->kind == TT_GIVEN_TRUTH ? tt_label_of("%s", truths[given->number != 0])
                                         : tt_number_label(given->number);
}

static tt_status mismatch(const tt_key *key, const tt_given *given) {
    return tt_value_mismatch(key, given_label(given).text);
}

tt_status tt_value_integer(const tt_key *key, double number, int64_t *integer) {
    if (!(number >= (double)tt_key_least(key) && number <= (double)tt_key_most(key)) || number != trunc(number))
        return tt_value_mismatch(key, tt_number_label(number).text);
    *integer = (int64_t)number;
    return TT_OK;
}

void tt_write_integers(tt_text *text, const int64_t *list, size_t count, const char *separator) {
    for (size_t i = 0; i < count; i++) {
        if (i)
            tt_text_append(text, separator, strlen(separator));
        if (list[i] == TT_NULL) {
            tt_text_print(text, "null");
            continue;
        }
        char digits[24], *end = digits + sizeof digits, *start = end;
        uint64_t rest = list[i] < 0 ? -(uint64_t)list[i] : (uint64_t)list[i];
        do {
            *--start = (char)('0' + rest % 10);
            rest /= 10;
        } while (rest);
        if (list[i] < 0)
            *--start = '-';
        tt_text_append(text, start, (size_t)(end - start));
    }
}

/* Whether a number was given, or a text that spells one. */
static bool as_number(const tt_given *given, double *number) {
    *number = given->number;
    if (given->kind != TT_GIVEN_TEXT)
        return given->kind == TT_GIVEN_NUMBER;
    const char *end = tt_read_number(given->text, number);
    return end && !end[strspn(end, TT_SPACES)];
}

static tt_status make_number(const tt_given *given, tt_value *value) {
    if (!as_number(given, &value->number))
        return mismatch(value->key, given);
    if (value->key->kind == TT_KEY_INTEGER) {
        int64_t integer = 0;
        TT_TRY(tt_value_integer(value->key, value->number, &integer));
        value->number = (double)integer;
    }
    if (isnan(value->number))
        value->number = NAN; /* Files cannot hold a NaN's sign or payload. */
    return TT_OK;
}

static tt_status make_truth(const tt_given *given, tt_value *value) {
    double number = given->number;
    if (given->kind != TT_GIVEN_TRUTH && !as_number(given, &number))
        number = given->kind == TT_GIVEN_TEXT ? tt_find_word(given->text, truths) : TT_NONE;
    value->number = number == 1;
    return number == 0 || number == 1 ? TT_OK : mismatch(value->key, given);
}

static tt_status make_choice(const tt_given *given, tt_value *value) {
    const tt_key *key = value->key;
    uint32_t index = 0;
    double code = 0;
    if (as_number(given, &code)) {
        while (key->codes && key->choices[index] && key->codes[index] != code)
            index++;
        if (!key->codes || !key->choices[index])
            return mismatch(key, given);
    } else if (given->kind == TT_GIVEN_TEXT) {
        TT_TRY(tt_choose_word("value", given->text, key->choices, &index));
    } else {
        return mismatch(key, given);
    }
    value->number = index;
    return TT_OK;
}

static tt_status make_text(tt_arena *arena, const tt_given *given, tt_value *value) {
    if (given->kind != TT_GIVEN_TEXT && value->key->kind != TT_KEY_IGNORED)
        return mismatch(value->key, given);
    tt_text text = {0};
    if (given->kind == TT_GIVEN_LIST)
        tt_write_integers(&text, given->list, given->count, " ");
    else
        tt_text_print(&text, "%s", given->kind == TT_GIVEN_TEXT ? given->text : given_label(given).text);
    TT_TRY(tt_text_keep(&text, arena, &value->text));
    return tt_check_text(value->text);
}

static size_t count_words(const char *text) {
    size_t count = 0;
    for (text += strspn(text, TT_SPACES); *text; text += strspn(text, TT_SPACES), count++)
        text += strcspn(text, TT_SPACES);
    return count;
}

static tt_status read_integers(const tt_key *key, const char *text, int64_t *list, size_t count) {
    const char *at = text;
    for (size_t i = 0; i < count; i++) {
        double number = 0;
        at += strspn(at, TT_SPACES);
        if (key->nulls && strcspn(at, TT_SPACES) == 4 && (!strncasecmp(at, "null", 4) || !strncasecmp(at, "none", 4))) {
            list[i] = TT_NULL;
            at += 4;
            continue;
        }
        at = tt_read_number(at, &number);
        if (!at || !strchr(TT_SPACES, *at))
            return tt_value_mismatch(
                key,
                tt_label_of("%s, which is not integers with spaces between", tt_quoted(text, strlen(text)).text).text);
        TT_TRY(tt_value_integer(key, number, &list[i]));
    }
    return TT_OK;
}

static tt_status make_list(tt_arena *arena, const tt_given *given, tt_value *value) {
    const tt_key *key = value->key;
    size_t count = given->kind == TT_GIVEN_NUMBER ? 1 : given->count, group = tt_max(key->group, 1);
    if (given->kind == TT_GIVEN_TEXT)
        count = count_words(given->text);
    if (count > TT_LONGEST_LIST)
        return tt_error(TT_INVALID, "found a list of %zu integers; the limit is %d", count, TT_LONGEST_LIST);
    int64_t *list = NULL;
    TT_NEW(arena, list, count);
    if (given->kind == TT_GIVEN_TEXT)
        TT_TRY(read_integers(key, given->text, list, count));
    else
        for (size_t i = 0; i < count; i++)
            if (key->nulls && given->list && given->list[i] == TT_NULL)
                list[i] = TT_NULL;
            else
                TT_TRY(tt_value_integer(key, given->list ? (double)given->list[i] : given->number, &list[i]));
    if (given->kind == TT_GIVEN_TRUTH || count % group || count / group < key->shortest ||
        (key->longest && count / group > key->longest))
        return mismatch(key, given);
    value->list = list;
    value->count = count;
    return TT_OK;
}

tt_status tt_value_make(tt_arena *arena, const tt_given *given, tt_value *value) {
    switch (value->key->kind) {
    case TT_KEY_INTEGER:
    case TT_KEY_NUMBER:
        return make_number(given, value);
    case TT_KEY_TRUTH:
        return make_truth(given, value);
    case TT_KEY_CHOICE:
        return make_choice(given, value);
    case TT_KEY_LIST:
        return make_list(arena, given, value);
    case TT_KEY_TEXT:
    case TT_KEY_IGNORED:
        return make_text(arena, given, value);
    case TT_KEY_OBJECT:
        break;
    }
    return mismatch(value->key, given);
}
