#include "kernels/tensix.h"

#include "kernels/walk.h"

enum { HALF_TILES = 8, MOST_PITCH = 0xfff0 };

static bool on_line(uint32_t bytes) {
    return bytes % TT_NOC_ALIGNMENT == 0;
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Blocks that stay as they are have to keep their bits, which a trip through Dst does not promise. */
static bool can_convert(const tt_step *step) {
    const tt_dtype from = step->from_type, to = step->to_type;
    return from == to ? !tt_is_block_float(from) || tt_tiles_turn(&step->tiles) : tt_is_float(from) && tt_is_float(to);
}

/* Only what passes through SrcA can be transposed, and so nothing of 32 bits. */
static bool can_turn(const tt_step *step) {
    const tt_tiles *tiles = &step->tiles;
    return tiles->from_form != TT_ROWS && tiles->height == TT_TILE && tiles->width == TT_TILE &&
           tt_element_bytes(step->from_type) < 4;
}

/* The unpacker and the packer move whole rows of faces, and neither pads. */
static bool can_shape(const tt_step *step) {
    const tt_tiles *tiles = &step->tiles;
    if ((tiles->from_form == TT_TRANSPOSED_FACES || tiles->to_form == TT_TRANSPOSED_FACES) && !can_turn(step))
        return false;
    if ((tiles->from_form == TT_ROWS || tiles->to_form == TT_ROWS) && (!on_line(step->size) || step->size > MOST_PITCH))
        return false;
    if (tiles->to_form == TT_ROWS)
        return tiles->rows && tiles->columns && tiles->columns % TT_FACE == 0;
    return tiles->rows == tiles->height && tiles->columns == tiles->width &&
           on_line(tt_tile_bytes(step->to_type, (uint32_t)tiles->height * tiles->width));
}

static bool can_walk(const tt_step *step) {
    for (uint32_t i = 0; i < step->loop_count; i++)
        if (!on_line(step->loops[i].from.bytes) || !on_line(step->loops[i].to.bytes))
            return false;
    return true;
}

/* 32-bit values take twice the room, and float32 needs more beside it for its rounding to bfloat16. */
static uint32_t half_tiles(const tt_step *step) {
    if (step->from_type == TT_FLOAT32 && step->to_type == TT_BFLOAT16)
        return HALF_TILES / 4;
    return tt_element_bytes(step->to_type) == 2 ? HALF_TILES : HALF_TILES / 2;
}

/* The packer writes a row of a block in one piece. */
static uint32_t widest_block(const tt_step *step) {
    const uint32_t adjacent = step->tiles.columns * tt_element_bytes(step->to_type);
    return step->tiles.to_form == TT_ROWS && tt_step_loop(step, 0).to.bytes != adjacent ? 1 : half_tiles(step);
}

void tt_tensix_choose_block(tt_step *step, bool aligned) {
    tt_tiles *tiles = &step->tiles;
    const uint32_t across = least(tt_step_loop(step, 0).count, widest_block(step));
    tiles->block_ct = (uint8_t)across;
    tiles->block_rt = across ? (uint8_t)least(tt_step_loop(step, 1).count, half_tiles(step) / across) : 0;
    if (!tt_tensix_can(step, aligned))
        tiles->block_rt = tiles->block_ct = 0;
}

bool tt_tensix_can(const tt_step *step, bool aligned) {
    const uint32_t block = (uint32_t)step->tiles.block_rt * step->tiles.block_ct;
    return aligned && block && block <= half_tiles(step) && step->tiles.block_ct <= widest_block(step) &&
           can_convert(step) && can_shape(step) && can_walk(step);
}
