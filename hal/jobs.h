/* A program's passes as people count them: those that differ only in their chip, or in which part of a tensor they
 * take, are one job. */
#ifndef TT_HAL_JOBS_H
#define TT_HAL_JOBS_H

#include "base/map.h"
#include "hal/program.h"

typedef struct tt_job {
    const tt_pass *pass; /* the first */
    tt_bits chips;       /* that its results lie on */
    uint32_t copies;     /* of a result, on all chips together */
} tt_job;

typedef struct tt_jobs {
    TT_VECTOR(tt_job) list; /* in the order of their first passes */
    uint32_t *of_pass;
} tt_jobs;

/* The program has been verified. */
tt_status tt_jobs_find(const tt_program *program, tt_arena *arena, tt_jobs *jobs);

/* TT_NONE for a command that is neither a move nor a compute. */
uint32_t tt_command_pass(const tt_command *command);

/* tt_map_intern with a text as the key. Empties the text, also on failure. */
tt_status tt_intern_text(tt_map *map, tt_arena *arena, tt_text *key, uint32_t *value);

#endif
