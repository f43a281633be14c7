/* From a task to compute commands. A stream in the lane's own L1 is used where it lies. The others share the stage, and
 * the block is the largest for which they all fit there. */
#include "scheduler/maths/assign.h"

typedef struct lowerer {
    tt_work *work;
    tt_job *job;
    const tt_route *route;
    tt_task task; /* with strides that stay in one bank as bytes */
    tt_compute_draft draft;
    bool staged[TT_MATH_STREAMS];
    uint32_t counts[TT_MOST_AXES];                /* of each loop, in a block */
    uint32_t near[TT_MATH_STREAMS][TT_MOST_AXES]; /* strides in the stage; the one after the loops' is the pitch */
} lowerer;

static bool is_rows(const tt_task *task, uint32_t s) {
    return task->math.streams[s].form == TT_ROWS;
}

static uint32_t rows_of(const tt_task *task, uint32_t s) {
    return is_rows(task, s) && !(task->math.streams[s].repeats & TT_REPEAT_ROW) ? task->math.rows : 1;
}

/* The bytes in a row at one point: those that hold values, or with `lines` those that the coprocessor touches. */
static uint32_t unit_of(const tt_task *task, uint32_t s, bool lines) {
    const tt_stream *stream = &task->math.streams[s];
    if (!is_rows(task, s))
        return tt_tile_bytes(stream->type, TT_TILE * TT_TILE);
    const uint32_t columns = stream->repeats & TT_REPEAT_COLUMN ? 1 : task->math.columns;
    return (uint32_t)tt_round_up(columns, lines ? TT_FACE : 1) * tt_element_bytes(stream->type);
}

static tt_end *far_end(lowerer *l, uint32_t s) {
    return s == TT_MATH_RESULT ? &l->draft.feeds[s].to : &l->draft.feeds[s].from;
}

static void find_end(lowerer *l, uint32_t s) {
    tt_task *task = &l->task;
    const tt_storage *storage = tt_storage_of(task->vertices[s]);
    tt_move_draft *feed = &l->draft.feeds[s];
    bool wanders = rows_of(task, s) > 1 && tt_stride_settle(&task->pitches[s], storage);
    uint64_t reach = unit_of(task, s, true) + (uint64_t)(rows_of(task, s) - 1) * task->pitches[s].bytes;
    for (uint32_t i = 0; i < task->rank; i++) {
        wanders |= tt_stride_settle(&task->loops[i].strides[s], storage);
        reach += (uint64_t)(task->loops[i].count - 1) * task->loops[i].strides[s].bytes;
    }
    feed->pass = l->draft.pass;
    feed->from = feed->to = (tt_end){TT_NO_BUFFER};
    const uint8_t **nodes = s == TT_MATH_RESULT ? &feed->to_nodes : &feed->from_nodes;
    tt_end *end = far_end(l, s);
    *end = tt_end_at(storage, task->starts[s], wanders, nodes);
    /* The packer writes whole faces' widths, and the unpacker reads them. */
    const bool spills = s == TT_MATH_RESULT ? l->route || unit_of(task, s, true) != unit_of(task, s, false)
                                            : end->address + reach > storage->address + storage->bytes;
    l->staged[s] = wanders || **nodes != l->job->lane->node || spills;
    if (!l->staged[s])
        end->banks = 0;
}

/* ---- The block ---- */

/* A block's loops in one stream, the rows of a tile among them, in the order of their strides. Each one's `to.chunks`
 * says which it is. */
static uint32_t far_loops(const lowerer *l, uint32_t s, tt_loop *loops) {
    const tt_task *task = &l->task;
    uint32_t count = 0;
    for (uint32_t i = 0; i <= task->rank; i++) {
        const tt_loop loop = i < task->rank ? (tt_loop){l->counts[i], task->loops[i].strides[s], {i}}
                                            : (tt_loop){rows_of(task, s), task->pitches[s], {i}};
        if (loop.count > 1 && (loop.from.chunks || loop.from.bytes))
            loops[count++] = loop;
    }
    tt_loops_sort(loops, count, TT_SOURCE);
    return count;
}

/* What goes between a stream's far end and the stage: runs, in loops from there to here. */
typedef struct transfer {
    uint64_t run, bytes; /* of one run, and in the stage */
    uint32_t count;
    tt_loop loops[TT_MOST_AXES + 1];
} transfer;

/* How many of a loop's strides make up `stride`, if that leaves no gap after the loop; otherwise 0. */
static uint64_t steps_within(const tt_loop *loop, tt_offset stride) {
    const uint64_t steps = loop->from.chunks ? stride.chunks / loop->from.chunks : stride.bytes / loop->from.bytes;
    return steps <= loop->count && tt_stride_follows(loop->from, steps, stride) ? steps : 0;
}

/* Returns the loop's stride in the stage. Where an operand's windows overlap, they do so there too. */
static uint64_t add_loop(transfer *t, const tt_loop *loop, bool reads, uint32_t alignment) {
    tt_loop *last = t->count ? &t->loops[t->count - 1] : NULL;
    if (reads && !last && !loop->from.chunks && loop->from.bytes <= t->bytes) {
        t->run += (uint64_t)(loop->count - 1) * loop->from.bytes;
        return loop->from.bytes;
    }
    const uint64_t steps = reads && last ? steps_within(last, loop->from) : 0;
    if (steps) {
        last->count += (uint32_t)((loop->count - 1) * steps);
        return steps * last->to.bytes;
    }
    const uint64_t stride = t->bytes + (loop->from.bytes - t->bytes) % alignment;
    t->loops[t->count++] = (tt_loop){loop->count, loop->from, {0, (uint32_t)stride}};
    return stride;
}

/* Sets a staged stream's strides, and returns the size of its halves. */
static uint64_t lay_out(lowerer *l, uint32_t s, transfer *t) {
    const bool dram = s != TT_MATH_RESULT && tt_storage_of(l->task.vertices[s])->config.buffer_type == TT_DRAM;
    const uint32_t alignment = dram ? l->work->plan->machine->arch->dram_alignment : TT_NOC_ALIGNMENT;
    tt_loop loops[TT_MOST_AXES + 1];
    t->run = unit_of(&l->task, s, false);
    t->bytes = unit_of(&l->task, s, true);
    t->count = 0;
    for (uint32_t i = 0; i <= l->task.rank; i++)
        l->near[s][i] = 0;
    for (uint32_t i = 0, count = far_loops(l, s, loops); i < count && t->bytes < UINT32_MAX; i++) {
        const uint64_t stride = add_loop(t, &loops[i], s != TT_MATH_RESULT, alignment);
        l->near[s][loops[i].to.chunks] = (uint32_t)stride;
        t->bytes += (loops[i].count - 1) * stride;
    }
    return tt_round_up(t->bytes + TT_BUFFER_ALIGNMENT - 1, TT_BUFFER_ALIGNMENT);
}

/* A matmul keeps its two loops over the result's matrix, whether or not it uses them. */
static uint32_t reserved_slot(const tt_task *task, uint32_t loop) {
    const tt_offset *strides = task->loops[loop].strides;
    for (uint32_t s = 0; s < 2 && task->math.reduction == TT_MATMUL && loop >= task->reduce_rank; s++)
        if (!strides[s].chunks && !strides[s].bytes)
            return s ? TT_DOWN_LOOP : TT_ACROSS_LOOP;
    return TT_NONE;
}

/* Which of the maths' loops each loop of the block is. False if there are too many. */
static bool find_slots(const lowerer *l, uint32_t *slots) {
    const tt_task *task = &l->task;
    uint32_t taken = 0, next[] = {0, task->math.reduction == TT_MATMUL ? TT_DOWN_LOOP + 1 : TT_REDUCE_LOOPS};
    for (uint32_t i = 0; i < task->rank; i++) {
        slots[i] = l->counts[i] > 1 ? reserved_slot(task, i) : TT_NONE;
        if (l->counts[i] > 1 && (slots[i] == TT_NONE || taken >> slots[i] & 1))
            slots[i] = next[i >= task->reduce_rank]++;
        if (slots[i] != TT_NONE)
            taken |= 1U << slots[i] % 32;
    }
    return next[0] <= TT_REDUCE_LOOPS && next[1] <= TT_MATH_LOOPS;
}

static bool fits(lowerer *l) {
    const tt_task *task = &l->task;
    uint32_t slots[TT_MOST_AXES], loops = 0;
    uint64_t bytes = 0, tiles = 1;
    l->draft.parts = 1;
    for (uint32_t i = 0; i < task->rank; i++) {
        loops += l->counts[i] > 1;
        if (i < task->reduce_rank)
            l->draft.parts *= task->loops[i].count / l->counts[i];
        else
            tiles *= l->counts[i];
    }
    TT_EACH_STREAM (s, task) {
        transfer t;
        const uint64_t half = l->staged[s] ? lay_out(l, s, &t) : 0;
        l->draft.feeds[s].half_bytes = (uint32_t)half;
        bytes += 2 * half;
    }
    bytes += l->draft.parts > 1 ? tiles * TT_CARRY_TILE_BYTES : 0;
    return loops < TT_MOST_LOOPS && find_slots(l, slots) &&
           bytes <= 2ULL * (TT_MOST_STEPS - 1) * l->work->plan->half_bytes[0];
}

/* Up to `most`. The parts of a reduction must be equal. */
static void grow(lowerer *l, uint32_t loop, uint32_t most) {
    const uint32_t total = l->task.loops[loop].count;
    uint32_t good = l->counts[loop];
    for (uint32_t bad = (uint32_t)tt_min(total, most) + 1; good + 1 < bad;) {
        l->counts[loop] = (uint32_t)tt_min(2ULL * good, good + (bad - good) / 2);
        *(fits(l) ? &good : &bad) = l->counts[loop];
    }
    uint32_t even = good;
    while (even > 1 && total % even && (loop < l->task.reduce_rank || 4 * even > 3 * good))
        even--;
    l->counts[loop] = even > 1 && total % even ? good : even;
}

/* In a matmul a few result tiles share each operand tile; then the reduction is made long, and then the rest. */
static bool choose_block(lowerer *l) {
    enum { FIRST_TILES = 2 };
    const tt_task *task = &l->task;
    for (uint32_t i = 0; i < task->rank; i++)
        l->counts[i] = task->loops[i].count;
    if (fits(l))
        return true;
    for (uint32_t i = 0; i < task->rank; i++)
        l->counts[i] = 1;
    if (!fits(l))
        return false;
    uint32_t seeded = 0;
    for (uint32_t i = task->reduce_rank; i < task->rank && seeded < 2; i++) {
        if (reserved_slot(task, i) != TT_NONE) {
            grow(l, i, FIRST_TILES);
            seeded++;
        }
    }
    for (uint32_t i = 0; i < task->rank; i++)
        grow(l, i, UINT32_MAX - 1);
    return fits(l);
}

/* ---- The command ---- */

static void add_transfer(lowerer *l, uint32_t s) {
    tt_move_draft *feed = &l->draft.feeds[s];
    transfer t;
    lay_out(l, s, &t);
    tt_loop *loops = t.loops;
    for (uint32_t i = 0; i < t.count && s == TT_MATH_RESULT; i++)
        loops[i] = (tt_loop){loops[i].count, loops[i].to, loops[i].from};
    const uint32_t count = tt_loops_merge(loops, t.count), run = (uint32_t)t.run;
    const bool runs =
        count && !loops->from.chunks && !loops->to.chunks && loops->from.bytes == run && loops->to.bytes == run;
    tt_step *step = &feed->steps[feed->step_count++].step;
    *step = (tt_step){.kind = s != TT_MATH_RESULT ? TT_READ
                              : l->route          ? TT_SEND
                                                  : TT_WRITE,
                      .loop_count = (uint8_t)(count - runs),
                      .from_type = TT_UINT8,
                      .to_type = TT_UINT8,
                      .size = runs ? run * loops->count : run,
                      .value = s == TT_MATH_RESULT && l->route ? l->route->label : 0};
    for (uint32_t i = runs; i < count; i++)
        step->loops[i - runs] = loops[i];
}

static void add_stream(lowerer *l, uint32_t s, const uint32_t *slots) {
    const tt_task *task = &l->task;
    tt_stream *stream = &l->draft.math.streams[s];
    tt_move_draft *feed = &l->draft.feeds[s];
    if (is_rows(task, s))
        stream->pitch = rows_of(task, s) == 1 ? unit_of(task, s, true)
                        : l->staged[s]        ? l->near[s][task->rank]
                                              : task->pitches[s].bytes;
    for (uint32_t i = 0; i < task->rank; i++) {
        const tt_offset far = task->loops[i].strides[s], block = {far.chunks * l->counts[i], far.bytes * l->counts[i]};
        const uint32_t blocks = task->loops[i].count / l->counts[i];
        if (slots[i] != TT_NONE)
            stream->strides[slots[i]] = l->staged[s] ? l->near[s][i] : far.bytes;
        if (blocks > 1 && (s != TT_MATH_RESULT || i >= task->reduce_rank))
            feed->loops[feed->loop_count++] =
                s == TT_MATH_RESULT ? (tt_loop){blocks, .to = block} : (tt_loop){blocks, .from = block};
    }
    if (l->staged[s])
        add_transfer(l, s);
}

static tt_status emit(lowerer *l) {
    uint32_t slots[TT_MOST_AXES];
    find_slots(l, slots);
    l->draft.math = l->task.math;
    for (uint32_t i = 0; i < TT_MATH_LOOPS; i++)
        l->draft.math.counts[i] = 1;
    for (uint32_t i = 0; i < l->task.rank; i++)
        if (slots[i] != TT_NONE)
            l->draft.math.counts[slots[i]] = l->counts[i];
    TT_EACH_STREAM (s, &l->task)
        add_stream(l, s, slots);
    return tt_encode_compute(l->work->arena, &l->job->moves, &l->draft);
}

static void tidy(tt_task *task) {
    tt_task_merge(task);
    for (uint32_t i = task->reduce_rank + 1; i < task->rank; i++) {
        for (tt_task_loop *at = &task->loops[i];
             at > &task->loops[task->reduce_rank] && tt_result_stride(at - 1) > tt_result_stride(at); at--) {
            const tt_task_loop loop = *at;
            *at = at[-1];
            at[-1] = loop;
        }
    }
}

static tt_status lower_halves(const lowerer *l, const tt_task *task, uint32_t loop, uint32_t at) {
    tt_task part;
    tt_task_cut(&part, task, loop, 0, at);
    TT_TRY(tt_lower_task(l->work, l->job, l->route, &part));
    tt_task_cut(&part, task, loop, at, task->loops[loop].count - at);
    return tt_lower_task(l->work, l->job, l->route, &part);
}

tt_status tt_lower_task(tt_work *work, tt_job *job, const tt_route *route, const tt_task *task) {
    tt_task whole;
    tt_task_copy(&whole, task);
    tidy(&whole);
    lowerer l = {work, job, route, .draft.pass = task->vertices[TT_MATH_RESULT]->round.birth - 1};
    if (whole.rank > TT_MOST_OUTER_LOOPS)
        return lower_halves(&l, &whole, whole.rank - 1, whole.loops[whole.rank - 1].count / 2);
    tt_task_copy(&l.task, &whole);
    TT_EACH_STREAM (s, task)
        find_end(&l, s);
    if (!choose_block(&l))
        return tt_error(TT_NO_ROOM, "pinned tensors leave too little L1 for a tile of each of its operands");
    for (uint32_t i = whole.rank; i-- > whole.reduce_rank;)
        if (whole.loops[i].count % l.counts[i])
            return lower_halves(&l, &whole, i, whole.loops[i].count / l.counts[i] * l.counts[i]);
    return emit(&l);
}
