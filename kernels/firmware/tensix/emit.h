/* What kernels/chip/sweep.h asks of TRISC 1. */
#ifndef TT_KERNELS_FIRMWARE_TENSIX_EMIT_H
#define TT_KERNELS_FIRMWARE_TENSIX_EMIT_H

#include "kernels/firmware/tensix/thread.h"

#define TT_EMIT(sfpu, instruction) ((void)(sfpu), PUSH(instruction))
#define TT_EMIT_CONSTANT(sfpu, instruction)                                                                            \
    do {                                                                                                               \
        (void)(sfpu);                                                                                                  \
        ISSUE(instruction);                                                                                            \
    } while (0)
#define TT_UNROLL _Pragma("clang loop unroll(full)")
#define TT_CLAIM() ISSUE(SEMWAIT(TT_RESULT_FULL, WHILE_FULL))

TT_INLINE void TT_RELEASE(uint32_t tray) {
    ISSUE(STALLWAIT(BLOCK_ALL, SFPU_IDLE));
    PUSH(SEMGET(TT_TRAY_FULL + tray));
}

#endif
