/* One step over a grid of tiles, as a program of one lane. The benchmark uses this too. */
#ifndef TT_TESTS_SUPPORT_TILE_STEPS_H
#define TT_TESTS_SUPPORT_TILE_STEPS_H

#include "tests/support/rig.h"

typedef struct tile_grid {
    tt_dtype from_type, to_type;
    tt_tiles tiles;
    uint32_t rt, ct; /* of the whole */
    uint32_t gap;    /* bytes that are not the step's own, after each row or tile */
} tile_grid;

tt_step_draft grid_step(const tile_grid *grid);

/* What the step spans at its source, and at its result. */
uint32_t grid_from_bytes(const tile_grid *grid);
uint32_t grid_to_bytes(const tile_grid *grid);

tt_label grid_label(const tile_grid *grid);

/* Replaces random bytes by random tiles, where the type does not allow all bytes. */
void grid_make_source(const tile_grid *grid, uint8_t *source, uint64_t *random);

#endif
