#include "hal/ranks/parts.h"

#include <string.h>

#include "base/map.h"

enum { MOST_AXES = 2 + TT_MOST_LOOPS + TT_MOST_OUTER_LOOPS };

/* What one move reads: a nest of loops over the tensor's elements, by rising stride. The first has the stride 1. */
typedef struct tt_part {
    uint64_t tensor, first, axis_count;
    struct axis {
        uint64_t count, stride;
    } axes[MOST_AXES];
} part;

/* A move's loops, as they are gathered and sorted. */
typedef struct nest {
    uint32_t count;
    struct loop {
        struct axis axis;
        uint32_t *stride; /* in the move */
    } loops[MOST_AXES];
} nest;

static void add_loop(nest *n, uint64_t count, uint64_t stride, uint32_t *field) {
    if (count < 2 || !stride)
        return;
    uint32_t at = n->count++;
    for (; at && n->loops[at - 1].axis.stride > stride; at--)
        n->loops[at] = n->loops[at - 1];
    n->loops[at] = (struct loop){{count, stride}, field};
}

static void add_loops(nest *n, tt_loop *loops, uint32_t count, uint64_t chunk) {
    for (tt_loop *loop = loops; loop < loops + count; loop++) {
        add_loop(n, loop->count, loop->from.bytes + loop->from.chunks * chunk, &loop->from.bytes);
        loop->from.chunks = 0;
    }
}

/* Makes the move's strides those of its part, packed. Returns the part's size. */
static uint64_t pack(tt_move *move, part *p) {
    tt_step *step = (tt_step *)tt_first_step(move);
    const uint64_t chunk = move->from.chunk_bytes;
    nest n = {0};
    if (step->kind == TT_TILES)
        add_loop(&n, step->tiles.rows, step->size, &step->size);
    add_loops(&n, step->loops, step->loop_count, chunk);
    add_loops(&n, move->loops, move->loop_count, chunk);
    uint64_t size = step->kind == TT_TILES ? step->tiles.columns : step->size;
    p->first = move->from.address + move->from.chunk * chunk;
    p->axes[p->axis_count++] = (struct axis){size, 1};
    for (const struct loop *loop = n.loops; loop < n.loops + n.count && size <= UINT32_MAX; loop++) {
        struct axis *last = &p->axes[p->axis_count - 1];
        if (last->count * last->stride == loop->axis.stride)
            last->count *= loop->axis.count;
        else
            p->axes[p->axis_count++] = loop->axis;
        *loop->stride = (uint32_t)size;
        size *= loop->axis.count;
    }
    return size;
}

typedef struct finder {
    tt_arena *arena;
    tt_map places; /* of parts in their arrays: chips that take the same part share it */
    tt_parts *parts;
} finder;

static tt_status place(finder *f, uint32_t tensor, tt_move *move) {
    tt_parts *parts = &f->parts[tensor];
    part p = {tensor};
    const uint64_t size = pack(move, &p);
    uint32_t at = (uint32_t)parts->count;
    TT_TRY(tt_map_intern(&f->places, f->arena, &p, offsetof(part, axes) + p.axis_count * sizeof *p.axes, &at));
    move->from = (tt_end){TT_NO_BUFFER, .address = at};
    if (at < parts->count)
        return TT_OK;
    if (size > UINT32_MAX - parts->count)
        return tt_error(TT_INVALID, "one rank's chips take more than %u elements of an input", UINT32_MAX);
    TT_PUSH(f->arena, parts->list, p);
    parts->count += size;
    return TT_OK;
}

static tt_status add_port(finder *f, tt_program *program, tt_port port) {
    const tt_words moves = port.moves;
    port.moves = (tt_words){tt_arena_copy(f->arena, moves.items, moves.count * sizeof *moves.items), moves.count};
    if (!port.moves.items)
        return tt_no_memory();
    TT_EACH_COMMAND (command, port.moves)
        if (tt_first_step((const tt_move *)command)->kind != TT_FILL)
            TT_TRY(place(f, port.tensor, (tt_move *)command));
    TT_PUSH(f->arena, program->inputs, port);
    return TT_OK;
}

tt_status tt_parts_find(tt_program *program, const tt_bits *chips, tt_arena *arena, tt_parts **parts) {
    const tt_program whole = *program;
    finder f = {arena};
    TT_NEW(arena, f.parts, whole.input_tensors.count);
    TT_NEW(arena, program->input_tensors.items, whole.input_tensors.count);
    memset(&program->inputs, 0, sizeof program->inputs);
    TT_EACH (port, whole.inputs)
        if (tt_bits_has(chips, port->chip))
            TT_TRY(add_port(&f, program, *port));
    for (size_t i = 0; i < whole.input_tensors.count; i++) {
        program->input_tensors.items[i] = whole.input_tensors.items[i];
        program->input_tensors.items[i].count = f.parts[i].count;
    }
    *parts = f.parts;
    return TT_OK;
}

static tt_status visit_axis(const part *p, uint64_t axis, size_t first, size_t *at, tt_stretch_visitor visit,
                            void *context) {
    if (!axis) {
        *at += p->axes->count;
        return visit(context, first, p->axes->count, *at - p->axes->count);
    }
    for (uint64_t i = 0; i < p->axes[axis].count; i++)
        TT_TRY(visit_axis(p, axis - 1, first + i * p->axes[axis].stride, at, visit, context));
    return TT_OK;
}

tt_status tt_parts_visit(const tt_parts *parts, tt_stretch_visitor visit, void *context) {
    size_t at = 0;
    TT_EACH (p, parts->list)
        TT_TRY(visit_axis(p, p->axis_count - 1, p->first, &at, visit, context));
    return TT_OK;
}
