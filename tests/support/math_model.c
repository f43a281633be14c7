#include "tests/support/math_model.h"

#include <math.h>
#include <string.h>

#include "kernels/number.h"

float float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

float stream_value(const tt_stream *stream, const uint8_t *place, uint32_t row, uint32_t column) {
    row = stream->repeats & TT_REPEAT_ROW ? 0 : row;
    column = stream->repeats & TT_REPEAT_COLUMN ? 0 : column;
    const uint32_t index = (row / 16 * 2 + column / 16) * 256 + row % 16 * 16 + column % 16;
    const uint32_t size = tt_element_bytes(stream->type);
    if (!size) {
        const uint8_t *codes = place + tt_exponent_bytes(TT_TILE * TT_TILE);
        const uint32_t code = stream->type == TT_BFLOAT8_B ? codes[index] : codes[index / 2] >> index % 2 * 4 & 15;
        return float_of(tt_block_decode(code, place[index / 16], tt_magnitude_bits(stream->type)));
    }
    uint32_t bits = 0;
    memcpy(&bits, place + (stream->form == TT_ROWS ? row * stream->pitch + column * size : index * size), size);
    return float_of(tt_convert(bits, stream->type, TT_FLOAT32));
}

uint32_t tile_offset(const tt_math *math, uint32_t stream, uint32_t tile) {
    uint32_t offset = 0;
    for (uint32_t i = TT_REDUCE_LOOPS; i < TT_MATH_LOOPS; tile /= math->counts[i++])
        offset += tile % math->counts[i] * math->streams[stream].strides[i];
    return offset;
}

double model_function(tt_operation operation, double x) {
    if (operation == TT_RELU)
        return x > 0 || isnan(x) ? x : 0;
    return operation == TT_EXP ? exp(x) : operation == TT_SILU ? x / (1 + exp(-x)) : x * erfc(-x * M_SQRT1_2) / 2;
}

static float operand_value(const tt_math *math, uint8_t *const *block, uint32_t operand, uint32_t tile, uint32_t point,
                           uint32_t row, uint32_t column) {
    const tt_stream *stream = &math->streams[operand];
    const uint32_t offset = point % math->counts[0] * stream->strides[0] + point / math->counts[0] * stream->strides[1];
    return stream_value(stream, block[operand] + tile_offset(math, operand, tile) + offset, row, column);
}

static float reduced_value(const tt_math *math, uint8_t *(*blocks)[TT_MOST_OPERANDS], uint32_t parts, uint32_t tile,
                           uint32_t row, uint32_t column) {
    const uint32_t points = math->counts[0] * math->counts[1];
    const bool products = math->reduction == TT_MATMUL;
    float total = math->reduction == TT_MAX ? -INFINITY : 0;
    for (uint32_t i = 0; i < parts * points; i++) {
        const uint32_t depth = math->within && i + 1 == parts * points ? math->depth
                               : math->within || products              ? TT_TILE
                                                                       : 1;
        for (uint32_t k = 0; k < depth; k++) {
            float value =
                operand_value(math, blocks[i / points], 0, tile, i % points, math->within == TT_DOWN_ROWS ? k : row,
                              math->within == TT_ACROSS_COLUMNS || products ? k : column);
            if (products)
                value *= operand_value(math, blocks[i / points], 1, tile, i % points, k, column);
            if (math->reduction != TT_MAX)
                total += value;
            else if (isnan(value) || value > total || (value == total && !signbit(value)))
                total = value;
        }
    }
    return total;
}

float model_value(const tt_math *math, uint8_t *(*blocks)[TT_MOST_OPERANDS], uint32_t parts, uint32_t tile,
                  uint32_t row, uint32_t column) {
    float stack[TT_MATH_STACK + 1] = {0}, *top = stack;
    if (math->reduction)
        *++top = reduced_value(math, blocks, parts, tile, row, column);
    for (const tt_instruction *it = math->instructions; it < math->instructions + math->instruction_count; it++) {
        const tt_operation operation = it->operation;
        if (operation == TT_LOAD) {
            *++top = operand_value(math, blocks[parts - 1], it->operand, tile, 0, row, column);
        } else if (operation <= TT_MULTIPLY) {
            const float b = *top--, a = *top;
            *top = operation == TT_ADD        ? a + b
                   : operation == TT_SUBTRACT ? a - b
                   : operation == TT_MULTIPLY ? a * b
                                              : b - a;
        } else if (operation == TT_SCALE) {
            *top *= float_of(math->scale);
        } else {
            *top = operation == TT_ROUND ? float_of(tt_float_to_bfloat16(bits_of(*top)) << 16)
                                         : (float)model_function(operation, *top);
        }
    }
    return *top;
}
