/* A block of maths under way. A reduction leaves a float32 tile for each tile of the result, and the program then takes
 * that as one more operand. */
#ifndef TT_KERNELS_HOST_BLOCK_H
#define TT_KERNELS_HOST_BLOCK_H

#include "kernels/host/views.h"

#define TT_ON_A_LINE _Alignas(TT_CACHE_LINE)

typedef struct tt_block_work {
    const tt_routines *routines;
    const tt_math *math;
    const tt_math_block *block;
    const tt_host_feeds *feeds;
    uint8_t *l1;
    uint32_t tiles, points;                    /* of the result, and of the reduce loops */
    uint32_t loaded;                           /* a bit for each operand */
    uint8_t *runs[TT_MOST_OPERANDS][TT_BATCH]; /* the sources of a skipped read */
    tt_evaluation evaluation;
    tt_lookahead ahead;
} tt_block_work;

/* A tile of the result. */
typedef struct tt_target {
    uint32_t index;
    uint32_t addresses[TT_MATH_STREAMS];
} tt_target;

/* Past the block's last tile it guesses at the next block's, for prefetching. */
void tt_find_target(const tt_block_work *it, uint32_t index, tt_target *at);

static inline uint32_t tt_reduce_offset(const tt_math *math, uint32_t operand, uint32_t point) {
    const uint32_t *strides = math->streams[operand].strides, inner = math->counts[0];
    return math->counts[1] == 1 ? point * strides[0] : point % inner * strides[0] + point / inner * strides[1];
}

/* A block in parts works in the carry. */
static inline tt_float_tile *tt_total_of(const tt_block_work *it, const tt_target *at, tt_float_tile *room) {
    return it->block->first && it->block->last ? room : (tt_float_tile *)(it->l1 + it->block->carry) + at->index;
}

static inline tt_view tt_float_view(tt_float_tile *tile) {
    return (tt_view){(uint8_t *)tile, tt_face_strides(TT_FLOAT32), TT_FLOAT32};
}

static inline uint8_t *tt_operand_at(const tt_block_work *it, uint32_t operand, uint32_t address) {
    const tt_step *skipped = it->feeds->skipped[operand].step;
    const uint32_t offset = address - it->block->addresses[operand];
    return skipped ? it->runs[operand][offset / skipped->size] + offset % skipped->size : it->l1 + address;
}

/* In bfloat16 or float32. */
static inline uint8_t *tt_plain_operand(const tt_block_work *it, uint32_t operand, uint32_t address,
                                        tt_float_tile *room) {
    const tt_dtype type = it->math->streams[operand].type;
    uint8_t *tile = tt_operand_at(it, operand, address);
    return tt_is_block_float(type) ? it->routines->expand(room, tile, type) : tile;
}

/* These add to the lookahead, if the stream is cold: one tile of stream `index`, and all that the program touches for a
 * target. */
void tt_want_tile(tt_block_work *it, uint32_t index, uint32_t address);
void tt_want_program(tt_block_work *it, const tt_target *at);

/* Runs the program. `reduced` is NULL if there is no reduction. */
void tt_finish_tile(tt_block_work *it, const tt_target *at, const tt_view *reduced);

/* Each does the whole block. */
void tt_reduce_block(tt_block_work *it);
void tt_multiply_block(tt_block_work *work);

#endif
