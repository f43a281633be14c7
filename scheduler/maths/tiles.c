#include "scheduler/maths/tiles.h"

enum { DOWN, ACROSS, DIRECTIONS };

typedef struct finder {
    tt_region *region;
    const tt_expression *expression;
    tt_tasks *tasks;
    tt_task task;
    bool found[DIRECTIONS];        /* whether a tile has more than one row, or column, */
    tt_task_loop axes[DIRECTIONS]; /* and the loop over them */
    uint32_t moved[DIRECTIONS];    /* a bit for each stream in tiles that has that loop within them */
} finder;

static const tt_type *type_of(const tt_task *task, uint32_t stream) {
    return &task->vertices[stream]->tensor.type;
}

static bool is_zero(tt_offset offset) {
    return !offset.chunks && !offset.bytes;
}

static tt_offset offset_in(const uint32_t *coordinates, uint32_t stream) {
    const uint32_t *own = coordinates + tt_stream_coordinate(stream);
    return (tt_offset){own[TT_CHUNK], own[TT_BYTE]};
}

static bool describe_streams(tt_task *task, const tt_nest *nest) {
    TT_EACH_STREAM (s, task) {
        const tt_type *type = type_of(task, s);
        const uint32_t *start = nest->start + tt_stream_coordinate(s);
        task->math.streams[s] = (tt_stream){(uint8_t)type->dtype, tt_is_tiled(type) ? TT_FACES : TT_ROWS};
        task->starts[s] = offset_in(nest->start, s);
        if (!tt_is_float(type->dtype) || start[TT_TILE_ROW] || start[TT_TILE_COLUMN] ||
            (tt_is_tiled(type) && (type->tile_height != TT_TILE || type->tile_width != TT_TILE || type->transposed)))
            return false;
    }
    return true;
}

static uint64_t place_step(const tt_axis *axis) {
    return (uint64_t)axis->step[TT_REDUCED + 1] << 32 | axis->step[TT_REDUCED];
}

/* An axis either lies within the tiles of some streams, along one direction, or becomes a loop of the task. */
static bool take_axis(finder *f, const tt_axis *axis) {
    tt_task *task = &f->task;
    tt_task_loop loop = {axis->count};
    uint32_t moved[DIRECTIONS] = {0};
    TT_EACH_STREAM (s, task) {
        const uint32_t *step = axis->step + tt_stream_coordinate(s);
        loop.strides[s] = offset_in(axis->step, s);
        moved[DOWN] |= (step[TT_TILE_ROW] > 0) << s;
        moved[ACROSS] |= (step[TT_TILE_COLUMN] > 0) << s;
        if (step[TT_TILE_ROW] + step[TT_TILE_COLUMN] > 1)
            return false;
    }
    if (!moved[DOWN] && !moved[ACROSS]) {
        task->loops[task->rank++] = loop;
        return true;
    }
    const int direction = moved[DOWN] ? DOWN : ACROSS;
    if (f->found[direction] || moved[!direction] || place_step(axis))
        return false;
    f->found[direction] = true;
    f->axes[direction] = loop;
    f->moved[direction] = moved[direction];
    return true;
}

/* The loops of the reduction come first, in its own order. */
static bool take_axes(finder *f, const tt_nest *nest) {
    for (uint64_t last = 0;;) {
        const tt_axis *next = NULL;
        for (const tt_axis *axis = nest->axes; axis < nest->axes + nest->rank; axis++)
            if (place_step(axis) > last && (!next || place_step(axis) < place_step(next)))
                next = axis;
        if (!next)
            break;
        if (!take_axis(f, next))
            return false;
        last = place_step(next);
    }
    f->task.reduce_rank = f->task.rank;
    for (const tt_axis *axis = nest->axes; axis < nest->axes + nest->rank; axis++)
        if (!place_step(axis) && !take_axis(f, axis))
            return false;
    return true;
}

/* Whether every stream can follow a loop along one direction of its tile. If so, says which stand still in it. */
static bool can_follow(const finder *f, const tt_task_loop *loop, int direction, uint32_t moved, uint32_t *still) {
    const tt_task *task = &f->task;
    *still = 0;
    if (task->math.within == (direction == DOWN ? TT_DOWN_ROWS : TT_ACROSS_COLUMNS))
        return false;
    TT_EACH_STREAM (s, task) {
        const tt_offset stride = loop->strides[s];
        const bool tiled = tt_is_tiled(type_of(task, s)), stands = is_zero(stride) && !(moved >> s & 1);
        const bool next_element = !stride.chunks && stride.bytes == tt_element_bytes(type_of(task, s)->dtype);
        if (tiled ? !is_zero(stride) : direction == ACROSS && !stands && !next_element)
            return false;
        if (s != TT_MATH_RESULT && !tt_is_reduced(f->expression, s))
            *still |= (uint32_t)stands << s;
        else if (stands != (task->math.reduction == TT_MATMUL && s == (direction == DOWN)))
            return false;
    }
    return true;
}

/* A loop that leaves a chunk would take a tile's rows from several cores or, which is worse, give them to several. */
static uint64_t merit(const tt_task *task, const tt_task_loop *loop) {
    bool stays[] = {true, true};
    TT_EACH_STREAM (s, task)
        stays[s == TT_MATH_RESULT] &= !loop->strides[s].chunks || !tt_storage_of(task->vertices[s])->config.shard_rank;
    return (uint64_t)(stays[0] + 2 * stays[1]) << 32 | loop->count;
}

/* Where no stream's tiles say which loop runs along a direction, the best that can does. */
static void choose_axis(finder *f, int direction) {
    tt_task *task = &f->task;
    uint32_t best = TT_NONE, still = 0;
    for (uint32_t i = task->reduce_rank; i < task->rank && !f->found[direction]; i++)
        if (can_follow(f, &task->loops[i], direction, 0, &still) &&
            (best == TT_NONE || merit(task, &task->loops[i]) > merit(task, &task->loops[best])))
            best = i;
    if (best != TT_NONE) {
        f->found[direction] = true;
        f->axes[direction] = task->loops[best];
        tt_task_drop_loop(task, best);
    }
}

static bool follow_axes(finder *f) {
    tt_task *task = &f->task;
    for (int direction = DOWN; direction < DIRECTIONS; direction++) {
        uint32_t still = 0;
        if (!f->found[direction])
            f->axes[direction] = (tt_task_loop){1};
        else if (!can_follow(f, &f->axes[direction], direction, f->moved[direction], &still))
            return false;
        TT_EACH_STREAM (s, task)
            if (still >> s & 1)
                task->math.streams[s].repeats |= direction == DOWN ? TT_REPEAT_ROW : TT_REPEAT_COLUMN;
    }
    uint32_t bytes = 0;
    TT_EACH_STREAM (s, task) {
        task->pitches[s] = f->axes[DOWN].strides[s];
        bytes |= task->starts[s].bytes | task->pitches[s].bytes;
        for (uint32_t i = 0; i < task->rank; i++)
            bytes |= task->loops[i].strides[s].bytes;
    }
    const tt_type *result = type_of(task, TT_MATH_RESULT);
    const bool whole = f->region->rows == TT_TILE && f->region->columns == TT_TILE;
    return bytes % TT_NOC_ALIGNMENT == 0 &&
           (!tt_is_tiled(result) ||
            (!f->region->by_elements && (whole || !tt_padding_bits(result)) && f->axes[DOWN].count == f->region->rows &&
             f->axes[ACROSS].count == f->region->columns));
}

/* A direction that is longer than a tile becomes whole tiles and a rest. */
static tt_status add_tasks(const finder *f, const tt_task *task, int direction) {
    if (direction < 0) {
        tt_task *kept = tt_arena_copy(f->region->arena, task, tt_task_bytes(task));
        if (!kept)
            return tt_no_memory();
        TT_PUSH(f->region->arena, *f->tasks, kept);
        return TT_OK;
    }
    tt_task tiled, part;
    tt_task_copy(&tiled, task);
    const uint32_t length = f->axes[direction].count, loop = tiled.rank++;
    TT_EACH_STREAM (s, task) {
        const tt_offset stride = f->axes[direction].strides[s];
        tiled.loops[loop].strides[s] = (tt_offset){stride.chunks * TT_TILE, stride.bytes * TT_TILE};
    }
    for (int rest = 0; rest < 2; rest++) {
        if (rest ? length % TT_TILE : length / TT_TILE) {
            tt_task_cut(&part, &tiled, loop, rest ? length / TT_TILE : 0, rest ? 1 : length / TT_TILE);
            *(direction == DOWN ? &part.math.rows : &part.math.columns) = (uint8_t)(rest ? length % TT_TILE : TT_TILE);
            TT_TRY(add_tasks(f, &part, direction - 1));
        }
    }
    return TT_OK;
}

tt_status tt_tasks_of_nest(tt_region *region, const tt_expression *expression, const tt_task *pattern,
                           const tt_nest *nest, tt_tasks *tasks) {
    finder f = {region, expression, tasks};
    tt_task_copy(&f.task, pattern);
    bool whole_tiles = describe_streams(&f.task, nest) && take_axes(&f, nest);
    const bool whole_reduction = !whole_tiles || tt_task_tiles(&f.task, 0, f.task.reduce_rank) ==
                                                     (uint64_t)expression->reduced[0] * expression->reduced[1];
    if (whole_tiles && whole_reduction) {
        choose_axis(&f, ACROSS);
        tt_task_merge(&f.task);
        choose_axis(&f, DOWN);
        if (follow_axes(&f))
            return add_tasks(&f, &f.task, ACROSS);
    }
    region->obstacles.maths = expression->root;
    region->obstacles.split_reduction |= !whole_reduction;
    region->obstacles.better_chip = TT_NONE;
    return TT_OK;
}
