/* Sums, means and maxima, a dimension at a time. The last two dimensions are reduced over whole tiles and then within
 * one; any other is only a stride. A long reduction with few results is first done in groups, each on its own core. */
#include <math.h>
#include <string.h>

#include "graph/ops/ops.h"
#include "scheduler/rewrite/rewrite.h"

enum {
    FEWEST_TO_SHARE = 64, /* places. A second pass takes about as long as half of these. */
    SMALLEST_GROUP = 16,
    LARGEST_SHARD = 600 << 10,
    STAGED_PLACES = 7, /* The stage holds so many of any type. What it cannot hold comes in equal parts, */
    SMALLEST_PART = 4  /* and each has a fixed cost. */
};

/* The reduction of one dimension. A place is a tile if it goes on within tiles, and otherwise an index. */
typedef struct plan {
    tt_deriver *d;
    uint32_t dim, unit; /* indices in a place */
    uint32_t group;     /* places */
} plan;

/* Groups are [G, 1, ...]: the 1 keeps them apart from the tiles of a vector. */
static void map_groups(const tt_tensor *result, uint32_t input, tt_nests *nests) {
    const uint32_t rank = result->inputs[input]->type.rank, added = result->type.rank - rank,
                   dim = result->arguments.dim;
    uint32_t to[TT_MAX_RANK];
    for (uint32_t d = 0; d < result->type.rank; d++)
        to[d] = d < added ? dim : d - added;
    tt_nests_scale(nests, TT_FROM, result->arguments.step[0], 0);
    tt_nests_reorder(nests, TT_FROM, to, result->type.rank);
}

static const tt_op groups_op = {.map = map_groups};

/* `size` is what a mean is divided by. */
static tt_vertex *reduce(const plan *p, const tt_op *op, tt_vertex *value, uint32_t dim, tt_type type, uint32_t size) {
    const tt_type *input = &value->tensor.type;
    tt_arguments arguments = {.dim = dim, .groups = p->unit > 1, .fill = op->maths->averages ? size : 0};
    arguments.dilation[dim] = p->unit;
    arguments.window[dim] = (uint32_t)tt_ceil_div(input->shape[dim], p->unit);
    type.rank = input->rank;
    memcpy(type.shape, input->shape, sizeof type.shape);
    type.shape[dim] = 1;
    return tt_derive(p->d, op, &value, 1, &type, &arguments);
}

/* `count` groups of `length` indices, from `start` on, each reduced in float32. */
static tt_vertex *reduce_groups(const plan *p, tt_vertex *value, uint32_t start, uint32_t count, uint32_t length) {
    const tt_op *op = p->d->origin->op->maths->averages ? &tt_op_sum : p->d->origin->op;
    value = tt_derive_slice(p->d, value, p->dim, start, count * length);
    const tt_type *input = &value->tensor.type;
    const uint32_t added = input->rank == 1 ? 2 : 1;
    tt_type type = *input;
    type.rank += added;
    type.shape[1] = 1;
    type.shape[0] = count;
    memcpy(type.shape + added, input->shape, input->rank * sizeof *type.shape);
    type.shape[added + p->dim] = length;
    value = tt_derive(p->d, &groups_op, &value, 1, &type, &(tt_arguments){.dim = p->dim, .step = {length}});
    type.dtype = TT_FLOAT32;
    return reduce(p, op, value, added + p->dim, type, 0);
}

static bool comes_in_good_parts(uint32_t places) {
    bool good = places <= 2 * STAGED_PLACES;
    for (uint32_t part = SMALLEST_PART; part <= STAGED_PLACES; part++)
        good |= places % part == 0;
    return good;
}

/* Whole groups, then as much of the rest as comes in good parts, and then what is left. */
static tt_vertex *reduce_in_groups(const plan *p, tt_vertex *value, bool resident) {
    const uint32_t size = value->tensor.type.shape[p->dim], length = p->group * p->unit;
    tt_vertex *parts[3] = {value};
    uint32_t count = 0;
    for (uint32_t start = 0, taken = 0; start < size; start += taken) {
        const uint32_t groups = (size - start) / length, places = (uint32_t)tt_ceil_div(size - start, p->unit);
        taken = groups                                    ? groups * length
                : resident || comes_in_good_parts(places) ? size - start
                                                          : (places - places % STAGED_PLACES) * p->unit;
        parts[count++] = reduce_groups(p, value, start, groups ? groups : 1, groups ? length : taken);
    }
    return tt_derive_kept(p->d, tt_derive_concat(p->d, parts, count, 0), "partial results", NULL);
}

/* The tiles of the result along dimension `d`. */
static uint32_t results_along(const plan *p, const tt_type *type, uint32_t d) {
    return d == p->dim ? 1 : d + 2 < type->rank ? type->shape[d] : (uint32_t)tt_ceil_div(type->shape[d], TT_TILE);
}

/* What nothing else reads is put on the cores that reduce it, in shards of whole groups. Its maker's work
 * follows its shards, so those of one that `is_much_work` must not be few. */
static bool place(const plan *p, tt_vertex *input, bool is_much_work) {
    const tt_type *type = &input->tensor.type;
    const uint32_t workers = tt_plan_workers(p->d->plan);
    if (p->d->status || input->shared || input->hint || tt_memory_is_pinned(&input->tensor.memory))
        return false;
    const uint32_t rank = (uint32_t)tt_max(type->rank, 2);
    uint32_t shard[TT_MAX_RANK] = {TT_TILE},
             count = (uint32_t)tt_ceil_div(type->shape[p->dim], (uint64_t)p->group * p->unit);
    for (uint32_t d = 0; d < type->rank; d++) {
        const uint32_t results = results_along(p, type, d), each = (uint32_t)tt_ceil_div(results, workers / count);
        uint32_t *own = &shard[d + rank - type->rank];
        *own = d == p->dim ? p->group * p->unit : d + 2 < type->rank ? each : each * TT_TILE;
        if (!tt_is_tiled(type))
            *own = (uint32_t)tt_min(*own, type->shape[d]);
        count *= (uint32_t)tt_ceil_div(results, each);
    }
    if (tt_padded_bytes(type) / count > LARGEST_SHARD || (is_much_work && 2 * count < workers))
        return false;
    input->hint = tt_derive_spread(p->d, TT_ND_SHARDED, shard, rank, count);
    input->resident = input->hint;
    return input->resident;
}

/* To go down a long matrix in rows would take a step for each row. */
static bool is_better_in_tiles(const tt_type *type) {
    return tt_is_tiled(type) || tt_height(type) >= FEWEST_TO_SHARE;
}

static tt_vertex *reduce_along(tt_deriver *d, tt_vertex *value, uint32_t dim, const tt_type *type) {
    const uint32_t rank = value->tensor.type.rank, size = value->tensor.type.shape[dim];
    const bool within = dim + 1 == rank || (dim + 2 == rank && is_better_in_tiles(&value->tensor.type));
    const tt_vertex *given = value;
    if (within)
        value = tt_derive_tiles(d, value, false);
    plan p = {d, dim, within ? TT_TILE : 1};
    const uint32_t places = p.group = (uint32_t)tt_ceil_div(size, p.unit);
    uint64_t results = 1;
    for (uint32_t i = 0; i < rank; i++)
        results *= results_along(&p, &value->tensor.type, i);
    const uint64_t most =
        tt_min(tt_min(tt_plan_workers(d->plan) / results, places / SMALLEST_GROUP), (uint64_t)sqrt(places));
    const bool may_split = rank < TT_MAX_RANK && !d->status;
    if (may_split && places >= FEWEST_TO_SHARE && most > 1)
        p.group = (uint32_t)tt_round_up(tt_ceil_div(places, most), SMALLEST_PART);
    const bool resident =
        places >= SMALLEST_PART && place(&p, value, value->tensor.op && (value != given || !value->derived));
    if (may_split && !resident && !comes_in_good_parts(p.group))
        p.group -= p.group % STAGED_PLACES;
    if (p.group == places)
        return reduce(&p, d->origin->op, value, dim, *type, size);
    tt_vertex *partial = reduce_in_groups(&p, value, resident);
    const plan last = {d, 0, 1, partial->tensor.type.shape[0]};
    place(&last, partial, false);
    tt_vertex *total = reduce(&last, d->origin->op, partial, 0, *type, size);
    tt_type plain = total->tensor.type;
    plain.rank = rank;
    memcpy(plain.shape, value->tensor.type.shape, sizeof plain.shape);
    plain.shape[dim] = 1;
    return tt_derive_copy(d, total, &plain);
}

tt_vertex *tt_rewrite_reduction(tt_deriver *d, tt_vertex *const *inputs) {
    const tt_tensor *origin = d->origin;
    tt_vertex *value = inputs[0];
    for (uint32_t dim = 0; dim < inputs[0]->tensor.type.rank; dim++) {
        const uint32_t size = origin->arguments.window[dim];
        if (size < 2)
            continue;
        tt_type type = origin->type;
        if (tt_element_count(&value->tensor.type) / size > tt_element_count(&type) || tt_is_block_float(type.dtype))
            type.dtype = TT_FLOAT32;
        value = reduce_along(d, value, dim, &type);
    }
    return tt_derive_result(d, value);
}
