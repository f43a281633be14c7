/* The parts of the inputs that some chips take. A rank's array for an input holds these alone, one after another. */
#ifndef TT_HAL_RANKS_PARTS_H
#define TT_HAL_RANKS_PARTS_H

#include "hal/program.h"

typedef struct tt_parts {
    TT_VECTOR(struct tt_part) list;
    size_t count; /* of elements */
} tt_parts;

/* Leaves a shallow copy of a verified program with only the inputs' ports on `chips`, and makes them read such arrays.
 * `*parts` has an entry for each input. */
tt_status tt_parts_find(tt_program *program, const tt_bits *chips, tt_arena *arena, tt_parts **parts);

/* `count` elements of the tensor from `first` belong in the array from `at`. A failure ends the visit. */
typedef tt_status (*tt_stretch_visitor)(void *context, size_t first, size_t count, size_t at);
tt_status tt_parts_visit(const tt_parts *parts, tt_stretch_visitor visit, void *context);

#endif
