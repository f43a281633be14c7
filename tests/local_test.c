#include <criterion/criterion.h>
#include <string.h>

#include "base/arithmetic.h"
#include "kernels/local.h"

Test(local, puts_elements_where_ttnn_does) {
    static const struct {
        tt_form form;
        uint8_t height, width, row, column;
        uint32_t index;
    } rows[] = {
        {TT_FACES, 32, 32, 1, 18, 256 + 16 + 2},
        {TT_FACES, 32, 32, 17, 2, 512 + 16 + 2},
        {TT_FACES, 32, 16, 17, 2, 256 + 16 + 2},
        {TT_FACES, 4, 32, 3, 17, 64 + 48 + 1},
        {TT_TRANSPOSED_FACES, 32, 32, 1, 18, 512 + 32 + 1},
        {TT_TRANSPOSED_FACES, 32, 32, 17, 2, 256 + 32 + 1},
        {TT_TRANSPOSED_FACES, 16, 32, 1, 18, 256 + 32 + 1},
    };
    uint16_t matrix[TT_TILE * TT_TILE], tile[TT_TILE * TT_TILE];
    for (size_t i = 0; i < TT_COUNT(matrix); i++)
        matrix[i] = (uint16_t)i;
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        uint8_t height = rows[i].height, width = rows[i].width;
        tt_step step = {
            TT_TILES, 0, TT_UINT16, TT_UINT16, 2 * TT_TILE, 0, {TT_ROWS, rows[i].form, height, width, height, width}};
        tt_local_step(&step, (const uint8_t *)matrix, (uint8_t *)tile);
        cr_expect_eq(tile[rows[i].index], rows[i].row * TT_TILE + rows[i].column, "row %zu", i);
    }
}

Test(local, pads_a_block_before_it_takes_the_exponent) {
    const float values[3] = {1, -2, 3};
    const uint8_t want[48] = {129, 129, [16] = 0x10, 0xa0, 0x30, [19 ... 47] = 0x40};
    uint8_t tile[sizeof want];
    memset(tile, 0xee, sizeof tile);
    tt_step step = {
        TT_TILES, 0, TT_FLOAT32, TT_BFLOAT8_B, sizeof values, 0x40800000 /* 4 */, {TT_ROWS, TT_FACES, 1, 32, 1, 3}};
    tt_local_step(&step, (const uint8_t *)values, tile);
    cr_expect_arr_eq(tile, want, sizeof want);
}

Test(local, reads_the_low_nibble_first_and_writes_only_the_values) {
    const uint8_t tile[24] = {127, [16] = 0xe4, 0x71};
    const uint16_t want[4] = {0x3f80, 0xbfc0, 0x3e80, 0xeeee};
    uint16_t row[4] = {[3] = 0xeeee};
    tt_step step = {TT_TILES, 0, TT_BFLOAT4_B, TT_BFLOAT16, sizeof row, 0, {TT_FACES, TT_ROWS, 1, 16, 1, 3}};
    tt_local_step(&step, tile, (uint8_t *)row);
    cr_expect_arr_eq(row, want, sizeof want);
}
