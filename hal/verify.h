#ifndef TT_HAL_VERIFY_H
#define TT_HAL_VERIFY_H

#include "hal/program.h"

/* Refuses, as TT_INVALID, a program that is malformed, breaks a rule of the chip, touches memory outside its buffers,
 * can deadlock, or can read or reuse a buffer too early. It trusts only the machine, and that the program's vectors
 * and strings are as long as they say. All else that takes a program relies on it. */
tt_status tt_verify(const tt_program *program);

#endif
