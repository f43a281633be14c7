/* Copies and fills, regrouped by the lines of their result, so that each line is put together in a register and
 * written once. The result is cut into patches, and patches that are made alike share a pattern. */
#ifndef TT_KERNELS_HOST_WEAVE_H
#define TT_KERNELS_HOST_WEAVE_H

#include "kernels/host/routines.h"

enum { TT_PATCH_BYTES = 2048, TT_MOST_PICKS = 8 };

/* The bytes of `mask`, from the line's worth that starts `from` bytes after a line's source. */
typedef struct tt_pick {
    uint64_t mask;
    uintptr_t from;
} tt_pick;

/* How a line is made. */
typedef struct tt_stitch {
    uint64_t mask;   /* of the bytes that are written */
    uint32_t ground; /* repeated, for those that no pick has */
    uint32_t pick_count;
    tt_pick picks[TT_MOST_PICKS];
} tt_stitch;

/* Lines of a patch that have one stitch. Their places count from the patch's. */
typedef struct tt_lines {
    const tt_stitch *stitch;
    size_t count;
    struct tt_line_place {
        uintptr_t from;
        size_t to;
    } places[];
} tt_lines;

/* Addresses are numbers here, as a line may begin before its buffer. */
typedef struct tt_patch {
    uintptr_t from;
    uint8_t *to;
    const tt_lines *pattern; /* up to one with no stitch */
} tt_patch;

struct tt_weave {
    const tt_patch *patches;
    size_t count;
    bool streaming;
};

static inline const tt_lines *tt_next_lines(const tt_lines *lines) {
    return (const tt_lines *)(lines->places + lines->count);
}

#endif
