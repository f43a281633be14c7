#include "kernels/tensix.h"

#include "kernels/node.h"
#include "kernels/walk.h"

enum { HALF_TILES = 8, MOST_PITCH = 0xfff0 };

static bool on_line(uint32_t bytes) {
    return bytes % TT_NOC_ALIGNMENT == 0;
}

static bool can_convert(const tt_step *step) {
    const tt_tiles *tiles = &step->tiles;
    uint32_t element = tt_element_bytes(step->to_type);
    tt_loop across = tt_step_loop(step, 0);
    if (tiles->from_form != TT_FACES || tiles->to_form != TT_ROWS || step->from_type != step->to_type || element < 2)
        return false;
    return tiles->columns == tiles->width && on_line(step->size) && step->size <= MOST_PITCH &&
           (across.count == 1 || across.to.bytes == tiles->width * element);
}

static bool can_walk(const tt_step *step) {
    for (uint32_t i = 0; i < step->loop_count; i++) {
        const tt_loop *loop = &step->loops[i];
        if (loop->from.chunks || loop->to.chunks || !on_line(loop->from.bytes) || !on_line(loop->to.bytes))
            return false;
    }
    return true;
}

static uint32_t half_tiles(const tt_step *step) {
    return tt_element_bytes(step->from_type) == 4 ? HALF_TILES / 2 : HALF_TILES;
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

void tt_tensix_choose_block(tt_step *step, bool aligned) {
    tt_tiles *tiles = &step->tiles;
    tiles->block_ct = (uint8_t)least(tt_step_loop(step, 0).count, half_tiles(step));
    tiles->block_rt =
        (uint8_t)least(tt_step_loop(step, 1).count, half_tiles(step) / (tiles->block_ct | !tiles->block_ct));
    if (!tt_tensix_can(step, aligned))
        tiles->block_rt = tiles->block_ct = 0;
}

bool tt_tensix_can(const tt_step *step, bool aligned) {
    uint32_t block = (uint32_t)step->tiles.block_rt * step->tiles.block_ct;
    return aligned && block && block <= half_tiles(step) && can_walk(step) && can_convert(step);
}
