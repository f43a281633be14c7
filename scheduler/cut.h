/* Sharing a program's chips out among ranks. */
#ifndef TT_SCHEDULER_CUT_H
#define TT_SCHEDULER_CUT_H

#include "hal/ranks/share.h"

/* Gives the ranks nearly equal work, and within that, sends few bytes between them. Only as many ranks get work as
 * there are chips that have some. The program has been verified. */
tt_status tt_cut_program(const tt_program *program, uint32_t rank_count, tt_cut *cut);

#endif
