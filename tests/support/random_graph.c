#include "tests/support/random_graph.h"

#include <criterion/criterion.h>
#include <string.h>

#include "scheduler/schedule.h"
#include "tests/support/must.h"

enum { MOST_TENSORS = 64, MOST_ELEMENTS = 96 << 10 }; /* padded: any sharding of a whole graph then fits L1 */

typedef struct known {
    tt_label name;
    tt_type type;
    bool mesh, inexact;
} known;

typedef struct maker {
    random_kind kind;
    uint64_t random;
    tt_arena arena;
    tt_machine machine;
    tt_graph *graph;
    uint32_t mesh[2];
    known tensors[MOST_TENSORS];
    uint32_t count;
} maker;

static uint32_t below(maker *m, uint64_t end) {
    return (uint32_t)(tt_random(&m->random) % end);
}

static uint32_t between(maker *m, uint32_t least, uint32_t most) {
    return least + below(m, most - least + 1);
}

static bool one_in(maker *m, uint32_t n) {
    return !below(m, n);
}

static uint32_t some_size(maker *m) {
    static const uint8_t sizes[] = {1, 2, 3, 7, 16, 17, 31, 32, 32, 33, 48, 64, 64, 65, 96, 100, 128, 160, 224};
    return sizes[below(m, TT_COUNT(sizes))];
}

static void set_sizes(tt_item *item, const char *key, const uint32_t *sizes, uint32_t count) {
    int64_t list[4 * TT_MAX_RANK];
    for (uint32_t i = 0; i < count; i++)
        list[i] = sizes[i];
    MUST(tt_set_list(item, key, list, count));
}

static uint64_t padded_elements(const tt_type *type) {
    return (uint64_t)tt_matrix_count(type) * tt_round_up(tt_height(type), TT_TILE) *
           tt_round_up(tt_width(type), TT_TILE);
}

/* ---- Pins ---- */

static uint32_t shard_size(maker *m, uint32_t size, uint32_t unit, uint32_t most_parts) {
    return (uint32_t)(tt_ceil_div(size / unit, between(m, 1, most_parts)) * unit);
}

static void set_shards(maker *m, tt_item *item, const tt_type *type, tt_memory_layout layout, bool dram) {
    const uint32_t high = (uint32_t)tt_max(type->tile_height, 1), wide = (uint32_t)tt_max(type->tile_width, 1);
    const uint32_t rows = tt_matrix_count(type) * tt_padded_height(type), columns = tt_padded_width(type);
    const uint32_t line = dram ? 6 : 20, side = dram ? 2 : 4;
    uint32_t shard[TT_MAX_RANK], rank = layout == TT_ND_SHARDED ? between(m, 2, (uint32_t)tt_max(type->rank, 2)) : 2;
    for (uint32_t d = 0; d + 2 < rank; d++)
        shard[d] = between(m, 1, 2);
    shard[rank - 2] = shard_size(m, rank > 2 ? tt_padded_height(type) : rows, high,
                                 layout == TT_WIDTH_SHARDED    ? 1
                                 : layout == TT_HEIGHT_SHARDED ? line
                                                               : side);
    shard[rank - 1] = shard_size(m, columns, wide,
                                 layout == TT_HEIGHT_SHARDED  ? 1
                                 : layout == TT_WIDTH_SHARDED ? line
                                                              : side);
    const uint32_t x = below(m, 3), y = below(m, 3);
    const uint32_t l_shape[] = {x, y, x + 4, y + 3, x + 1, y + 4, x + 2, y + 4}, banks[] = {1, 0, 6, 0};
    set_sizes(item, "memory_config.shard_spec.shape", shard, rank);
    set_sizes(item, "memory_config.shard_spec.grid", dram ? banks : l_shape, dram ? 4 : 8);
    MUST(tt_set_text(item, "memory_config.shard_spec.orientation", !dram && one_in(m, 2) ? "COL_MAJOR" : "ROW_MAJOR"));
}

static void pin(maker *m, tt_item *item, const known *tensor, bool node) {
    if (!tensor->mesh && one_in(m, 4))
        MUST(tt_set_number(item, "chip", below(m, m->machine.chip_count)));
    if (node && one_in(m, 12))
        set_sizes(item, "sub_core_grids", (uint32_t[]){2, 1, between(m, 2, 5), between(m, 1, 3)}, 4);
    if (!one_in(m, 3))
        return;
    const tt_memory_layout layout = (tt_memory_layout)below(m, TT_ND_SHARDED + 1);
    const bool dram = one_in(m, layout == TT_INTERLEAVED ? 2 : 4);
    MUST(tt_set_text(item, "memory_config.memory_layout", tt_memory_layout_choices[layout]));
    MUST(tt_set_text(item, "memory_config.buffer_type", dram ? "DRAM" : "L1"));
    if (layout != TT_INTERLEAVED && !one_in(m, 8))
        set_shards(m, item, &tensor->type, layout, dram);
}

/* ---- Tensors ---- */

static tt_label next_name(const maker *m) {
    return tt_label_of("t%u", m->count);
}

/* Has the graph work out the type of the tensor that was just added. */
static const known *finish(maker *m, tt_item *item, const char *name) {
    known *added = &m->tensors[m->count++];
    tt_model model;
    *added = (known){tt_label_of("%s", name)};
    if (m->count == 1)
        MUST(tt_graph_add_output(m->graph, name, NULL));
    MUST(tt_model_make(m->graph, &m->machine, &model));
    TT_EACH (tensor, model.tensors)
        if ((*tensor)->item == item)
            *added = (known){added->name, (*tensor)->type, (*tensor)->mesh.rows, (*tensor)->tolerance > 0};
    tt_arena_release(&model.arena);
    if (padded_elements(&added->type) <= MOST_ELEMENTS)
        pin(m, item, added, item->op);
    return added;
}

static void set_tiles(maker *m, tt_item *item, tt_dtype dtype) {
    const uint32_t tile[] = {1U << below(m, 6), 16U << below(m, 2)};
    const bool odd = one_in(m, 5);
    set_sizes(item, "tile", odd ? tile : (uint32_t[]){TT_TILE, TT_TILE}, 2);
    MUST(tt_set_number(item, "transpose_tile", (!odd || tile[0] >= TT_FACE) && one_in(m, 8)));
    if (one_in(m, 6) && (m->kind == RANDOM_MOVES || !tt_is_block_float(dtype)))
        MUST(tt_set_number(item, "pad_value", 9));
}

/* The maths of bfloat4_b is too coarse to tell right from wrong. */
static tt_dtype some_dtype(maker *m, bool tiled) {
    static const tt_dtype floats[] = {TT_BFLOAT16, TT_BFLOAT16, TT_FLOAT32, TT_BFLOAT8_B};
    if (m->kind != RANDOM_MOVES)
        return floats[below(m, tiled ? 4 : 3)];
    return one_in(m, 3) ? TT_BFLOAT16 : (tt_dtype)below(m, tiled ? TT_DTYPES : TT_BFLOAT8_B);
}

/* `dtype` is TT_DTYPES for any. */
static const known *add_input(maker *m, const uint32_t *shape, uint32_t rank, tt_dtype dtype) {
    const bool tiled = tt_is_block_float(dtype) || !one_in(m, 3);
    tt_item *item = NULL;
    uint32_t whole[TT_MAX_RANK];
    memcpy(whole, shape, rank * sizeof *shape);
    MUST(tt_graph_add_input(m->graph, next_name(m).text, &item));
    if (m->kind == RANDOM_MESHES && (!m->count || !one_in(m, 5))) {
        int64_t dims[2];
        for (int axis = 0; axis < 2; axis++) {
            dims[axis] = one_in(m, 4) ? TT_NULL : (int64_t)below(m, rank);
            if (dims[axis] != TT_NULL)
                whole[dims[axis]] *= m->mesh[axis];
        }
        MUST(tt_set_list(item, "mesh_mapper.dims", dims, 2));
    }
    dtype = (int)dtype == TT_DTYPES ? some_dtype(m, tiled) : dtype;
    set_sizes(item, "shape", whole, rank);
    MUST(tt_set_text(item, "dtype", tt_dtype_name(dtype)));
    MUST(tt_set_text(item, "layout", tt_layout_choices[tiled]));
    if (tiled)
        set_tiles(m, item, dtype);
    return finish(m, item, item->name);
}

static tt_item *add_node(maker *m, const char *op, const known *const *inputs, size_t count) {
    const char *names[4];
    tt_item *item = NULL;
    for (size_t i = 0; i < count; i++)
        names[i] = inputs[i]->name.text;
    MUST(tt_graph_add_node(m->graph, next_name(m).text, op, names, count, &item));
    return item;
}

/* ---- Moves. Each adds a node that reads `x`. ---- */

static tt_item *change_layout(maker *m, const known *x) {
    const bool tiled = one_in(m, tt_is_tiled(&x->type) ? 4 : 1);
    tt_item *item = add_node(m, tiled ? "tilize" : "untilize", &x, 1);
    const tt_dtype dtype = one_in(m, 3) ? some_dtype(m, tiled) : x->type.dtype;
    if (tiled || !tt_is_block_float(dtype))
        MUST(tt_set_text(item, "dtype", tt_dtype_name(dtype)));
    if (tiled)
        set_tiles(m, item, dtype);
    return item;
}

static tt_item *typecast(maker *m, const known *x) {
    tt_item *item = add_node(m, "typecast", &x, 1);
    MUST(tt_set_text(item, "dtype", tt_dtype_name(some_dtype(m, tt_is_tiled(&x->type)))));
    return item;
}

static tt_item *concat(maker *m, const known *x) {
    const uint32_t dim = below(m, x->type.rank), count = between(m, 2, 3);
    const uint32_t groups = x->type.shape[dim] % 2 == 0 && one_in(m, 3) ? 2 : 1;
    const known *inputs[] = {x, x, x};
    for (uint32_t i = 0, own = below(m, count); i < count; i++) {
        tt_type other = x->type;
        other.shape[dim] = groups * (dim + 2 < other.rank ? between(m, 1, 2) : some_size(m));
        if (i != own && padded_elements(&other) <= MOST_ELEMENTS && !one_in(m, 6))
            inputs[i] = add_input(m, other.shape, other.rank, other.dtype);
    }
    tt_item *item = add_node(m, "concat", inputs, count);
    MUST(tt_set_number(item, "dim", (double)dim - x->type.rank * one_in(m, 2)));
    MUST(tt_set_number(item, "groups", groups));
    return item;
}

static tt_item *slice(maker *m, const known *x) {
    uint32_t starts[TT_MAX_RANK], ends[TT_MAX_RANK], steps[TT_MAX_RANK];
    for (uint32_t d = 0; d < x->type.rank; d++) {
        starts[d] = below(m, x->type.shape[d]) / 2;
        starts[d] -= one_in(m, 2) ? starts[d] % TT_FACE : 0;
        ends[d] = one_in(m, 2) ? x->type.shape[d] : between(m, starts[d] + 1, x->type.shape[d]);
        steps[d] = one_in(m, 4) ? between(m, 2, 3) : 1;
    }
    tt_item *item = add_node(m, "slice", &x, 1);
    set_sizes(item, "slice_start", starts, x->type.rank);
    set_sizes(item, "slice_end", ends, x->type.rank);
    set_sizes(item, "slice_step", steps, x->type.rank);
    return item;
}

static tt_item *pad(maker *m, const known *x) {
    static const uint32_t amounts[] = {0, 0, 1, 5, 32};
    uint32_t padding[4];
    for (int i = 0; i < 4; i++)
        padding[i] = amounts[below(m, TT_COUNT(amounts))];
    tt_item *item = add_node(m, "pad", &x, 1);
    set_sizes(item, "padding", padding, x->type.rank > 1 ? 4 : 2);
    MUST(tt_set_number(item, "value", one_in(m, 2) ? 0 : tt_is_float(x->type.dtype) ? 1.1 : 3));
    return item;
}

static void shuffle(maker *m, uint32_t *values, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        const uint32_t other = below(m, i + 1), value = values[i];
        values[i] = values[other];
        values[other] = value;
    }
}

static tt_item *permute(maker *m, const known *x) {
    uint32_t dims[] = {0, 1, 2, 3, 4, 5, 6, 7};
    shuffle(m, dims, x->type.rank);
    tt_item *item = add_node(m, "permute", &x, 1);
    set_sizes(item, "dims", dims, x->type.rank);
    return item;
}

/* Deals the prime factors of the size to any number of dimensions, most of them to the last two. */
static tt_item *reshape(maker *m, const known *x) {
    uint32_t shape[] = {1, 1, 1, 1}, rank = between(m, 1, 4), left = tt_element_count(&x->type);
    for (uint32_t factor = 2; left > 1; factor++)
        for (; left % factor == 0; left /= factor)
            shape[one_in(m, 6) ? below(m, rank) : rank - 1 - below(m, tt_min(rank, 2))] *= factor;
    tt_item *item = add_node(m, "reshape", &x, 1);
    set_sizes(item, "shape", shape, rank);
    return item;
}

static tt_item *enlarge(maker *m, const known *x) {
    const bool image = x->type.rank == 4 && one_in(m, 2);
    uint32_t counts[TT_MAX_RANK];
    for (uint32_t d = 0; d < TT_MAX_RANK; d++)
        counts[d] = one_in(m, 3) ? between(m, 2, 4) : 1;
    tt_item *item = add_node(m, image ? "upsample" : "repeat", &x, 1);
    set_sizes(item, image ? "scale_factor" : "repeat_dims", counts,
              image ? 2 : between(m, 1, (uint32_t)tt_min(x->type.rank + 1, 5)));
    return item;
}

/* The last receiver is the node; the others are outputs. */
static tt_item *multicast(maker *m, const known *x) {
    const known send = {tt_label_of("%s.send", next_name(m).text)}, *sent = &send;
    MUST(tt_graph_add_node(m->graph, send.name.text, "send", (const char *[]){x->name.text}, 1, NULL));
    for (uint32_t others = below(m, 3); others; others--) {
        tt_item *item = add_node(m, "recv", &sent, 1);
        MUST(tt_graph_add_output(m->graph, finish(m, item, item->name)->name.text, NULL));
    }
    return add_node(m, "recv", &sent, 1);
}

/* ---- Maths ---- */

/* Errors in its input would grow without bound in an exp. */
static tt_item *function(maker *m, const known *x) {
    static const char *const ops[] = {"relu", "silu", "gelu", "exp"};
    return add_node(m, ops[below(m, x->inexact || x != m->tensors ? 3 : 4)], &x, 1);
}

static tt_item *combine(maker *m, const known *x) {
    static const char *const ops[] = {"add", "sub", "mul"};
    const uint32_t dropped = one_in(m, 3) ? below(m, x->type.rank) : 0, first = below(m, 2);
    tt_type other = x->type;
    for (uint32_t d = 0; d < other.rank; d++)
        other.shape[d] = one_in(m, 4) ? 1 : other.shape[d];
    const known *inputs[2], *earlier = &m->tensors[below(m, m->count)];
    const bool reuses = tt_same_shape(&earlier->type, &x->type);
    inputs[first] = x;
    inputs[!first] = reuses ? earlier : add_input(m, other.shape + dropped, other.rank - dropped, (tt_dtype)TT_DTYPES);
    return add_node(m, reuses ? "mul" : ops[below(m, TT_COUNT(ops))], inputs, 2);
}

/* A few sums of inexact values may cancel, so those are only compared. */
static tt_item *reduce(maker *m, const known *x) {
    static const char *const ops[] = {"max", "sum", "mean"};
    const uint32_t dim = below(m, x->type.rank);
    const bool few = tt_element_count(&x->type) / x->type.shape[dim] < TT_TILE;
    tt_item *item = add_node(m, ops[below(m, x->inexact && few ? 1 : 3)], &x, 1);
    if (x->inexact || !one_in(m, 8))
        MUST(tt_set_number(item, "dim", dim));
    MUST(tt_set_number(item, "keepdim", one_in(m, 2)));
    return item;
}

static tt_item *multiply(maker *m, const known *x) {
    tt_type other = x->type;
    if (x->type.rank < 3 || !one_in(m, 3))
        other.rank = 2;
    other.shape[other.rank - 2] = tt_width(&x->type);
    other.shape[other.rank - 1] = (uint32_t)tt_max(some_size(m), TT_FACE) * between(m, 1, 3);
    if (padded_elements(&other) > 4ULL * MOST_ELEMENTS)
        return function(m, x);
    const known *inputs[] = {x, add_input(m, other.shape, other.rank, (tt_dtype)TT_DTYPES), NULL};
    if (one_in(m, 2))
        inputs[2] = add_input(m, other.shape + other.rank - 1, 1, (tt_dtype)TT_DTYPES);
    return add_node(m, "linear", inputs, inputs[2] ? 3 : 2);
}

static uint32_t some_divisor(maker *m, uint32_t n) {
    uint32_t divisor = between(m, 1, (uint32_t)tt_min(n, 24));
    while (n % divisor)
        divisor--;
    return divisor;
}

static tt_item *pool(maker *m, const known *x) {
    const uint32_t pixels = tt_element_count(&x->type) / tt_width(&x->type), width = some_divisor(m, pixels);
    const uint32_t size[] = {some_divisor(m, pixels / width), width};
    uint32_t kernel[2], stride[2], padding[2], dilation[2];
    for (int i = 0; i < 2; i++) {
        kernel[i] = between(m, 1, (uint32_t)tt_min(size[i], 5));
        dilation[i] = 2 * kernel[i] <= size[i] && one_in(m, 4) ? 2 : 1;
        stride[i] = between(m, 1, 3);
        padding[i] = dilation[i] == 1 ? below(m, kernel[i] / 2 + 1) : 0;
    }
    tt_item *item = add_node(m, "max_pool2d", &x, 1);
    const uint32_t images = pixels / size[0] / size[1];
    MUST(tt_set_number(item, "batch_size", images));
    MUST(tt_set_number(item, "input_h", size[0]));
    MUST(tt_set_number(item, "input_w", size[1]));
    MUST(tt_set_number(item, "channels", tt_width(&x->type)));
    MUST(tt_set_number(item, "ceil_mode", one_in(m, 2)));
    set_sizes(item, "kernel_size", kernel, 2);
    set_sizes(item, "stride", stride, 2);
    set_sizes(item, "padding", padding, 2);
    set_sizes(item, "dilation", dilation, 2);
    return item;
}

static tt_item *collective(maker *m, const known *x) {
    const uint32_t axis = below(m, 3), count = axis < 2 ? m->mesh[axis] : m->mesh[0] * m->mesh[1];
    const uint32_t dim = below(m, x->type.rank);
    const bool splits = x->type.shape[dim] % count == 0 && !one_in(m, 4),
               sums = one_in(m, 2) && tt_element_count(&x->type) >= TT_TILE * count;
    if (!x->mesh)
        return function(m, x);
    tt_item *item = add_node(m,
                             sums     ? splits ? "reduce_scatter" : "all_reduce"
                             : splits ? "all_to_all"
                                      : "all_gather",
                             &x, 1);
    if (axis < 2)
        MUST(tt_set_number(item, "cluster_axis", axis));
    if (splits || !sums)
        MUST(tt_set_number(item, splits && !sums ? "out_dim" : "dim", dim));
    if (splits && !sums)
        MUST(tt_set_number(item, "in_dim", below(m, x->type.rank)));
    if (one_in(m, 3))
        MUST(tt_set_number(item, "num_links", 1));
    return item;
}

/* ---- Graphs ---- */

static void choose_machine(maker *m) {
    static const char *const machines[] = {"n300", "p300", "p150x4", "t3k", "n150", "p150", "p100"};
    const char *name = machines[below(m, m->kind == RANDOM_MESHES ? 4 : TT_COUNT(machines))];
    tt_item *settings = tt_graph_settings(m->graph);
    MUST(tt_machine_find(name, &m->arena, &m->machine));
    MUST(tt_set_text(settings, "machine", name));
    m->mesh[0] = one_in(m, 2) ? m->machine.mesh_rows : 1;
    m->mesh[1] = m->mesh[0] > 1 ? m->machine.mesh_columns
                                : between(m, (uint32_t)tt_min(m->machine.chip_count, 2), m->machine.chip_count);
    set_sizes(settings, "mesh_shape", m->mesh, 2);
    if (one_in(m, 4)) {
        MUST(tt_set_text(settings, "fabric.flow_control", one_in(m, 2) ? "granular" : "trimmed"));
        MUST(tt_set_number(settings, "fabric.slots", between(m, 1, 3)));
        MUST(tt_set_number(settings, "fabric.max_payload", 16 * between(m, 8, 128)));
    }
}

tt_graph *random_graph(random_kind kind, uint64_t seed) {
    static tt_item *(*const steps[])(maker *, const known *) = {
        change_layout, change_layout, typecast,   concat,     concat,     slice,     pad,        permute,
        reshape,       enlarge,       multicast,  function,   function,   combine,   combine,    combine,
        reduce,        reduce,        multiply,   multiply,   pool,       pool,      collective, collective,
        collective,    collective,    collective, collective, collective, collective};
    static const uint32_t choices[] = {[RANDOM_MOVES] = 11, [RANDOM_MATHS] = 22, [RANDOM_MESHES] = TT_COUNT(steps)};
    maker m = {kind, seed};
    MUST(tt_graph_create(&m.graph));
    choose_machine(&m);
    uint32_t shape[TT_MAX_RANK], rank = between(&m, 1, 4);
    for (uint32_t d = 0; d < rank; d++)
        shape[d] = d + 2 < rank ? between(&m, 1, 2) : some_size(&m);
    const known *last = add_input(&m, shape, rank, (tt_dtype)TT_DTYPES);
    for (uint32_t left = between(&m, 1, 6); left && padded_elements(&last->type) <= MOST_ELEMENTS; left--) {
        if (last != m.tensors && one_in(&m, 6))
            MUST(tt_graph_add_output(m.graph, last->name.text, NULL));
        tt_item *item = steps[below(&m, choices[kind])](&m, last);
        last = finish(&m, item, item->name);
    }
    if (last != m.tensors)
        MUST(tt_graph_add_output(m.graph, last->name.text, NULL));
    tt_arena_release(&m.arena);
    return m.graph;
}
