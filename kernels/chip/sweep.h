/* The SFPU's share of a block of maths, as sweeps: short runs of instructions that are repeated over a tile.
 *
 * This is the only description of it. The firmware issues the instructions, the host's model of the chip interprets
 * them, and the timing model counts them. */
#ifndef TT_KERNELS_CHIP_SWEEP_H
#define TT_KERNELS_CHIP_SWEEP_H

#include "kernels/chip/dst.h"

typedef struct tt_sfpu tt_sfpu;

struct tt_sfpu {
    void (*emit)(tt_sfpu *sfpu, uint32_t instruction); /* only on the host */
    const tt_math *math;
    uint32_t values, unreduced; /* the areas that count: of the result, and before a reduction within the tile */
    uint32_t height;
    struct tt_stacked {
        tt_spot spot;
        bool rounded; /* it holds only values of bfloat16 */
    } stack[TT_MATH_STACK];
};

/* An instruction that is known when the firmware is compiled is cheaper. A release lets a tray be filled again, and a
 * claim waits until the packer has taken the last result. */
#ifdef TT_FIRMWARE
#include "kernels/firmware/tensix/emit.h"
#else
#define TT_EMIT(sfpu, instruction) (sfpu)->emit(sfpu, instruction)
#define TT_EMIT_CONSTANT TT_EMIT
#define TT_UNROLL
#define TT_RELEASE(tray) (void)(tray)
#define TT_CLAIM() (void)0
#endif

#define TT_EMIT_CONSTANTS(sfpu, ...)                                                                                   \
    do {                                                                                                               \
        static const uint32_t words[] = {__VA_ARGS__};                                                                 \
        TT_UNROLL for (uint32_t word = 0; word < sizeof words / sizeof *words; word++)                                 \
            TT_EMIT_CONSTANT(sfpu, words[word]);                                                                       \
    } while (0)

/* Sets all but `emit`. */
void tt_sfpu_start(tt_sfpu *sfpu, const tt_math *math);

/* Moves a value that is still in `tray` to the stack's own place. */
void tt_sfpu_vacate(tt_sfpu *sfpu, uint32_t tray);

/* A tile that has arrived in a tray becomes the top of the stack. */
void tt_sfpu_push(tt_sfpu *sfpu, tt_spot tile, const tt_stream *stream);

/* Adds `count` tiles of a tray to the sum or maximum so far, which is on the stack unless there is none yet.
 * `ends`: the last of them is the last of the whole reduction. */
void tt_sfpu_fold(tt_sfpu *sfpu, tt_spot first, uint32_t count, bool ends);
void tt_sfpu_fold_within(tt_sfpu *sfpu);

void tt_sfpu_operate(tt_sfpu *sfpu, tt_operation operation); /* Not a load. */

/* Pops the last value into the result's spot for `stream`, with +0 past its rows and columns unless it is a carry.
 * Block floats are still to be rounded. */
void tt_sfpu_leave(tt_sfpu *sfpu, const tt_stream *stream);

#endif
