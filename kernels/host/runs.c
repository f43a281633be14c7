#include "kernels/host/kinds.h"

enum {
    SHORT_LOOP = 4,
    SWAPPED_RUNS = 512,
    REORDERED_BYTES = 16 << 10, /* Source and result fit the first-level cache. */
    /* A transposition goes in blocks that fit the first-level cache twice, and use whole lines on both sides. */
    BLOCK_BYTES = 256,
    BLOCK_ROWS = 64
};

/* With another type, or past the caches, a block is transposed into a scratch buffer and leaves it as runs. */
static void transpose_block(const tt_routines *routines, const tt_run_job *job, uint8_t *to, const uint8_t *from,
                            tt_span along, tt_span across) {
    uint32_t size = tt_element_bytes(job->from_type);
    bool dense = across.to == along.count * along.to;
    bool streaming =
        job->streaming && (dense || ((uintptr_t)to | across.to | along.count * along.to) % TT_CACHE_LINE == 0);
    if (job->from_type == job->to_type && !streaming) {
        routines->transpose(to, from, size, &along, &across);
        return;
    }
    _Alignas(TT_CACHE_LINE) uint8_t scratch[BLOCK_ROWS * BLOCK_BYTES];
    tt_span rows = {across.count, along.count * size, across.to};
    routines->transpose(scratch, from, size, &along, &(tt_span){across.count, size, rows.from});
    tt_run_job out = {job->from_type, job->to_type, along.count, rows, {1}, .streaming = streaming};
    if (dense) {
        out.size *= rows.count;
        out.inner.count = 1;
    }
    routines->runs(&out, &(tt_pairs){&(uint8_t *){scratch}, &to, 1});
}

static void transpose(const tt_routines *routines, const tt_run_job *job, uint8_t *to, const uint8_t *from) {
    tt_span along = job->inner, across = job->outer;
    size_t wide = BLOCK_BYTES / across.from;
    for (size_t y = 0; y < job->outer.count; y += BLOCK_ROWS) {
        across.count = tt_least(job->outer.count - y, BLOCK_ROWS);
        for (size_t x = 0; x < job->inner.count; x += wide) {
            along.count = tt_least(job->inner.count - x, wide);
            transpose_block(routines, job, to + y * across.to + x * along.to, from + y * across.from + x * along.from,
                            along, across);
        }
    }
}

/* With only a row or two, squares would be slower than single elements. */
static bool is_transposition(const tt_run_job *job) {
    return job->size == 1 && job->inner.to == tt_element_bytes(job->to_type) &&
           job->outer.from == tt_element_bytes(job->from_type) && job->inner.count > SHORT_LOOP && job->outer.count > 2;
}

/* Starting a loop costs more than a few short runs, so the long loop goes inside, in stretches that stay in cache. */
static void swap_loops(const tt_routines *routines, const tt_run_job *job, uint8_t *to, const uint8_t *from) {
    tt_run_job swapped = *job;
    swapped.inner = job->outer;
    swapped.outer = job->inner;
    for (size_t done = 0; done < job->outer.count; done += SWAPPED_RUNS) {
        uint8_t *source = (uint8_t *)from + done * job->outer.from, *result = to + done * job->outer.to;
        swapped.inner.count = tt_least(job->outer.count - done, SWAPPED_RUNS);
        routines->runs(&swapped, &(tt_pairs){&source, &result, 1});
    }
}

static bool is_comb(const tt_routines *routines, const tt_run_job *job, size_t bytes) {
    const size_t stride = job->inner.to;
    return routines->combs && job->from_type == job->to_type && bytes < stride && stride < TT_CACHE_LINE &&
           !(stride & (stride - 1)) && (job->filling ? stride >= sizeof(uint32_t) : job->inner.from == stride);
}

static void move_batch(const tt_routines *routines, const tt_run_job *job, size_t bytes, const tt_pairs *batch) {
    const bool transposing = is_transposition(job);
    if (is_comb(routines, job, bytes))
        routines->combs(job, batch);
    else if (transposing ||
             (bytes < TT_FACE && job->inner.count <= SHORT_LOOP && job->outer.count > 4 * job->inner.count))
        for (size_t i = 0; i < batch->count; i++)
            (transposing ? transpose : swap_loops)(routines, job, batch->to[i], batch->from[i]);
    else
        routines->runs(job, batch);
}

/* Out of cache, long runs are left as pairs, so that the routines can see what comes next. */
static bool takes_loops(const tt_run_job *job, size_t bytes) {
    return !job->streaming || bytes < TT_CACHE_LINE;
}

/* With short runs, the time goes on starting loops. So where the order does not matter to the cache, and the routines
 * have no special use for a loop, they are given the longest. */
static void take_loops(const tt_routines *routines, tt_run_job *job, size_t bytes, tt_points *points) {
    const bool short_runs = bytes < TT_CACHE_LINE;
    /* Runs that share a line of the source are moved together. */
    if (short_runs && !job->filling)
        tt_points_bring_in(points, job->size * tt_element_bytes(job->from_type));
    tt_points_take_loop(points, &job->inner);
    const uint32_t taken = points->first;
    tt_points_take_loop(points, &job->outer);
    if (!short_runs || job->streaming || is_transposition(job) || points->first == points->end)
        return;
    const bool keeps_inner = job->inner.count > SHORT_LOOP || is_comb(routines, job, bytes);
    points->first = keeps_inner ? taken : 0;
    tt_points_lengthen(points, REORDERED_BYTES / (bytes * (keeps_inner ? job->inner.count : 1)));
    if (!keeps_inner)
        tt_points_take_loop(points, &job->inner);
    job->outer = (tt_span){1, 0, 0};
    tt_points_take_loop(points, &job->outer);
}

static __attribute__((noinline)) void walk(const tt_routines *routines, tt_run_job *job, size_t bytes,
                                           const tt_step *step, const tt_host_place *from, const tt_host_place *to) {
    tt_points points;
    tt_points_start(&points, step, from, to);
    if (takes_loops(job, bytes))
        take_loops(routines, job, bytes, &points);
    for (tt_pairs batch; tt_points_next(&points, &batch);)
        move_batch(routines, job, bytes, &batch);
}

/* Whether the job's spans can stand for all the step's loops, as they do in most small steps. */
static bool is_one_pair(const tt_run_job *job, size_t bytes, const tt_step *step) {
    if (step->loop_count > (takes_loops(job, bytes) ? 2 : 0))
        return false;
    for (const tt_loop *loop = step->loops; loop < step->loops + step->loop_count; loop++)
        if (loop->from.chunks || loop->to.chunks || !loop->count)
            return false;
    return true;
}

static inline tt_span span_of(const tt_loop *loop, const tt_host_place *from, const tt_host_place *to) {
    return (tt_span){loop->count, tt_spot_of(from, 0, loop->from.bytes).address,
                     tt_spot_of(to, 0, loop->to.bytes).address};
}

static inline uint8_t *start_of(const tt_host_place *side) {
    const tt_spot spot = tt_spot_of(side, side->place.chunk, side->place.address);
    return tt_bank_base(side, spot.bank) + spot.address;
}

void tt_host_runs(const tt_routines *routines, tt_run_job *job, const tt_step *step, const tt_host_place *from,
                  const tt_host_place *to) {
    const size_t bytes = job->size * tt_element_bytes(job->to_type);
    job->inner = job->outer = (tt_span){1, 0, 0};
    if (!is_one_pair(job, bytes, step)) {
        walk(routines, job, bytes, step, from, to);
        return;
    }
    if (step->loop_count)
        job->inner = span_of(&step->loops[0], from, to);
    if (step->loop_count > 1)
        job->outer = span_of(&step->loops[1], from, to);
    uint8_t *source = start_of(from), *result = start_of(to);
    move_batch(routines, job, bytes, &(tt_pairs){&source, &result, 1});
}
