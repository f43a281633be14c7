/* Maths on tiles of 32 x 32, and the command that streams blocks through it.
 *
 * Values are float32 from the unpacker to the packer. Streams are bfloat16, float32 or, in tiles, block floats. */
#ifndef TT_KERNELS_MATH_H
#define TT_KERNELS_MATH_H

#include "kernels/command.h"

enum {
    TT_MOST_OPERANDS = 4,
    TT_MATH_RESULT = TT_MOST_OPERANDS, /* the stream after the operands' */
    TT_MATH_STREAMS,
    TT_MOST_INSTRUCTIONS = 24,
    TT_MATH_STACK = 3, /* the most values on it at once */

    /* Loops 0 and 1 run over what is reduced, and the others over the result's tiles. */
    TT_REDUCE_LOOPS = 2,
    TT_ACROSS_LOOP = 2, /* in a matmul, operand 0 stands still in this, */
    TT_DOWN_LOOP = 3,   /* and operand 1 in this */
    TT_MATH_LOOPS = 6,

    TT_CARRY_TILE_BYTES = TT_TILE * TT_TILE * 4
};

/* What is on the stack before the first instruction, for each tile of the result. */
typedef enum tt_reduction {
    TT_NO_REDUCTION, /* nothing */
    TT_SUM,          /* of operand 0 over the reduce loops, element by element */
    TT_MAX,          /* likewise. A NaN wins, and +0 is more than -0. */
    TT_MATMUL        /* the sum of operand 0 times operand 1, both ordinary tiles whose padding along K is 0 */
} tt_reduction;

/* A sum or max may go on within the tile, which must then be an ordinary one. In the last tile of the reduction, only
 * the first `depth` rows or columns count. */
typedef enum tt_within {
    TT_NOT_WITHIN,
    TT_DOWN_ROWS,     /* into row 0 */
    TT_ACROSS_COLUMNS /* into column 0 */
} tt_within;

/* A stack machine. One value is left at the end, and is rounded to the result's type as a move would round it. */
typedef enum tt_operation {
    TT_LOAD, /* pushes operand `operand`, which stands still in the reduce loops */
    TT_ADD,  /* these four pop b, then a, and push a + b, a - b, b - a or a * b */
    TT_SUBTRACT,
    TT_SUBTRACT_FROM,
    TT_MULTIPLY,
    TT_RELU, /* the rest change the top. This gives +0 for all that is not above 0, but keeps a NaN. */
    TT_SILU,
    TT_GELU, /* by erf */
    TT_EXP,
    TT_SCALE, /* times `scale` */
    TT_ROUND, /* to bfloat16, nearest-even */
    TT_OPERATIONS
} tt_operation;

typedef struct tt_instruction {
    uint8_t operation, operand;
} tt_instruction;

enum { TT_REPEAT_ROW = 1, TT_REPEAT_COLUMN = 2 }; /* row 0 stands for every row; column 0 for every column */

/* Its address, pitch and strides are multiples of 16. In TT_ROWS form, `rows` rows are read or written, of `columns`
 * rounded up to a multiple of 16; or one row, or 16 columns, where they repeat. What lies past the values may be
 * anything, and must not reach a result. */
typedef struct tt_stream {
    uint8_t type, form; /* TT_FACES or TT_ROWS */
    uint8_t repeats;    /* only for an operand that is loaded */
    uint8_t unused;
    uint32_t pitch;
    uint32_t strides[TT_MATH_LOOPS];
} tt_stream;

typedef struct tt_math {
    uint8_t reduction, within, depth;
    uint8_t rows, columns; /* of each result tile that hold values. The rest of a TT_FACES tile becomes +0. */
    uint8_t operand_count, instruction_count;
    uint8_t unused;
    uint32_t scale;                 /* a float32 */
    uint32_t counts[TT_MATH_LOOPS]; /* innermost first; 1 for a loop that is not used */
    tt_stream streams[TT_MATH_STREAMS];
    tt_instruction instructions[TT_MOST_INSTRUCTIONS];
} tt_math;

static inline uint32_t tt_math_result_tiles(const tt_math *math) {
    uint32_t tiles = 1;
    for (uint32_t i = TT_REDUCE_LOOPS; i < TT_MATH_LOOPS; i++)
        tiles *= math->counts[i];
    return tiles;
}

/* One block of maths, as a device is given it. A reduction that is too long for one block comes in parts: all but the
 * first go on from the carry, and all but the last leave their sums or maxima there, and do nothing else. */
typedef struct tt_math_block {
    uint32_t addresses[TT_MATH_STREAMS]; /* in the lane's own L1 */
    uint32_t carry;                      /* TT_CARRY_TILE_BYTES for each result tile, in a form of the device's own */
    uint32_t first, last;
} tt_math_block;

/* Only for lane 0. After this come the feeds: a tt_move for each operand, and one for the result.
 *
 * An operand's feed has a TT_READ from its `from` into a double buffer in the stage, or no step if `from` is in the
 * lane's own L1. The result's has a TT_WRITE or TT_SEND from a double buffer to its `to`, or no step. A feed's other
 * end is TT_NO_BUFFER, without banks or outer strides. The double buffers follow each other in the stage, each with its
 * own half_bytes, and then comes the carry if there are several parts. A block lies in its half as its far end does,
 * modulo 64.
 *
 * The operands' outer loops have the same number of points, one for each block. The result's have one for each `parts`
 * of those. As in a move, reading, maths and writing overlap, each a turn behind the last, and each turn waits for all
 * that came before it. */
typedef struct tt_compute {
    tt_command command;
    uint32_t pass;
    uint32_t parts;
    tt_math math;
} tt_compute;

static inline const tt_move *tt_first_feed(const tt_compute *compute) {
    return (const tt_move *)(compute + 1);
}

static inline const tt_move *tt_next_feed(const tt_move *feed) {
    return (const tt_move *)tt_next_command(&feed->command);
}

static inline const tt_move *tt_result_feed(const tt_compute *compute) {
    const tt_move *feed = tt_first_feed(compute);
    for (uint32_t i = 0; i < compute->math.operand_count; i++)
        feed = tt_next_feed(feed);
    return feed;
}

static inline uint32_t tt_feed_stage_bytes(const tt_move *feed) {
    return feed->step_count ? 2 * feed->half_bytes : 0;
}

static inline uint32_t tt_compute_stage_bytes(const tt_compute *compute) {
    uint32_t bytes = compute->parts > 1 ? tt_math_result_tiles(&compute->math) * TT_CARRY_TILE_BYTES : 0;
    const tt_move *feed = tt_first_feed(compute);
    for (uint32_t i = 0; i <= compute->math.operand_count; i++, feed = tt_next_feed(feed))
        bytes += tt_feed_stage_bytes(feed);
    return bytes;
}

#endif
