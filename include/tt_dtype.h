/* The element types of tt-graph, named as in ttnn. The numbers are stored in program files. */
#ifndef TT_DTYPE_H
#define TT_DTYPE_H

typedef enum tt_dtype {
    TT_BFLOAT16 = 0,
    TT_FLOAT32 = 1,
    TT_INT32 = 2,
    TT_UINT32 = 3,
    TT_UINT16 = 4,
    TT_UINT8 = 5,
    TT_BFLOAT8_B = 6, /* Block floats: 16 values share an exponent. They exist only in tiles, never in a tt_array. */
    TT_BFLOAT4_B = 7
} tt_dtype;

#endif
