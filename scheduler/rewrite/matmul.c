/* A large matmul as moves and small ones. The cores form a grid over the result. Each row of cores gets a copy of its
 * panel of the first input, and each column one of the second, which the moves deliver as multicasts. Panels cover a
 * stretch of K at a time, and the next arrive while the cores multiply the last; sums go from one stretch to the next
 * in float32. With only a few rows, each weight is needed by one core alone, which streams it. */
#include "graph/ops/ops.h"
#include "scheduler/rewrite/rewrite.h"

enum {
    LEAST_PRODUCTS = 64, /* of tiles; for fewer, the cores read their operands themselves */
    MOST_STEPS = 4096,   /* of the grid; likewise for more, as each step is passes to plan */
    FEW_ROWS = 2,        /* of tiles */
    MOST_BLOCK = 6,      /* tiles on a side of one core's part of the result */
    PANEL_BYTES = 256 << 10
};
enum { DOWN, ACROSS };

typedef struct grid {
    tt_deriver *d;
    bool streams;      /* the second input has no panels */
    uint32_t cores[2]; /* down and across */
    uint32_t block[2]; /* elements of the result on one core */
    uint32_t stretch;  /* of K */
    uint32_t reserve;  /* bytes of L1 on each core */
    uint64_t steps;    /* a stretch of a part of the result is one */
} grid;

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

/* The first input's matrices count as one, with their rows together. */
static grid choose_grid(tt_deriver *d, const tt_vertex *a, const tt_vertex *b) {
    const tt_plan *plan = d->plan;
    const uint32_t size[] = {tiles((uint64_t)tt_matrix_count(&a->tensor.type) * tt_height(&a->tensor.type)),
                             tiles(tt_width(&b->tensor.type))};
    grid g = {d, size[DOWN] <= FEW_ROWS, {plan->rows, plan->columns}};
    if (g.streams)
        g = (grid){d, true, {1, tt_plan_workers(plan)}};
    uint32_t block[2];
    for (int side = DOWN; side <= ACROSS; side++) {
        block[side] = (uint32_t)tt_ceil_div(size[side], g.cores[side]);
        if (!g.streams)
            block[side] = even_part(block[side], MOST_BLOCK);
        g.block[side] = block[side] * TT_TILE;
    }
    const uint64_t per_tile =
        (uint64_t)block[DOWN] * tile_bytes(a) + (g.streams ? 0 : (uint64_t)block[ACROSS] * tile_bytes(b));
    const uint32_t inner = tiles(tt_width(&a->tensor.type)),
                   stretch = even_part(inner, PANEL_BYTES / tt_max(per_tile, 1));
    g.stretch = stretch * TT_TILE;
    const uint64_t sums = (uint64_t)block[DOWN] * block[ACROSS] * TT_CARRY_TILE_BYTES;
    const uint64_t bytes = stretch == inner ? stretch * per_tile : 2 * (stretch * per_tile + sums);
    g.reserve = (uint32_t)tt_min(bytes, plan->machine->arch->l1_bytes * 2 / 3);
    g.steps = tt_ceil_div(inner, stretch);
    for (int side = DOWN; side <= ACROSS; side++)
        g.steps *= tt_ceil_div(size[side], (uint64_t)g.cores[side] * block[side]);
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
static tt_vertex *panels_of(const grid *g, const uint32_t *used, tt_vertex *input, int side, uint32_t k) {
    tt_vertex *part = stretch_of(g, input, side == DOWN, k);
    const tt_type *type = &part->tensor.type;
    const tt_type copies =
        tt_derive_shape(g->d, type, (const int64_t[]){used[!side], type->shape[0], type->shape[1]}, 3);
    uint32_t shard[] = {1, tt_padded_height(type), tt_padded_width(type)};
    shard[1 + side] = g->block[side];
    tt_vertex *panels = tt_derive_kept(g->d, tt_derive(g->d, &tt_op_repeat, &part, 1, &copies, &(tt_arguments){0}),
                                       side == DOWN ? "panels of its first input" : "panels of its second input",
                                       hint_of(g, used, side, shard, 3));
    panels->resident = side == DOWN;
    return panels;
}

/* The step that gives a @ b, which the grid covers at once. */
static tt_vertex *multiply(const grid *g, tt_vertex *a, tt_vertex *b, const tt_memory_config **hint) {
    tt_deriver *d = g->d;
    const uint32_t rows = tt_height(&a->tensor.type), inner = tt_width(&a->tensor.type),
                   columns = tt_width(&b->tensor.type);
    const uint32_t used[] = {(uint32_t)tt_ceil_div(rows, g->block[DOWN]),
                             (uint32_t)tt_ceil_div(columns, g->block[ACROSS])};
    const tt_type sums = tt_derive_shape(d, &(tt_type){TT_FLOAT32, .tile_height = TT_TILE, .tile_width = TT_TILE},
                                         (const int64_t[]){rows, columns}, 2);
    const tt_arguments copies = {.step = {g->block[ACROSS], g->streams ? 0 : g->block[DOWN]}};
    *hint = hint_of(g, used, ACROSS, g->block, 2);
    tt_vertex *sum = NULL;
    for (uint32_t k = 0; k < inner && !d->status; k += g->stretch) {
        tt_vertex *left = panels_of(g, used, a, DOWN, k);
        tt_vertex *operands[] = {left, g->streams ? stretch_of(g, b, 0, k) : panels_of(g, used, b, ACROSS, k)};
        if (sum) /* only now, so that the next panels come before it */
            sum = tt_derive_kept(d, sum, "partial sums", *hint);
        tt_vertex *product = tt_derive(d, &tt_op_matmul, operands, 2, &sums, &copies);
        sum = sum ? tt_derive_add(d, product, sum, TT_FLOAT32) : product;
    }
    return sum ? sum : a;
}

/* A result that the grid does not cover at once is joined from parts, in `dtype`. */
static tt_vertex *multiply_parts(const grid *g, tt_vertex *const *inputs, int side, tt_dtype dtype) {
    tt_deriver *d = g->d;
    const uint32_t size = inputs[side]->tensor.type.shape[side], span = g->cores[side] * g->block[side];
    const uint32_t count = (uint32_t)tt_ceil_div(size, span);
    tt_vertex **parts = tt_arena_alloc(&d->plan->round_arena, count, sizeof(tt_vertex *));
    if (!parts && !d->status)
        d->status = tt_no_memory();
    for (uint32_t i = 0; parts && i < count && !d->status; i++) {
        tt_vertex *own[] = {inputs[DOWN], inputs[ACROSS]};
        own[side] = tt_derive_slice(d, own[side], (uint32_t)side, i * span, (uint32_t)tt_min(span, size - i * span));
        if (side == DOWN) {
            parts[i] = multiply_parts(g, own, ACROSS, dtype);
            continue;
        }
        const tt_memory_config *hint = NULL;
        tt_vertex *sum = multiply(g, own[DOWN], own[ACROSS], &hint);
        tt_type type = sum->tensor.type;
        type.dtype = dtype;
        parts[i] = tt_derive_kept(d, tt_derive_copy(d, sum, &type), "a part", NULL);
    }
    return d->status || !parts ? inputs[0] : tt_derive_concat(d, parts, count, (uint32_t)side);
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

/* NULL, with nothing derived, if that would take too many steps. */
static tt_vertex *multiply_on_grid(tt_deriver *d, tt_vertex *a, tt_vertex *b, tt_dtype dtype) {
    const grid g = choose_grid(d, a, b);
    if (g.steps > MOST_STEPS)
        return NULL;
    d->plan->reserve = (uint32_t)tt_max(d->plan->reserve, g.reserve);
    tt_vertex *inputs[] = {as_matrix(d, a), as_matrix(d, b)};
    if (d->status)
        return a;
    if (tt_matrix_count(&a->tensor.type) > 1 && tt_height(&a->tensor.type) % TT_TILE)
        inputs[DOWN] = tt_derive_tiles(d, inputs[DOWN], true);
    if (g.streams)
        place_weights(&g, b);
    const tt_memory_config *hint = NULL;
    const bool covers = tt_height(&inputs[DOWN]->tensor.type) <= (uint64_t)g.cores[DOWN] * g.block[DOWN] &&
                        tt_width(&b->tensor.type) <= (uint64_t)g.cores[ACROSS] * g.block[ACROSS];
    return covers ? multiply(&g, inputs[DOWN], inputs[ACROSS], &hint) : multiply_parts(&g, inputs, DOWN, dtype);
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
