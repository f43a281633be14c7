/* One rank's share of a program. The leader uses its runner as a single process would, and has the whole outputs. Each
 * follower does as the leader orders, until that ends the job. */
#ifndef TT_HAL_RANKS_SHARE_H
#define TT_HAL_RANKS_SHARE_H

#include "hal/memory.h"
#include "hal/ranks/parts.h"
#include "hal/ranks/ranks.h"

typedef struct tt_cut {
    uint8_t ranks[TT_MOST_CHIPS]; /* by chip */
} tt_cut;

typedef struct tt_share {
    const tt_transport *ranks;
    tt_cut cut;
    tt_bits chips;
    const tt_program *whole;
    tt_program program; /* a shallow copy, whose inputs are `parts`, and which has outputs only for the leader */
    tt_parts *parts;
    uint8_t *borrowed; /* the leader's room for one port of another's chip */
} tt_share;

/* The share lives in `arena`, and refers to the program and the transport. */
tt_status tt_share_create(const tt_transport *ranks, const tt_program *program, const tt_cut *cut, tt_arena *arena,
                          tt_share **share);

/* As tt_runner_open, for the emulator. The share must outlive the runner. */
tt_status tt_runner_open_share(const tt_share *share, const tt_run_options *options, tt_runner **runner);

/* A NULL share is a whole program in a single process. */
static inline bool tt_share_has(const tt_share *share, uint32_t chip) {
    return !share || tt_bits_has(&share->chips, chip);
}

static inline const tt_transport *tt_share_ranks(const tt_share *share) {
    return share ? share->ranks : NULL;
}

/* ---- The leader's side. Each of these but the last accepts NULL, and does nothing on a follower. ---- */

typedef enum tt_order_kind { TT_ORDER_END, TT_ORDER_LOAD, TT_ORDER_RUN, TT_ORDER_LEND } tt_order_kind;

void tt_order_all(const tt_transport *ranks, tt_order_kind kind);

/* If there are `outputs` and the run succeeds, the followers then send each port that has moves, in order. */
void tt_order_run(const tt_share *share, const tt_array *inputs, const tt_array *outputs);

/* These make an output's port readable in `memory` until the next such call: `only` some of its nodes, or for NULL all.
 * The first asks for it, and the second takes one that is sent unasked. */
void tt_share_borrow(const tt_share *share, const tt_memory *memory, const tt_port *port, const tt_bits *only);
void tt_share_receive(const tt_share *share, const tt_memory *memory, const tt_port *port, const tt_bits *only);

/* ---- A follower's side ---- */

/* Before all have opened their runners. */
tt_order_kind tt_order_take(const tt_transport *ranks);

/* After that. The first is the second with the runner's own share and memory. They return when the job ends. */
void tt_runner_follow(tt_runner *runner, tt_array *inputs);
void tt_share_follow(const tt_share *share, const tt_memory *memory, tt_runner *runner, tt_array *inputs);

#endif
