#include "hal/host_moves.h"

#include <stdlib.h>
#include <string.h>

#include "hal/encode.h"
#include "hal/work.h"
#include "kernels/host/points.h"
#include "kernels/walk.h"

enum { TASK_BYTES = 256 << 10, SMALLEST_TASK = 4 << 10 };

/* One block of a move, or a stretch of the block's outermost loop. */
typedef struct tt_host_task {
    const tt_move *move;
    const tt_port *port;
    size_t array;
    tt_offsets at;
    uint32_t count; /* of that loop, or of the run if the step has no loops */
    double place;   /* its chip, and about how far through that chip's cores its bytes are used */
} task;

static tt_loop outermost(const tt_move *move) {
    const tt_step *step = tt_first_step(move);
    if (step->loop_count || step->kind == TT_TILES)
        return tt_step_loop(step, step->loop_count - 1U);
    return (tt_loop){step->size,
                     {0, move->from.banks ? tt_element_bytes(step->from_type) : 1},
                     {0, move->to.banks ? tt_element_bytes(step->to_type) : 1}};
}

/* `along` is how far through its move the task is. */
static double place_of_task(const tt_load *load, const task *t, double along) {
    const bool uploads = t->move->to.banks;
    const tt_place end = uploads ? tt_move_to(t->move) : tt_move_from(t->move);
    const tt_offset at = uploads ? t->at.to : t->at.from;
    const uint32_t node = end.nodes[tt_spot_of(&(tt_host_place){.place = end}, end.chunk + at.chunks, 0).bank];
    const tt_chip *chip = &load->program->machine.chips[t->port->chip];
    return t->port->chip +
           (t->port->sharded && tt_is_worker(node) ? (double)node / (chip->rows * TT_GRID_PITCH) : along);
}

/* As many for each thread, also of a block that is only a thin edge of every shard. */
static uint64_t count_tasks(const tt_load *load, uint64_t bytes) {
    const uint64_t even = tt_round_up(tt_ceil_div(bytes, TASK_BYTES), load->options.threads);
    return load->team ? tt_max(tt_min(even, bytes / SMALLEST_TASK), 1) : 1;
}

tt_status tt_host_moves_add(tt_host_moves *moves, tt_arena *arena, const tt_port *port, tt_words list, size_t array) {
    TT_EACH_COMMAND (command, list) {
        const tt_move *move = (const tt_move *)command;
        const tt_loop loop = outermost(move);
        const uint64_t bytes = tt_step_bytes(tt_first_step(move));
        const uint64_t unit = tt_first_step(move)->loop_count ? 1 : TT_BUFFER_ALIGNMENT;
        const uint64_t units = tt_ceil_div(loop.count, unit), tasks = tt_min(count_tasks(moves->load, bytes), units);
        for (uint32_t block = 0, blocks = tt_point_count(move->loops, move->loop_count); block < blocks; block++) {
            moves->bytes += bytes;
            for (uint64_t i = 0; i < tasks; i++) {
                const uint64_t first = units * i / tasks * unit,
                               end = tt_min(units * (i + 1) / tasks * unit, loop.count);
                task part = {move, port, array, tt_point_at(move->loops, move->loop_count, block),
                             (uint32_t)(end - first)};
                tt_advance(&part.at, &loop, (uint32_t)first);
                part.place = place_of_task(moves->load, &part, (block + (double)i / (double)tasks) / blocks);
                TT_PUSH(arena, moves->tasks, part);
            }
        }
    }
    return TT_OK;
}

static int by_place(const void *a, const void *b) {
    const double first = ((const task *)a)->place, second = ((const task *)b)->place;
    return (first > second) - (first < second);
}

void tt_host_moves_sort(tt_host_moves *moves) {
    if (moves->load->team && moves->tasks.count)
        qsort(moves->tasks.items, moves->tasks.count, sizeof(task), by_place);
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
