#include "kernels/chip/sweep.h"

#include "kernels/chip/functions.h"

enum { LANE_ROWS = 4, ODD = 2 };            /* Dst rows that a load covers, and from even columns to odd */
enum { VALUE = TT_ARGUMENT, INFINITE = 7 }; /* registers */
enum { ALL_FACES = 15 };
#define MINUS_INFINITY (TT_SIGN_BIT | TT_INFINITY_BITS)

static const tt_function identity = {.result = VALUE};

/* ---- Building a sweep ---- */

static void add(tt_sfpu *sfpu, uint32_t word) {
    sfpu->sweep.words[sfpu->sweep.count++] = word;
}

static void add_all(tt_sfpu *sfpu, const uint32_t *words, uint32_t first, uint32_t end) {
    uint32_t *next = sfpu->sweep.words + sfpu->sweep.count;
    sfpu->sweep.count += end - first;
    for (uint32_t i = first; i < end; i++)
        *next++ = words[i];
}

#define ADD(sfpu, ...)                                                                                                 \
    do {                                                                                                               \
        const uint32_t words[] = {__VA_ARGS__};                                                                        \
        add_all(sfpu, words, 0, sizeof words / sizeof *words);                                                         \
    } while (0)

static void end_setup(tt_sfpu *sfpu) {
    sfpu->sweep.setup = sfpu->sweep.count;
}

static void run(tt_sfpu *sfpu) {
    tt_sweep *sweep = &sfpu->sweep;
    sfpu->calls->sweep(sfpu, sweep);
    sweep->setup = sweep->count = 0;
    for (uint32_t face = 0; face < TT_FACES_IN_TILE; face++)
        sweep->times[face] = 0;
}

/* How many of the first `count` rows or columns lie in the first faces, or in the second. */
static uint32_t in_face(uint32_t count, uint32_t second) {
    return second ? (count > TT_FACE ? count - TT_FACE : 0) : count < TT_FACE ? count : TT_FACE;
}

/* Runs over the faces that `rows` by `columns` reach, `turns` times for each four rows. */
static void run_over(tt_sfpu *sfpu, uint32_t rows, uint32_t columns, uint32_t turns) {
    for (uint32_t face = 0; face < TT_FACES_IN_TILE; face++)
        if (in_face(columns, face % 2))
            sfpu->sweep.times[face] = (uint8_t)((in_face(rows, face / 2) + LANE_ROWS - 1) / LANE_ROWS * turns);
    run(sfpu);
}

/* Until a reduction has gone on within the tile, all that it is yet to reduce counts too. */
static void run_over_values(tt_sfpu *sfpu, bool unreduced, uint32_t turns) {
    const tt_math *math = sfpu->math;
    const tt_within within = unreduced ? math->within : TT_NOT_WITHIN;
    run_over(sfpu, within == TT_DOWN_ROWS ? TT_TILE : math->rows, within == TT_ACROSS_COLUMNS ? TT_TILE : math->columns,
             turns);
}

/* ---- Tiles in place ---- */

/* The lane's column in its face, if it has the even ones. */
static void add_column(tt_sfpu *sfpu, uint32_t to) {
    ADD(sfpu, SFP_SET_LOW(to, TT_FACE - 2), SFP_AND(to, SFP_TWICE_THE_LANE));
}

/* Sets what lies past `rows` and `columns` of one face to `fill`, which is a bfloat16. */
static void mask_face(tt_sfpu *sfpu, tt_spot tile, uint32_t face, uint32_t rows, uint32_t columns, uint32_t fill) {
    enum { FILL, PLACE, SPOILT };
    const uint32_t store = SFP_STORE_AND_STEP(FILL, tile.view, tile.row);
    add(sfpu, SFP_SET_HIGH(FILL, fill));
    if (!rows || !columns) {
        end_setup(sfpu);
        ADD(sfpu, store, store);
    } else if (rows < TT_FACE) {
        add(sfpu, SFP_MOVE(PLACE, SFP_TWICE_THE_LANE));
        end_setup(sfpu);
        ADD(sfpu, SFP_IF_AT_LEAST(PLACE, (int)rows * TT_FACE, SPOILT), store, store, SFP_END_IF,
            SFP_ADD_NUMBER(PLACE, PLACE, LANE_ROWS * TT_FACE));
    } else {
        add_column(sfpu, PLACE);
        end_setup(sfpu);
        for (int odd = 0; odd < 2; odd++)
            ADD(sfpu, SFP_IF_AT_LEAST(PLACE, (int)columns - odd, SPOILT), store, SFP_END_IF);
    }
    sfpu->sweep.times[face] = TT_FACE_ROWS / LANE_ROWS;
    run(sfpu);
}

/* `faces` has a bit for each face that matters. */
static void mask(tt_sfpu *sfpu, tt_spot tile, uint32_t rows, uint32_t columns, uint32_t fill, uint32_t faces) {
    for (uint32_t face = 0; face < TT_FACES_IN_TILE; face++) {
        const uint32_t down = in_face(rows, face / 2), across = in_face(columns, face % 2);
        if (!(faces >> face & 1))
            continue;
        if (across && down < TT_FACE)
            mask_face(sfpu, tile, face, down, TT_FACE, fill);
        if (!across || (down && across < TT_FACE))
            mask_face(sfpu, tile, face, TT_FACE, across, fill);
    }
}

/* Lane 0 of each row sits out, so its value moves up through the others. */
static void repeat_column(tt_sfpu *sfpu, tt_spot tile, uint32_t rows) {
    enum { COLUMN = VALUE + 1, SPOILT };
    add_column(sfpu, COLUMN);
    end_setup(sfpu);
    ADD(sfpu, SFP_LOAD(VALUE, tile.view, tile.row), SFP_IF_AT_LEAST(COLUMN, 1, SPOILT));
    for (int lane = 1; lane < TT_FACE / 2; lane++)
        ADD(sfpu, SFP_ROTATE(VALUE, VALUE), SFP_NOP);
    const uint32_t store = SFP_STORE(VALUE, tile.view, tile.row);
    ADD(sfpu, SFP_END_IF, store + TT_FACE_ROWS, store + TT_FACE_ROWS + ODD, store | SFP_NEXT_LANES,
        store | SFP_NEXT_LANES);
    run_over(sfpu, rows, 1, 1);
}

/* Four copies of the first rows, transposed, have row 0 in every row of the first. */
static void repeat_row(tt_sfpu *sfpu, tt_spot tile) {
    for (uint32_t right = 0; right < 2 && in_face(sfpu->math->columns, right); right++) {
        const uint32_t row = tile.row + right * TT_FACE_ROWS;
        for (uint32_t i = 0; i < SFP_REGISTERS; i++)
            add(sfpu, SFP_LOAD(i, tile.view, row + i / LANE_ROWS * ODD));
        add(sfpu, SFP_TRANSPOSE);
        end_setup(sfpu);
        ADD(sfpu, SFP_STORE_AND_STEP(0, tile.view, row), SFP_STORE_AND_STEP(LANE_ROWS, tile.view, row));
        run_over(sfpu, sfpu->math->rows, 1, 1);
    }
}

/* ---- The stack ---- */

static void release(tt_sfpu *sfpu, tt_spot tile) {
    if (tile.tray != TT_TRAYS && sfpu->calls->release)
        sfpu->calls->release(sfpu, tile.tray);
}

static void map(tt_sfpu *sfpu, tt_function function, struct tt_stacked *value, tt_spot to, bool unreduced) {
    add_all(sfpu, function.words, 0, function.setup);
    end_setup(sfpu);
    add(sfpu, SFP_LOAD(TT_ARGUMENT, value->spot.view, value->spot.row));
    add_all(sfpu, function.words, function.setup, function.count);
    add(sfpu, SFP_STORE_AND_STEP(function.result, to.view, to.row));
    run_over_values(sfpu, unreduced, 2);
    release(sfpu, value->spot);
    value->spot = to;
}

void tt_sfpu_vacate(tt_sfpu *sfpu, uint32_t tray) {
    for (uint32_t level = 0; level < sfpu->height; level++)
        if (sfpu->stack[level].spot.tray == tray)
            map(sfpu, identity, &sfpu->stack[level], tt_stack_spot(level), false);
}

void tt_sfpu_push(tt_sfpu *sfpu, tt_spot tile, const tt_stream *stream) {
    const bool narrow = tile.view != VIEW_32_BITS;
    const tt_spot bits = {tile.row, narrow ? VIEW_LOW_HALF : VIEW_32_BITS, tile.tray};
    if (stream->repeats & TT_REPEAT_COLUMN)
        repeat_column(sfpu, bits, tt_stream_rows(sfpu->math, stream));
    if (stream->repeats & TT_REPEAT_ROW)
        repeat_row(sfpu, bits);
    sfpu->stack[sfpu->height++] = (struct tt_stacked){tile, narrow};
}

/* The even and the odd columns take turns, so neither waits for its own arithmetic. */
static void combine_top(tt_sfpu *sfpu, tt_operation operation) {
    enum { A = 0, B = 2, CONSTANT = 4 };
    const tt_spot b = sfpu->stack[--sfpu->height].spot, a = sfpu->stack[sfpu->height - 1].spot;
    const tt_spot to = tt_stack_spot(sfpu->height - 1);
    const uint32_t one = 0x3f800000;
    add(sfpu, SFP_SET_HIGH(CONSTANT, operation == TT_ADD        ? one
                                     : operation == TT_MULTIPLY ? TT_SIGN_BIT
                                                                : TT_SIGN_BIT | one));
    end_setup(sfpu);
    for (uint32_t i = 0; i < 2; i++) {
        ADD(sfpu, SFP_LOAD(A + i, a.view, a.row + i * ODD), SFP_LOAD(B + i, b.view, b.row + i * ODD));
        if (operation == TT_MULTIPLY)
            add(sfpu, SFP_MAD(A + i, A + i, B + i, CONSTANT));
        else if (operation == TT_SUBTRACT_FROM)
            add(sfpu, SFP_MAD(A + i, A + i, CONSTANT, B + i));
        else
            add(sfpu, SFP_MAD(A + i, B + i, CONSTANT, A + i));
    }
    ADD(sfpu, SFP_STORE_AND_STEP(A, to.view, to.row), SFP_STORE_AND_STEP(A + 1, to.view, to.row));
    run_over_values(sfpu, false, 1);
    release(sfpu, a);
    release(sfpu, b);
    sfpu->stack[sfpu->height - 1] = (struct tt_stacked){to, false};
}

void tt_sfpu_operate(tt_sfpu *sfpu, tt_operation operation) {
    struct tt_stacked *top = &sfpu->stack[sfpu->height - 1];
    if (operation < TT_RELU) {
        combine_top(sfpu, operation);
    } else if (operation != TT_ROUND || !top->rounded) {
        if (operation == TT_SCALE)
            ADD(sfpu, SFP_SET(TT_SCALE_REGISTER, sfpu->math->scale));
        map(sfpu, tt_function_of(operation), top, tt_stack_spot(sfpu->height - 1), false);
        top->rounded = operation == TT_ROUND || (operation == TT_RELU && top->rounded);
    }
}

void tt_sfpu_leave(tt_sfpu *sfpu, const tt_stream *stream) {
    const tt_math *math = sfpu->math;
    const bool carry = stream != &math->streams[TT_MATH_RESULT];
    const tt_spot to = tt_result_spot(stream->type);
    struct tt_stacked *value = &sfpu->stack[--sfpu->height];
    if (sfpu->calls->claim)
        sfpu->calls->claim(sfpu);
    map(sfpu, stream->type == TT_BFLOAT16 && !value->rounded ? tt_narrowing() : identity, value, to, carry);
    if (stream->form == TT_ROWS) {
        const uint32_t band = math->columns > TT_FACE ? 3 : 1;
        mask(sfpu, to, TT_TILE, math->columns, 0, math->rows > TT_FACE ? band << 2 | band : band);
    } else if (!carry) {
        mask(sfpu, to, math->rows, math->columns, 0, ALL_FACES);
    }
}

/* ---- Reductions ---- */

/* The tiles to fold: the total so far if there is one, then those of a tray. */
static tt_spot term(const tt_sfpu *sfpu, tt_spot first, uint32_t index) {
    if (index < sfpu->height)
        return sfpu->stack[0].spot;
    first.row += (index - sfpu->height) * TT_SLOT_ROWS;
    return first;
}

static void fold_sums(tt_sfpu *sfpu, tt_spot first, uint32_t terms, tt_spot to) {
    enum { SUM = 0, NEXT = 2 };
    uint32_t *word = sfpu->sweep.words;
    for (uint32_t i = 0; i < terms; i++) {
        const tt_spot from = term(sfpu, first, i);
        for (uint32_t odd = 0; odd < 2; odd++) {
            *word++ = SFP_LOAD(i ? NEXT : SUM + odd, from.view, from.row + odd * ODD);
            if (i)
                *word++ = SFP_MAD(SUM + odd, NEXT, SFP_ONE, SUM + odd);
        }
    }
    *word++ = SFP_STORE_AND_STEP(SUM, to.view, to.row);
    *word++ = SFP_STORE_AND_STEP(SUM + 1, to.view, to.row);
    sfpu->sweep.count = (uint32_t)(word - sfpu->sweep.words);
    run_over_values(sfpu, true, 1);
}

/* A negative NaN sorts below everything, so the least is kept too. If that is one, it wins without its sign. */
static void fold_maxima(tt_sfpu *sfpu, tt_spot first, uint32_t terms, tt_spot to) {
    enum { MOST, LEAST, NEXT };
    add(sfpu, SFP_SET_HIGH(INFINITE, TT_INFINITY_BITS));
    end_setup(sfpu);
    for (uint32_t i = 0; i < terms; i++) {
        const tt_spot from = term(sfpu, first, i);
        const uint32_t into = i < NEXT ? i : NEXT;
        add(sfpu, SFP_LOAD(into, from.view, from.row));
        if (into != MOST)
            add(sfpu, SFP_SORT(into, MOST));
        if (into == NEXT)
            add(sfpu, SFP_SORT(LEAST, NEXT));
    }
    const uint32_t least = terms > 1 ? LEAST : MOST;
    ADD(sfpu, SFP_MAGNITUDE(NEXT, least), SFP_IF_GREATER(NEXT, INFINITE), SFP_MAGNITUDE(MOST, least), SFP_END_IF,
        SFP_STORE_AND_STEP(MOST, to.view, to.row));
    run_over_values(sfpu, true, 2);
}

void tt_sfpu_fold(tt_sfpu *sfpu, tt_spot first, uint32_t count, bool ends) {
    const tt_math *math = sfpu->math;
    const bool maxima = math->reduction == TT_MAX, down = math->within == TT_DOWN_ROWS;
    const uint32_t terms = sfpu->height + count;
    const tt_spot to = tt_stack_spot(0);
    if (ends && math->within)
        mask(sfpu, term(sfpu, first, terms - 1), down ? math->depth : TT_TILE, down ? TT_TILE : math->depth,
             maxima ? MINUS_INFINITY : 0, ALL_FACES);
    (maxima ? fold_maxima : fold_sums)(sfpu, first, terms, to);
    release(sfpu, term(sfpu, first, 0));
    if (sfpu->height)
        release(sfpu, first);
    sfpu->stack[0] = (struct tt_stacked){to, maxima && first.view != VIEW_32_BITS};
    sfpu->height = 1;
}

/* VALUE takes in register `other`. No NaN is negative any more. */
static void add_join(tt_sfpu *sfpu, uint32_t other) {
    ADD(sfpu, sfpu->math->reduction == TT_MAX ? SFP_SORT(other, VALUE) : SFP_MAD(VALUE, other, SFP_ONE, VALUE),
        SFP_NOP);
}

static void add_join_of_four(tt_sfpu *sfpu) {
    for (uint32_t other = 1; other < LANE_ROWS; other++)
        add_join(sfpu, other);
}

static void fold_down(tt_sfpu *sfpu, tt_spot tile) {
    const uint32_t store = SFP_STORE_AND_STEP(VALUE, tile.view, tile.row), columns = sfpu->math->columns;
    ADD(sfpu, SFP_LOAD(VALUE, tile.view, tile.row), SFP_LOAD(1, tile.view, tile.row + TT_BAND_ROWS));
    add_join(sfpu, 1);
    add(sfpu, store);
    run_over(sfpu, TT_FACE, columns, 2);

    for (uint32_t i = 0; i < LANE_ROWS; i++)
        add(sfpu, SFP_LOAD(i, tile.view, tile.row + i * LANE_ROWS));
    add_join_of_four(sfpu);
    add(sfpu, SFP_TRANSPOSE);
    add_join_of_four(sfpu);
    add(sfpu, store);
    run_over(sfpu, 1, columns, 2);
}

static void fold_across(tt_sfpu *sfpu, tt_spot tile) {
    enum { MOVED = 1 };
    for (uint32_t i = 0; i < 4; i++)
        add(sfpu, SFP_LOAD(i, tile.view, tile.row + i / 2 * TT_FACE_ROWS + i % 2 * ODD));
    add_join_of_four(sfpu);
    for (uint32_t lanes = 1; lanes < TT_FACE / 2; lanes *= 2) {
        for (uint32_t i = 0; i < lanes; i++)
            ADD(sfpu, SFP_ROTATE(MOVED, i ? MOVED : VALUE), SFP_NOP);
        add_join(sfpu, MOVED);
    }
    const uint32_t store = SFP_STORE_AND_STEP(VALUE, tile.view, tile.row);
    ADD(sfpu, store, store);
    run_over(sfpu, sfpu->math->rows, 1, 1);
}

void tt_sfpu_fold_within(tt_sfpu *sfpu) {
    (sfpu->math->within == TT_DOWN_ROWS ? fold_down : fold_across)(sfpu, sfpu->stack[0].spot);
}
