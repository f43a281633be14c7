#include "hal/work.h"

#include "hal/access.h"
#include "kernels/walk.h"

enum { COMMAND_WORK = 256, TILE_MATH_WORK = 4096 };

uint64_t tt_point_bytes(const tt_step *step) {
    if (step->kind == TT_TILES)
        return tt_tile_bytes(step->to_type, step->tiles.height * step->tiles.width);
    return (uint64_t)step->size *
           (step->kind == TT_COPY || step->kind == TT_FILL ? tt_element_bytes(step->to_type) : 1);
}

uint64_t tt_step_bytes(const tt_step *step) {
    return tt_point_count(step->loops, step->loop_count) * tt_point_bytes(step);
}

static double block_count(const tt_move *move) {
    return tt_point_count(move->loops, move->loop_count);
}

static double move_work(const tt_move *move) {
    double bytes = 0;
    const tt_step *step = tt_first_step(move);
    for (uint32_t i = 0; i < move->step_count; i++, step = tt_next_step(step))
        bytes += (double)tt_step_bytes(step);
    return bytes * block_count(move);
}

static double compute_work(const tt_compute *compute) {
    const tt_move *feed = tt_first_feed(compute);
    double work = TILE_MATH_WORK * block_count(feed);
    for (uint32_t i = 0; i < TT_MATH_LOOPS; i++)
        work *= compute->math.counts[i];
    for (uint32_t i = 0; i <= compute->math.operand_count; i++, feed = tt_next_feed(feed))
        work += move_work(feed);
    return work;
}

double tt_commands_work(tt_words commands) {
    double work = 0;
    TT_EACH_COMMAND (command, commands) {
        work += COMMAND_WORK;
        if (command->opcode == TT_MOVE)
            work += move_work((const tt_move *)command);
        else if (command->opcode == TT_COMPUTE)
            work += compute_work((const tt_compute *)command);
    }
    return work;
}

tt_sent tt_command_traffic(const tt_command *command) {
    if (command->opcode == TT_POST) {
        const tt_packet *packet = &((const tt_post *)command)->packet;
        return (tt_sent){TT_PACKET_HEADER + packet->payload_size, packet->route};
    }
    const tt_move *move = tt_last_move(command);
    const tt_step *step = move ? tt_first_step(move) : NULL;
    for (uint32_t i = 0; move && i < move->step_count; i++, step = tt_next_step(step))
        if (step->kind == TT_SEND)
            return (tt_sent){(double)tt_step_bytes(step) * block_count(move), step->value};
    return (tt_sent){0};
}
