#include "kernels/chip/sweep.h"

#include "kernels/chip/functions.h"

enum { LANE_ROWS = 4, ODD = 2 };            /* Dst rows that a load covers, and from even columns to odd */
enum { VALUE = TT_ARGUMENT, INFINITE = 7 }; /* registers */

#define INLINE static inline __attribute__((always_inline))
#define EMIT(instruction) TT_EMIT(sfpu, instruction)
#define CONSTANTS(...) TT_EMIT_CONSTANTS(sfpu, __VA_ARGS__)

/* ---- Sweeps ----
 * An area has a byte for each face, with the groups of four rows that it reaches there. Between sweeps, the row and the
 * row counter are 0. */

enum { WHOLE_FACE = TT_FACE_ROWS / LANE_ROWS, WHOLE_TILE = WHOLE_FACE * 0x1010101 };

/* How many of the first `count` rows or columns lie in the first faces, or in the second. */
static uint32_t in_face(uint32_t count, uint32_t second) {
    return second ? (count > TT_FACE ? count - TT_FACE : 0) : count < TT_FACE ? count : TT_FACE;
}

static uint32_t area_of(uint32_t rows, uint32_t columns) {
    const uint32_t groups = rows + LANE_ROWS - 1;
    const uint32_t left = in_face(groups, 0) / LANE_ROWS | in_face(groups, 1) / LANE_ROWS << 16;
    return columns > TT_FACE ? left << 8 | left : left;
}

void tt_sfpu_start(tt_sfpu *sfpu, const tt_math *math) {
    sfpu->math = math;
    sfpu->values = area_of(math->rows, math->columns);
    sfpu->unreduced = area_of(math->within == TT_DOWN_ROWS ? TT_TILE : math->rows,
                              math->within == TT_ACROSS_COLUMNS ? TT_TILE : math->columns);
    sfpu->height = 0;
    CONSTANTS(SET_DST_ROW(0));
}

/* The next `length` instructions are the first turn of a sweep. */
INLINE void begin(tt_sfpu *sfpu, uint32_t length) {
    EMIT(RECORD(length) | WHILE_RUNNING);
}

INLINE void replay(tt_sfpu *sfpu, uint32_t instruction, const uint32_t times) {
    TT_UNROLL for (uint32_t i = 0; i < times; i++) EMIT(instruction);
}

/* Makes up the rest of the `turns`, which are an area's groups times the turns for each. */
static void finish(tt_sfpu *sfpu, uint32_t length, uint32_t turns) {
    const uint32_t again = REPLAY(length);
    if (turns == WHOLE_TILE || turns == 2 * WHOLE_TILE) {
        replay(sfpu, again, 2 * WHOLE_FACE - 1);
        for (uint32_t left = turns == WHOLE_TILE ? 1 : 3; left; left--) {
            CONSTANTS(NOP);
            replay(sfpu, again, 2 * WHOLE_FACE);
        }
        CONSTANTS(SETRWC(0));
        return;
    }
    turns--;
    for (uint32_t set_row = SET_DST_ROW(0);; EMIT(set_row += TT_FACE_ROWS)) {
        for (uint32_t left = turns & 0xff; left; left--)
            EMIT(again);
        CONSTANTS(SETRWC(0));
        if (!(turns >>= 8))
            break;
    }
    CONSTANTS(SET_DST_ROW(0));
}

/* ---- Tiles in place ---- */

/* The lane's column in its face, if it has the even ones. */
#define FIND_COLUMN(to) SFP_SET_LOW(to, TT_FACE - 2), SFP_AND(to, SFP_TWICE_THE_LANE)

enum { FILL = VALUE, PLACE, SPOILT };

static void fill_face(tt_sfpu *sfpu, uint32_t store) {
    begin(sfpu, 2);
    EMIT(store), EMIT(store);
    finish(sfpu, 2, WHOLE_FACE);
}

static void fill_rows(tt_sfpu *sfpu, uint32_t store, int first) {
    CONSTANTS(SFP_MOVE(PLACE, SFP_TWICE_THE_LANE));
    begin(sfpu, 5);
    EMIT(SFP_IF_AT_LEAST(PLACE, first * TT_FACE, SPOILT)), EMIT(store), EMIT(store);
    CONSTANTS(SFP_END_IF, SFP_ADD_NUMBER(PLACE, PLACE, LANE_ROWS * TT_FACE));
    finish(sfpu, 5, WHOLE_FACE);
}

static void fill_columns(tt_sfpu *sfpu, uint32_t store, int first) {
    CONSTANTS(FIND_COLUMN(PLACE));
    begin(sfpu, 6);
    for (int odd = 0; odd < 2; odd++) {
        EMIT(SFP_IF_AT_LEAST(PLACE, first - odd, SPOILT)), EMIT(store);
        CONSTANTS(SFP_END_IF);
    }
    finish(sfpu, 6, WHOLE_FACE);
}

/* Sets what lies past `rows` and `columns` to `fill`, which is a bfloat16, in the faces that `area` reaches. */
static void mask(tt_sfpu *sfpu, tt_spot tile, uint32_t rows, uint32_t columns, uint32_t fill, uint32_t area) {
    EMIT(SFP_SET_HIGH(FILL, fill));
    for (uint32_t face = 0; area; face++, area >>= 8) {
        const uint32_t down = in_face(rows, face / 2), across = in_face(columns, face % 2);
        const uint32_t store = SFP_STORE_AND_STEP(FILL, tile.view, tile.row + face * TT_FACE_ROWS);
        if (!(area & 0xff))
            continue;
        if (!down || !across) {
            fill_face(sfpu, store);
            continue;
        }
        if (down < TT_FACE)
            fill_rows(sfpu, store, (int)down);
        if (across < TT_FACE)
            fill_columns(sfpu, store, (int)across);
    }
}

#define ROTATE(to, from) SFP_ROTATE(to, from), SFP_NOP
#define ROTATE_TWICE(to, from) ROTATE(to, from), ROTATE(to, to)
#define ROTATE_FOUR_TIMES(to, from) ROTATE_TWICE(to, from), ROTATE_TWICE(to, to)

/* Lane 0 of each row sits out, so its value moves up through the other seven. */
static void repeat_column(tt_sfpu *sfpu, tt_spot tile, uint32_t rows) {
    enum { LENGTH = 21 };
    const uint32_t store = SFP_STORE(VALUE, tile.view, tile.row);
    CONSTANTS(FIND_COLUMN(PLACE));
    begin(sfpu, LENGTH);
    EMIT(SFP_LOAD(VALUE, tile.view, tile.row));
    CONSTANTS(SFP_IF_AT_LEAST(PLACE, 1, SPOILT), ROTATE(VALUE, VALUE), ROTATE_TWICE(VALUE, VALUE),
              ROTATE_FOUR_TIMES(VALUE, VALUE), SFP_END_IF);
    EMIT(store + TT_FACE_ROWS), EMIT(store + TT_FACE_ROWS + ODD);
    EMIT(store | SFP_NEXT_LANES), EMIT(store | SFP_NEXT_LANES);
    finish(sfpu, LENGTH, area_of(rows, 1));
}

/* Four copies of the first rows, transposed, have row 0 in every row of the first. */
static void repeat_row(tt_sfpu *sfpu, tt_spot tile) {
    for (uint32_t column = 0; column < sfpu->math->columns; column += TT_FACE) {
        const uint32_t row = tile.row + column;
        TT_UNROLL for (uint32_t i = 0; i < SFP_REGISTERS; i++) EMIT(SFP_LOAD(i, tile.view, row + i / LANE_ROWS * ODD));
        CONSTANTS(SFP_TRANSPOSE);
        begin(sfpu, 2);
        EMIT(SFP_STORE_AND_STEP(0, tile.view, row)), EMIT(SFP_STORE_AND_STEP(LANE_ROWS, tile.view, row));
        finish(sfpu, 2, sfpu->values & 0xff00ff);
    }
}

/* ---- The stack ---- */

INLINE void release(tt_spot tile) {
    if (tile.tray != TT_TRAYS)
        TT_RELEASE(tile.tray);
}

/* For a function that is too long to be recorded. */
static void map_directly(tt_sfpu *sfpu, void (*apply)(tt_sfpu *), uint32_t load, uint32_t store, uint32_t turns) {
    for (uint32_t row = 0; turns; turns >>= 8, row += TT_FACE_ROWS) {
        for (uint32_t left = turns & 0xff; left; left--) {
            EMIT(load + row);
            apply(sfpu);
            EMIT(store + row);
        }
        CONSTANTS(SETRWC(0));
    }
}

static void map(tt_sfpu *sfpu, const tt_function *function, tt_spot from, tt_spot to, uint32_t area) {
    const uint32_t load = SFP_LOAD(TT_ARGUMENT, from.view, from.row), length = function->length + 2U;
    const uint32_t store = SFP_STORE_AND_STEP(function->result, to.view, to.row);
    function->prepare(sfpu);
    if (length > TT_MOST_RECORDED) {
        map_directly(sfpu, function->apply, load, store, 2 * area);
    } else {
        begin(sfpu, length);
        EMIT(load);
        function->apply(sfpu);
        EMIT(store);
        finish(sfpu, length, 2 * area);
    }
    release(from);
}

INLINE void map_on_stack(tt_sfpu *sfpu, const tt_function *function, uint32_t level) {
    const tt_spot from = sfpu->stack[level].spot;
    map(sfpu, function, from, sfpu->stack[level].spot = tt_stack_spot(level), sfpu->values);
}

void tt_sfpu_vacate(tt_sfpu *sfpu, uint32_t tray) {
    for (uint32_t level = 0; level < sfpu->height; level++) {
        if (sfpu->stack[level].spot.tray == tray) {
            map_on_stack(sfpu, &tt_identity, level);
            return;
        }
    }
}

static __attribute__((noinline)) void repeat(tt_sfpu *sfpu, tt_spot tile, const tt_stream *stream) {
    tile.view = tile.view == VIEW_32_BITS ? VIEW_32_BITS : VIEW_LOW_HALF;
    if (stream->repeats & TT_REPEAT_COLUMN)
        repeat_column(sfpu, tile, tt_stream_rows(sfpu->math, stream));
    if (stream->repeats & TT_REPEAT_ROW)
        repeat_row(sfpu, tile);
}

void tt_sfpu_push(tt_sfpu *sfpu, tt_spot tile, const tt_stream *stream) {
    sfpu->stack[sfpu->height++] = (struct tt_stacked){tile, tile.view != VIEW_32_BITS};
    if (stream->repeats)
        repeat(sfpu, tile, stream);
}

/* The even and the odd columns take turns, so neither waits for its own arithmetic. */
static void combine_top(tt_sfpu *sfpu, tt_operation operation) {
    enum { A = 0, B = 2, FACTOR = 4, LENGTH = 8 };
    static const struct {
        uint32_t constant, even, odd;
    } ways[TT_RELU] = {[TT_ADD] = {SFP_NOP, SFP_MAD(A, B, SFP_ONE, A), SFP_MAD(A + 1, B, SFP_ONE, A + 1)},
                       [TT_SUBTRACT] = {SFP_SET_HIGH(FACTOR, SFP_MINUS_ONE), SFP_MAD(A, B, FACTOR, A),
                                        SFP_MAD(A + 1, B, FACTOR, A + 1)},
                       [TT_SUBTRACT_FROM] = {SFP_SET_HIGH(FACTOR, SFP_MINUS_ONE), SFP_MAD(A, A, FACTOR, B),
                                             SFP_MAD(A + 1, A + 1, FACTOR, B)},
                       [TT_MULTIPLY] = {SFP_SET_HIGH(FACTOR, TT_SIGN_BIT), SFP_MAD(A, A, B, FACTOR),
                                        SFP_MAD(A + 1, A + 1, B, FACTOR)}};
    const uint32_t level = --sfpu->height - 1;
    const tt_spot a = sfpu->stack[level].spot, b = sfpu->stack[level + 1].spot, to = tt_stack_spot(level);
    const uint32_t load_a = SFP_LOAD(A, a.view, a.row), load_b = SFP_LOAD(B, b.view, b.row);
    const uint32_t store = SFP_STORE_AND_STEP(A, to.view, to.row);
    sfpu->stack[level] = (struct tt_stacked){to, false};
    EMIT(ways[operation].constant);
    begin(sfpu, LENGTH);
    EMIT(load_a), EMIT(load_b), EMIT(ways[operation].even);
    EMIT(load_a + SFP_NEXT_REGISTER + ODD), EMIT(load_b + ODD), EMIT(ways[operation].odd);
    EMIT(store), EMIT(store + SFP_NEXT_REGISTER);
    finish(sfpu, LENGTH, sfpu->values);
    release(a);
    release(b);
}

void tt_sfpu_operate(tt_sfpu *sfpu, tt_operation operation) {
    struct tt_stacked *top = &sfpu->stack[sfpu->height - 1];
    if (operation < TT_RELU) {
        combine_top(sfpu, operation);
    } else if (operation != TT_ROUND || !top->rounded) {
        top->rounded = operation == TT_ROUND || (operation == TT_RELU && top->rounded);
        map_on_stack(sfpu, tt_sfpu_functions[operation], sfpu->height - 1);
    }
}

void tt_sfpu_leave(tt_sfpu *sfpu, const tt_stream *stream) {
    const tt_math *math = sfpu->math;
    const bool carry = stream != &math->streams[TT_MATH_RESULT];
    const tt_spot to = tt_result_spot(stream->type);
    const struct tt_stacked value = sfpu->stack[--sfpu->height];
    TT_CLAIM();
    map(sfpu, stream->type == TT_BFLOAT16 && !value.rounded ? &tt_narrowing : &tt_identity, value.spot, to,
        carry ? sfpu->unreduced : sfpu->values);
    if (stream->form == TT_ROWS && math->columns % TT_FACE)
        mask(sfpu, to, TT_TILE, math->columns, 0, sfpu->values);
    else if (stream->form == TT_FACES && !carry && (math->rows & math->columns) != TT_TILE)
        mask(sfpu, to, math->rows, math->columns, 0, WHOLE_TILE);
}

/* ---- Reductions ----
 * `first` is the load of the first term, and `next` of the `more` that follow each other in a tray. */

static void fold_sums(tt_sfpu *sfpu, uint32_t first, uint32_t next, uint32_t more, uint32_t store) {
    enum { SUM, ODD_SUM, TERM };
    const uint32_t length = 4 * more + 4;
    begin(sfpu, length);
    EMIT(first), EMIT(first + ODD_SUM * SFP_NEXT_REGISTER + ODD);
    for (next += TERM * SFP_NEXT_REGISTER; more; more--, next += TT_SLOT_ROWS) {
        EMIT(next);
        CONSTANTS(SFP_MAD(SUM, TERM, SFP_ONE, SUM));
        EMIT(next + ODD);
        CONSTANTS(SFP_MAD(ODD_SUM, TERM, SFP_ONE, ODD_SUM));
    }
    EMIT(store), EMIT(store + ODD_SUM * SFP_NEXT_REGISTER);
    finish(sfpu, length, sfpu->unreduced);
}

/* A negative NaN sorts below everything, so the least is kept too. If that is one, it wins without its sign. */
static void fold_maxima(tt_sfpu *sfpu, uint32_t first, uint32_t next, uint32_t more, uint32_t store) {
    enum { MOST, LEAST, TERM };
    const uint32_t others = more ? more - 1 : 0, length = 3 * others + 8;
    CONSTANTS(SFP_SET_HIGH(INFINITE, TT_INFINITY_BITS));
    begin(sfpu, length);
    EMIT(first), EMIT((more ? next : first) + LEAST * SFP_NEXT_REGISTER);
    CONSTANTS(SFP_SORT(LEAST, MOST));
    for (uint32_t i = 1; i <= others; i++) {
        EMIT(next + TERM * SFP_NEXT_REGISTER + i * TT_SLOT_ROWS);
        CONSTANTS(SFP_SORT(TERM, MOST), SFP_SORT(LEAST, TERM));
    }
    CONSTANTS(SFP_MAGNITUDE(TERM, LEAST), SFP_IF_GREATER(TERM, INFINITE), SFP_MAGNITUDE(MOST, LEAST), SFP_END_IF);
    EMIT(store);
    finish(sfpu, length, 2 * sfpu->unreduced);
}

static __attribute__((noinline)) void mask_depth(tt_sfpu *sfpu, tt_spot tile) {
    const tt_math *math = sfpu->math;
    const bool down = math->within == TT_DOWN_ROWS;
    mask(sfpu, tile, down ? math->depth : TT_TILE, down ? TT_TILE : math->depth,
         math->reduction == TT_MAX ? TT_SIGN_BIT | TT_INFINITY_BITS : 0, sfpu->unreduced);
}

void tt_sfpu_fold(tt_sfpu *sfpu, tt_spot first, uint32_t count, bool ends) {
    const tt_math *math = sfpu->math;
    const bool maxima = math->reduction == TT_MAX, fresh = !sfpu->height;
    const tt_spot to = tt_stack_spot(0), total = fresh ? first : sfpu->stack[0].spot;
    const uint32_t load = SFP_LOAD(VALUE, total.view, total.row), store = SFP_STORE_AND_STEP(VALUE, to.view, to.row);
    const uint32_t next = SFP_LOAD(VALUE, first.view, first.row + fresh * TT_SLOT_ROWS);
    sfpu->stack[0] = (struct tt_stacked){to, maxima && first.view != VIEW_32_BITS};
    sfpu->height = 1;
    if (ends && math->within && math->depth < TT_TILE)
        mask_depth(sfpu, (tt_spot){(uint16_t)(first.row + (count - 1) * TT_SLOT_ROWS), first.view});
    if (maxima)
        fold_maxima(sfpu, load, next, count - fresh, store);
    else
        fold_sums(sfpu, load, next, count - fresh, store);
    if (!fresh)
        release(total);
    release(first);
}

/* VALUE takes in another register. No NaN is negative any more. */
INLINE void join(tt_sfpu *sfpu, bool maxima, uint32_t other) {
    EMIT(maxima ? SFP_SORT(other, VALUE) : SFP_MAD(VALUE, other, SFP_ONE, VALUE));
    CONSTANTS(SFP_NOP);
}

static void join_four(tt_sfpu *sfpu, bool maxima) {
    TT_UNROLL for (uint32_t other = 1; other < 4; other++) join(sfpu, maxima, other);
}

/* The lower faces into the upper ones, then their groups of rows into one, and then its rows. */
static void fold_down(tt_sfpu *sfpu, bool maxima, uint32_t load, uint32_t store) {
    enum { FACES_LENGTH = 5, ROWS_LENGTH = 18 };
    begin(sfpu, FACES_LENGTH);
    EMIT(load), EMIT(load + SFP_NEXT_REGISTER + TT_BAND_ROWS);
    join(sfpu, maxima, 1);
    EMIT(store);
    finish(sfpu, FACES_LENGTH, 2 * sfpu->unreduced & 0xffff);

    begin(sfpu, ROWS_LENGTH);
    TT_UNROLL for (uint32_t i = 0; i < 4; i++) EMIT(load + i * (SFP_NEXT_REGISTER + LANE_ROWS));
    join_four(sfpu, maxima);
    CONSTANTS(SFP_TRANSPOSE);
    join_four(sfpu, maxima);
    EMIT(store);
    finish(sfpu, ROWS_LENGTH, 2 * sfpu->values);
}

/* The even and odd columns of both faces into one register, and then its lanes. */
static void fold_across(tt_sfpu *sfpu, bool maxima, uint32_t load, uint32_t store) {
    enum { MOVED = 1, LENGTH = 32 };
    begin(sfpu, LENGTH);
    TT_UNROLL for (uint32_t i = 0; i < 4; i++) EMIT(load + i * SFP_NEXT_REGISTER + i / 2 * TT_FACE_ROWS + i % 2 * ODD);
    join_four(sfpu, maxima);
    CONSTANTS(ROTATE(MOVED, VALUE));
    join(sfpu, maxima, MOVED);
    CONSTANTS(ROTATE_TWICE(MOVED, VALUE));
    join(sfpu, maxima, MOVED);
    CONSTANTS(ROTATE_FOUR_TIMES(MOVED, VALUE));
    join(sfpu, maxima, MOVED);
    EMIT(store), EMIT(store);
    finish(sfpu, LENGTH, sfpu->values);
}

void tt_sfpu_fold_within(tt_sfpu *sfpu) {
    const tt_spot tile = tt_stack_spot(0);
    (sfpu->math->within == TT_DOWN_ROWS ? fold_down : fold_across)(sfpu, sfpu->math->reduction == TT_MAX,
                                                                   SFP_LOAD(VALUE, tile.view, tile.row),
                                                                   SFP_STORE_AND_STEP(VALUE, tile.view, tile.row));
}
