/* The parts of the verifier, in the order in which they run. Each relies on those before it. */
#ifndef TT_HAL_VERIFY_CHECKS_H
#define TT_HAL_VERIFY_CHECKS_H

#include "hal/routes.h"
#include "kernels/math.h"

#define TT_REQUIRE(condition, ...)                                                                                     \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return tt_error(TT_INVALID, __VA_ARGS__);                                                                  \
    } while (0)

/* Queues, tables and outlets agree with each other, and queues cannot wait for each other in a circle. */
tt_status tt_verify_fabric(const tt_program *program, tt_arena *scratch);

/* Each command is well formed, keeps the chip's rules and stays within its buffers. */
tt_status tt_verify_lane(const tt_program *program, const tt_lane_program *lane);
tt_status tt_verify_ports(const tt_program *program, bool inputs);

/* Every wait ends, every read follows the writes that it needs, and no buffer is reused early. */
tt_status tt_verify_order(const tt_program *program, tt_arena *scratch);

/* Whoever does a move: a lane, or the host for a port. */
typedef struct tt_mover {
    const tt_program *program;
    const tt_lane_program *lane;
    const tt_port *port;
    bool upload;
    uint64_t array_units; /* the size of the host's array */
} tt_mover;

/* The command is as long as it says. */
tt_status tt_verify_move(const tt_mover *mover, const tt_move *move);
tt_status tt_verify_compute(const tt_mover *mover, const tt_compute *compute);

/* A feed of a compute, which is as long as it says. `use` is a step of tiles that touches, on both its sides, what the
 * maths touches of the stream. */
tt_status tt_verify_feed(const tt_mover *mover, const tt_move *feed, const tt_step *use, bool result);

tt_status tt_verify_rectangle(uint32_t first, uint32_t last);

/* `buffer` exists on these chips and nodes, and holds the addresses from `begin` to `end`. */
tt_status tt_verify_range(const tt_program *program, uint32_t buffer, const tt_bits *chips, const tt_bits *nodes,
                          uint64_t begin, uint64_t end);

#endif
