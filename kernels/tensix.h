/* Which tile steps the Tensix coprocessor can do. The scheduler, the verifier and the firmware all go by this. */
#ifndef TT_KERNELS_TENSIX_H
#define TT_KERNELS_TENSIX_H

#include "kernels/command.h"

/* Sets block_rt and block_ct of a TT_TILES step to the best block, or to 0 if the core has to do the work.
 * `aligned`: both ends start on a multiple of 16 bytes in every block. */
void tt_tensix_choose_block(tt_step *step, bool aligned);

/* Whether the coprocessor can do the step with the block that it has. */
bool tt_tensix_can(const tt_step *step, bool aligned);

#endif
