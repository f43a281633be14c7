/* Tiles, a line at a time: 16 elements of a row, which in a block float are a block. */
#ifndef TT_KERNELS_HOST_SIMD_TILES_H
#define TT_KERNELS_HOST_SIMD_TILES_H

#include "kernels/host/simd/numbers.h"

enum { PARTS = TT_FACE / LANES }; /* vectors in a line */

typedef struct line {
    uint8_t *tile;
    size_t at; /* as tt_tile_strides counts */
    tt_dtype type;
} line;

INLINE size_t block_bytes(tt_dtype type) {
    return type == TT_BFLOAT8_B ? TT_FACE : TT_FACE / 2;
}

INLINE uint8_t *block_codes(const tt_tile_job *job, line block) {
    return block.tile + tt_exponent_bytes(job->height * job->width) + block.at * block_bytes(block.type);
}

INLINE size_t count_in_part(size_t count, size_t part) {
    return count > part * LANES ? tt_least(count - part * LANES, LANES) : 0;
}

INLINE words read_part(const tt_tile_job *job, line from, size_t part, size_t count) {
    if (!tt_is_block_float(from.type))
        return load_elements(from.tile + from.at + part * LANES * tt_element_bytes(from.type), from.type, count);
    size_t bytes = block_bytes(from.type) / PARTS;
    words codes = load_low(block_codes(job, from) + part * bytes, bytes);
    if (from.type == TT_BFLOAT4_B) {
        codes = widen(codes, 2);
        codes = (codes | codes << 8) & 0x00ff00ff;
        codes = (codes | codes << 4) & 0x0f0f0f0f;
    }
    return decode_codes(widen(codes, 1), from.tile[from.at], tt_magnitude_bits(from.type));
}

INLINE void write_exponent(line to, const words *values) {
    words shared = TT_EXPONENT_FIELD(values[0]);
    UNROLLED
    for (size_t part = 1; part < PARTS; part++)
        shared = larger(shared, TT_EXPONENT_FIELD(values[part]));
    to.tile[to.at] = (uint8_t)largest_lane(shared)[0];
}

INLINE void write_codes(const tt_tile_job *job, line to, const words *values) {
    words shared = everywhere(to.tile[to.at]);
    UNROLLED
    for (size_t part = 0; part < PARTS; part++) {
        words codes = narrow(encode_codes(values[part], shared, tt_magnitude_bits(to.type)), 1);
        if (to.type == TT_BFLOAT4_B) {
            codes = (codes | codes >> 4) & 0x00ff00ff;
            codes = narrow(codes | codes >> 8, 2);
        }
        size_t bytes = block_bytes(to.type) / PARTS;
        store_low(block_codes(job, to) + part * bytes, codes, bytes, false);
    }
}

INLINE void copy_line(const tt_tile_job *job, line from, line to, bool streaming) {
    if (tt_is_block_float(to.type)) {
        to.tile[to.at] = from.tile[from.at];
        copy_piece(block_codes(job, to), block_codes(job, from), block_bytes(to.type), false);
    } else {
        copy_piece(to.tile + to.at, from.tile + from.at, (size_t)TT_FACE * tt_element_bytes(to.type), streaming);
    }
}

/* The first `count` elements hold values. */
INLINE void move_line(const tt_tile_job *job, line from, line to, size_t count, bool exponents, bool streaming) {
    static const int32_t lane_numbers[TT_FACE] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (from.type == to.type && count == TT_FACE) {
        copy_line(job, from, to, streaming);
        return;
    }
    integers lanes;
    memcpy(&lanes, lane_numbers, sizeof lanes);
    words values[PARTS];
    UNROLLED
    for (size_t part = 0; part < PARTS; part++) {
        size_t some = count_in_part(count, part);
        values[part] = everywhere(job->pad);
        if (some)
            values[part] = convert(read_part(job, from, part, some), from.type, to.type);
        if (some < LANES)
            values[part] = choose(lanes < (int32_t)some, values[part], everywhere(job->pad));
    }
    if (tt_is_block_float(to.type)) {
        exponents ? write_exponent(to, values) : write_codes(job, to, values);
        return;
    }
    UNROLLED
    for (size_t part = 0; part < PARTS; part++) {
        size_t some = job->padded ? LANES : count_in_part(count, part);
        if (some)
            store_elements(to.tile + to.at + part * LANES * tt_element_bytes(to.type), values[part], to.type, some,
                           streaming);
    }
}

INLINE size_t row_start(tt_tile_strides strides, uint32_t row) {
    return row / TT_FACE * strides.down + row % TT_FACE * strides.row;
}

typedef struct band {
    uint32_t first, end;
    bool whole; /* it has no padding */
    bool streaming;
} band;

/* Returns `ahead`, moved on. */
INLINE const uint8_t *move_band(const tt_tile_job *job, line from, line to, band rows, bool exponents,
                                const uint8_t *ahead) {
    for (uint32_t row = rows.first; row < rows.end; row++, from.at += job->from.row, to.at += job->to.row) {
        line from_right = {from.tile, from.at + job->from.right, from.type};
        line to_right = {to.tile, to.at + job->to.right, to.type};
        size_t count = rows.whole ? TT_TILE : row < job->rows ? job->columns : 0, left = tt_least(count, TT_FACE);
        if (ahead) {
            tt_prefetch(ahead);
            if (tt_element_bytes(from.type) == 4)
                tt_prefetch(ahead + TT_CACHE_LINE);
            ahead += job->row_bytes;
        }
        move_line(job, from, to, left, exponents, rows.streaming);
        if (job->width == TT_TILE)
            move_line(job, from_right, to_right, count - left, exponents, rows.streaming);
    }
    return ahead;
}

INLINE void move_rows(tt_tile_job job, tt_pairs tiles, band rows, const uint8_t *ahead) {
    size_t from_start = row_start(job.from, rows.first), to_start = row_start(job.to, rows.first);
    for (size_t i = 0; i < tiles.count; i++) {
        line from = {tiles.from[i], from_start, job.from_type}, to = {tiles.to[i], to_start, job.to_type};
        /* Exponents get a pass of their own: two short chains of dependent instructions overlap better than one. */
        if (tt_is_block_float(to.type)) {
            if (!rows.first)
                memset(to.tile, 0, tt_exponent_bytes(TT_FACE)); /* A small tile has too few exponents to fill these. */
            move_band(&job, from, to, rows, true, NULL);
        }
        ahead = move_band(&job, from, to, rows, false, ahead);
    }
}

INLINE void move_typed_rows(tt_tile_job job, const tt_pairs *tiles, uint32_t first, uint32_t end, const uint8_t *ahead,
                            tt_dtype from, tt_dtype to) {
    job.from_type = from;
    job.to_type = to;
    if (job.columns < job.width || job.rows < end)
        move_rows(job, *tiles, (band){first, end, false, job.streaming}, ahead);
    else if (job.streaming && !tt_is_block_float(to))
        move_rows(job, *tiles, (band){first, end, true, true}, ahead);
    else
        move_rows(job, *tiles, (band){first, end, true, false}, ahead);
}

/* The pairs of types that get a routine of their own. An unsigned integer stands for any type that is only moved. */
#define TILE_TYPES(X)                                                                                                  \
    X(UINT8, UINT8)                                                                                                    \
    X(UINT16, UINT16)                                                                                                  \
    X(UINT32, UINT32)                                                                                                  \
    X(FLOAT32, BFLOAT16)                                                                                               \
    X(FLOAT32, BFLOAT8_B)                                                                                              \
    X(FLOAT32, BFLOAT4_B)                                                                                              \
    X(BFLOAT16, FLOAT32)                                                                                               \
    X(BFLOAT16, BFLOAT8_B)                                                                                             \
    X(BFLOAT16, BFLOAT4_B)                                                                                             \
    X(BFLOAT8_B, FLOAT32)                                                                                              \
    X(BFLOAT8_B, BFLOAT16)                                                                                             \
    X(BFLOAT4_B, FLOAT32)                                                                                              \
    X(BFLOAT4_B, BFLOAT16)

#define DEFINE_ROUTINE(from, to)                                                                                       \
    static void move_##from##_to_##to(const tt_tile_job *job, const tt_pairs *tiles, uint32_t first, uint32_t end,     \
                                      const uint8_t *ahead) {                                                          \
        move_typed_rows(*job, tiles, first, end, ahead, TT_##from, TT_##to);                                           \
    }
TILE_TYPES(DEFINE_ROUTINE)

static void move_any_rows(const tt_tile_job *job, const tt_pairs *tiles, uint32_t first, uint32_t end,
                          const uint8_t *ahead) {
    move_rows(*job, *tiles, (band){first, end, false, job->streaming}, ahead);
}

static tt_tile_routine *choose_tile_routine(tt_dtype from, tt_dtype to) {
#define LIST_ROUTINE(from, to) [TT_##from][TT_##to] = move_##from##_to_##to,
    static tt_tile_routine *const routines[TT_DTYPES][TT_DTYPES] = {TILE_TYPES(LIST_ROUTINE)};
    if (from == to && tt_element_bytes(to) > 1)
        from = to = tt_element_bytes(to) == 2 ? TT_UINT16 : TT_UINT32;
    return routines[from][to] ? routines[from][to] : move_any_rows;
}

#endif
