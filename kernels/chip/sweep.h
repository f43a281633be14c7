/* The SFPU's share of a block of maths, as sweeps: short runs of instructions that are repeated over a tile.
 *
 * This is the only description of it. The firmware issues the sweeps, the host's model of the chip interprets them, and
 * the timing model counts them. */
#ifndef TT_KERNELS_CHIP_SWEEP_H
#define TT_KERNELS_CHIP_SWEEP_H

#include "kernels/chip/dst.h"

enum { TT_MOST_SWEEP_WORDS = 80, TT_REPLAY_WORDS = 32 };

/* The first `setup` words run once. Then, for each face, the rest run `times[face]` times, with the row counter
 * starting at the face's first row. */
typedef struct tt_sweep {
    uint32_t setup, count;
    uint8_t times[TT_FACES_IN_TILE];
    uint32_t words[TT_MOST_SWEEP_WORDS];
} tt_sweep;

typedef struct tt_sfpu tt_sfpu;

/* All but the first may be NULL. */
typedef struct tt_sfpu_calls {
    void (*sweep)(tt_sfpu *sfpu, const tt_sweep *sweep);
    void (*release)(tt_sfpu *sfpu, uint32_t tray); /* It may be filled again. */
    void (*claim)(tt_sfpu *sfpu);                  /* Waits until the packer has taken the last result. */
} tt_sfpu_calls;

struct tt_sfpu {
    const tt_sfpu_calls *calls;
    const tt_math *math;
    uint32_t height;
    struct tt_stacked {
        tt_spot spot;
        bool rounded; /* it holds only values of bfloat16 */
    } stack[TT_MATH_STACK];
    tt_sweep sweep; /* the one being built */
};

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
