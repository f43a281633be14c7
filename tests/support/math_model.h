/* What kernels/math.h says, a value at a time. */
#ifndef TT_TESTS_SUPPORT_MATH_MODEL_H
#define TT_TESTS_SUPPORT_MATH_MODEL_H

#include "kernels/math.h"

/* The tile at `place`, as its stream shows it. */
float stream_value(const tt_stream *stream, const uint8_t *place, uint32_t row, uint32_t column);

/* Where a tile of the result, and what it needs of an operand, lie in their blocks. */
uint32_t tile_offset(const tt_math *math, uint32_t stream, uint32_t tile);

/* One value of the result before it is rounded. `blocks[part]` has the start of each operand's block in that part. */
float model_value(const tt_math *math, uint8_t *(*blocks)[TT_MOST_OPERANDS], uint32_t parts, uint32_t tile,
                  uint32_t row, uint32_t column);

/* The exact value of relu, silu, gelu or exp. */
double model_function(tt_operation operation, double x);

float float_of(uint32_t bits);
uint32_t bits_of(float value);

#endif
