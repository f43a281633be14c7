/* A piece of a pass: a nest of loops over elements or tiles, between bytes of one source and of the result. */
#ifndef TT_SCHEDULER_PIECE_H
#define TT_SCHEDULER_PIECE_H

#include "kernels/walk.h"
#include "scheduler/plan.h"

enum {
    TT_PIECE_LOOPS = 34
}; /* 32 for fewer than 2^32 elements, one for a page's bytes and one for splitting by bank */

typedef enum tt_side { TT_SOURCE, TT_RESULT, TT_SIDES } tt_side;

typedef struct tt_piece {
    const tt_vertex *source; /* NULL for a fill or an upload */
    tt_step_kind kind;       /* TT_COPY, TT_FILL or TT_TILES */
    tt_dtype types[TT_SIDES];
    uint32_t units[TT_SIDES]; /* bytes in a row at one point: an element, a tile, or a tile's row in row-major layout */
    uint32_t value;
    tt_tiles tiles;
    tt_offset pitch; /* between a tile's rows, on the side that is row-major */
    tt_offsets start;
    uint32_t rank;
    tt_loop loops[TT_PIECE_LOOPS];
} tt_piece;

typedef TT_VECTOR(tt_piece *) tt_pieces;

static inline tt_offset *tt_stride(tt_loop *loop, tt_side side) {
    return side == TT_SOURCE ? &loop->from : &loop->to;
}

static inline tt_offset tt_stride_of(const tt_loop *loop, tt_side side) {
    return side == TT_SOURCE ? loop->from : loop->to;
}

/* For putting loops in order. Any step between chunks is longer than one within a chunk. */
static inline uint64_t tt_stride_length(tt_offset stride) {
    return (uint64_t)stride.chunks << 32 | stride.bytes;
}

static inline tt_offset *tt_start(tt_piece *piece, tt_side side) {
    return side == TT_SOURCE ? &piece->start.from : &piece->start.to;
}

/* How many rows, `pitch` apart, one point has on a side. */
static inline uint32_t tt_piece_rows(const tt_piece *piece, tt_side side) {
    const uint32_t form = side == TT_SOURCE ? piece->tiles.from_form : piece->tiles.to_form;
    return piece->kind == TT_TILES && form == TT_ROWS ? piece->tiles.rows : 1;
}

/* Whether bytes only change places. */
static inline bool tt_piece_is_plain(const tt_piece *piece) {
    return piece->kind == TT_COPY && piece->types[TT_SOURCE] == piece->types[TT_RESULT];
}

void tt_piece_copy(tt_piece *to, const tt_piece *from);
tt_piece *tt_piece_keep(tt_arena *arena, const tt_piece *piece); /* with no room for more loops; NULL without memory */
uint64_t tt_piece_bytes(const tt_piece *piece);                  /* of the result */

/* The part from `first` to `first + count` of one loop. A loop that is left to run once goes. */
void tt_piece_cut(tt_piece *part, const tt_piece *piece, uint32_t loop, uint32_t first, uint32_t count);

/* The same points in the fewest loops, in the order of their strides on `side`, smallest first. */
void tt_piece_tidy(tt_piece *piece, tt_side side);

/* A core converts a value in 75 cycles, and the coprocessor a tile in 400 at most. It does not matter to it which
 * values a tile holds, so this takes tiles of `elements` from the runs of a tidy piece that converts floats. It leaves
 * the rest in `piece`, whose first loop may then run no times. False if it has taken none. */
bool tt_piece_take_tiles(tt_piece *piece, uint32_t elements, tt_piece *tiles);

/* The bytes that lie together on both sides of a tidy, plain piece. */
uint64_t tt_piece_run(const tt_piece *piece);

/* Whether the two addresses of each run of a tidy, plain piece agree modulo `alignment`. */
bool tt_piece_is_aligned(const tt_piece *piece, uint32_t alignment);

/* What work is shared by: a tidy piece's bytes, or more if a core or its coprocessor is slow over them. */
uint64_t tt_piece_weight(const tt_plan *plan, const tt_piece *piece);

/* Whether `outer` is `count` times `inner`. */
bool tt_stride_follows(tt_offset inner, uint64_t count, tt_offset outer);

/* A stride of whole rounds of the banks stays in its bank, and becomes bytes. Returns whether it leaves its bank. */
bool tt_stride_settle(tt_offset *stride, const tt_storage *storage);

/* An end that starts at `start`, and its nodes: all the storage's if some stride `wanders`, or else one. */
tt_end tt_end_at(const tt_storage *storage, tt_offset start, bool wanders, const uint8_t **nodes);

/* Shared with the loops of steps. The first returns the new number of loops. */
uint32_t tt_loops_merge(tt_loop *loops, uint32_t count);
void tt_loops_sort(tt_loop *loops, uint32_t count, tt_side side);

#endif
