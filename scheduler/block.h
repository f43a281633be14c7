/* Cutting a piece into blocks that fit a stage, and laying a block out there. */
#ifndef TT_SCHEDULER_BLOCK_H
#define TT_SCHEDULER_BLOCK_H

#include "scheduler/piece.h"

enum { TT_BLOCK_AXES = TT_PIECE_LOOPS + 1 };

/* How a block lies in a stage. Its axes are the piece's loops and then the rows of a tile. */
typedef struct tt_staging {
    bool used;
    tt_side far;        /* the side that it is read from or written to; its addresses agree with that side's */
    tt_side order;      /* the side whose order it keeps */
    uint32_t alignment; /* modulo which they agree */
    uint32_t strides[TT_BLOCK_AXES];
    uint64_t bytes;
} tt_staging;

typedef struct tt_block {
    uint32_t counts[TT_BLOCK_AXES]; /* of each of the piece's loops */
    tt_staging stagings[TT_SIDES];
    uint32_t packet; /* the payload, if the block is sent as it was read; otherwise 0 */
} tt_block;

/* Reading the bytes between two runs this close costs less than another request. */
enum { TT_SMALL_GAP = 64 };

/* Given the stagings' first four fields, fills in the rest: a block with long runs on both sides that takes no more
 * than `bytes` in either. */
void tt_block_choose(const tt_piece *piece, uint32_t bytes, tt_block *block);

/* Axis `axis` of a block, with its strides in the piece. */
tt_loop tt_block_axis(const tt_piece *piece, const tt_block *block, tt_side side, uint32_t axis);

#endif
