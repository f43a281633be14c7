/* Functions of one value on the SFPU. Each finds its argument in register TT_ARGUMENT. */
#ifndef TT_KERNELS_CHIP_FUNCTIONS_H
#define TT_KERNELS_CHIP_FUNCTIONS_H

#include "kernels/chip/dst.h"
#include "kernels/number.h"

enum { TT_ARGUMENT = 0, TT_SCALE_REGISTER = 7 };

typedef struct tt_function {
    const uint32_t *words; /* the first `setup` are only needed once for many values */
    uint8_t setup, count;
    uint8_t result; /* the register */
} tt_function;

/* For TT_RELU and the operations after it. TT_SCALE takes its factor from TT_SCALE_REGISTER. */
tt_function tt_function_of(tt_operation operation);

/* TT_ROUND, but for the low half of the result, which is not cleared. */
tt_function tt_narrowing(void);

#endif
