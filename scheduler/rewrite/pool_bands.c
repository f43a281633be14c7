/* A pool that reads its input where it lies. A window that hangs over an edge is only a smaller window, so the result
 * is joined from a few bands each way, and nothing is padded. */
#include "scheduler/rewrite/pool.h"

enum {
    MOST_BANDS = 5,
    LARGE_SHARE =
        96 << 10, /* bytes of the input for each core. Below this, the bands' commands cost more than a copy. */
    HUGE_SHARE = 512 << 10 /* Above this, L1 has no room for a copy. */
};

/* Results side by side whose windows have the same taps in the image. The first of all is at `start`. */
typedef struct band {
    uint32_t count, start, taps;
} band;

typedef struct bands {
    uint32_t count;
    band items[MOST_BANDS];
} bands;

typedef struct plan {
    tt_deriver *d;
    tt_arguments window;
    tt_pool pool;
} plan;

tt_vertex *tt_derive_images(tt_deriver *d, tt_vertex *input, const uint32_t *shape) {
    tt_type type = input->tensor.type;
    tt_type_set_layout(&type, TT_ROW_MAJOR_LAYOUT);
    type = tt_derive_shape(d, &type, (const int64_t[]){shape[N], shape[H], shape[W], shape[C]}, 4);
    return tt_derive_copy(d, input, &type);
}

/* False if there are too many, or a window has only padding. */
static bool find_bands(const plan *p, int dim, bands *found) {
    const int64_t step = p->window.step[dim], gap = p->window.dilation[dim], size = p->pool.in[dim];
    found->count = 0;
    for (int64_t at = 0, count = 0; at < p->pool.out[dim]; at += count) {
        const int64_t start = at * step - p->pool.padding[dim], first = start < 0 ? (gap - 1 - start) / gap : 0;
        const int64_t taps =
            (int64_t)tt_min(tt_ceil_div((uint64_t)(size - start), (uint64_t)gap), p->window.window[dim]) - first;
        if (taps < 1 || found->count == MOST_BANDS)
            return false;
        count = taps < p->window.window[dim] ? 1 : (size - start - tt_window_reach(&p->window, dim, 1)) / step + 1;
        found->items[found->count++] = (band){(uint32_t)count, (uint32_t)(start + first * gap), (uint32_t)taps};
    }
    return true;
}

static tt_vertex *take_band(const plan *p, tt_vertex *image, const band *down, const band *across) {
    tt_type type = image->tensor.type;
    tt_arguments arguments = {0};
    for (int dim = H; dim <= W; dim++) {
        const band *own = dim == H ? down : across;
        image = tt_derive_slice(p->d, image, (uint32_t)dim, own->start, p->pool.in[dim] - own->start);
        arguments.window[dim] = own->taps;
        arguments.step[dim] = p->window.step[dim];
        arguments.dilation[dim] = p->window.dilation[dim];
        type.shape[dim] = own->count;
    }
    return tt_derive(p->d, &tt_op_max, &image, 1, &type, &arguments);
}

static tt_vertex *take_bands(const plan *p, tt_vertex *input) {
    tt_vertex *image = tt_derive_images(p->d, input, p->pool.in);
    bands down, across;
    find_bands(p, H, &down);
    find_bands(p, W, &across);
    tt_vertex *rows[MOST_BANDS] = {image}, *parts[MOST_BANDS] = {image};
    for (uint32_t y = 0; y < down.count; y++) {
        for (uint32_t x = 0; x < across.count; x++)
            parts[x] = take_band(p, image, &down.items[y], &across.items[x]);
        rows[y] = tt_derive_concat(p->d, parts, across.count, W);
    }
    return tt_derive_concat(p->d, rows, down.count, H);
}

/* ---- Where the images lie ---- */

/* Whether no two rows of the result need the same row of the input, and all are equally far apart. */
static bool has_rows_apart(const plan *p) {
    const uint32_t *in = p->pool.in, step = p->window.step[H];
    return tt_window_reach(&p->window, H, 1) <= step && !p->pool.padding[H] &&
           (in[H] == (uint64_t)p->pool.out[H] * step || (in[N] == 1 && in[H] / step <= p->pool.out[H]));
}

/* What one core does. */
typedef struct share {
    uint64_t rows, channels; /* of the result */
    uint64_t input_rows;     /* that it holds; 0 if it reads them from others */
} share;

static uint64_t cost_of(share s) {
    return s.rows * tt_ceil_div(s.channels, TT_TILE) * (s.input_rows ? 1 : 2);
}

/* A core can hold all that its windows reach if shards end between windows, or between images. */
static share choose_share(const plan *p) {
    const uint32_t *in = p->pool.in, *out = p->pool.out;
    const uint64_t cores = tt_plan_workers(p->d->plan), tiles = tt_ceil_div(in[C], TT_TILE);
    const share dealt = {tt_ceil_div((uint64_t)out[N] * out[H], cores), in[C]};
    if (has_rows_apart(p))
        return (share){dealt.rows, in[C], dealt.rows * p->window.step[H]};
    const uint64_t images = tt_ceil_div(in[N], cores), across = tt_max(cores / in[N], 1);
    const share whole = {images * out[H], tt_min(tt_ceil_div(tiles, across) * TT_TILE, in[C]), images * in[H]};
    return cost_of(whole) <= cost_of(dealt) ? whole : dealt;
}

/* NULL if there are too few cores for that. */
static const tt_memory_config *hint_rows(const plan *p, const uint32_t *shape, uint64_t rows, uint64_t channels) {
    const uint32_t all = shape[N] * shape[H], shard[] = {(uint32_t)tt_min(rows, all) * shape[W], (uint32_t)channels};
    const uint64_t count = tt_ceil_div(all, tt_max(rows, 1)) * tt_ceil_div(shape[C], tt_max(channels, 1));
    if (count > tt_plan_workers(p->d->plan))
        return NULL;
    return tt_derive_spread(p->d, channels < shape[C] ? TT_BLOCK_SHARDED : TT_HEIGHT_SHARDED, shard, 2,
                            (uint32_t)count);
}

/* Rows that a core does not hold are dealt to the banks in turn, so that one stride leads from each to the next. */
static tt_vertex *place_images(const plan *p, tt_vertex *input, tt_vertex *result) {
    if (p->d->status)
        return result;
    const share each = choose_share(p);
    input->hint = each.input_rows ? hint_rows(p, p->pool.in, each.input_rows, each.channels) : NULL;
    input->kept = true;
    input->resident = input->hint;
    input->dealt_rows = p->pool.in[W];
    /* Shards that cut each image in another place would make many small tasks. */
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no result is empty. */
    const bool even = each.input_rows || p->pool.out[N] == 1 || p->pool.out[H] % each.rows == 0;
    result->hint = even ? hint_rows(p, p->pool.out, each.rows, each.channels) : NULL;
    result->dealt_rows = p->pool.out[W];
    return result;
}

/* ---- The choice ---- */

/* The part of a pool that goes along one dimension, where the one along the width comes first. */
static plan along(const plan *whole, int dim) {
    plan p = *whole;
    const int other = H + W - dim;
    p.window.window[other] = p.window.step[other] = p.window.dilation[other] = 1;
    p.pool.padding[other] = 0;
    p.pool.in[other] = p.pool.out[other] = dim == W ? whole->pool.in[H] : whole->pool.out[W];
    return p;
}

static bool is_better_in_place(const plan *p, const tt_vertex *input) {
    const tt_tensor *tensor = &input->tensor;
    const uint64_t bytes = tt_padded_bytes(&tensor->type) / tt_plan_workers(p->d->plan);
    if (tt_is_tiled(&tensor->type) || p->d->origin->workers.count || (input->shared && input->dealt_rows))
        return false;
    if (tensor->memory.has_layout)
        return tensor->memory.layout == TT_INTERLEAVED && bytes > HUGE_SHARE;
    /* Dealt rows that are short would each be a few small reads. */
    const bool reads_well = choose_share(p).input_rows || p->pool.out[W] >= TT_TILE;
    return bytes > (reads_well ? LARGE_SHARE : HUGE_SHARE) || (!tensor->op && has_rows_apart(p) && !p->pool.padding[W]);
}

tt_vertex *tt_pool_in_place(tt_deriver *d, tt_vertex *input) {
    plan p = {d, d->origin->arguments, tt_pool_of(d->origin)};
    bands found;
    if (!is_better_in_place(&p, input) || !find_bands(&p, H, &found) || !find_bands(&p, W, &found))
        return NULL;
    if (tt_is_separable(&p.window, W)) {
        const plan first = along(&p, W);
        input =
            place_images(&first, input, tt_derive_kept(d, take_bands(&first, input), "maxima along the width", NULL));
        p = along(&p, H);
    }
    return place_images(&p, input, tt_derive_result(d, take_bands(&p, input)));
}
