/* Programs built by hand, whose every buffer is both an input and an output: a run turns one picture of the memory
 * into another. The benchmark uses this too. The first failure in building is returned by the run. */
#ifndef TT_TESTS_SUPPORT_RIG_H
#define TT_TESTS_SUPPORT_RIG_H

#include "hal/backend.h"
#include "hal/encode.h"

enum { RIG_BUFFERS = 16, RIG_BANKS = 12, RIG_LANES = 8, RIG_L1_BASE = 0x40000 };

typedef struct rig_buffer {
    uint32_t index, address, bytes; /* in each bank */
    uint32_t banks;
    uint8_t nodes[RIG_BANKS];
    uint8_t *before, *after; /* the banks one after another; `before` starts as random bytes */
} rig_buffer;

typedef struct rig {
    tt_program *program;
    const char *backend, *numerics;
    tt_status failure;
    uint64_t random;
    uint32_t next_address;
    rig_buffer buffers[RIG_BUFFERS];
    tt_runner *runner;
} rig;

/* For the links that the back end finds. */
void rig_open(rig *it, const char *machine, const char *backend);
void rig_close(rig *it);

/* Over `banks` workers or DRAM banks, from `node` on. */
rig_buffer *rig_add_buffer(rig *it, uint32_t chip, uint32_t node, uint32_t banks, uint32_t bytes);

/* An end in the lane's own L1, and one that is reached over the NoC. */
tt_end rig_near(const rig_buffer *buffer, uint32_t offset);
tt_end rig_far(const rig_buffer *buffer, uint32_t offset, uint32_t chunk_bytes);

/* Lanes must be added in the program's order. */
tt_lane_program *rig_add_lane(rig *it, uint32_t chip, uint32_t node, uint32_t lane);

/* `loops` ends at one whose count is 0. */
tt_step_draft rig_step(const tt_step *step, const tt_loop *loops);
void rig_move(rig *it, tt_lane_program *lane, tt_move_draft move); /* Fills in the nodes and the counts. */
void rig_note(rig *it, tt_status status);

/* Each run starts from `before`, on the same runner. */
tt_status rig_run(rig *it);

#endif
