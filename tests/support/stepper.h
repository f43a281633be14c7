/* Counts what one of the coprocessor's cores does for a job, by running its firmware alone. ttsim cannot: it stops its
 * clock while the coprocessor is at work. */
#ifndef TT_TESTS_SUPPORT_STEPPER_H
#define TT_TESTS_SUPPORT_STEPPER_H

#include "tests/support/tile_steps.h"

typedef enum stepped_core { UNPACK_CORE, MATH_CORE, PACK_CORE, STEPPED_CORES } stepped_core;

typedef struct tile_costs {
    double riscv, tensix; /* instructions; the second after MOP and REPLAY have been expanded */
    /* Predicted for the thread, if it packs 16-bit rows and the others keep up. An instruction takes the cycles that
     * the ISA documentation gives it; a Wormhole packer writes 16 bytes a cycle, and a Blackhole port reads 32. */
    double cycles;
} tile_costs;

/* For a tile in the steady state: what each adds when the grid is made twice as high. */
tile_costs step_tiles(tt_arch_id arch, stepped_core which, tile_grid grid);

/* Likewise for a tile of the result of a whole block of maths. The cycles leave out the unpacker's own. */
tile_costs step_math(tt_arch_id arch, stepped_core which, tt_math math);

#endif
