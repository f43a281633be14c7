/* A large matmul as moves and small ones. The cores form a grid over a part of the result. Each row of cores gets a
 * copy of its panel of the first input, and each column one of the second, which the moves deliver as multicasts. The
 * first's panels stay while the second's go by, and the next arrive while the cores multiply the last. Where K is too
 * long for that, that is done for each stretch of it, and sums go from one stretch to the next in float32. With only a
 * few rows, each weight is needed by one core alone, which streams it. */
#include "graph/ops/ops.h"
#include "scheduler/rewrite/rewrite.h"

enum {
    LEAST_PRODUCTS = 64, /* of tiles; for fewer, the cores read their operands themselves */
    MOST_STEPS = 4096,   /* of the grid; likewise for more, as each step is passes to plan */
    FEW_ROWS = 2,        /* of tiles */
    ROOM = 1 << 20       /* in each L1, for panels */
};
enum { DOWN, ACROSS };

typedef struct grid {
    tt_deriver *d;
    bool streams;      /* the second input has no panels */
    uint32_t cores[2]; /* down and across */
    uint32_t block[2]; /* the most elements of the result on one core */
    uint32_t stretch;  /* of K */
    uint32_t reserve;  /* bytes of L1 on each core */
    uint64_t steps;    /* a stretch of a part of the result is one */
    bool shifts;       /* the result's rows must be shifted within tiles, to make matrices of them again */
    uint32_t reach;    /* the cores across that any part uses */

    /* A sum whose pass is yet to be made, and where it is to lie. */
    tt_vertex **pending;
    const tt_memory_config *pending_hint;
    bool pending_is_whole;
} grid;

/* A part of the result, which the grid covers at once. */
typedef struct part {
    uint32_t index[2], block[2], used[2]; /* down and across */
    tt_vertex *inputs[2];
} part;

static uint32_t tiles(uint64_t elements) {
    return (uint32_t)tt_ceil_div(elements, TT_TILE);
}

static uint32_t tile_bytes(const tt_vertex *vertex) {
    return tt_tile_bytes(vertex->tensor.type.dtype, TT_TILE * TT_TILE);
}

/* The size of equal parts, none larger than `most`. */
static uint32_t even_part(uint32_t total, uint64_t most) {
    return (uint32_t)tt_ceil_div(total, tt_ceil_div(total, tt_max(most, 1)));
}

/* Fits the blocks to panels with so many bytes for each row or column of tiles. Returns the L1 that they need. */
static uint64_t fit_panels(uint32_t *block, const uint64_t *bytes, bool whole) {
    const uint64_t at_once = block[DOWN] * bytes[DOWN] + block[ACROSS] * bytes[ACROSS];
    if (at_once <= ROOM && whole)
        return at_once;
    block[DOWN] = even_part(block[DOWN], (ROOM - 2 * bytes[ACROSS]) / tt_max(bytes[DOWN], 1));
    block[ACROSS] = even_part(block[ACROSS], (ROOM - block[DOWN] * bytes[DOWN]) / tt_max(2 * bytes[ACROSS], 1));
    return block[DOWN] * bytes[DOWN] + 2ULL * block[ACROSS] * bytes[ACROSS];
}

/* The first input's matrices count as one, with their rows together. Each stretch costs a core as much as ten more
 * products for each tile of sums, so they are as long as can be. */
static grid choose_grid(tt_deriver *d, const tt_vertex *a, const tt_vertex *b) {
    const tt_plan *plan = d->plan;
    const uint32_t size[] = {tiles((uint64_t)tt_matrix_count(&a->tensor.type) * tt_height(&a->tensor.type)),
                             tiles(tt_width(&b->tensor.type))};
    const uint32_t inner = tiles(tt_width(&a->tensor.type));
    grid g = {d, size[DOWN] <= FEW_ROWS, {plan->rows, plan->columns}};
    if (g.streams)
        g = (grid){d, true, {1, tt_plan_workers(plan)}};
    uint32_t block[2];
    for (int side = DOWN; side <= ACROSS; side++)
        block[side] = (uint32_t)tt_ceil_div(size[side], g.cores[side]);
    uint64_t stretch = 0, bytes = 0;
    if (g.streams) {
        const uint64_t per_tile = (uint64_t)block[DOWN] * tile_bytes(a);
        const uint64_t sums = (uint64_t)block[DOWN] * block[ACROSS] * TT_CARRY_TILE_BYTES;
        stretch = even_part(inner, ROOM / 4 / tt_max(per_tile, 1));
        bytes = stretch == inner ? stretch * per_tile : 2 * (stretch * per_tile + sums);
    } else {
        stretch = even_part(inner, ROOM / tt_max(tt_min(block[DOWN], 2) * tile_bytes(a) + 2ULL * tile_bytes(b), 1));
        bytes = fit_panels(block, (uint64_t[]){stretch * tile_bytes(a), stretch * tile_bytes(b)}, stretch == inner);
    }
    g.stretch = (uint32_t)stretch * TT_TILE;
    g.reserve = (uint32_t)tt_min(bytes, ROOM);
    g.steps = tt_ceil_div(inner, stretch);
    for (int side = DOWN; side <= ACROSS; side++) {
        g.block[side] = block[side] * TT_TILE;
        g.steps *= tt_ceil_div(size[side], (uint64_t)g.cores[side] * block[side]);
    }
    return g;
}

static tt_core core_at(const grid *g, uint32_t down, uint32_t across) {
    return g->streams ? tt_plan_worker(g->d->plan, across) : (tt_core){(uint8_t)across, (uint8_t)down};
}

/* `used` cores down and across, with shards numbered along `major` first. */
static const tt_memory_config *hint_of(const grid *g, const uint32_t *used, int major, const uint32_t *shard,
                                       uint32_t rank) {
    tt_core *cores = NULL;
    const uint32_t count = used[DOWN] * used[ACROSS];
    const tt_memory_config *hint =
        tt_derive_hint(g->d, rank == 2 ? TT_BLOCK_SHARDED : TT_ND_SHARDED, shard, rank, count, &cores);
    for (uint32_t i = 0; hint && i < count; i++)
        cores[i] = major == ACROSS ? core_at(g, i / used[ACROSS], i % used[ACROSS])
                                   : core_at(g, i % used[DOWN], i / used[DOWN]);
    return hint;
}

static tt_vertex *stretch_of(const grid *g, tt_vertex *input, uint32_t dim, uint32_t k) {
    return tt_derive_slice(g->d, input, dim, k, (uint32_t)tt_min(g->stretch, input->tensor.type.shape[dim] - k));
}

/* The first input's panels go across the grid, and the second's down. */
static tt_vertex *panels_of(const grid *g, const part *p, int side, uint32_t k) {
    tt_vertex *input = p->inputs[side], *stretch = stretch_of(g, input, side == DOWN, k);
    const tt_type *type = &stretch->tensor.type;
    const uint32_t used[] = {p->used[DOWN], side == DOWN ? g->reach : p->used[ACROSS]};
    const tt_type copies =
        tt_derive_shape(g->d, type, (const int64_t[]){used[!side], type->shape[0], type->shape[1]}, 3);
    uint32_t shard[] = {1, tt_padded_height(type), tt_padded_width(type)};
    shard[1 + side] = p->block[side];
    /* Equal panels are merged, and stay in L1 from their first use to their last. Only small ones serve two nodes. */
    const tt_arguments apart = {.dim = side == DOWN && stretch == input && g->streams ? 0 : g->d->origin->id,
                                .groups = side == DOWN ? 0 : p->index[DOWN]};
    tt_vertex *panels = tt_derive_kept(g->d, tt_derive(g->d, &tt_op_repeat, &stretch, 1, &copies, &apart),
                                       side == DOWN ? "panels of its first input" : "panels of its second input",
                                       hint_of(g, used, side, shard, 3));
    panels->resident = side == DOWN;
    panels->idle_lane = side == DOWN && !g->streams;
    return panels;
}

/* Passes run in the order in which they are made, so a sum is only stored after the next panels. */
static void store_pending(grid *g) {
    if (!g->pending)
        return;
    *g->pending = tt_derive_kept(g->d, *g->pending, g->pending_is_whole ? "a part" : "partial sums", g->pending_hint);
    (*g->pending)->lasts = !g->streams;
    g->pending = NULL;
}

/* Adds a stretch of a part to `*sum`, which is NULL before the first, and leaves that pending. */
static void multiply(grid *g, const part *p, tt_vertex *left, uint32_t k, tt_vertex **sum) {
    tt_deriver *d = g->d;
    const tt_type *a = &p->inputs[DOWN]->tensor.type, *b = &p->inputs[ACROSS]->tensor.type;
    const tt_type sums = tt_derive_shape(d, &(tt_type){TT_FLOAT32, .tile_height = TT_TILE, .tile_width = TT_TILE},
                                         (const int64_t[]){tt_height(a), tt_width(b)}, 2);
    const tt_arguments copies = {.step = {p->block[ACROSS], g->streams ? 0 : p->block[DOWN]}};
    tt_vertex *operands[] = {left, g->streams ? stretch_of(g, p->inputs[ACROSS], 0, k) : panels_of(g, p, ACROSS, k)};
    store_pending(g);
    tt_vertex *product = tt_derive(d, &tt_op_matmul, operands, 2, &sums, &copies);
    *sum = *sum ? tt_derive_add(d, product, *sum, TT_FLOAT32) : product;
    g->pending = sum;
    g->pending_hint = hint_of(g, p->used, ACROSS, p->block, 2);
    g->pending_is_whole = tt_width(a) - k <= g->stretch;
}

static uint32_t part_count(const grid *g, const tt_vertex *input, int side) {
    return (uint32_t)tt_ceil_div(input->tensor.type.shape[side], (uint64_t)g->cores[side] * g->block[side]);
}

/* The last part on a side has smaller blocks, where those cover it. */
static part cut_part(const grid *g, part p, int side, uint32_t index) {
    const uint32_t size = p.inputs[side]->tensor.type.shape[side], span = g->cores[side] * g->block[side];
    const uint32_t length = (uint32_t)tt_min(span, size - index * span);
    p.inputs[side] = tt_derive_slice(g->d, p.inputs[side], (uint32_t)side, index * span, length);
    p.index[side] = index;
    p.block[side] = (uint32_t)tt_ceil_div(tiles(length), g->cores[side]) * TT_TILE;
    p.used[side] = (uint32_t)tt_ceil_div(length, p.block[side]);
    return p;
}

static tt_vertex **new_list(tt_deriver *d, uint32_t count) {
    tt_vertex **list = tt_arena_alloc(&d->plan->round_arena, count, sizeof(tt_vertex *));
    if (!list && !d->status)
        d->status = tt_no_memory();
    return list;
}

/* The parts side by side, which share each stretch of the first input. With `dtype`, they are stored in that. */
static tt_vertex *multiply_row(grid *g, const part *row, const tt_dtype *dtype) {
    tt_deriver *d = g->d;
    const uint32_t count = part_count(g, row->inputs[ACROSS], ACROSS),
                   inner = tt_width(&row->inputs[DOWN]->tensor.type);
    tt_vertex **sums = new_list(d, count);
    for (uint32_t k = 0; k < inner && !d->status; k += g->stretch) {
        if (!g->streams)
            store_pending(g);
        tt_vertex *left = panels_of(g, row, DOWN, k);
        for (uint32_t i = 0; i < count && !d->status; i++) {
            const part p = cut_part(g, *row, ACROSS, i);
            multiply(g, &p, left, k, &sums[i]);
            tt_type type = sums[i]->tensor.type;
            type.dtype = dtype && g->pending_is_whole ? *dtype : type.dtype;
            sums[i] = tt_derive_copy(d, sums[i], &type);
        }
    }
    if (dtype)
        store_pending(g);
    return d->status ? row->inputs[DOWN] : tt_derive_concat(d, sums, count, ACROSS);
}

/* The step that gives a @ b. A result that the grid does not cover at once is joined from parts, in `dtype`. */
static tt_vertex *multiply_parts(grid *g, tt_vertex *a, tt_vertex *b, tt_dtype dtype) {
    const part whole = {.inputs = {a, b}};
    const uint32_t count = part_count(g, a, DOWN), across = part_count(g, b, ACROSS);
    g->reach = across > 1 ? g->cores[ACROSS] : cut_part(g, whole, ACROSS, 0).used[ACROSS];
    tt_vertex **rows = new_list(g->d, count);
    for (uint32_t i = 0; i < count && !g->d->status; i++) {
        const part row = cut_part(g, whole, DOWN, i);
        rows[i] = multiply_row(g, &row, count > 1 || across > 1 || g->shifts ? &dtype : NULL);
    }
    return g->d->status ? a : tt_derive_concat(g->d, rows, count, DOWN);
}

static tt_vertex *as_matrix(tt_deriver *d, tt_vertex *input) {
    const tt_type *type = &input->tensor.type;
    const tt_type matrix = tt_derive_shape(
        d, type, (const int64_t[]){(int64_t)tt_matrix_count(type) * tt_height(type), tt_width(type)}, 2);
    return tt_derive_copy(d, input, &matrix);
}

/* Weights that are ours to place go straight to the cores that multiply them. */
static void place_weights(const grid *g, tt_vertex *weights) {
    const tt_type *type = &weights->tensor.type;
    const uint32_t used[] = {1, (uint32_t)tt_ceil_div(tt_width(type), g->block[ACROSS])};
    if (!weights->hint && !weights->tensor.op)
        weights->hint = hint_of(g, used, ACROSS, (uint32_t[]){tt_padded_height(type), g->block[ACROSS]}, 2);
}

/* All groups of cores read their panels at once, and should not all come to the same bank. */
static void scatter(tt_vertex *input) {
    static const tt_memory_config interleaved = {
        .has_layout = true, .layout = TT_INTERLEAVED, .has_buffer_type = true, .buffer_type = TT_L1};
    if (!input->hint && !input->tensor.op)
        input->hint = &interleaved;
}

/* NULL, with nothing derived, if that would take too many steps. */
static tt_vertex *multiply_on_grid(tt_deriver *d, tt_vertex *a, tt_vertex *b, tt_dtype dtype) {
    grid g = choose_grid(d, a, b);
    if (g.steps > MOST_STEPS)
        return NULL;
    d->plan->reserve = (uint32_t)tt_max(d->plan->reserve, g.reserve);
    tt_vertex *inputs[] = {as_matrix(d, a), as_matrix(d, b)};
    if (d->status)
        return a;
    g.shifts = tt_matrix_count(&a->tensor.type) > 1 && tt_height(&a->tensor.type) % TT_TILE;
    if (g.shifts)
        inputs[DOWN] = tt_derive_tiles(d, inputs[DOWN], true);
    if (g.streams)
        place_weights(&g, b);
    scatter(a);
    scatter(b);
    return multiply_parts(&g, inputs[DOWN], inputs[ACROSS], dtype);
}

tt_vertex *tt_rewrite_matmul(tt_deriver *d, tt_vertex *const *inputs) {
    const tt_tensor *origin = d->origin;
    const bool biased = origin->input_count == 3, ragged = tt_width(&inputs[0]->tensor.type) % TT_TILE;
    tt_vertex *a = tt_derive_tiles(d, inputs[0]->tensor.type.rank == 1 ? as_matrix(d, inputs[0]) : inputs[0], ragged);
    tt_vertex *b = tt_derive_tiles(d, inputs[1], ragged), *product = NULL;
    if (d->status)
        return a;
    tt_type type = a->tensor.type;
    type.dtype = TT_FLOAT32;
    type.pad_value = 0;
    type.shape[type.rank - 1] = tt_width(&b->tensor.type);
    d->status = tt_broadcast_shapes(&type, &b->tensor.type, 2);
    const uint64_t products = tt_padded_bytes(&type) / TT_CARRY_TILE_BYTES * tiles(tt_width(&a->tensor.type));
    if (products >= LEAST_PRODUCTS && tt_matrix_count(&b->tensor.type) == 1 && !origin->workers.count)
        product = multiply_on_grid(d, a, b, biased || origin->type.dtype != TT_BFLOAT16 ? TT_FLOAT32 : TT_BFLOAT16);
    if (!product)
        product = tt_derive(d, &tt_op_matmul, (tt_vertex *[]){a, b}, 2, &type, &(tt_arguments){0});
    if (biased && !tt_same_shape(&product->tensor.type, &type)) {
        /* A bias of one row can join the maths before that is given its batch again. */
        tt_vertex *bias = inputs[2];
        if (tt_element_count(&bias->tensor.type) == tt_width(&bias->tensor.type))
            return tt_derive_result(d, tt_derive_add(d, product, as_matrix(d, bias), TT_FLOAT32));
        product = tt_derive_copy(d, product, &type);
    }
    return tt_derive_result(d, biased ? tt_derive_add(d, product, inputs[2], TT_FLOAT32) : product);
}
