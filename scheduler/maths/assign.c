/* A task is done by the cores that hold one of its streams, if there are enough of them, or else spread evenly. */
#include "scheduler/maths/assign.h"

enum { SMALLEST_SHARE = 1400 }; /* in cycles */

typedef struct assigner {
    tt_work *work;
    const tt_vertex *leader;
    uint32_t chip;
    tt_trees trees; /* none for work whose result stays on the chip */
    uint32_t next_tree;
} assigner;

static tt_status give(const assigner *a, const tt_task *task, uint32_t node, const tt_route *route) {
    tt_job *job = NULL;
    TT_TRY(tt_work_open_job(a->work, a->chip, node, 0, &job));
    TT_TRY(tt_job_use_route(a->work, job, route));
    return tt_lower_task(a->work, job, route, task);
}

static tt_status give_to_next(assigner *a, const tt_task *task) {
    if (!a->trees.count)
        return give(a, task, tt_work_next_worker(a->work, a->leader, a->chip), NULL);
    const tt_tree *tree = &a->trees.items[a->next_tree++ % a->trees.count];
    TT_EACH (route, *tree)
        TT_TRY(give(a, task, (*route)->gateway, *route));
    return TT_OK;
}

/* A matmul's longest loop is cut, which keeps its parts square, and otherwise the outermost, which keeps runs long. */
static uint64_t merit_of_cut(const tt_task *task, uint32_t loop) {
    return task->math.reduction == TT_MATMUL ? task->loops[loop].count : tt_result_stride(&task->loops[loop]);
}

static tt_status split(assigner *a, const tt_task *task, uint64_t parts) {
    if (parts < 2 || task->rank == task->reduce_rank)
        return give_to_next(a, task);
    uint32_t loop = task->rank - 1;
    for (uint32_t i = task->reduce_rank; i < task->rank; i++)
        if (merit_of_cut(task, i) > merit_of_cut(task, loop))
            loop = i;
    const uint64_t count = task->loops[loop].count, cuts = tt_min(parts, count);
    for (uint64_t i = 0; i < cuts; i++) {
        tt_task part;
        tt_task_cut(&part, task, loop, (uint32_t)(count * i / cuts),
                    (uint32_t)(count * (i + 1) / cuts - count * i / cuts));
        TT_TRY(split(a, &part, parts / cuts));
    }
    return TT_OK;
}

static tt_status give_to_owners(assigner *a, const tt_task *task, uint32_t stream) {
    for (uint32_t loop = task->reduce_rank; loop < task->rank; loop++) {
        if (!task->loops[loop].strides[stream].chunks)
            continue;
        for (uint32_t i = 0; i < task->loops[loop].count; i++) {
            tt_task part;
            tt_task_cut(&part, task, loop, i, 1);
            TT_TRY(give_to_owners(a, &part, stream));
        }
        return TT_OK;
    }
    const tt_storage *storage = tt_storage_of(task->vertices[stream]);
    const uint32_t owner = storage->nodes[task->starts[stream].chunks % storage->banks];
    return tt_may_work(a->leader, owner) ? give(a, task, owner, NULL) : give_to_next(a, task);
}

static uint64_t chunks_touched(const tt_task *task, uint32_t stream) {
    uint64_t chunks = 1;
    for (uint32_t i = task->reduce_rank; i < task->rank; i++)
        chunks *= task->loops[i].strides[stream].chunks ? task->loops[i].count : 1;
    return chunks;
}

/* The stream on the most cores; of those, one that is reduced, or else the result. TT_NONE if they are too few for the
 * pass's `total` cycles, or those that the task touches are too few for its own. */
static uint32_t owning_stream(const tt_task *task, uint64_t total, uint64_t share) {
    uint32_t best = TT_NONE, most = 0;
    TT_EACH_STREAM (s, task) {
        const tt_storage *storage = tt_storage_of(task->vertices[s]);
        bool whole = tt_has_owners(storage) && !task->math.streams[s].repeats;
        for (uint32_t i = 0; i < task->reduce_rank; i++)
            whole &= !task->loops[i].strides[s].chunks;
        if (whole && s != TT_MATH_RESULT && task->vertices[s]->resident)
            return s;
        whole &= 2 * chunks_touched(task, s) >= tt_task_cycles(task) / share;
        if (whole && (storage->banks > most || (storage->banks == most && !task->math.reduction))) {
            best = s;
            most = storage->banks;
        }
    }
    return 2 * (uint64_t)most >= total / share ? best : TT_NONE;
}

static tt_status assign(assigner *a, const tt_task *task, uint64_t total) {
    tt_bits others = a->leader->round.chips;
    const uint64_t share = tt_max(tt_ceil_div(total, tt_worker_count(a->work->plan, a->leader)), SMALLEST_SHARE);
    if (tt_bits_has(&others, a->chip)) {
        const uint32_t stream = owning_stream(task, total, share);
        TT_TRY(stream == TT_NONE ? split(a, task, tt_ceil_div(tt_task_cycles(task), share))
                                 : give_to_owners(a, task, stream));
        tt_bits_remove(&others, a->chip);
    }
    if (!tt_bits_count(&others))
        return TT_OK;
    const uint64_t bytes =
        tt_task_tiles(task, 0, task->rank) * tt_tile_bytes(a->leader->tensor.type.dtype, TT_TILE * TT_TILE);
    TT_TRY(tt_fabric_route(a->work->fabric, a->chip, &others, bytes, a->leader->round.links, &a->trees));
    return split(a, task, a->trees.count);
}

tt_status tt_assign_tasks(tt_work *work, const tt_vertex *leader, const tt_tasks *tasks) {
    uint64_t total = 0;
    TT_EACH (task, *tasks)
        total += tt_task_cycles(*task);
    TT_EACH (task, *tasks)
        TT_TRY(assign(&(assigner){work, leader, (*task)->vertices[0]->tensor.chip}, *task, total));
    return TT_OK;
}
