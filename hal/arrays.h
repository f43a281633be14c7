#ifndef TT_HAL_ARRAYS_H
#define TT_HAL_ARRAYS_H

#include "hal/program.h"

/* Fails unless each of the caller's arrays has the size of its tensor, and a type and alignment that can hold it.
 * `outputs` may be NULL. */
tt_status tt_check_arrays(const tt_program *program, const tt_array *inputs, const tt_array *outputs);

#endif
