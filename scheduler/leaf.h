/* The end of a walk back: from nests of elements in a source and a result to pieces. */
#ifndef TT_SCHEDULER_LEAF_H
#define TT_SCHEDULER_LEAF_H

#include "scheduler/piece.h"

/* A part of a result whose tiles are all alike: the whole ones, or those on one edge or the corner. */
typedef struct tt_region {
    tt_arena *arena;
    tt_pieces *pieces;
    const tt_layout *layout; /* NULL for the host's array, whose TT_TO is a row-major position */
    uint32_t rows, columns;  /* that hold values, in each of its tiles */
    bool by_elements;        /* make no pieces of tiles */
    bool has_elements;       /* some piece is not one of tiles */
    tt_obstacles obstacles;
} tt_region;

/* These use up the nests, whose TT_TO is in the result's view. */

/* TT_FROM is in the view of `source`, or with no source a position in the host's array. */
tt_status tt_leaf_read(tt_region *region, const tt_vertex *source, tt_nests *nests);

/* Each point is a page of `source`, and its TT_TO is a chunk already. */
tt_status tt_leaf_pages(tt_region *region, const tt_vertex *source, tt_nests *nests);

/* `bits` are in the result's type. */
tt_status tt_leaf_fill(tt_region *region, uint32_t bits, tt_nests *nests);

/* A constant in `type`, or in float32 for a block float. */
uint32_t tt_constant_bits(double value, tt_dtype type);
uint32_t tt_padding_bits(const tt_type *type);

/* Frees the nests, and passes on what went wrong with them. */
tt_status tt_region_finish(tt_region *region, tt_nests *nests);

#endif
