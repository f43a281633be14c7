/* Where maths keeps its tiles in Dst, which is 512 rows of 16 values of 32 bits, or 1024 rows of 16 bits.
 *
 * The first half is two trays, which the unpacker and the FPU fill in turn and the SFPU empties. Then come the stack,
 * which is the SFPU's own, and the result, which it hands to the packer. */
#ifndef TT_KERNELS_CHIP_DST_H
#define TT_KERNELS_CHIP_DST_H

#include "kernels/chip/sfpu_code.h"
#include "kernels/math.h"

/* Face (i, j) of a tile of any size starts at row 32 i + 16 j of its slot. */
enum { TT_FACES_IN_TILE = 4, TT_FACE_ROWS = 16, TT_BAND_ROWS = 32, TT_SLOT_ROWS = 64, TT_HALF_ROWS = 512 };

enum { TT_TRAYS = 2, TT_TRAY_SLOTS = 2, TT_RESULT_SLOT = TT_TRAYS * TT_TRAY_SLOTS + TT_MATH_STACK };

/* A tile in Dst. */
typedef struct __attribute__((aligned(4))) tt_spot {
    uint16_t row;
    uint8_t view;
    uint8_t tray; /* TT_TRAYS if it is in none */
} tt_spot;

static inline uint32_t tt_tray_room(bool wide) {
    return wide ? TT_TRAY_SLOTS : 2 * TT_TRAY_SLOTS;
}

/* Of a tray's first tile. The others follow it. */
static inline tt_spot tt_tray_spot(uint32_t tray, bool wide) {
    return (tt_spot){(uint16_t)(tray * tt_tray_room(wide) * TT_SLOT_ROWS), wide ? VIEW_32_BITS : VIEW_BFLOAT16,
                     (uint8_t)tray};
}

static inline tt_spot tt_stack_spot(uint32_t level) {
    return (tt_spot){(uint16_t)((TT_TRAYS * TT_TRAY_SLOTS + level) * TT_SLOT_ROWS), VIEW_32_BITS, TT_TRAYS};
}

/* Block floats are still float32 here. */
static inline tt_spot tt_result_spot(tt_dtype type) {
    if (type == TT_BFLOAT16)
        return (tt_spot){2 * TT_RESULT_SLOT * TT_SLOT_ROWS, VIEW_HIGH_HALF, TT_TRAYS};
    return (tt_spot){TT_RESULT_SLOT * TT_SLOT_ROWS, VIEW_32_BITS, TT_TRAYS};
}

/* A carry is an ordinary tile of float32. */
static inline const tt_stream *tt_carry_stream(void) {
    static const tt_stream carry = {TT_FLOAT32, TT_FACES};
    return &carry;
}

static inline const tt_stream *tt_packed_stream(const tt_math *math, bool last) {
    return last ? &math->streams[TT_MATH_RESULT] : tt_carry_stream();
}

static inline uint32_t tt_packed_address(const tt_math_block *block) {
    return block->last ? block->addresses[TT_MATH_RESULT] : block->carry;
}

/* How much of a stream's tile is read or written, if it is in TT_ROWS form. */
static inline uint32_t tt_stream_rows(const tt_math *math, const tt_stream *stream) {
    return stream->repeats & TT_REPEAT_ROW ? 1 : math->rows;
}

static inline uint32_t tt_stream_columns(const tt_math *math, const tt_stream *stream) {
    return stream->repeats & TT_REPEAT_COLUMN || math->columns <= TT_FACE ? TT_FACE : TT_TILE;
}

/* Whether the unpacker needs no new configuration between them. NULL stands for the factors of a product. */
static inline bool tt_unpacked_alike(const tt_stream *a, const tt_stream *b) {
    return a == b || (a && b && a->type == b->type && a->form == b->form &&
                      (a->form == TT_FACES || (a->pitch == b->pitch && a->repeats == b->repeats)));
}

#endif
