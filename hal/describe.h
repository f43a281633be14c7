/* The parts of tt_program_describe. They take a verified program. */
#ifndef TT_HAL_DESCRIBE_H
#define TT_HAL_DESCRIBE_H

#include "hal/jobs.h"

static inline bool tt_buffer_in_dram(const tt_buffer *buffer) {
    return tt_is_dram(tt_bits_next(&buffer->nodes, 0));
}

/* The highest address in use in any core's L1, or in any bank of DRAM. */
uint64_t tt_peak_memory(const tt_program *program, bool dram);

/* Members of a set in runs: "chips 0-3, 6"; "cores (0, 0)-(7, 3), (0, 4)"; "DRAM banks 0-11". */
void tt_print_chips(tt_text *text, const tt_bits *chips);
void tt_print_nodes(tt_text *text, const tt_bits *nodes);

void tt_print_summary(tt_text *text, const tt_program *program, const tt_jobs *jobs, size_t most_listed);
void tt_print_commands(tt_text *text, const tt_program *program, const tt_words *list);

#endif
