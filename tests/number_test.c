#include <criterion/criterion.h>

#include "base/arithmetic.h"
#include "kernels/number.h"

Test(number, converts_between_types) {
    static const struct {
        const char *why;
        tt_dtype from, to;
        uint32_t in, want;
    } rows[] = {
        {"a tie stays on even", TT_FLOAT32, TT_BFLOAT16, 0x3f808000, 0x3f80},
        {"a tie leaves odd", TT_FLOAT32, TT_BFLOAT16, 0x3f818000, 0x3f82},
        {"just over a tie", TT_FLOAT32, TT_BFLOAT16, 0xbf808001, 0xbf81},
        {"the largest float overflows", TT_FLOAT32, TT_BFLOAT16, 0x7f7fffff, 0x7f80},
        {"NaN with a low payload", TT_FLOAT32, TT_BFLOAT16, 0x7f800001, 0x7fc0},
        {"NaN that would carry", TT_FLOAT32, TT_BFLOAT16, 0xffffffff, 0xffff},
        {"a denormal is kept", TT_FLOAT32, TT_BFLOAT16, 0x00010000, 0x0001},
        {"a signalling NaN only moves", TT_BFLOAT16, TT_BFLOAT16, 0x7f81, 0x7f81},
        {"widening is exact", TT_BFLOAT16, TT_FLOAT32, 0x8000, 0x80000000},
        {"-2.75 goes toward zero", TT_FLOAT32, TT_INT32, 0xc0300000, (uint32_t)-2},
        {"just under 1", TT_FLOAT32, TT_INT32, 0x3f7fffff, 0},
        {"2^31 saturates", TT_FLOAT32, TT_INT32, 0x4f000000, INT32_MAX},
        {"-2^31 fits", TT_FLOAT32, TT_INT32, 0xcf000000, 0x80000000},
        {"-infinity saturates", TT_FLOAT32, TT_INT32, 0xff800000, 0x80000000},
        {"NaN gives 0", TT_FLOAT32, TT_INT32, 0xffc00000, 0},
        {"the last float under 2^32", TT_FLOAT32, TT_UINT32, 0x4f7fffff, 0xffffff00},
        {"2^32 saturates", TT_FLOAT32, TT_UINT32, 0x4f800000, UINT32_MAX},
        {"-1 saturates", TT_BFLOAT16, TT_UINT16, 0xbf80, 0},
        {"300 saturates", TT_BFLOAT16, TT_UINT8, 0x4396, 255},
        {"-1 wraps", TT_INT32, TT_UINT16, UINT32_MAX, 0xffff},
        {"258 wraps", TT_UINT16, TT_UINT8, 258, 2},
        {"255 has no sign", TT_UINT8, TT_INT32, 255, 255},
        {"-3", TT_INT32, TT_FLOAT32, (uint32_t)-3, 0xc0400000},
        {"-2^31", TT_INT32, TT_FLOAT32, 0x80000000, 0xcf000000},
        {"2^24 + 1 ties down", TT_INT32, TT_FLOAT32, 0x1000001, 0x4b800000},
        {"2^24 + 3 ties up", TT_INT32, TT_FLOAT32, 0x1000003, 0x4b800002},
        {"2^32 - 1 carries", TT_UINT32, TT_FLOAT32, UINT32_MAX, 0x4f800000},
        {"257 ties down", TT_UINT16, TT_BFLOAT16, 257, 0x4380},
        {"rounded twice, through float32", TT_INT32, TT_BFLOAT16, 0x1010001, 0x4b80},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        uint32_t got = tt_convert(rows[i].in, rows[i].from, rows[i].to);
        cr_expect_eq(got, rows[i].want, "%s: got %#x, want %#x", rows[i].why, got, rows[i].want);
    }
}

typedef struct block_row {
    const char *why;
    uint32_t bits, shared, value, code;
} block_row;

Test(number, encodes_block_floats) {
    static const block_row rows[] = {
        {"1", 7, 127, 0x3f800000, 0x40},
        {"-0.5 beside 1", 7, 127, 0xbf000000, 0xa0},
        {"1.9999 is clamped", 7, 127, 0x3ffffcb9, 0x7f},
        {"a tie stays on even", 7, 127, 0x3f810000, 0x40},
        {"a tie leaves odd", 7, 127, 0x3f830000, 0x42},
        {"the shift keeps no sticky bit", 7, 127, 0x3c000001, 0},
        {"a lost value loses its sign", 7, 200, 0xbf800000, 0},
        {"a denormal", 7, 1, 0x807fffff, 0},
        {"-1.5 in four bits", 3, 127, 0xbfc00000, 0xe},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        uint32_t got = tt_block_encode(rows[i].value, rows[i].shared, rows[i].bits);
        cr_expect_eq(got, rows[i].code, "%s: got %#x", rows[i].why, got);
    }
}

Test(number, decodes_block_floats) {
    static const block_row rows[] = {
        {"1.984375", 7, 127, 0x3ffe0000, 0x7f},
        {"-3/64", 7, 127, 0xbd400000, 0x83},
        {"only a sign", 7, 127, 0x80000000, 0x80},
        {"an exponent below 0 gives +0", 7, 5, 0, 0x81},
        {"exponent 0 keeps the fraction", 7, 5, 0x80400000, 0x83},
        {"infinity", 7, 255, 0x7f800000, 0x40},
        {"0.75 in four bits", 3, 127, 0x3f400000, 0x3},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        uint32_t got = tt_block_decode(rows[i].code, rows[i].shared, rows[i].bits);
        cr_expect_eq(got, rows[i].value, "%s: got %#x", rows[i].why, got);
    }
}
