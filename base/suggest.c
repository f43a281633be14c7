#include "base/suggest.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/words.h"

enum { LONGEST_WORD = 64, MOST_LISTED = 64 };

/* Edits that turn one word into the other, a swap of neighbours being one. Letter case is free. */
static size_t distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            uint64_t best = i + j;
            if (i && j)
                best = tt_min(tt_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                              cost[i - 1][j - 1] + (tt_lower(a[i - 1]) != tt_lower(b[j - 1])));
            if (i > 1 && j > 1 && tt_lower(a[i - 1]) == tt_lower(b[j - 2]) && tt_lower(a[i - 2]) == tt_lower(b[j - 1]))
                best = tt_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_size][b_size];
}

static const char *nearest(const char *found, const char *const *known, size_t count) {
    size_t size = strlen(found), least = SIZE_MAX;
    const char *best = NULL;
    for (size_t i = 0; i < count && size <= LONGEST_WORD; i++) {
        size_t other = strlen(known[i]), shorter = tt_min(size, other);
        if (other > LONGEST_WORD)
            continue;
        size_t edits = distance(found, size, known[i], other);
        bool starts_alike = shorter >= 3 && !distance(found, shorter, known[i], shorter);
        size_t score = 2 * edits + !starts_alike;
        if ((starts_alike || edits <= (shorter + 1) / 3) && score < least) {
            least = score;
            best = known[i];
        }
    }
    return best;
}

#undef tt_unknown_word
tt_status tt_unknown_word(const char *what, const char *found, const char *const *known, size_t count) {
    tt_text text = {0};
    tt_text_print(&text, "unknown %s %s", what, tt_quoted(found, strlen(found)).text);
    const char *near = nearest(found, known, count);
    if (near)
        tt_text_print(&text, "; did you mean '%s'?", near);
    for (size_t i = 0; i < count && count <= MOST_LISTED; i++) {
        const char *lead = near ? " Expected one of: " : ". Expected one of: ";
        tt_text_print(&text, "%s%s", i ? ", " : lead, known[i]);
    }
    return tt_text_error(&text, TT_INVALID);
}
