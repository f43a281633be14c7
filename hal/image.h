/* A program laid out in device memory, the same for every back end. */
#ifndef TT_HAL_IMAGE_H
#define TT_HAL_IMAGE_H

#include "hal/program.h"
#include "kernels/lane.h"

typedef struct tt_segment {
    uint32_t chip, node, address, bytes; /* address and bytes are multiples of 4 */
    const void *data;                    /* NULL: room that the kernels use, whose contents do not matter */
} tt_segment;

typedef struct tt_image {
    TT_VECTOR(tt_segment) segments; /* commands and routers' setups, to be written once; and stages and queues */
    TT_VECTOR(tt_segment) counters; /* to be zeroed before each run, as are streams from TT_FIRST_STREAM on */
    tt_lane_setup *lanes;           /* one for each of the program's */
} tt_image;

/* The image lives in `arena`, and refers to the program. */
tt_status tt_image_build(const tt_program *program, tt_arena *arena, tt_image *image);

/* Fails where tt_image_build would for lack of room on the device, but makes no copy of the commands. */
tt_status tt_image_check(const tt_program *program, tt_arena *scratch);

#endif
