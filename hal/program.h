/* A compiled program: the memory map, each lane's commands, each router's table, and the moves to and from the host. */
#ifndef TT_HAL_PROGRAM_H
#define TT_HAL_PROGRAM_H

#include "base/bits.h"
#include "hal/machine.h"
#include "kernels/router.h"

/* A worker's L1, from the bottom: the firmware, then what the loader packs downward from the program's `l1_base`
 * (counters, stages, packet headers, command windows), then buffers. */
enum { TT_FIRMWARE_END = 0x12200 };

/* The loader puts command lists that outgrow L1 above the buffers in DRAM. Each bank keeps this much free for that. */
enum { TT_DRAM_FOR_COMMANDS = 32 << 20 };

typedef TT_VECTOR(uint32_t) tt_words; /* a list of commands, without the final TT_END */

/* The same range of addresses on some nodes of some chips. Buffers are listed in order of birth, and a later one may
 * take the place of an earlier one. Each is written by one pass or upload, and only read after that. */
typedef struct tt_buffer {
    const char *name;
    const char *layout; /* for people */
    tt_bits chips;
    tt_bits nodes; /* all workers, or all DRAM banks by their port 0 */
    uint32_t address, bytes;
} tt_buffer;

typedef enum tt_pass_kind {
    TT_PASS_RESULT, /* stores a node's result */
    TT_PASS_STEP,   /* stores something on the way to it */
    TT_PASS_ADDED,  /* stores a copy that the graph does not spell out */
    TT_PASS_KINDS
} tt_pass_kind;

/* One buffer's worth of work; for people. The graph's tensors go by their names. */
typedef struct tt_pass {
    const char *name;
    const char *work; /* such as "untilize 'rows' + concat 'joined' + recv 'result'" */
    tt_pass_kind kind;
    const char *tensor;            /* that it stores, is a step of, or copies */
    const char *added;             /* what it does that no node asks for; NULL if nothing */
    TT_VECTOR(const char *) nodes; /* those that it completes, each once */
    uint32_t result;               /* the buffer that it writes, */
    tt_ids sources;                /* and those that it reads */
} tt_pass;

typedef struct tt_lane_program {
    uint32_t chip, node, lane;
    tt_outlet outlet; /* slots is 0 if the lane sends no packets */
    tt_words commands;
} tt_lane_program;

typedef struct tt_router_program {
    uint32_t chip, channel;
    tt_router_setup *setup; /* lies at the architecture's router_start */
} tt_router_program;

static inline size_t tt_router_setup_bytes(const tt_router_setup *setup) {
    return sizeof *setup + setup->route_count * sizeof *setup->table;
}

/* One chip's piece of an input or output. Its moves run on the host and have one step each, of any kind but a send. The
 * caller's array is the end with TT_NO_BUFFER, counted in elements and of whatever type the caller gives. */
typedef struct tt_port {
    uint32_t tensor; /* among the inputs or outputs */
    uint32_t chip, buffer;
    tt_words moves;
    /* Outputs only: moves that lay the pages back to back, counted in bytes, and whether nodes hold shards. */
    tt_words page_moves;
    uint32_t page_count, page_bytes;
    bool sharded;
} tt_port;

struct tt_program {
    tt_arena arena; /* holds all below */
    tt_machine machine;
    const char *source; /* the graph, as JSON */
    uint32_t l1_base;
    uint32_t max_payload;
    TT_VECTOR(const char *) notes; /* for the summary, such as which arguments were ignored */
    TT_VECTOR(tt_pass) passes;
    TT_VECTOR(tt_buffer) buffers;
    TT_VECTOR(tt_tensor_info) input_tensors, output_tensors;
    TT_VECTOR(tt_port) inputs, outputs;   /* by tensor, and in mesh order */
    TT_VECTOR(tt_lane_program) lanes;     /* sorted by chip, node and lane */
    TT_VECTOR(tt_router_program) routers; /* sorted by chip and channel */
};

tt_status tt_program_create(tt_program **program);

/* Whether a file's first bytes are those of a program, of whatever version. */
bool tt_is_program_file(const void *bytes, size_t size);

/* Counter `index` of a worker. */
static inline uint32_t tt_counter_address(const tt_program *program, uint32_t index) {
    return program->l1_base - TT_COUNTER_BYTES * (index + 1);
}

/* `command` points to each command of a list in turn. The list must be well formed. */
#define TT_EACH_COMMAND(command, list) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                \
    for (const tt_command *command = (const tt_command *)(list).items;                                                 \
         (command) && (const uint32_t *)(command) != (list).items + (list).count;                                      \
         (command) = tt_next_command(command))

#endif
