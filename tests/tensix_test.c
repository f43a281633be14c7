/* Tile steps on the coprocessor: pack untilize by itself over its parameters, then tilize and the conversions. */
#include <string.h>

#include "kernels/local.h"
#include "kernels/number.h"
#include "kernels/tensix.h"
#include "tests/support/backends.h"
#include "tests/support/stepper.h"

enum { MOST_GRIDS = 1024, BATCH_BYTES = 512 << 10, GUARD_BYTES = 64 };

static const char *const chips[] = {"n150", "p150"};
static const uint8_t heights[] = {1, 2, 4, 8, 16, 32};

typedef struct grids {
    tile_grid items[MOST_GRIDS];
    size_t count;
} grids;

typedef void (*model)(const tile_grid *grid, const uint8_t *from, uint8_t *to);

static uint32_t room_for(const tile_grid *grid) {
    return (uint32_t)tt_max(grid_from_bytes(grid), grid_to_bytes(grid)) + GUARD_BYTES;
}

/* One program does as many as fit, one after another, so each starts from what the last left. Returns how many. */
static size_t check_batch(const char *chip, const char *backend, const tile_grid *batch, size_t most, model expect) {
    rig it;
    open_rig(&it, chip, backend);
    rig_buffer *from = rig_add_buffer(&it, 0, 0, 1, BATCH_BYTES), *to = rig_add_buffer(&it, 0, 0, 1, BATCH_BYTES);
    tt_lane_program *lane = rig_add_lane(&it, 0, 0, 0);
    uint8_t *wanted = expected_bytes(&it, to);
    size_t count = 0;
    for (uint32_t at = 0; count < most && at + room_for(&batch[count]) <= BATCH_BYTES;
         at += room_for(&batch[count++])) {
        const tile_grid *grid = &batch[count];
        const tt_step_draft step = grid_step(grid);
        cr_assert(tt_tensix_can(&step.step, true), "%s", grid_label(grid).text);
        grid_make_source(grid, from->before + at, &it.random);
        expect(grid, from->before + at, wanted + at);
        rig_move(&it, lane, (tt_move_draft){.from = rig_near(from, at), .to = rig_near(to, at), .steps = {step}});
    }
    cr_assert_gt(count, 0);
    run_rig(&it);
    for (size_t i = 0, at = 0; i < count; at += room_for(&batch[i++])) {
        expect_bytes(to->after + at, wanted + at, room_for(&batch[i]),
                     tt_label_of("%s: %.110s", chip, grid_label(&batch[i]).text).text);
    }
    expect_buffer(from, from->before, "the source");
    rig_close(&it);
    return count;
}

static void check_grids(const char *backend, const tile_grid *all, size_t count, model expect) {
    for (size_t chip = 0; chip < TT_COUNT(chips); chip++)
        for (size_t done = 0; done < count;)
            done += check_batch(chips[chip], backend, all + done, count - done, expect);
}

/* A grid of random size and gap, in a random block that the coprocessor takes. */
static void add_random(grids *all, tile_grid grid, uint64_t *random) {
    grid.rt = 1 + tt_random(random) % 3;
    grid.ct = 1 + tt_random(random) % 10;
    grid.gap = tt_random(random) % 2 * 48;
    tt_step_draft step = grid_step(&grid);
    tt_tensix_choose_block(&step.step, true);
    cr_assert(step.step.tiles.block_ct, "%s is left to the core", grid_label(&grid).text);
    const uint32_t room = (uint32_t)step.step.tiles.block_rt * step.step.tiles.block_ct;
    grid.tiles.block_ct = (uint8_t)(1 + tt_random(random) % step.step.tiles.block_ct);
    grid.tiles.block_rt = (uint8_t)(room / grid.tiles.block_ct);
    cr_assert_lt(all->count, MOST_GRIDS);
    all->items[all->count++] = grid;
}

/* ---- Pack untilize ---- */

static void plain_untilize(const tile_grid *grid, const uint8_t *from, uint8_t *to) {
    const tt_tiles *tiles = &grid->tiles;
    const uint32_t size = tt_element_bytes(grid->to_type), width = grid->ct * tiles->columns;
    const uint32_t face_rows = (uint32_t)tt_min(tiles->height, 16), elements = (uint32_t)tiles->height * tiles->width;
    const uint32_t tile_bytes = grid_from_bytes(grid) / (grid->rt * grid->ct);
    for (uint32_t y = 0; y < grid->rt * tiles->rows; y++) {
        for (uint32_t x = 0; x < width; x++) {
            const uint8_t *tile = from + (y / tiles->rows * grid->ct + x / tiles->columns) * tile_bytes;
            const uint32_t row = y % tiles->rows, column = x % tiles->columns;
            const uint32_t face = row / 16 * (tiles->width / 16) + column / 16;
            const uint32_t index = (face * face_rows + row % 16) * 16 + column % 16;
            uint32_t value = 0;
            if (tt_is_block_float(grid->from_type)) {
                const uint32_t bits = tt_magnitude_bits(grid->from_type), at = index * (bits + 1);
                const uint32_t code = tile[tt_exponent_bytes(elements) + at / 8] >> at % 8 & ((2U << bits) - 1);
                value = tt_block_decode(code, tile[index / 16], bits) >> (32 - 8 * size);
            } else {
                memcpy(&value, tile + index * size, size);
            }
            memcpy(to + y * (width * size + grid->gap) + x * size, &value, size);
        }
    }
}

ON_EACH_BACKEND(pack_untilize, blocks_and_outputs) {
    static const struct {
        uint8_t height, width, rows, columns, block_rt, block_ct;
        uint32_t rt, ct, gap;
    } shapes[] = {
        {32, 32, 32, 32, 1, 1, 1, 1},         /* one tile */
        {32, 32, 32, 32, 1, 4, 3, 4},         /* block_ct is the full width */
        {32, 32, 32, 32, 1, 3, 2, 10},        /* and is not, with a narrow last block */
        {32, 32, 32, 32, 2, 2, 5, 2},         /* block_rt > 1, with a low last block */
        {32, 32, 32, 32, 2, 2, 4, 6, 48},     /* both, into wider rows */
        {32, 32, 1, 32, 1, 4, 2, 4},          /* 1x32 out of full tiles, as after a reduction */
        {32, 32, 1, 16, 2, 2, 2, 6, 16},      /* 1x16 */
        {1, 32, 1, 32, 1, 4, 3, 9},           /* tiles that are 1x32 */
        {1, 16, 1, 16, 4, 1, 5, 3},           /* and 1x16 */
        {32, 32, 32, 32, 1, 1, 1, 2, 0x3000}, /* a wide pitch */
    };
    static const tt_dtype types[][2] = {
        {TT_BFLOAT16, TT_BFLOAT16},  {TT_FLOAT32, TT_FLOAT32}, {TT_INT32, TT_INT32},        {TT_UINT8, TT_UINT8},
        {TT_BFLOAT8_B, TT_BFLOAT16}, {TT_UINT16, TT_UINT16},   {TT_BFLOAT4_B, TT_BFLOAT16}, {TT_BFLOAT8_B, TT_FLOAT32}};
    static grids all;
    uint64_t random = 3;
    for (size_t t = 0; t < TT_COUNT(types); t++) {
        for (size_t i = 0; i < TT_COUNT(shapes); i++) {
            const tt_tiles tiles = {TT_FACES,       TT_ROWS,           shapes[i].height,   shapes[i].width,
                                    shapes[i].rows, shapes[i].columns, shapes[i].block_rt, shapes[i].block_ct};
            all.items[all.count++] =
                (tile_grid){types[t][0], types[t][1], tiles, shapes[i].rt, shapes[i].ct, shapes[i].gap};
        }
        for (uint32_t count = 1; count <= TT_TILE; count++) {
            const uint8_t rows = (uint8_t)count;
            const uint8_t least = rows <= 2 ? rows : (uint8_t)(2U << (31 - __builtin_clz(rows - 1U)));
            const uint8_t height = tt_random(&random) % 2 ? least : TT_TILE, width = tt_random(&random) % 3 ? 32 : 16;
            const uint8_t columns = tt_random(&random) % 4 ? width : 16;
            add_random(&all, (tile_grid){types[t][0], types[t][1], {TT_FACES, TT_ROWS, height, width, rows, columns}},
                       &random);
        }
    }
    for (uint32_t ct = 8; ct <= 17; ct += 9)
        all.items[all.count++] =
            (tile_grid){TT_BFLOAT16, TT_BFLOAT16, {TT_FACES, TT_ROWS, 32, 32, 32, 32, 1, 8}, 3, ct};
    check_grids(backend, all.items, all.count, plain_untilize);
}

ON_EACH_BACKEND(pack_untilize, keeps_every_16_bit_pattern) {
    const tile_grid grid = {TT_BFLOAT16, TT_BFLOAT16, {TT_FACES, TT_ROWS, 32, 32, 32, 32, 1, 8}, 8, 8};
    for (size_t chip = 0; chip < TT_COUNT(chips); chip++) {
        rig it;
        open_rig(&it, chips[chip], backend);
        rig_buffer *from = rig_add_buffer(&it, 0, 0, 1, 2 << 16), *to = rig_add_buffer(&it, 0, 0, 1, 2 << 16);
        for (uint32_t i = 0; i < 1 << 16; i++)
            memcpy(from->before + 2 * i, &i, 2);
        rig_move(&it, rig_add_lane(&it, 0, 0, 0),
                 (tt_move_draft){.from = rig_near(from, 0), .to = rig_near(to, 0), .steps = {grid_step(&grid)}});
        uint8_t *wanted = expected_bytes(&it, to);
        plain_untilize(&grid, from->before, wanted);
        run_rig(&it);
        expect_buffer(to, wanted, chips[chip]);
        rig_close(&it);
    }
}

/* No packer writes a tile in fewer than 32. */
Test(pack_untilize, takes_at_most_36_predicted_cycles_a_tile_in_blocks_of_8) {
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++) {
        for (uint32_t ct = 8; ct <= 16; ct += 8) {
            const tile_grid grid = {TT_BFLOAT16, TT_BFLOAT16, {TT_FACES, TT_ROWS, 32, 32, 32, 32, 1, 8}, 2, ct};
            const double cycles = step_tiles(arch, PACK_CORE, grid).cycles;
            cr_expect(cycles >= 32 && cycles <= 36, "%s, %u tiles wide: %g", chips[arch], ct, cycles);
        }
    }
}

/* ---- All that the coprocessor takes gives the bits that the core would ---- */

static void core_step(const tile_grid *grid, const uint8_t *from, uint8_t *to) {
    const tt_step_draft step = grid_step(grid);
    tt_local_step(&step.step, from, to);
}

static void add_tile_sizes(grids *all, tt_dtype from, tt_dtype to, tt_form from_form, tt_form to_form,
                           uint64_t *random) {
    for (size_t i = 0; i < 2 * TT_COUNT(heights); i++) {
        const uint8_t height = heights[i / 2], width = i % 2 ? 32 : 16;
        const tt_tiles tiles = {(uint8_t)from_form, (uint8_t)to_form, height, width, height, width};
        if (tt_tile_bytes(to, (uint32_t)height * width) % TT_NOC_ALIGNMENT == 0)
            add_random(all, (tile_grid){from, to, tiles}, random);
    }
}

ON_EACH_BACKEND(tensix, tilizes_and_converts) {
    static grids all;
    uint64_t random = 5;
    for (tt_dtype from = 0; from < (tt_dtype)TT_DTYPES; from++) {
        for (tt_dtype to = 0; to < (tt_dtype)TT_DTYPES; to++) {
            if (from == to ? tt_is_block_float(to) : !tt_is_float(from) || !tt_is_float(to))
                continue;
            add_tile_sizes(&all, from, to, TT_FACES, TT_FACES, &random);
            if (!tt_is_block_float(from))
                add_tile_sizes(&all, from, to, TT_ROWS, TT_FACES, &random);
            if (!tt_is_block_float(to) && from != to)
                add_tile_sizes(&all, from, to, TT_FACES, TT_ROWS, &random);
        }
    }
    /* Rows that lie further apart than the unpacker's counter reaches. */
    for (uint8_t width = 16; width <= 32; width += 16)
        all.items[all.count++] =
            (tile_grid){TT_BFLOAT16, TT_BFLOAT16, {TT_ROWS, TT_FACES, 32, width, 32, width, 1, 2}, 1, 2, 0x3000};
    check_grids(backend, all.items, all.count, core_step);
}

ON_EACH_BACKEND(tensix, transposes) {
    static const tt_form forms[][2] = {{TT_TRANSPOSED_FACES, TT_FACES},
                                       {TT_FACES, TT_TRANSPOSED_FACES},
                                       {TT_TRANSPOSED_FACES, TT_ROWS},
                                       {TT_TRANSPOSED_FACES, TT_TRANSPOSED_FACES}};
    static grids all;
    uint64_t random = 7;
    for (tt_dtype from = 0; from < (tt_dtype)TT_DTYPES; from++) {
        for (tt_dtype to = 0; to < (tt_dtype)TT_DTYPES && tt_element_bytes(from) < 4; to++) {
            for (size_t i = 0; i < TT_COUNT(forms) && (from == to || (tt_is_float(from) && tt_is_float(to))); i++) {
                const bool rows = forms[i][1] == TT_ROWS;
                const uint8_t used = rows ? (uint8_t)(1 + tt_random(&random) % TT_TILE) : TT_TILE;
                if (!tt_is_block_float(to) || (!rows && (from != to || forms[i][0] != forms[i][1])))
                    add_random(&all, (tile_grid){from, to, {forms[i][0], forms[i][1], 32, 32, used, 32}}, &random);
            }
        }
    }
    check_grids(backend, all.items, all.count, core_step);
}

Test(tensix, leaves_the_rest_to_the_core) {
    static const struct {
        const char *why;
        tile_grid grid;
    } rows[] = {
        {"integers are converted", {TT_INT32, TT_FLOAT32, {TT_FACES, TT_FACES, 32, 32, 32, 32}, 1, 1}},
        {"block floats keep their bits", {TT_BFLOAT8_B, TT_BFLOAT8_B, {TT_FACES, TT_FACES, 32, 32, 32, 32}, 1, 1}},
        {"padding", {TT_BFLOAT16, TT_BFLOAT16, {TT_ROWS, TT_FACES, 32, 32, 31, 32}, 1, 1}},
        {"part of a face's row", {TT_BFLOAT16, TT_BFLOAT16, {TT_FACES, TT_ROWS, 32, 32, 32, 24}, 1, 1}},
        {"32 bits are transposed", {TT_FLOAT32, TT_FLOAT32, {TT_TRANSPOSED_FACES, TT_ROWS, 32, 32, 32, 32}, 1, 1}},
        {"rows are transposed", {TT_BFLOAT16, TT_BFLOAT16, {TT_ROWS, TT_TRANSPOSED_FACES, 32, 32, 32, 32}, 1, 1}},
        {"a pitch off the line", {TT_BFLOAT16, TT_BFLOAT16, {TT_FACES, TT_ROWS, 32, 32, 32, 32}, 1, 1, 2}},
        {"a pitch of 64 KiB", {TT_BFLOAT16, TT_BFLOAT16, {TT_FACES, TT_ROWS, 2, 32, 2, 32}, 1, 1, 0xffc0}},
        {"a tile that ends off the line", {TT_FLOAT32, TT_BFLOAT4_B, {TT_FACES, TT_FACES, 1, 16, 1, 16}, 1, 1}},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_step_draft step = grid_step(&rows[i].grid);
        tt_tensix_choose_block(&step.step, true);
        cr_expect_eq(step.step.tiles.block_ct, 0, "%s", rows[i].why);
    }
}
