/* Device memory on the host: the emulator's own, and for other back ends the copy that uploads and downloads use. */
#ifndef TT_HAL_MEMORY_H
#define TT_HAL_MEMORY_H

#include "hal/image.h"

typedef struct tt_memory {
    uint8_t *(*chips)[TT_NODES]; /* where address 0 of each node would be; only what the program uses is there */
    void *mapping;
    size_t mapping_bytes;
} tt_memory;

/* Reserves the buffers and the image's segments. Pages are committed, as zeros, when first touched. `only` is
 * for some of the chips, or NULL. */
tt_status tt_memory_open(const tt_program *program, const tt_image *image, const tt_bits *only, tt_arena *arena,
                         tt_memory *memory);
void tt_memory_close(tt_memory *memory);

/* Whether writes to the buffer should go around the host's caches. */
bool tt_buffer_streams(const tt_buffer *buffer);
bool tt_bytes_stream(uint64_t bytes);

#endif
