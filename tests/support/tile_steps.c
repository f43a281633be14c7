#include "tests/support/tile_steps.h"

#include <string.h>

#include "kernels/local.h"

typedef struct strides {
    uint32_t pitch, across, down;
} strides;

static strides strides_of(const tile_grid *grid, tt_form form, tt_dtype type) {
    const tt_tiles *tiles = &grid->tiles;
    if (form == TT_ROWS) {
        const uint32_t across = tiles->columns * tt_element_bytes(type), pitch = grid->ct * across + grid->gap;
        return (strides){pitch, across, tiles->rows * pitch};
    }
    const uint32_t bytes = tt_tile_bytes(type, (uint32_t)tiles->height * tiles->width);
    const uint32_t across = (uint32_t)tt_round_up(bytes, TT_NOC_ALIGNMENT) + grid->gap;
    return (strides){0, across, grid->ct * across};
}

tt_step_draft grid_step(const tile_grid *grid) {
    const strides from = strides_of(grid, grid->tiles.from_form, grid->from_type);
    const strides to = strides_of(grid, grid->tiles.to_form, grid->to_type);
    const tt_loop loops[3] = {{grid->ct, {0, from.across}, {0, to.across}}, {grid->rt, {0, from.down}, {0, to.down}}};
    return rig_step(&(tt_step){.kind = TT_TILES,
                               .from_type = (uint8_t)grid->from_type,
                               .to_type = (uint8_t)grid->to_type,
                               .size = from.pitch + to.pitch,
                               .tiles = grid->tiles},
                    loops);
}

uint32_t grid_from_bytes(const tile_grid *grid) {
    return grid->rt * strides_of(grid, grid->tiles.from_form, grid->from_type).down;
}

uint32_t grid_to_bytes(const tile_grid *grid) {
    return grid->rt * strides_of(grid, grid->tiles.to_form, grid->to_type).down;
}

tt_label grid_label(const tile_grid *grid) {
    const tt_tiles *tiles = &grid->tiles;
    return tt_label_of("%s form %u to %s form %u: %ux%u of %ux%u, %ux%u tiles in blocks of %ux%u, gap %u",
                       tt_dtype_name(grid->from_type), tiles->from_form, tt_dtype_name(grid->to_type), tiles->to_form,
                       tiles->rows, tiles->columns, tiles->height, tiles->width, grid->rt, grid->ct, tiles->block_rt,
                       tiles->block_ct, grid->gap);
}

/* Any bits, or numbers of like size with many ties; with every special value among them. */
static uint32_t random_float_bits(uint64_t *random, bool alike) {
    static const uint32_t special[] = {0,          1,          0x007fffff, 0x00800000, 0x3f7fffff,
                                       0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};
    const uint64_t bits = tt_random(random);
    const uint32_t sign = (uint32_t)bits & 0x80000000U, choice = (uint32_t)(bits >> 32);
    if (choice % 64 == 0)
        return sign | special[choice / 64 % TT_COUNT(special)];
    if (!alike)
        return (uint32_t)bits;
    return sign | (120 + (choice >> 8) % 10) << 23 | ((uint32_t)bits & 0x7fffff & ~0U << (choice >> 16) % 24);
}

/* Block floats come from the encoder, which writes no code that the chip reads in its own way. */
static void make_block_floats(const tile_grid *grid, uint8_t *source, uint64_t *random) {
    const tt_tiles *tiles = &grid->tiles;
    const tt_step encode = {.kind = TT_TILES,
                            .from_type = TT_FLOAT32,
                            .to_type = (uint8_t)grid->from_type,
                            .tiles = {TT_FACES, TT_FACES, tiles->height, tiles->width, tiles->height, tiles->width}};
    for (uint32_t tile = 0; tile < grid->rt * grid->ct; tile++) {
        uint32_t values[TT_TILE * TT_TILE];
        for (uint32_t i = 0; i < TT_COUNT(values); i++)
            values[i] = random_float_bits(random, i / TT_FACE % 4 != 3);
        tt_local_step(&encode, (const uint8_t *)values,
                      source + tile * strides_of(grid, TT_FACES, grid->from_type).across);
    }
}

void grid_make_source(const tile_grid *grid, uint8_t *source, uint64_t *random) {
    const uint32_t size = tt_element_bytes(grid->from_type);
    if (tt_is_block_float(grid->from_type)) {
        make_block_floats(grid, source, random);
    } else if (tt_is_float(grid->from_type)) {
        for (uint32_t at = 0; at < grid_from_bytes(grid); at += size) {
            const uint32_t value = random_float_bits(random, at / 128 % 4 != 3) >> (32 - 8 * size);
            memcpy(source + at, &value, size);
        }
    }
}
