#include "kernels/host/math.h"

#include <math.h>
#include <string.h>

#include "kernels/host/step.h"
#include "kernels/number.h"

typedef struct tile {
    float at[TT_TILE][TT_TILE];
} tile;

static void convert(const tt_stream *stream, uint8_t *place, tile *values, uint8_t rows, uint8_t columns, bool stores) {
    const tt_host_place far = {.base = place, .scale = 1, .type = stream->type};
    const tt_host_place near = {.base = (uint8_t *)values, .scale = 1, .type = TT_FLOAT32};
    const tt_step tiles = {
        TT_TILES, .size = sizeof values->at[0],
        .tiles = {stores ? TT_ROWS : TT_FACES, stores ? TT_FACES : TT_ROWS, TT_TILE, TT_TILE, rows, columns}};
    if (stream->form == TT_FACES) {
        tt_host_step(&tiles, stores ? &near : &far, stores ? &far : &near, false);
        return;
    }
    for (uint32_t row = 0; row < rows; row++) {
        tt_host_place a = far, b = near;
        a.base += (size_t)row * stream->pitch;
        b.base += row * sizeof values->at[0];
        tt_host_step(&(tt_step){TT_COPY, .size = columns}, stores ? &b : &a, stores ? &a : &b, false);
    }
}

static void load(const tt_math *math, uint32_t operand, uint8_t *place, tile *values) {
    const tt_stream *stream = &math->streams[operand];
    const bool whole = stream->form == TT_FACES, row = stream->repeats & TT_REPEAT_ROW,
               column = stream->repeats & TT_REPEAT_COLUMN;
    memset(values, 0, sizeof *values);
    convert(stream, place, values,
            whole ? TT_TILE
            : row ? 1
                  : math->rows,
            whole    ? TT_TILE
            : column ? 1
                     : math->columns,
            false);
    for (int r = 0; r < TT_TILE; r++)
        for (int c = 0; c < TT_TILE; c++)
            values->at[r][c] = values->at[row ? 0 : r][column ? 0 : c];
}

static float combine(const tt_math *math, float a, float b) {
    if (math->reduction == TT_SUM)
        return a + b;
    return isnan(a) || a > b || (a == b && !signbit(a)) ? a : b;
}

static void reduce(const tt_math *math, uint8_t *const *places, bool last, tile *total) {
    for (uint32_t i = 0, count = math->counts[0] * math->counts[1]; i < count; i++) {
        tile in[2];
        for (uint32_t k = 0; k <= (math->reduction == TT_MATMUL); k++) {
            const uint32_t *strides = math->streams[k].strides;
            load(math, k, places[k] + i % math->counts[0] * strides[0] + i / math->counts[0] * strides[1], &in[k]);
        }
        const int depth = math->within && last && i + 1 == count ? math->depth : TT_TILE;
        for (int r = 0; r < TT_TILE; r++) {
            for (int k = 0; k < TT_TILE && math->reduction == TT_MATMUL; k++)
                for (int c = 0; c < TT_TILE; c++)
                    total->at[r][c] += in[0].at[r][k] * in[1].at[k][c];
            for (int c = 0; c < TT_TILE && math->reduction != TT_MATMUL; c++) {
                float *into =
                    &total->at[math->within == TT_DOWN_ROWS ? 0 : r][math->within == TT_ACROSS_COLUMNS ? 0 : c];
                if ((math->within == TT_DOWN_ROWS ? r : c) < depth)
                    *into = combine(math, *into, in[0].at[r][c]);
            }
        }
    }
}

static float apply(const tt_math *math, tt_operation operation, float a, float b) {
    float scale = 0;
    uint32_t bits = 0;
    switch (operation) {
    case TT_ADD:
        return a + b;
    case TT_SUBTRACT:
        return a - b;
    case TT_SUBTRACT_FROM:
        return b - a;
    case TT_MULTIPLY:
        return a * b;
    case TT_RELU:
        return b > 0 || isnan(b) ? b : 0;
    case TT_SILU:
        return b / (1 + expf(-b));
    case TT_GELU:
        return b / 2 * erfcf(-b * (float)M_SQRT1_2);
    case TT_EXP:
        return expf(b);
    case TT_SCALE:
        memcpy(&scale, &math->scale, sizeof scale);
        return b * scale;
    default:
        memcpy(&bits, &b, sizeof bits);
        bits = tt_float_to_bfloat16(bits) << 16;
        memcpy(&b, &bits, sizeof bits);
        return b;
    }
}

static void finish(const tt_math *math, uint8_t *const *places, tile *stack) {
    uint32_t height = math->reduction != TT_NO_REDUCTION;
    for (const tt_instruction *it = math->instructions; it < math->instructions + math->instruction_count; it++) {
        if (it->operation == TT_LOAD) {
            load(math, it->operand, places[it->operand], &stack[height++]);
            continue;
        }
        const tile *b = &stack[height - 1];
        height -= it->operation <= TT_MULTIPLY;
        for (int r = 0; r < math->rows; r++)
            for (int c = 0; c < math->columns; c++)
                stack[height - 1].at[r][c] = apply(math, it->operation, stack[height - 1].at[r][c], b->at[r][c]);
    }
    convert(&math->streams[TT_MATH_RESULT], places[TT_MATH_RESULT], stack, math->rows, math->columns, true);
}

void tt_host_math(const tt_math *math, const tt_math_block *block, uint8_t *l1) {
    tile stack[TT_MATH_STACK], *carry = (tile *)(l1 + block->carry);
    for (uint32_t index = 0; index < tt_math_result_tiles(math); index++) {
        uint8_t *places[TT_MATH_STREAMS];
        for (uint32_t s = 0; s < TT_MATH_STREAMS; s++) {
            uint32_t address = block->addresses[s];
            for (uint32_t i = TT_REDUCE_LOOPS, rest = index; i < TT_MATH_LOOPS; rest /= math->counts[i++])
                address += rest % math->counts[i] * math->streams[s].strides[i];
            places[s] = l1 + address;
        }
        for (int i = 0; i < TT_TILE * TT_TILE; i++)
            stack->at[i / TT_TILE][i % TT_TILE] = math->reduction == TT_MAX ? -INFINITY : 0;
        if (!block->first)
            *stack = carry[index];
        if (math->reduction)
            reduce(math, places, block->last, stack);
        if (block->last)
            finish(math, places, stack);
        else
            carry[index] = *stack;
    }
}
