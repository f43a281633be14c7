/* How much commands give the host to do, for sharing a program out among threads and ranks. No loop is unrolled. */
#ifndef TT_HAL_WORK_H
#define TT_HAL_WORK_H

#include "hal/program.h"

/* The bytes that a step writes at one point of its loops, and for one block. */
uint64_t tt_point_bytes(const tt_step *step);
uint64_t tt_step_bytes(const tt_step *step);

/* These are rough, and count in the time that copying a byte takes. */
double tt_commands_work(tt_words commands);

/* What a command puts on the fabric: bytes, and a route. No bytes if it sends nothing. */
typedef struct tt_sent {
    double bytes;
    uint32_t route;
} tt_sent;
tt_sent tt_command_traffic(const tt_command *command);

#endif
