#include "kernels/local.h"

#include "kernels/number.h"
#include "kernels/walk.h"

static uint32_t load(const uint8_t *from, uint32_t bytes) {
    uint32_t value = 0;
    while (bytes--)
        value = value << 8 | from[bytes];
    return value;
}

static void store(uint8_t *to, uint32_t value, uint32_t bytes) {
    for (; bytes--; value >>= 8)
        *to++ = (uint8_t)value;
}

static void copy_bytes(const uint8_t *from, uint8_t *to, uint32_t bytes) {
    uintptr_t alignment = (uintptr_t)from | (uintptr_t)to;
    uint32_t done = 0;
    if (alignment % 4 == 0)
        for (; done + 4 <= bytes; done += 4)
            *(uint32_t *)(to + done) = *(const uint32_t *)(from + done);
    if (alignment % 2 == 0)
        for (; done + 2 <= bytes; done += 2)
            *(uint16_t *)(to + done) = *(const uint16_t *)(from + done);
    for (; done < bytes; done++)
        to[done] = from[done];
}

static void copy_run(const tt_step *step, const uint8_t *from, uint8_t *to, uint32_t count) {
    uint32_t from_bytes = tt_element_bytes(step->from_type), to_bytes = tt_element_bytes(step->to_type);
    if (step->from_type == step->to_type)
        copy_bytes(from, to, count * to_bytes);
    else
        for (; count--; from += from_bytes, to += to_bytes)
            store(to, tt_convert(load(from, from_bytes), step->from_type, step->to_type), to_bytes);
}

static void fill_run(const tt_step *step, uint8_t *to, uint32_t count) {
    uint32_t bytes = tt_element_bytes(step->to_type);
    uint32_t word = tt_repeat_in_word(step->value, step->to_type);
    if ((uintptr_t)to % 4 == 0)
        for (; count * bytes >= 4; count -= 4 / bytes, to += 4)
            *(uint32_t *)to = word;
    for (; count--; to += bytes)
        store(to, step->value, bytes);
}

/* ---- Tiles ----
 * The work goes by lines of the result: 16 elements that are stored together, and in a block float form a block. */

typedef struct line {
    uint32_t row, column; /* of its first element */
    bool down;            /* it runs down a column */
    uint32_t values;      /* the rest is padding */
} line;

/* Where an element is: in rows a number of bytes, in a tile a number of elements. */
static uint32_t position(const tt_step *step, tt_form form, tt_dtype type, uint32_t row, uint32_t column) {
    if (form == TT_ROWS)
        return row * step->size + column * tt_element_bytes(type);
    return tt_tile_index(step->tiles.height, step->tiles.width, form == TT_TRANSPOSED_FACES, row, column);
}

static uint32_t element_offset(tt_form form, tt_dtype type, uint32_t at) {
    return form == TT_ROWS ? at : at * tt_element_bytes(type);
}

static uint32_t code_offset(const tt_step *step, tt_dtype type, uint32_t at) {
    return tt_exponent_bytes((uint32_t)step->tiles.height * step->tiles.width) + (type == TT_BFLOAT8_B ? at : at / 2);
}

static uint32_t read_element(const tt_step *step, const uint8_t *from, uint32_t row, uint32_t column) {
    tt_dtype type = step->from_type;
    uint32_t at = position(step, step->tiles.from_form, type, row, column);
    if (!tt_is_block_float(type))
        return load(from + element_offset(step->tiles.from_form, type, at), tt_element_bytes(type));
    uint32_t code = from[code_offset(step, type, at)];
    if (type == TT_BFLOAT4_B)
        code = code >> (at % 2 * 4) & 0xf;
    return tt_block_decode(code, from[at / TT_FACE], tt_magnitude_bits(type));
}

static void write_block(const tt_step *step, uint8_t *to, uint32_t at, const uint32_t *values) {
    uint32_t shared = 0, bits = tt_magnitude_bits(step->to_type);
    for (uint32_t i = 0; i < TT_FACE; i++)
        if (TT_EXPONENT_FIELD(values[i]) > shared)
            shared = TT_EXPONENT_FIELD(values[i]);
    to[at / TT_FACE] = (uint8_t)shared;
    for (uint32_t i = 0; i < TT_FACE; i++) {
        uint8_t *byte = to + code_offset(step, step->to_type, at + i);
        uint32_t code = tt_block_encode(values[i], shared, bits);
        *byte = (uint8_t)(step->to_type == TT_BFLOAT4_B && i % 2 ? *byte | code << 4 : code);
    }
}

static void gather_line(const tt_step *step, const uint8_t *from, const line *it, uint32_t *values) {
    for (uint32_t i = 0; i < it->values; i++) {
        uint32_t value = read_element(step, from, it->row + (it->down ? i : 0), it->column + (it->down ? 0 : i));
        values[i] = tt_convert(value, step->from_type, step->to_type);
    }
    for (uint32_t i = it->values; i < TT_FACE; i++)
        values[i] = step->value;
}

static void move_line(const tt_step *step, const uint8_t *from, uint8_t *to, const line *it) {
    tt_form from_form = step->tiles.from_form, to_form = step->tiles.to_form;
    tt_dtype type = step->to_type;
    uint32_t source = position(step, from_form, step->from_type, it->row, it->column);
    uint32_t target = position(step, to_form, type, it->row, it->column);
    bool alike = step->from_type == type && (from_form == TT_TRANSPOSED_FACES) == it->down;
    uint32_t values[TT_FACE];

    if (tt_is_block_float(type)) {
        if (alike && it->values == TT_FACE) {
            to[target / TT_FACE] = from[source / TT_FACE];
            copy_bytes(from + code_offset(step, type, source), to + code_offset(step, type, target),
                       type == TT_BFLOAT8_B ? TT_FACE : TT_FACE / 2);
        } else {
            gather_line(step, from, it, values);
            write_block(step, to, target, values);
        }
        return;
    }
    uint32_t bytes = tt_element_bytes(type);
    to += element_offset(to_form, type, target);
    if (!alike) {
        gather_line(step, from, it, values);
        for (uint32_t i = 0; i < it->values; i++, to += bytes)
            store(to, values[i], bytes);
    } else if (it->values) {
        uint32_t kept = it->values * bytes;
        copy_bytes(from + element_offset(from_form, type, source), to, kept);
        to += kept;
    }
    if (to_form != TT_ROWS)
        fill_run(step, to, TT_FACE - it->values);
}

static void move_tile(const tt_step *step, const uint8_t *from, uint8_t *to) {
    const tt_tiles *tiles = &step->tiles;
    bool down = tiles->to_form == TT_TRANSPOSED_FACES;
    for (uint32_t row = 0; row < tiles->height; row += down ? TT_FACE : 1) {
        for (uint32_t column = 0; column < tiles->width; column += down ? 1 : TT_FACE) {
            bool inside = row < tiles->rows && column < tiles->columns;
            uint32_t left = !inside ? 0 : down ? tiles->rows - row : tiles->columns - column;
            if (inside || tiles->to_form != TT_ROWS)
                move_line(step, from, to, &(line){row, column, down, left < TT_FACE ? left : TT_FACE});
        }
    }
    uint32_t elements = (uint32_t)tiles->height * tiles->width;
    if (tt_is_block_float(step->to_type))
        for (uint32_t i = elements / TT_FACE; i < tt_exponent_bytes(elements); i++)
            to[i] = 0;
}

void tt_local_step(const tt_step *step, const uint8_t *from, uint8_t *to) {
    if (!tt_point_count(step->loops, step->loop_count))
        return;
    tt_odometer odometer = {0};
    do {
        uint8_t *target = to + odometer.at.to.bytes;
        if (step->kind == TT_FILL)
            fill_run(step, target, step->size);
        else if (step->kind == TT_COPY)
            copy_run(step, from + odometer.at.from.bytes, target, step->size);
        else
            move_tile(step, from + odometer.at.from.bytes, target);
    } while (tt_odometer_next(&odometer, step, 0));
}
