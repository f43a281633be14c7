/* The commands that a lane interprets. A worker has two lanes: lane 0 runs on BRISC and uses NoC 0 and the Tensix
 * coprocessor; lane 1 runs on NCRISC and uses NoC 1. A list is 32-bit words, and this is also its stored form. */
#ifndef TT_KERNELS_COMMAND_H
#define TT_KERNELS_COMMAND_H

#include "kernels/formats.h"
#include "kernels/packet.h"

enum {
    TT_LANES = 2,
    TT_MOST_LOOPS = 6,        /* of one step, */
    TT_MOST_OUTER_LOOPS = 12, /* and around the steps */
    TT_MOST_STEPS = 3,
    TT_MOST_COMMAND_BYTES = 3072,
    TT_COUNTER_BYTES = 16 /* the NoC's atomics need a line each */
};

typedef enum tt_opcode {
    TT_END,      /* waits as a fence does, then stops */
    TT_MOVE,     /* tt_move. It may still be under way when the next command starts */
    TT_FENCE,    /* waits until the lane's earlier moves have finished on this chip */
    TT_SIGNAL,   /* tt_signals */
    TT_WAIT,     /* tt_waits */
    TT_POST,     /* tt_post */
    TT_COMPUTE,  /* tt_compute, in math.h. Like a move, it may still be under way when the next command starts */
    TT_NEXT_PAGE /* put in by the loader where a list outgrows its window in L1; never in a program */
} tt_opcode;

typedef struct tt_command {
    uint16_t opcode;
    uint16_t words; /* this one included */
} tt_command;

/* ---- Moves ----
 * A buffer is cut into chunks (pages, or shards) that are dealt to its banks in turn. Chunk c lies in bank c % banks,
 * (c / banks) * chunk_bytes from the start. A position in a buffer, and a stride, are a chunk and a byte in it. */

typedef struct tt_offset {
    uint32_t chunks, bytes;
} tt_offset;

typedef struct tt_loop {
    uint32_t count;
    tt_offset from, to;
} tt_loop;

#define TT_NO_BUFFER UINT32_MAX /* the source of a fill, and the caller's array in an upload or download */

typedef struct tt_end {
    uint32_t buffer;  /* in the program's memory map, for the verifier */
    uint32_t banks;   /* 0: the lane's own L1, or the caller's array */
    uint32_t address; /* the buffer's, plus the first byte's place in its chunk */
    uint32_t chunk, chunk_bytes;
} tt_end;

typedef enum tt_step_kind {
    TT_READ,  /* runs of `size` bytes, over the NoC into the lane's own L1 */
    TT_WRITE, /* runs of `size` bytes, over the NoC out of it */
    TT_SEND,  /* the same, as packets on route `value` */
    TT_COPY,  /* runs of `size` elements, converted from `from_type` to `to_type` by the core itself; any alignment */
    TT_FILL,  /* runs of `size` elements, each set to `value`, which is in `to_type` */
    TT_TILES, /* tiles, converted in form and type as `tiles` says */
    TT_MULTICAST, /* as a write, to each worker of a rectangle; `to` has its lowest and highest corner as two banks */
    TT_STEP_KINDS
} tt_step_kind;

typedef enum tt_form {
    TT_ROWS,            /* a tile's rows lie `size` bytes apart */
    TT_FACES,           /* an ordinary tile */
    TT_TRANSPOSED_FACES /* faces, and the elements in each, column by column */
} tt_form;

/* Only the first `rows` by `columns` of a tile hold values. Where the source is rows, no more than that is read; where
 * the result is rows, no more is written; where the result is a tile, the rest becomes the step's `value`, which is in
 * `to_type`, or in float32 for a block float. At least one side is a tile. */
typedef struct tt_tiles {
    uint8_t from_form, to_form;
    uint8_t height, width;
    uint8_t rows, columns;
    uint8_t block_rt, block_ct; /* tiles of loops 1 and 0 that share a half of Dst; 0 if the core does the work */
} tt_tiles;

static inline bool tt_tiles_turn(const tt_tiles *tiles) {
    return (tiles->from_form == TT_TRANSPOSED_FACES) != (tiles->to_form == TT_TRANSPOSED_FACES);
}

/* One block-sized operation: a run or tile for each point of a nest of loops, innermost first. */
typedef struct tt_step {
    uint8_t kind, loop_count;
    uint8_t from_type, to_type;
    uint32_t size, value;
    tt_tiles tiles;
    tt_loop loops[];
} tt_step;

/* A step with room for its loops, which are `step.loops`. */
typedef union tt_step_draft {
    tt_step step;
    uint8_t room[sizeof(tt_step) + TT_MOST_LOOPS * sizeof(tt_loop)];
} tt_step_draft;

/* Takes one block from `from` to `to` for each point of the outer loops. With several steps, the block passes from
 * each to the next through a double buffer in the lane's stage, and the steps overlap, each a block behind the last.
 * A block lies in its half of a double buffer at the same place modulo 64 as in `from` if a read brought it, and as in
 * `to` otherwise. After this come the outer loops, the steps, and a node for each bank of `from`, then of `to`. */
typedef struct tt_move {
    tt_command command;
    uint32_t pass; /* for people: what this is a part of */
    uint8_t loop_count, step_count;
    uint16_t nodes;      /* bytes from the start of the command to the nodes */
    uint32_t half_bytes; /* of a double buffer; a multiple of 64 */
    tt_end from, to;
    tt_loop loops[];
} tt_move;

static inline const tt_step *tt_first_step(const tt_move *move) {
    return (const tt_step *)(move->loops + move->loop_count);
}

static inline const tt_step *tt_next_step(const tt_step *step) {
    return (const tt_step *)(step->loops + step->loop_count);
}

static inline bool tt_step_uses_tensix(const tt_step *step) {
    return step->kind == TT_TILES && step->tiles.block_ct;
}

/* Whether it is one step that the device takes as it stands. */
static inline bool tt_move_is_direct(const tt_move *move) {
    return move->step_count == 1 && !move->loop_count && tt_first_step(move)->kind != TT_SEND;
}

/* Whether a read or write is a few runs in one bank, which are not worth setting up loops for. */
static inline bool tt_transfer_is_brief(const tt_step *step, uint32_t banks) {
    return banks == 1 && (!step->loop_count || (step->loop_count == 1 && step->loops[0].count <= 16));
}

static inline uint32_t tt_stage_bytes(const tt_move *move) {
    return 2 * (move->step_count - 1U) * move->half_bytes;
}

/* Whether both ends of every block start on a line of the NoC. A staged block lies as its end does. */
static inline bool tt_ends_are_aligned(const tt_end *from, const tt_end *to, const tt_loop *loops, uint32_t count) {
    uint32_t bytes = from->address | to->address;
    for (uint32_t i = 0; i < count; i++)
        bytes |= loops[i].from.bytes | loops[i].to.bytes;
    return bytes % TT_NOC_ALIGNMENT == 0;
}

/* An end as a device is given it. */
typedef struct tt_place {
    const uint8_t *nodes;
    uint32_t banks, address, chunk, chunk_bytes;
} tt_place;

static inline tt_place tt_move_from(const tt_move *move) {
    const tt_end *end = &move->from;
    return (tt_place){(const uint8_t *)move + move->nodes, end->banks, end->address, end->chunk, end->chunk_bytes};
}

static inline tt_place tt_move_to(const tt_move *move) {
    const tt_end *end = &move->to;
    const uint8_t *nodes = (const uint8_t *)move + move->nodes + move->from.banks;
    return (tt_place){nodes, end->banks, end->address, end->chunk, end->chunk_bytes};
}

/* ---- Order ----
 * A counter is a word in a worker's L1 that starts at 0. Only one lane adds to it, by one way, so "the counter has
 * reached n" means "that lane has passed its n-th signal". */

typedef struct tt_signals {
    tt_command command;
    struct tt_signal {
        uint32_t node, counter; /* adds 1 at this address */
    } items[];
} tt_signals;

typedef struct tt_waits {
    tt_command command;
    struct tt_wait {
        uint32_t counter, value; /* until the word at this address of the lane's own L1 is at least this */
    } items[];
} tt_waits;

/* The number of items in a tt_signals or tt_waits. */
static inline uint32_t tt_item_count(const tt_command *command) {
    return (command->words - 1U) / 2;
}

/* One packet of any kind. Its payload, unused bytes included, starts at `source` in the lane's own L1. */
typedef struct tt_post {
    tt_command command;
    uint32_t from_buffer, to_buffer; /* for the verifier */
    uint32_t source;
    tt_packet packet;
} tt_post;

static inline const tt_command *tt_next_command(const tt_command *command) {
    return (const tt_command *)((const uint32_t *)command + command->words);
}

#endif
