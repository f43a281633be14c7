/* Functions of one value on the SFPU. Each finds its argument in register TT_ARGUMENT. */
#ifndef TT_KERNELS_CHIP_FUNCTIONS_H
#define TT_KERNELS_CHIP_FUNCTIONS_H

#include "kernels/chip/sweep.h"
#include "kernels/number.h"

enum { TT_ARGUMENT = 0 };

typedef struct tt_function {
    void (*prepare)(tt_sfpu *sfpu); /* once for many values */
    void (*apply)(tt_sfpu *sfpu);
    uint8_t length; /* of what `apply` emits */
    uint8_t result; /* the register */
} tt_function;

/* For TT_RELU and the operations after it. */
extern const tt_function *const tt_sfpu_functions[TT_OPERATIONS];

/* The second is TT_ROUND, but for the low half of the result, which is not cleared. */
extern const tt_function tt_identity, tt_narrowing;

#endif
