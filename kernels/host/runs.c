#include "kernels/host/kinds.h"

enum {
    SHORT_LOOP = 4,
    SWAPPED_RUNS = 512,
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

void tt_host_runs(const tt_routines *routines, tt_run_job *job, tt_points *points) {
    size_t bytes = job->size * tt_element_bytes(job->to_type);
    job->inner = job->outer = (tt_span){1, 0, 0};
    /* Runs that share a line of the source are moved together. */
    if (bytes < TT_CACHE_LINE && !job->filling)
        tt_points_bring_in(points, job->size * tt_element_bytes(job->from_type));
    if (!job->streaming || bytes < TT_CACHE_LINE) {
        tt_points_take_loop(points, &job->inner);
        tt_points_take_loop(points, &job->outer);
    }
    bool transposing = is_transposition(job);
    bool swapping = bytes < TT_FACE && job->inner.count <= SHORT_LOOP && job->outer.count > 4 * job->inner.count;
    for (tt_pairs batch; tt_points_next(points, &batch);) {
        if (transposing || swapping)
            for (size_t i = 0; i < batch.count; i++)
                (transposing ? transpose : swap_loops)(routines, job, batch.to[i], batch.from[i]);
        else
            routines->runs(job, &batch);
    }
}
