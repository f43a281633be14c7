#include "graph/nest.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

/* ---- One nest ---- */

static void copy_nest(tt_nest *to, const tt_nest *from) {
    memcpy(to, from, tt_nest_bytes(from));
}

static void drop_axis(tt_nest *nest, uint32_t axis) {
    nest->rank--;
    memmove(&nest->axes[axis], &nest->axes[axis + 1], (nest->rank - axis) * sizeof(tt_axis));
}

/* A coordinate's largest value less its smallest. */
static uint32_t span_of(const tt_nest *nest, uint32_t coordinate) {
    uint32_t span = 0;
    for (uint32_t a = 0; a < nest->rank; a++)
        span += nest->axes[a].step[coordinate] * (nest->axes[a].count - 1);
    return span;
}

/* The part of a nest from `first` to `first + count` on one axis. */
static void cut(tt_nest *part, const tt_nest *nest, uint32_t axis, uint32_t first, uint32_t count) {
    copy_nest(part, nest);
    for (uint32_t c = 0; c < TT_COORDINATES; c++)
        part->start[c] += first * nest->axes[axis].step[c];
    part->axes[axis].count = count;
    if (count == 1)
        drop_axis(part, axis);
}

/* Makes two axes of one whose count is a multiple of `inner`, and more than it. */
static void split_axis(tt_nest *nest, uint32_t axis, uint32_t inner) {
    tt_axis *outer = &nest->axes[nest->rank++];
    outer->count = nest->axes[axis].count / inner;
    for (uint32_t c = 0; c < TT_COORDINATES; c++)
        outer->step[c] = nest->axes[axis].step[c] * inner;
    nest->axes[axis].count = inner;
}

static bool continues(const tt_axis *inner, const tt_axis *outer) {
    for (uint32_t c = 0; c < TT_COORDINATES; c++)
        if (outer->step[c] != (uint64_t)inner->step[c] * inner->count)
            return false;
    return true;
}

static bool merge_one_pair(tt_nest *nest) {
    for (uint32_t a = 0; a < nest->rank; a++) {
        for (uint32_t b = 0; b < nest->rank; b++) {
            if (a != b && continues(&nest->axes[a], &nest->axes[b])) {
                nest->axes[a].count *= nest->axes[b].count;
                drop_axis(nest, b);
                return true;
            }
        }
    }
    return false;
}

/* ---- Lists ---- */

void tt_nests_add(tt_nests *nests, const tt_nest *nest) {
    size_t bytes = tt_nest_bytes(nest);
    if (!nests->state && nests->count == nests->limit)
        nests->state = TT_NESTS_TOO_MANY;
    if (nests->state)
        return;
    if (nests->size + bytes > nests->capacity) {
        size_t capacity = 2 * (nests->size + bytes);
        char *larger = realloc(nests->bytes, capacity);
        if (!larger) {
            nests->state = TT_NESTS_NO_MEMORY;
            return;
        }
        nests->bytes = larger;
        nests->capacity = capacity;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a nest is never empty, so room has been made. */
    memcpy(nests->bytes + nests->size, nest, bytes);
    nests->size += bytes;
    nests->count++;
}

void tt_nests_free(tt_nests *nests) {
    free(nests->bytes);
    *nests = tt_nests_like(nests);
}

tt_nests tt_nests_like(const tt_nests *nests) {
    return (tt_nests){.limit = nests->limit, .state = nests->state};
}

tt_nests tt_nests_clone(const tt_nests *nests) {
    tt_nests clone = tt_nests_like(nests);
    TT_EACH_NEST (nest, nests)
        tt_nests_add(&clone, nest);
    return clone;
}

void tt_nests_take(tt_nests *nests, tt_nests *other) {
    if (!nests->state)
        nests->state = other->state;
    TT_EACH_NEST (nest, other)
        tt_nests_add(nests, nest);
    tt_nests_free(other);
}

static void replace(tt_nests *nests, const tt_nests *with) {
    free(nests->bytes);
    *nests = *with;
}

/* ---- What keeps a nest whole ---- */

/* Row 0 is a nest's start, and the others its axes' steps: a linear change treats them all alike. */
static uint32_t *row_of(tt_nest *nest, uint32_t row) {
    return row ? nest->axes[row - 1].step : nest->start;
}

void tt_nests_scale(tt_nests *nests, uint32_t c, uint32_t factor, uint32_t offset) {
    TT_EACH_NEST (nest, nests) {
        for (uint32_t r = 0; r <= nest->rank; r++)
            row_of(nest, r)[c] *= factor;
        nest->start[c] += offset;
    }
}

void tt_nests_fold(tt_nests *nests, uint32_t into, uint32_t c, uint32_t factor) {
    TT_EACH_NEST (nest, nests) {
        for (uint32_t r = 0; r <= nest->rank; r++) {
            uint32_t *row = row_of(nest, r), value = row[c];
            row[c] = 0;
            row[into] += value * factor;
        }
    }
}

void tt_nests_add_to(tt_nests *nests, uint32_t into, uint32_t c, uint32_t factor) {
    TT_EACH_NEST (nest, nests)
        for (uint32_t r = 0; r <= nest->rank; r++)
            row_of(nest, r)[into] += row_of(nest, r)[c] * factor;
}

void tt_nests_reorder(tt_nests *nests, uint32_t first, const uint32_t *to, uint32_t count) {
    TT_EACH_NEST (nest, nests) {
        for (uint32_t r = 0; r <= nest->rank; r++) {
            uint32_t *row = row_of(nest, r) + first, moved[TT_MAX_RANK] = {0};
            for (uint32_t i = 0; i < count; i++)
                moved[to[i]] += row[i];
            memcpy(row, moved, sizeof moved);
        }
    }
}

void tt_nests_repeat(tt_nests *nests, uint32_t c, uint32_t count) {
    if (count == 1)
        return;
    tt_nests result = tt_nests_like(nests);
    tt_nest copy;
    TT_EACH_NEST (nest, nests) {
        copy_nest(&copy, nest);
        copy.axes[copy.rank] = (tt_axis){count};
        copy.axes[copy.rank++].step[c] = 1;
        tt_nests_add(&result, &copy);
    }
    replace(nests, &result);
}

/* ---- Division ---- */

typedef struct division {
    uint32_t c, divisor, quotient, factor;
    tt_nests *result;
} division;

/* How far the remainder climbs over the whole nest, if it is never reduced. */
static uint64_t climb(const tt_nest *nest, const division *by) {
    uint64_t total = 0;
    for (uint32_t a = 0; a < nest->rank; a++)
        total += (uint64_t)(nest->axes[a].step[by->c] % by->divisor) * (nest->axes[a].count - 1);
    return total;
}

static bool divides_whole(const tt_nest *nest, const division *by) {
    return nest->start[by->c] % by->divisor + climb(nest, by) < by->divisor;
}

static void divide_whole(tt_nest *nest, const division *by) {
    for (uint32_t r = 0; r <= nest->rank; r++) {
        uint32_t *row = row_of(nest, r), value = row[by->c];
        row[by->c] = value % by->divisor;
        row[by->quotient] += value / by->divisor * by->factor;
    }
}

static void divide(tt_nest *nest, const division *by);

static void divide_part(const tt_nest *nest, const division *by, uint32_t axis, uint32_t first, uint32_t count) {
    if (!count)
        return;
    tt_nest part;
    cut(&part, nest, axis, first, count);
    divide(&part, by);
}

/* Along an axis the remainders repeat, so whole periods become a new axis that does not disturb them. The periods
 * start where the remainder is lowest, so that whole tiles and shards stay whole. */
static bool divide_periods(const tt_nest *nest, const division *by, uint32_t axis) {
    const uint32_t step = nest->axes[axis].step[by->c] % by->divisor, count = nest->axes[axis].count;
    const uint32_t period = by->divisor / tt_gcd(step, by->divisor), rest = nest->start[by->c] % by->divisor;
    if (!step)
        return false;
    const uint32_t head = by->divisor % step == 0 && rest >= step ? period - rest / step : 0;
    const uint32_t periods = count > head ? (count - head) / period : 0, end = head + periods * period;
    if (periods < 2)
        return false;
    divide_part(nest, by, axis, 0, head);
    tt_nest part;
    cut(&part, nest, axis, head, periods * period);
    split_axis(&part, axis, period);
    divide(&part, by);
    divide_part(nest, by, axis, end, count - end);
    return true;
}

static void divide(tt_nest *nest, const division *by) {
    if (divides_whole(nest, by)) {
        divide_whole(nest, by);
        tt_nests_add(by->result, nest);
        return;
    }
    uint32_t axis = 0;
    for (uint32_t a = 0; a < nest->rank; a++) {
        if (divide_periods(nest, by, a))
            return;
        if (nest->axes[a].step[by->c] % by->divisor > nest->axes[axis].step[by->c] % by->divisor)
            axis = a;
    }
    /* Cut the steepest axis into stretches that cross no multiple of the divisor, and single points that do. */
    const uint64_t step = nest->axes[axis].step[by->c] % by->divisor, count = nest->axes[axis].count;
    const uint64_t others = climb(nest, by) - step * (count - 1);
    for (uint64_t first = 0, length = 0; first < count && !by->result->state; first += length) {
        uint64_t highest = (nest->start[by->c] + first * step) % by->divisor + others;
        length = highest < by->divisor ? tt_min((by->divisor - 1 - highest) / step + 1, count - first) : 1;
        divide_part(nest, by, axis, (uint32_t)first, (uint32_t)length);
    }
}

void tt_nests_divide(tt_nests *nests, uint32_t c, uint32_t divisor, uint32_t quotient, uint32_t factor) {
    tt_nests result = tt_nests_like(nests);
    const division by = {c, divisor, quotient, factor, &result};
    tt_nest copy;
    TT_EACH_NEST (nest, nests) {
        if (result.state)
            break;
        copy_nest(&copy, nest);
        divide(&copy, &by);
    }
    replace(nests, &result);
}

/* ---- Clipping ---- */

static void clip(const tt_nest *nest, uint32_t c, uint32_t begin, uint32_t end, tt_nests *result) {
    const uint64_t low = nest->start[c], span = span_of(nest, c);
    if (low >= end || low + span < begin)
        return;
    if (low >= begin && low + span < end) {
        tt_nests_add(result, nest);
        return;
    }
    uint32_t axis = 0;
    for (uint32_t a = 1; a < nest->rank; a++)
        if (nest->axes[a].step[c] > nest->axes[axis].step[c])
            axis = a;
    const uint64_t step = nest->axes[axis].step[c], others = span - step * (nest->axes[axis].count - 1);
    const uint64_t stop = tt_min(nest->axes[axis].count, tt_ceil_div(end - low, step));
    uint64_t first = low + others < begin ? tt_ceil_div(begin - low - others, step) : 0;
    for (uint64_t length = 0; first < stop && !result->state; first += length) {
        uint64_t lowest = low + first * step;
        bool inside = lowest >= begin && lowest + others < end;
        length = inside ? tt_min((end - 1 - lowest - others) / step + 1, stop - first) : 1;
        tt_nest part;
        cut(&part, nest, axis, (uint32_t)first, (uint32_t)length);
        clip(&part, c, begin, end, result);
    }
}

void tt_nests_clip(tt_nests *nests, uint32_t c, uint32_t begin, uint32_t end) {
    tt_nests result = tt_nests_like(nests);
    if (begin < end)
        TT_EACH_NEST (nest, nests)
            clip(nest, c, begin, end, &result);
    replace(nests, &result);
}

/* ---- Flat views ---- */

void tt_nests_flatten(tt_nests *nests, uint32_t first, const uint32_t *shape, uint32_t rank) {
    for (uint32_t d = 1; d < rank; d++) {
        tt_nests_scale(nests, first, shape[d], 0);
        tt_nests_fold(nests, first, first + d, 1);
    }
    /* Loops that the old shape kept apart may be one now, and would be cut more finely if they stayed two. */
    tt_nests result = tt_nests_like(nests);
    tt_nest copy;
    TT_EACH_NEST (nest, nests) {
        copy_nest(&copy, nest);
        while (merge_one_pair(&copy)) {
        }
        tt_nests_add(&result, &copy);
    }
    replace(nests, &result);
}

void tt_nests_unflatten(tt_nests *nests, uint32_t first, const uint32_t *shape, uint32_t rank) {
    tt_nests_fold(nests, first + rank - 1, first, 1);
    for (uint32_t d = rank - 1; d > 0; d--)
        tt_nests_divide(nests, first + d, shape[d], first + d - 1, 1);
}
