#include "hal/host_moves.h"

#include <string.h>

#include "hal/encode.h"
#include "hal/work.h"
#include "kernels/host/step.h"
#include "kernels/walk.h"

enum { TASK_BYTES = 256 << 10 };

/* One block of a move, or a stretch of the block's outermost loop. */
typedef struct tt_host_task {
    const tt_move *move;
    const tt_port *port;
    size_t array;
    tt_offsets at;
    uint32_t count; /* of that loop, or of the run if the step has no loops */
} task;

static tt_loop outermost(const tt_move *move) {
    const tt_step *step = tt_first_step(move);
    if (step->loop_count || step->kind == TT_TILES)
        return tt_step_loop(step, step->loop_count - 1U);
    return (tt_loop){step->size,
                     {0, move->from.banks ? tt_element_bytes(step->from_type) : 1},
                     {0, move->to.banks ? tt_element_bytes(step->to_type) : 1}};
}

tt_status tt_host_moves_add(tt_host_moves *moves, tt_arena *arena, const tt_port *port, tt_words list, size_t array) {
    TT_EACH_COMMAND (command, list) {
        const tt_move *move = (const tt_move *)command;
        const tt_loop loop = outermost(move);
        const uint64_t bytes = tt_step_bytes(tt_first_step(move));
        uint64_t share = moves->load->team ? tt_ceil_div(loop.count, tt_ceil_div(bytes, TASK_BYTES)) : loop.count;
        if (!tt_first_step(move)->loop_count)
            share = tt_round_up(share, TT_BUFFER_ALIGNMENT);
        for (uint32_t block = 0, blocks = tt_point_count(move->loops, move->loop_count); block < blocks; block++) {
            moves->bytes += bytes;
            for (uint64_t first = 0; first < loop.count; first += share) {
                task part = {move, port, array, tt_point_at(move->loops, move->loop_count, block),
                             (uint32_t)tt_min(share, loop.count - first)};
                tt_advance(&part.at, &loop, (uint32_t)first);
                TT_PUSH(arena, moves->tasks, part);
            }
        }
    }
    return TT_OK;
}

typedef struct run {
    const tt_host_moves *moves;
    const tt_array *arrays;
} run;

static tt_host_place place_of(const run *r, const task *t, tt_place place, tt_offset at, tt_dtype type) {
    const tt_array *array = &r->arrays[t->array];
    place.address += at.bytes;
    place.chunk += at.chunks;
    if (place.banks)
        return (tt_host_place){r->moves->load->memory.chips[t->port->chip], NULL, place, 1, type};
    return (tt_host_place){NULL, array->data, place, tt_element_bytes(array->dtype), array->dtype};
}

static void run_task(void *context, size_t index) {
    const run *r = context;
    const task *t = &r->moves->tasks.items[index];
    if (t->move->to.banks && r->arrays[t->array].unchanged)
        return;
    const tt_step *whole = tt_first_step(t->move);
    tt_step_draft part;
    memcpy(&part, whole, sizeof *whole + whole->loop_count * sizeof(tt_loop));
    if (whole->loop_count)
        part.step.loops[whole->loop_count - 1].count = t->count;
    else if (whole->kind != TT_TILES)
        part.step.size = t->count;
    const tt_host_place from = place_of(r, t, tt_move_from(t->move), t->at.from, whole->from_type);
    const tt_host_place to = place_of(r, t, tt_move_to(t->move), t->at.to, whole->to_type);
    const bool streaming = tt_bytes_stream(r->moves->bytes);
    tt_host_step(&part.step, &from, &to, streaming);
    if (streaming)
        tt_host_fence();
}

void tt_host_moves_run(const tt_host_moves *moves, const tt_array *arrays) {
    tt_team_run(moves->bytes > TASK_BYTES ? moves->load->team : NULL, run_task, &(run){moves, arrays},
                moves->tasks.count);
}
