/* The steps that a core does with its own loads and stores. */
#ifndef TT_KERNELS_LOCAL_H
#define TT_KERNELS_LOCAL_H

#include "kernels/command.h"

/* Which of a tile's stored elements is the one at `row` and `column`. */
static inline uint32_t tt_tile_index(uint32_t height, uint32_t width, bool transposed, uint32_t row, uint32_t column) {
    uint32_t face_rows = height < TT_FACE ? height : TT_FACE;
    if (transposed)
        return (column / TT_FACE * height + row / TT_FACE * TT_FACE + column % TT_FACE) * TT_FACE + row % TT_FACE;
    return row / TT_FACE * TT_FACE * width + (column / TT_FACE * face_rows + row % TT_FACE) * TT_FACE +
           column % TT_FACE;
}

/* Does a TT_COPY, TT_FILL or TT_TILES step between plain addresses of any alignment, going by the `bytes` of its loops.
 * Equal types keep every bit; for a block float that holds for each block that stays whole and has no padding. */
void tt_local_step(const tt_step *step, const uint8_t *from, uint8_t *to);

#endif
