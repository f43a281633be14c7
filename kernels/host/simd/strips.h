/* Element-wise programs, sums and maxima, on strips of a tile: as many whole rows as fit in eight registers. */
#ifndef TT_KERNELS_HOST_SIMD_STRIPS_H
#define TT_KERNELS_HOST_SIMD_STRIPS_H

#include "kernels/host/simd/functions.h"
#include "kernels/host/simd/tiles.h"
#include "kernels/host/views.h"

enum { STRIP = 8, ROW_VECTORS = TT_TILE / LANES, STRIP_ROWS = STRIP / ROW_VECTORS };

typedef VECTOR(uint32_t, VECTOR_BYTES / 2) __attribute__((aligned(1))) half_words;

/* `rows` is a constant: STRIP_ROWS, or 1 for what is left over. */
#define EACH_VECTOR(i, rows) EACH_OF (i, (size_t)(rows)*ROW_VECTORS)

INLINE size_t vector_offset(tt_tile_strides strides, tt_dtype type, size_t i) {
    return i / ROW_VECTORS * strides.row + i / PARTS % 2 * strides.right + i % PARTS * LANES * tt_element_bytes(type);
}

INLINE words load_float(const uint8_t *from, tt_dtype type) {
    return to_floats(load_elements(from, type, LANES), type);
}

INLINE void load_typed_strip(floats *strip, const uint8_t *from, tt_tile_strides strides, tt_dtype type,
                             uint32_t rows) {
    EACH_VECTOR (i, rows)
        strip[i] = (floats)load_float(from + vector_offset(strides, type, i), type);
}

INLINE void load_strip(floats *strip, const tt_view *view, uint32_t row, uint32_t rows) {
    const uint8_t *from = view->start + row_start(view->strides, row);
    if (view->repeats_column) {
        EACH_VECTOR (i, rows) {
            uint32_t word = 0;
            memcpy(&word, from + i / ROW_VECTORS * view->strides.row, sizeof word);
            strip[i] = (floats)everywhere(view->type == TT_BFLOAT16 ? word << 16 : word);
        }
    } else if (view->type == TT_BFLOAT16) {
        load_typed_strip(strip, from, view->strides, TT_BFLOAT16, rows);
    } else {
        load_typed_strip(strip, from, view->strides, TT_FLOAT32, rows);
    }
}

/* From the last vector to the first, so that in a narrow view the left half is what stays. */
INLINE void store_typed_strip(const floats *strip, uint8_t *to, tt_tile_strides strides, tt_dtype type, uint32_t rows) {
    UNROLLED
    for (size_t end = (size_t)rows * ROW_VECTORS; end; end -= 2) {
        const words first = (words)strip[end - 2], second = (words)strip[end - 1];
        uint8_t *left = to + vector_offset(strides, type, end - 2), *right = to + vector_offset(strides, type, end - 1);
        if (type == TT_FLOAT32) {
            store_low(right, second, VECTOR_BYTES, false);
            store_low(left, first, VECTOR_BYTES, false);
            continue;
        }
        const union {
            words both;
            half_words each[2];
        } packed = {upper_halves(round_upper_half(first), round_upper_half(second))};
        *(half_words *)right = packed.each[1];
        *(half_words *)left = packed.each[0];
    }
}

INLINE void store_strip(floats *strip, const tt_view *view, uint32_t columns, uint32_t row, uint32_t rows) {
    static const int32_t masks[2 * TT_TILE] = {[0 ... TT_TILE - 1] = -1};
    uint8_t *to = view->start + row_start(view->strides, row);
    if (columns < TT_TILE)
        EACH_VECTOR (i, rows)
            strip[i] =
                (floats)((words)strip[i] &
                         load_low((const uint8_t *)&masks[TT_TILE - columns + i % ROW_VECTORS * LANES], VECTOR_BYTES));
    if (view->type == TT_BFLOAT16)
        store_typed_strip(strip, to, view->strides, TT_BFLOAT16, rows);
    else
        store_typed_strip(strip, to, view->strides, TT_FLOAT32, rows);
}

/* ---- Flat strips ----
 * Where all tiles are whole and bfloat16, their values may be taken in any order. A strip is then as many bytes as they
 * lie, and a vector has every second value of them. Any NaN is an operand's or the processor's own, so its lower half
 * is 0. */

enum { FLAT_ROW = TT_FACE * 2, FLAT_FACE = TT_FACE * FLAT_ROW };

/* A vector of the face's row at `row`, from byte `at` of the face on, where each row is that one. */
INLINE words repeat_row(const uint8_t *row, size_t at) {
#if VECTOR_BYTES > 32
    (void)at;
    return (words)_mm512_broadcast_i64x4(_mm256_loadu_si256((const void *)row));
#else
    return load_low(row + at % FLAT_ROW, VECTOR_BYTES);
#endif
}

/* In float32: for each pair of a vector that starts in `row`, the first value of its row. Rows are `pitch` apart. */
INLINE words repeat_column(const uint8_t *row, size_t pitch) {
    const words first = everywhere(*(const uint32_t *)row) << 16;
#if VECTOR_BYTES > 32
    return (words)_mm512_mask_slli_epi32((__m512i)first, 0xff00, (__m512i)everywhere(*(const uint32_t *)(row + pitch)),
                                         16);
#else
    (void)pitch;
    return first;
#endif
}

INLINE void split_pairs(floats *two, words pairs) {
    two[0] = (floats)(pairs << 16);
    two[1] = (floats)(pairs & 0xffff0000);
}

INLINE void load_flat_strip(floats *strip, const tt_view *view, size_t at) {
    const size_t face = at / FLAT_FACE, pitch = view->strides.row;
    if (view->repeats_column) {
        const uint8_t *top = view->start + face / 2 * view->strides.down + at % FLAT_FACE / FLAT_ROW * pitch;
        EACH_OF (i, STRIP / 2)
            strip[2 * i] = strip[2 * i + 1] = (floats)repeat_column(top + i * VECTOR_BYTES / FLAT_ROW * pitch, pitch);
    } else if (!pitch) {
        EACH_OF (i, STRIP / 2)
            split_pairs(strip + 2 * i, repeat_row(view->start + face % 2 * FLAT_FACE, i * VECTOR_BYTES));
    } else {
        EACH_OF (i, STRIP / 2)
            split_pairs(strip + 2 * i, load_low(view->start + at + i * VECTOR_BYTES, VECTOR_BYTES));
    }
}

INLINE void store_flat_strip(const floats *strip, uint8_t *to, bool streaming) {
    EACH_OF (i, STRIP / 2) {
        const words even = round_number((words)strip[2 * i]), odd = round_number((words)strip[2 * i + 1]);
        store_low(to + i * VECTOR_BYTES, even >> 16 | (odd & 0xffff0000), VECTOR_BYTES, streaming);
    }
}

/* ---- Programs ---- */

INLINE void load_operand(floats *strip, const tt_view *view, uint32_t row, uint32_t rows, bool flat) {
    flat ? load_flat_strip(strip, view, (size_t)row * 2 * FLAT_ROW) : load_strip(strip, view, row, rows);
}

/* The top of the stack stays in registers. */
INLINE void evaluate_strip(const tt_evaluation *job, uint32_t row, uint32_t rows, bool flat) {
    floats top[STRIP], under[TT_MATH_STACK - 1][STRIP], (*below)[STRIP] = under;
    if (tt_looks_ahead(job->ahead))
        tt_look_ahead(job->ahead);
    load_operand(top, &job->views[job->instructions[0].operand], row, rows, flat);
    for (const tt_instruction *it = job->instructions + 1; it < job->instructions + job->instruction_count; it++) {
#define SET_TOP(operation, pops, value)                                                                                \
    case operation:                                                                                                    \
        below -= (pops);                                                                                               \
        EACH_VECTOR (i, rows)                                                                                          \
            top[i] = value;                                                                                            \
        break
        switch (it->operation) {
            SET_TOP(TT_ADD, 1, (*below)[i] + top[i]);
            SET_TOP(TT_SUBTRACT, 1, (*below)[i] - top[i]);
            SET_TOP(TT_SUBTRACT_FROM, 1, top[i] - (*below)[i]);
            SET_TOP(TT_MULTIPLY, 1, (*below)[i] * top[i]);
            SET_TOP(TT_RELU, 0, relu(top[i]));
            SET_TOP(TT_SCALE, 0, top[i] * (floats)everywhere(job->scale));
            SET_TOP(TT_ROUND, 0,
                    (floats)((flat ? round_number((words)top[i]) : round_upper_half((words)top[i])) & 0xffff0000));
        case TT_SILU:
        case TT_GELU:
        case TT_EXP:
            apply_function(it->operation, top, (size_t)rows * ROW_VECTORS);
            break;
        default:
            EACH_VECTOR (i, rows)
                (*below)[i] = top[i];
            below++;
            load_operand(top, &job->views[it->operand], row, rows, flat);
        }
    }
    const tt_view *result = &job->views[TT_MATH_RESULT];
    if (!flat)
        store_strip(top, result, job->columns, row, rows);
    else if (job->streaming)
        store_flat_strip(top, result->start + (size_t)row * 2 * FLAT_ROW, true);
    else
        store_flat_strip(top, result->start + (size_t)row * 2 * FLAT_ROW, false);
}

static __attribute__((noinline)) void evaluate_flat(const tt_evaluation *job) {
    for (uint32_t row = 0; row < TT_TILE; row += STRIP_ROWS)
        evaluate_strip(job, row, STRIP_ROWS, true);
}

static void evaluate(const tt_evaluation *job) {
    if (job->flat) {
        evaluate_flat(job);
        return;
    }
    uint32_t row = 0;
    for (; row + STRIP_ROWS <= job->rows; row += STRIP_ROWS)
        evaluate_strip(job, row, STRIP_ROWS, false);
    for (; STRIP_ROWS > 1 && row < job->rows; row++)
        evaluate_strip(job, row, 1, false);
}

/* ---- Sums and maxima ---- */

INLINE words combine(words so_far, words value, tt_reduction kind) {
    return kind == TT_SUM ? (words)((floats)so_far + (floats)value) : larger(so_far, key_of(value));
}

INLINE void gather_strip(const tt_gathering *job, tt_reduction kind, tt_dtype type, uint32_t row, uint32_t rows) {
    const tt_tile_strides strides = job->view.strides, faces = tt_face_strides(TT_FLOAT32);
    const size_t first = row_start(strides, row);
    uint8_t *to = (uint8_t *)job->total + row_start(faces, row);
    const bool looking = tt_looks_ahead(job->ahead);
    words so_far[STRIP];
    EACH_VECTOR (i, rows)
        so_far[i] = everywhere(0);
    for (uint32_t k = 0; k < job->count; k++) {
        if (looking)
            tt_look_ahead(job->ahead);
        EACH_VECTOR (i, rows)
            so_far[i] =
                combine(so_far[i], load_float(job->starts[k] + first + vector_offset(strides, type, i), type), kind);
    }
    if (!job->fresh)
        EACH_VECTOR (i, rows)
            so_far[i] = combine(so_far[i], load_float(to + vector_offset(faces, TT_FLOAT32, i), TT_FLOAT32), kind);
    EACH_VECTOR (i, rows)
        store_low(to + vector_offset(faces, TT_FLOAT32, i), kind == TT_SUM ? so_far[i] : value_of(so_far[i]),
                  VECTOR_BYTES, false);
}

INLINE void gather_typed(tt_gathering job, tt_reduction kind, tt_dtype type) {
    uint32_t row = 0;
    for (; row + STRIP_ROWS <= job.rows; row += STRIP_ROWS)
        gather_strip(&job, kind, type, row, STRIP_ROWS);
    for (; STRIP_ROWS > 1 && row < job.rows; row++)
        gather_strip(&job, kind, type, row, 1);
}

static void gather(const tt_gathering *job) {
    if (job->view.type == TT_BFLOAT16)
        job->kind == TT_SUM ? gather_typed(*job, TT_SUM, TT_BFLOAT16) : gather_typed(*job, TT_MAX, TT_BFLOAT16);
    else
        job->kind == TT_SUM ? gather_typed(*job, TT_SUM, TT_FLOAT32) : gather_typed(*job, TT_MAX, TT_FLOAT32);
}

#endif
