/* What the three cores of the coprocessor have in common.
 *
 * Each walks the same blocks of a step. A block lies in a half of Dst, one tile in each 64 rows, so one is packed while
 * the next is made. The unpack core brings tiles in, the math core makes a block's values in Dst, and the pack core
 * writes them out; only the math core knows what happens to the values. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_THREAD_H
#define TT_KERNELS_FIRMWARE_TENSIX_THREAD_H

#include "kernels/chip/dst.h"
#include "kernels/firmware/tensix/isa.h"
#include "kernels/firmware/tensix/job.h"
#include "kernels/walk.h"

enum { TT_LINE = 16 };

/* Semaphores. The math core owns the halves that are not full, and lends one to an unpacker that writes Dst itself.
 * Maths divides Dst in its own way, and has the rest. */
enum {
    TT_HALVES_FULL,
    TT_HALF_LENT,
    TT_HALF_RETURNED,
    TT_RESULT_FULL,
    TT_TRAY_FULL,
    TT_SEMAPHORES = TT_TRAY_FULL + TT_TRAYS
};

/* How values reach Dst. No way changes one: a number format would lose NaN, -0 and denormals. */
typedef enum tt_way {
    TT_WAY_DIRECT, /* 32 bits, from the unpacker */
    TT_WAY_MOVE,   /* 16 bits, through SrcA */
    TT_WAY_WIDEN,  /* the same, into float32 */
    TT_WAY_ADD     /* bytes, which can only leave SrcA by being added to 0 */
} tt_way;

/* What the SFPU does to them, so that the packer has nothing to round. */
typedef enum tt_finish { TT_FINISH_NONE, TT_FINISH_BITS, TT_FINISH_BFLOAT16, TT_FINISH_BLOCKS } tt_finish;

typedef struct tt_plan {
    tt_tiles tiles;
    uint32_t pitch;
    tt_dtype from_type, to_type;
    tt_way way;
    tt_finish finish;
    tt_format unpacked, result, packed; /* in the source, in Dst for the packer, and in L1 at the end */
    uint32_t result_row;                /* from a tile's own rows to those that the packer reads */
    uint32_t face_rows, faces_across, faces_down;
    bool interleaved; /* Blackhole tilizes 32 columns at once, so rows of the left and right faces alternate */
} tt_plan;

typedef struct tt_block {
    uint32_t from, to; /* of its first tile */
    uint32_t rt, ct;
    uint32_t dst; /* its first row */
} tt_block;

typedef struct tt_thread {
    tt_block block;
    tt_loop across, down;
    uint32_t row, column; /* of the block, in tiles */
    tt_odometer outer;
    const tt_step *step;
    uint32_t from, to;
    uint32_t planned[4]; /* what the plan was made from */
    tt_plan plan;
} tt_thread;

void tt_thread_start(void);

/* Waits to hear of a job from `sender`. True if it is maths. */
bool tt_thread_wait(tt_core sender);

/* True if the step's plan differs from the last. */
bool tt_thread_plan(tt_thread *thread, const tt_step *step);

/* For a thread whose configuration no longer is that of its plan. */
TT_INLINE void tt_thread_forget(tt_thread *thread) {
    thread->planned[0] = UINT32_MAX;
}

/* Stands at a step's first block. Returns what planning it does. */
bool tt_thread_begin(tt_thread *thread);
bool tt_thread_next(tt_thread *thread); /* False after the last block. */
void tt_thread_end(tt_core core);

tt_format tt_format_of(tt_dtype type); /* that keeps its bits */

void tt_tensix_drain(void);
void tt_tensix_configure(uint32_t word, uint32_t value); /* The unit that it belongs to must be idle. */

/* The next `length` instructions are not run but kept, for REPLAY(length), and for MOP to repeat up to 16 times. */
void tt_tensix_record(uint32_t length);

TT_INLINE void tt_tensix_set_gpr(uint32_t gpr, uint32_t value) {
    PUSH(SETDMAREG(gpr, 0, value & 0xffff));
    PUSH(SETDMAREG(gpr, 1, value >> 16));
}

/* GPR 0 is for this. The instruction after it must not depend on the word. */
#define TT_WRITE_CONFIG(word, value, until_idle)                                                                       \
    do {                                                                                                               \
        tt_tensix_set_gpr(0, value);                                                                                   \
        ISSUE(STALLWAIT(BLOCK_CONFIG, SCALAR_IDLE | (until_idle)));                                                    \
        PUSH(WRCFG(word, 0));                                                                                          \
    } while (0)

/* Strides count block floats as bytes. */
TT_INLINE uint32_t tt_format_bytes(tt_format format) {
    return format % 4 == 0 ? 4 : format % 4 == 1 ? 2 : 1;
}

#endif
