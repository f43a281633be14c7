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
    tt_program program; /* a shallow copy, whose inputs are `parts`, and which has outputs only for the leader */
    tt_parts *parts;
    uint8_t *borrowed; /* the leader's room for one port of another's chip */
} tt_share;

/* The share lives in `arena`, and refers to the program and the transport. */
tt_status tt_share_create(const tt_transport *ranks, const tt_program *program, const tt_cut *cut, tt_arena *arena,
                          tt_share **share);

/* As tt_runner_open, for the emulator. The share must outlive the runner. */
tt_status tt_runner_open_share(const tt_share *share, const tt_run_options *options, tt_runner **runner);

/* In these three, a NULL share is a whole program in a single process. */
static inline bool tt_share_has(const tt_share *share, uint32_t chip) {
    return !share || tt_bits_has(&share->chips, chip);
}

static inline const tt_transport *tt_share_ranks(const tt_share *share) {
    return share ? share->ranks : NULL;
}

/* Makes some nodes of an output's port readable in `memory`, until the next call. */
void tt_share_borrow(const tt_share *share, const tt_memory *memory, const tt_port *port, const tt_bits *nodes);

/* ---- Orders ---- */

typedef struct tt_order {
    enum tt_order_kind { TT_ORDER_END, TT_ORDER_LOAD, TT_ORDER_RUN, TT_ORDER_LEND } kind;
    uint32_t chip, buffer; /* to lend, */
    tt_bits nodes;         /* on these nodes */
} tt_order;

/* To all followers. It does nothing unless `ranks` are there, and this one leads them. */
void tt_order_all(const tt_transport *ranks, enum tt_order_kind kind);
tt_order tt_order_take(const tt_transport *ranks);

/* A follower's work, once all have opened their runners. It returns when the leader ends the job. */
void tt_runner_follow(tt_runner *runner, const tt_array *inputs);
void tt_share_lend(const tt_share *share, const tt_memory *memory, const tt_order *order);

#endif
