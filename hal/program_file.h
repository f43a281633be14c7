/* Program files that are already in memory. tt_program_save and tt_program_load are in the public header. */
#ifndef TT_HAL_PROGRAM_FILE_H
#define TT_HAL_PROGRAM_FILE_H

#include "hal/program.h"

enum { TT_MOST_PROGRAM_BYTES = 1 << 30 };

/* Verifies what it reads. `origin` names the bytes in messages. */
tt_status tt_program_parse(const void *bytes, size_t size, const char *origin, tt_program **program);

/* Appends the bytes of the program's file to an empty text. */
tt_status tt_program_encode(const tt_program *program, tt_text *file);

#endif
