/* A large matmul as moves and small ones. The cores form a grid over a part of the result. Each row of cores gets a
 * copy of its panel of the first input, and each column one of the second, which the moves deliver as multicasts. The
 * first's panels stay while the second's go by, and the next arrive while the cores multiply the last. Where K is too
 * long for that, panels cover a stretch of it, and sums go from one stretch to the next in float32. With only a few
 * rows, each weight is needed by one core alone, which streams it. */
#include "graph/ops/ops.h"
#include "scheduler/rewrite/rewrite.h"

enum {
    LEAST_PRODUCTS = 64, /* of tiles; for fewer, the cores read their operands themselves */
    MOST_STEPS = 4096,   /* of the grid; likewise for more, as each step is passes to plan */
    FEW_ROWS = 2,        /* of tiles */
    MOST_BLOCK = 3,      /* tiles on a side of one core's sums, where K is cut */
    ROOM = 1 << 20       /* in each L1, for panels and sums */
};
enum { DOWN, ACROSS };

typedef struct grid {
    tt_deriver *d;
    bool streams;          /* the second input has no panels */
    uint32_t cores[2];     /* down and across */
    uint32_t block[2];     /* elements of the result on one core */
    uint32_t stretch;      /* of K */
    uint32_t reserve;      /* bytes of L1 on each core */
    uint64_t steps;        /* a stretch of a part of the result is one */
    uint32_t part[2];      /* at hand */
    tt_vertex **last_part; /* if it has yet to be stored */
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

/* Whole rows and columns save the cost of taking up a sum again. Returns the L1 that they need, or 0 if too much. */
static uint64_t fit_whole_panels(uint32_t *block, const uint64_t *bytes) {
    const uint64_t at_once = block[DOWN] * bytes[DOWN] + block[ACROSS] * bytes[ACROSS];
    if (at_once <= ROOM)
        return at_once;
    if (tt_min(block[DOWN], 2) * bytes[DOWN] + 2 * bytes[ACROSS] > ROOM)
        return 0;
    block[DOWN] = even_part(block[DOWN], (ROOM - 2 * bytes[ACROSS]) / tt_max(bytes[DOWN], 1));
    block[ACROSS] = even_part(block[ACROSS], (ROOM - block[DOWN] * bytes[DOWN]) / tt_max(2 * bytes[ACROSS], 1));
    return block[DOWN] * bytes[DOWN] + 2ULL * block[ACROSS] * bytes[ACROSS];
}

/* The first input's matrices count as one, with their rows together. */
static grid choose_grid(tt_deriver *d, const tt_vertex *a, const tt_vertex *b) {
    const tt_plan *plan = d->plan;
    const uint32_t size[] = {tiles((uint64_t)tt_matrix_count(&a->tensor.type) * tt_height(&a->tensor.type)),
                             tiles(tt_width(&b->tensor.type))};
    const uint64_t inner = tiles(tt_width(&a->tensor.type));
    grid g = {d, size[DOWN] <= FEW_ROWS, {plan->rows, plan->columns}};
    if (g.streams)
        g = (grid){d, true, {1, tt_plan_workers(plan)}};
    uint32_t block[2];
    for (int side = DOWN; side <= ACROSS; side++)
        block[side] = (uint32_t)tt_ceil_div(size[side], g.cores[side]);
    uint64_t stretch = inner;
    uint64_t bytes =
        g.streams ? 0 : fit_whole_panels(block, (uint64_t[]){inner * tile_bytes(a), inner * tile_bytes(b)});
    if (!bytes) {
        for (int side = DOWN; side <= ACROSS && !g.streams; side++)
            block[side] = even_part(block[side], MOST_BLOCK);
        const uint64_t per_tile =
            (uint64_t)block[DOWN] * tile_bytes(a) + (g.streams ? 0 : (uint64_t)block[ACROSS] * tile_bytes(b));
        const uint64_t sums = (uint64_t)block[DOWN] * block[ACROSS] * TT_CARRY_TILE_BYTES;
        stretch = even_part((uint32_t)inner, (g.streams ? ROOM / 4 : ROOM / 2 - sums) / tt_max(per_tile, 1));
        bytes = stretch == inner && g.streams ? stretch * per_tile : 2 * (stretch * per_tile + sums);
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
static tt_vertex *panels_of(const grid *g, const uint32_t *used, tt_vertex *input, int side, uint32_t k) {
    tt_vertex *part = stretch_of(g, input, side == DOWN, k);
    const tt_type *type = &part->tensor.type;
    const tt_type copies =
        tt_derive_shape(g->d, type, (const int64_t[]){used[!side], type->shape[0], type->shape[1]}, 3);
    uint32_t shard[] = {1, tt_padded_height(type), tt_padded_width(type)};
    shard[1 + side] = g->block[side];
    /* Equal panels are merged, and stay in L1 from their first use to their last. Only small ones serve two nodes. */
    const bool stays = side == DOWN && part == input;
    const tt_arguments apart = {.dim = stays && g->streams ? 0 : g->d->origin->id,
                                .groups = stays ? 0 : g->part[!side]};
    tt_vertex *panels = tt_derive_kept(g->d, tt_derive(g->d, &tt_op_repeat, &part, 1, &copies, &apart),
                                       side == DOWN ? "panels of its first input" : "panels of its second input",
                                       hint_of(g, used, side, shard, 3));
    panels->resident = side == DOWN;
    return panels;
}

/* Passes run in the order in which they are made, so a sum is only stored after the next panels. */
static void store_last_part(grid *g) {
    if (g->last_part)
        *g->last_part = tt_derive_kept(g->d, *g->last_part, "a part", NULL);
    g->last_part = NULL;
}

/* The step that gives a @ b, which the grid covers at once. */
static tt_vertex *multiply(grid *g, tt_vertex *a, tt_vertex *b) {
    tt_deriver *d = g->d;
    const uint32_t rows = tt_height(&a->tensor.type), inner = tt_width(&a->tensor.type),
                   columns = tt_width(&b->tensor.type);
    const uint32_t used[] = {(uint32_t)tt_ceil_div(rows, g->block[DOWN]),
                             (uint32_t)tt_ceil_div(columns, g->block[ACROSS])};
    const tt_type sums = tt_derive_shape(d, &(tt_type){TT_FLOAT32, .tile_height = TT_TILE, .tile_width = TT_TILE},
                                         (const int64_t[]){rows, columns}, 2);
    const tt_arguments copies = {.step = {g->block[ACROSS], g->streams ? 0 : g->block[DOWN]}};
    const tt_memory_config *hint = hint_of(g, used, ACROSS, g->block, 2);
    tt_vertex *sum = NULL;
    for (uint32_t k = 0; k < inner && !d->status; k += g->stretch) {
        tt_vertex *left = panels_of(g, used, a, DOWN, k);
        tt_vertex *operands[] = {left, g->streams ? stretch_of(g, b, 0, k) : panels_of(g, used, b, ACROSS, k)};
        store_last_part(g);
        if (sum)
            sum = tt_derive_kept(d, sum, "partial sums", hint);
        tt_vertex *product = tt_derive(d, &tt_op_matmul, operands, 2, &sums, &copies);
        sum = sum ? tt_derive_add(d, product, sum, TT_FLOAT32) : product;
    }
    return sum ? sum : a;
}

/* A result that the grid does not cover at once is joined from parts, in `dtype`. */
static tt_vertex *multiply_parts(grid *g, tt_vertex *const *inputs, int side, tt_dtype dtype) {
    tt_deriver *d = g->d;
    const uint32_t size = inputs[side]->tensor.type.shape[side], span = g->cores[side] * g->block[side];
    const uint32_t count = (uint32_t)tt_ceil_div(size, span);
    tt_vertex **parts = tt_arena_alloc(&d->plan->round_arena, count, sizeof(tt_vertex *));
    if (!parts && !d->status)
        d->status = tt_no_memory();
    for (uint32_t i = 0; parts && i < count && !d->status; i++) {
        tt_vertex *own[] = {inputs[DOWN], inputs[ACROSS]};
        own[side] = tt_derive_slice(d, own[side], (uint32_t)side, i * span, (uint32_t)tt_min(span, size - i * span));
        g->part[side] = i;
        if (side == DOWN) {
            parts[i] = multiply_parts(g, own, ACROSS, dtype);
            continue;
        }
        tt_vertex *sum = multiply(g, own[DOWN], own[ACROSS]);
        tt_type type = sum->tensor.type;
        type.dtype = dtype;
        parts[i] = tt_derive_copy(d, sum, &type);
        g->last_part = &parts[i];
    }
    store_last_part(g);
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
    if (tt_matrix_count(&a->tensor.type) > 1 && tt_height(&a->tensor.type) % TT_TILE)
        inputs[DOWN] = tt_derive_tiles(d, inputs[DOWN], true);
    if (g.streams)
        place_weights(&g, b);
    scatter(a);
    scatter(b);
    const bool covers = tt_height(&inputs[DOWN]->tensor.type) <= (uint64_t)g.cores[DOWN] * g.block[DOWN] &&
                        tt_width(&b->tensor.type) <= (uint64_t)g.cores[ACROSS] * g.block[ACROSS];
    return covers ? multiply(&g, inputs[DOWN], inputs[ACROSS]) : multiply_parts(&g, inputs, DOWN, dtype);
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
