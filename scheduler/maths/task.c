#include "scheduler/maths/task.h"

#include <string.h>

size_t tt_task_bytes(const tt_task *task) {
    return offsetof(tt_task, loops) + task->rank * sizeof(tt_task_loop);
}

void tt_task_copy(tt_task *to, const tt_task *from) {
    memcpy(to, from, tt_task_bytes(from));
}

void tt_task_drop_loop(tt_task *task, uint32_t loop) {
    task->rank--;
    memmove(task->loops + loop, task->loops + loop + 1, (task->rank - loop) * sizeof(tt_task_loop));
}

void tt_task_cut(tt_task *part, const tt_task *task, uint32_t loop, uint32_t first, uint32_t count) {
    tt_task_copy(part, task);
    TT_EACH_STREAM (s, task) {
        part->starts[s].chunks += first * task->loops[loop].strides[s].chunks;
        part->starts[s].bytes += first * task->loops[loop].strides[s].bytes;
    }
    part->loops[loop].count = count;
    if (count == 1)
        tt_task_drop_loop(part, loop);
}

static bool continues(const tt_task *task, const tt_task_loop *inner, const tt_task_loop *outer) {
    bool all = true;
    TT_EACH_STREAM (s, task)
        all &= tt_stride_follows(inner->strides[s], inner->count, outer->strides[s]);
    return all;
}

void tt_task_merge(tt_task *task) {
    for (uint32_t a = task->reduce_rank; a < task->rank; a++) {
        for (uint32_t b = task->reduce_rank; b < task->rank; b++) {
            if (a != b && continues(task, &task->loops[a], &task->loops[b])) {
                task->loops[a].count *= task->loops[b].count;
                tt_task_drop_loop(task, b);
                tt_task_merge(task);
                return;
            }
        }
    }
}

uint64_t tt_task_tiles(const tt_task *task, uint32_t first_loop, uint32_t end_loop) {
    uint64_t tiles = 1;
    for (uint32_t i = first_loop; i < end_loop; i++)
        tiles *= task->loops[i].count;
    return tiles;
}

uint64_t tt_task_cycles(const tt_task *task) {
    enum { TILE = 100, STEP = 200, FUNCTION = 2000 };
    uint64_t each = TILE * (1 + (task->math.reduction ? tt_task_tiles(task, 0, task->reduce_rank) : 0));
    for (uint32_t i = 0; i < task->math.instruction_count; i++) {
        const uint32_t operation = task->math.instructions[i].operation;
        each += operation == TT_SILU || operation == TT_GELU || operation == TT_EXP ? FUNCTION : STEP;
    }
    return each * tt_task_tiles(task, task->reduce_rank, task->rank);
}
