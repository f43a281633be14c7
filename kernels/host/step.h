/* Steps on host memory, at memory speed: for the emulator, and for uploads and downloads. */
#ifndef TT_KERNELS_HOST_STEP_H
#define TT_KERNELS_HOST_STEP_H

#include <stddef.h>

#include "kernels/command.h"

typedef struct tt_host_place {
    uint8_t *const *memory; /* for each node, where its address 0 would be */
    uint8_t *base;          /* the same for a place without banks, whose chunks lie one after another */
    tt_place place;
    uint32_t scale; /* multiplies address, chunk_bytes, strides and a tile's pitch: 1, or an array's element size */
    tt_dtype type;  /* in place of the step's own */
} tt_host_place;

/* Does a step of any kind, at once; a read, write or send is a copy of bytes. Either place may have banks. It touches
 * no byte outside the step's own, so other threads may work right beside it. `streaming` says that the result is too
 * large to stay in cache; tt_host_fence must then come before another thread is told of it. */
void tt_host_step(const tt_step *step, const tt_host_place *from, const tt_host_place *to, bool streaming);
void tt_host_copy(void *to, const void *from, size_t bytes, bool streaming);
void tt_host_fence(void);

/* "avx512", "avx2" or "portable": the best that the processor has, unless $TT_GRAPH_SIMD names a lesser one. */
const char *tt_host_simd(void);

#endif
