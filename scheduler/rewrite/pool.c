/* A pool as a move and window maxima. The move gives each core a slab of the padded image, with the neighbour rows that
 * its windows reach. A large window is taken down the height first, which leaves the neighbours behind. */
#include <math.h>

#include "scheduler/rewrite/pool.h"

enum { SLAB = 1, SLAB_H, SLAB_W, SLAB_RANK = 5 }; /* slabs are [N, slabs, H, W, C] */

/* Slab s starts at row s * arguments.step[H] of the image. */
static void map_slabs(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    (void)input;
    tt_nests_scale(nests, TT_FROM + SLAB, result->arguments.step[H], 0);
    tt_nests_reorder(nests, TT_FROM, (const uint32_t[]){N, H, H, W, C}, SLAB_RANK);
}

static const tt_op slabs_op = {.map = map_slabs};

typedef struct plan {
    tt_deriver *d;
    const tt_arguments *window;
    tt_pool pool;
    uint32_t slabs, slab_rows; /* of the result, in each image */
    uint32_t channels;         /* on one core */
} plan;

static int64_t reach(const plan *p, int dim, int64_t count) {
    return tt_window_reach(p->window, dim, count);
}

/* Channels are split first, as that needs no neighbours. */
static void split(plan *p) {
    const tt_pool *pool = &p->pool;
    const uint64_t cores = tt_max(tt_plan_workers(p->d->plan) / pool->in[N], 1),
                   tiles = tt_ceil_div(pool->in[C], TT_TILE);
    p->channels = (uint32_t)tt_min(tt_ceil_div(tiles, cores) * TT_TILE, pool->in[C]);
    p->slab_rows = (uint32_t)tt_ceil_div(pool->out[H], cores / tt_ceil_div(pool->in[C], p->channels));
    p->slabs = (uint32_t)tt_ceil_div(pool->out[H], p->slab_rows);
}

/* Shards of whole slabs, each of so many pixels. */
static const tt_memory_config *hint_slabs(const plan *p, uint32_t pixels) {
    const tt_plan *whole = p->d->plan;
    const uint32_t across = (uint32_t)tt_ceil_div(p->pool.in[C], p->channels);
    const uint32_t slabs = p->pool.in[N] * p->slabs,
                   each = (uint32_t)tt_ceil_div(slabs, tt_plan_workers(whole) / across);
    const uint32_t count = (uint32_t)tt_ceil_div(slabs, each) * across;
    return tt_derive_spread(p->d, TT_BLOCK_SHARDED, (uint32_t[]){each * pixels, p->channels}, 2, count);
}

static tt_vertex *keep_in_slabs(const plan *p, tt_vertex *step, const char *role) {
    const uint32_t *shape = step->tensor.type.shape;
    const tt_memory_config *hint = hint_slabs(p, shape[SLAB_H] * shape[SLAB_W]);
    tt_vertex *kept = tt_derive_kept(p->d, step, role, hint);
    kept->resident = hint;
    kept->dealt_rows = hint ? shape[SLAB_H] * shape[SLAB_W] : 0;
    return kept;
}

static tt_vertex *take_slabs(plan *p, tt_vertex *image) {
    const tt_pool *pool = &p->pool;
    tt_type type = image->tensor.type;
    int64_t shape[] = {pool->in[N], pool->in[H], pool->in[W], pool->in[C]};

    const bool pads = pool->padding[H] || pool->padding[W] || reach(p, H, pool->out[H]) > shape[H] ||
                      reach(p, W, pool->out[W]) > shape[W];
    const bool shares = pads || reach(p, H, 1) > p->window->step[H] || reach(p, W, 1) > p->window->step[W];
    if (shares)
        split(p);
    tt_arguments padding = {.fill = -INFINITY};
    for (int dim = H; dim <= W; dim++) {
        padding.start[dim] = pool->padding[dim];
        const int64_t needed = reach(p, dim, dim == H ? (int64_t)p->slabs * p->slab_rows : pool->out[W]);
        shape[dim] = (int64_t)tt_max((uint64_t)(shape[dim] + pool->padding[dim]), (uint64_t)needed);
    }
    type = tt_derive_shape(p->d, &type, shape, 4);
    if (!tt_same_shape(&type, &image->tensor.type))
        image = tt_derive(p->d, &tt_op_pad, &image, 1, &type, &padding);

    const int64_t slab_shape[] = {shape[N], p->slabs, reach(p, H, p->slab_rows), reach(p, W, pool->out[W]), shape[C]};
    type = tt_derive_shape(p->d, &type, slab_shape, SLAB_RANK);
    tt_vertex *slabs =
        tt_derive(p->d, &slabs_op, &image, 1, &type, &(tt_arguments){.step[H] = p->slab_rows * p->window->step[H]});
    return shares ? keep_in_slabs(p, slabs, "slabs of its input") : slabs;
}

static tt_vertex *take_maxima(const plan *p, tt_vertex *slabs, int first, int last) {
    tt_type type = slabs->tensor.type;
    tt_arguments arguments = {0};
    for (int dim = first; dim <= last; dim++) {
        arguments.window[SLAB + dim] = p->window->window[dim];
        arguments.step[SLAB + dim] = p->window->step[dim];
        arguments.dilation[SLAB + dim] = p->window->dilation[dim];
        type.shape[SLAB + dim] = dim == H ? p->slab_rows : p->pool.out[W];
    }
    return tt_derive(p->d, &tt_op_max, &slabs, 1, &type, &arguments);
}

tt_vertex *tt_rewrite_pool(tt_deriver *d, tt_vertex *const *inputs) {
    plan p = {d, &d->origin->arguments, tt_pool_of(d->origin), 1};
    p.slab_rows = p.pool.out[H];
    tt_vertex *value = tt_pool_in_place(d, inputs[0]);
    if (value)
        return value;
    value = take_slabs(&p, tt_derive_images(d, inputs[0], p.pool.in));
    if (d->status)
        return value;
    if (p.channels && value->kept && tt_is_separable(p.window, H))
        value = take_maxima(&p, keep_in_slabs(&p, take_maxima(&p, value, H, H), "maxima down the height"), W, W);
    else
        value = take_maxima(&p, value, H, W);
    const int64_t shape[] = {p.pool.out[N], (int64_t)p.slabs * p.slab_rows, p.pool.out[W], p.pool.out[C]};
    const tt_type image = tt_derive_shape(d, &value->tensor.type, shape, 4);
    tt_vertex *result = tt_derive_result(d, tt_derive_slice(d, tt_derive_copy(d, value, &image), H, 0, p.pool.out[H]));
    const bool even = p.pool.out[N] == 1 || p.pool.out[H] % p.slab_rows == 0;
    if (p.channels && even && !d->status && !tt_is_tiled(&result->tensor.type))
        result->hint = hint_slabs(&p, p.slab_rows * p.pool.out[W]);
    return result;
}
