/* Making a weave out of strided copies and fills. */
#ifndef TT_HAL_EMULATOR_LOOM_H
#define TT_HAL_EMULATOR_LOOM_H

#include "base/map.h"
#include "kernels/host/weave.h"
#include "kernels/node.h"

/* Runs of `size` bytes, at each point of a span. */
typedef struct tt_strand {
    uintptr_t from; /* or the word that it fills with */
    bool fills;
    uint32_t node;
    uint8_t *buffer; /* where the result's buffer starts in that node */
    size_t to, size; /* `to` counts from there */
    tt_span span;
} tt_strand;

/* Zeroed but for its first three fields, it is ready. */
typedef struct tt_loom {
    tt_arena *kept, *scratch; /* for the weaves, and for the rest */
    size_t largest_buffer;    /* in one node */

    /* Of the weave in hand. */
    TT_VECTOR(struct tt_stripe) stripes;
    TT_VECTOR(struct tt_open_patch) patches;
    uint32_t node, node_changes;  /* from one strand to the next */
    uint32_t *patch_at[TT_NODES]; /* counted from 1, by its place in the buffer */

    /* Of all. */
    tt_map known_patterns, known_stitches;
    TT_VECTOR(const tt_lines *) patterns;
    TT_VECTOR(const tt_stitch *) stitches;
    TT_VECTOR(struct tt_stripe_shape) key;
    size_t woven_bytes, pattern_bytes;
} tt_loom;

/* The strands of one weave write to one buffer, and read from others. */
tt_status tt_loom_add(tt_loom *loom, tt_strand strand);

/* Ends the weave in hand. It has no patches if a line has too many sources, or if patterns repeat too little. */
tt_status tt_loom_finish(tt_loom *loom, tt_weave *weave);

#endif
