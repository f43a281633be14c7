/* The scheduler's own copy of a model, and the passes over it.
 *
 * A vertex is a tensor on one chip. A stored one has a buffer, which one pass fills: that walks back through the
 * vertices that are fused into it, to the stored ones that are its sources. */
#ifndef TT_SCHEDULER_PLAN_H
#define TT_SCHEDULER_PLAN_H

#include "base/map.h"
#include "graph/layout.h"
#include "graph/model.h"
#include "hal/program.h"

typedef struct tt_vertex tt_vertex;
typedef TT_VECTOR(tt_vertex *) tt_vertices;

/* Where a stored vertex lies. */
typedef struct tt_storage {
    tt_memory_config config; /* with nothing left open */
    tt_layout layout;
    const uint8_t *nodes; /* one for each bank that holds something */
    uint32_t banks;
    uint64_t bytes; /* in each bank */
    uint32_t address, buffer;
} tt_storage;

struct tt_vertex {
    tt_tensor tensor; /* Its inputs are vertices too; its id is its place in the plan; after placement it has a chip. */
    const char *added; /* what it does, if the scheduler added that; NULL if it does one of the graph's nodes */
    const char *role;  /* how it differs from the graph's tensor of its name; NULL if it is that tensor */
    uint32_t links;    /* the most that it may use side by side */
    bool derived;      /* it is a step of one of the graph's nodes, not the last */
    bool kept;         /* it is to be stored, whatever could be fused */
    bool stored, output;
    bool shared; /* more than one of the graph's nodes reads it */
    uint32_t uses;
    const tt_memory_config *hint; /* shards that suit the maths that reads it, if L1 has room for them */
    uint32_t dealt_rows;          /* failing that, chunks of so many rows on all banks in turn; 0 for pages */
    bool lasts;                   /* it would be in the way of other steps in the plan's reserve */
    bool idle_lane;               /* lane 0 has no maths to do while it is made */
    bool resident;                /* that maths is to be done on the cores that hold it */

    /* Set by revision, where a pass cannot be done as it stands. */
    bool fetches;       /* it reads copies, on its own chip, of its sources on others */
    bool fetched;       /* it is such a copy */
    bool decodes;       /* it reads bfloat16 copies of its block-float sources */
    bool unbounded;     /* it may have any number of pieces */
    bool cleared;       /* its pass met no obstacle when it was last traced */
    tt_vertices copies; /* of this vertex, for passes that fetch or decode */
    tt_vertices before; /* vertices that were added, and must go in front of this one */

    /* Worked out anew in each round, for stored vertices. */
    struct {
        tt_vertices sources;
        tt_vertices fused;     /* the graph's nodes that its pass does */
        bool fuses;            /* some input of its own is not stored */
        uint32_t links;        /* the least of those fused */
        tt_vertex *like;       /* of a fused vertex: the first that differs only in its chip */
        tt_vertex *leader;     /* Equal vertices on several chips share the first one's storage and pass, */
        tt_vertex *next_twin;  /* in a chain from it. */
        tt_bits chips;         /* of a leader */
        uint32_t birth, death; /* of a leader: the pass that writes it, counted from 1, and the last that reads it */
        uint32_t wave_end;     /* of a leader: the last pass that is one job with its own on each lane */
        tt_storage storage;    /* of a leader */
    } round;
    uint32_t visit;
};

typedef struct tt_plan {
    tt_arena arena;
    const tt_model *model;
    const tt_machine *machine;
    bool fuse;
    bool keeps_inputs;                  /* those in DRAM are never overwritten, so that weights need only one upload */
    bool barriers;                      /* on each chip, one pass ends before the next begins */
    size_t dead, merged;                /* nodes that have no vertex of their own */
    const tt_tensor *last_merged;       /* so that the pieces of a mesh tensor count once */
    uint32_t columns, rows, dram_banks; /* what every chip has */
    uint32_t l1_base;
    uint32_t half_bytes[TT_LANES]; /* of a double buffer in each lane's stage */
    tt_vertices vertices;          /* each after its inputs; the graph's inputs come first, in their own order */
    tt_vertices inputs, outputs;   /* the pieces of each, in mesh order */
    uint32_t reserve;              /* the L1 that other tensors leave for hinted ones */
    uint32_t *hops;                /* hops[a * chip_count + b] */
    uint32_t visit;

    tt_arena round_arena;
    tt_vertices leaders; /* in order */
} tt_plan;

static inline tt_vertex *tt_input(const tt_vertex *vertex, uint32_t index) {
    return (tt_vertex *)vertex->tensor.inputs[index];
}

static inline bool tt_does_maths(const tt_vertex *vertex) {
    return vertex->tensor.op && vertex->tensor.op->maths;
}

static inline const tt_storage *tt_storage_of(const tt_vertex *vertex) {
    return &vertex->round.leader->round.storage;
}

static inline uint32_t tt_plan_workers(const tt_plan *plan) {
    return plan->columns * plan->rows;
}

/* Worker `index`, counted along the rows. */
static inline tt_core tt_plan_worker(const tt_plan *plan, uint32_t index) {
    return (tt_core){(uint8_t)(index % plan->columns), (uint8_t)(index / plan->columns)};
}

/* ---- Once for a plan ---- */

/* Checks the pins against the machine, rewrites what is more than one step, drops dead nodes and merges equal ones. */
tt_status tt_plan_build(tt_plan *plan);

/* Decides which vertices are stored. */
tt_status tt_plan_fuse(tt_plan *plan);

/* Gives each vertex a chip. */
tt_status tt_plan_place(tt_plan *plan);

/* ---- Once for each round ---- */

/* Finds each stored vertex's sources, the leaders, and their lifetimes. Starts a round. */
tt_status tt_plan_group(tt_plan *plan);

/* Chooses what is left open of each leader's memory config. */
tt_status tt_plan_shard(tt_plan *plan);

/* Gives each leader an address, moves what is free to DRAM where L1 is full, and lists the program's buffers. */
tt_status tt_plan_allocate(tt_plan *plan, tt_program *program);

/* What stands in the way of a pass. */
typedef struct tt_obstacles {
    bool too_many_pieces;
    bool ragged_source;   /* block floats are read other than in whole tiles, */
    bool ragged_result;   /* or written so */
    bool slow_transfer;   /* work on the way to another chip that is better done on arrival */
    bool slow_turn;       /* single elements are transposed, where tiles could be */
    tt_vertex *maths;     /* which cannot be done as it stands, */
    bool split_reduction; /* for shards cut what it reduces unevenly, */
    uint32_t better_chip; /* or it is too much work for the gateways of this chip; TT_NONE otherwise */
} tt_obstacles;

static inline bool tt_is_obstructed(const tt_obstacles *found) {
    return found->too_many_pieces || found->ragged_source || found->ragged_result || found->slow_transfer ||
           found->slow_turn || found->maths;
}

/* Changes the plan so that a later round meets fewer obstacles in this leader's pass. */
tt_status tt_plan_revise(tt_plan *plan, tt_vertex *leader, tt_obstacles obstacles);

/* ---- Shared by the passes ---- */

/* The copy of `source` that has been made on `chip` as `dtype`, or else `source` itself. */
tt_vertex *tt_copy_of(tt_vertex *source, uint32_t chip, tt_dtype dtype);

/* What the pass of `reader` reads where its walk ends at the stored vertex `source`. */
tt_vertex *tt_source_for(const tt_vertex *reader, tt_vertex *source);

/* Fills in the vertex's `round.sources`, `round.fused` and `round.links`. */
tt_status tt_find_sources(tt_plan *plan, tt_vertex *vertex);

/* Replaces `*vertex` by the first that was seen with the same `chip`, and that holds the same values in the same way.
 */
tt_status tt_intern_vertex(tt_plan *plan, tt_map *seen, uint32_t chip, tt_vertex **vertex);

/* Another storage for a leader: in `type` of memory, and over as many banks as can be used. */
tt_status tt_shard_widely(tt_plan *plan, tt_vertex *leader, tt_buffer_type type);

#endif
