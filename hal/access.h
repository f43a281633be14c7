/* What commands touch, and which buffers take each other's place: what waits are put in for, and checked against. */
#ifndef TT_HAL_ACCESS_H
#define TT_HAL_ACCESS_H

#include "hal/program.h"
#include "kernels/math.h"

typedef struct tt_access {
    uint32_t buffer;
    bool writes;
    uint32_t route; /* by which it goes to other chips; TT_NONE on the lane's own */
    tt_bits nodes;  /* DRAM banks by their port 0 */
} tt_access;

enum { TT_MOST_ACCESSES = TT_MATH_STREAMS };

/* A move itself, or the feed of a compute's result; NULL for any other command. */
const tt_move *tt_last_move(const tt_command *command);

/* The packet of a command that signals by a route; NULL for any other command. */
const tt_packet *tt_increment_of(const tt_command *command);

/* Of a well-formed command, run on `node`. Returns how many there are. No loop is unrolled. */
uint32_t tt_command_accesses(const tt_command *command, uint32_t node, tt_access *accesses);

/* The workers of a rectangle. */
tt_bits tt_rectangle_nodes(uint32_t first, uint32_t last);

/* A buffer on one of its chips is a residence. They are numbered by buffer, then by chip. */
typedef struct tt_residences {
    const tt_program *program;
    uint32_t count;
    uint32_t *first;      /* for each buffer, and after the last */
    tt_ids *predecessors; /* for each residence: those that were last in some part of its place */
} tt_residences;

tt_status tt_residences_find(const tt_program *program, tt_arena *arena, tt_residences *residences);
uint32_t tt_residence(const tt_residences *residences, uint32_t buffer, uint32_t chip);

#endif
