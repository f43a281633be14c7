/* Copies, fills and conversions of contiguous runs. */
#ifndef TT_KERNELS_HOST_SIMD_RUNS_H
#define TT_KERNELS_HOST_SIMD_RUNS_H

#include "kernels/host/simd/numbers.h"

enum { READ_AHEAD = 8192 }; /* bytes: about what memory delivers in twice its latency */

/* Only AVX-512 is quick with part of a vector. */
enum { LEAST_ALTERNATE = LANES == 16 ? 8 : 64 };

INLINE size_t bytes_to_line(const uint8_t *address) {
    return -(uintptr_t)address % TT_CACHE_LINE;
}

/* Fewer bytes than a line. */
INLINE void copy_edge(uint8_t *to, const uint8_t *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i += VECTOR_BYTES) {
        size_t some = tt_least(bytes - i, VECTOR_BYTES);
        store_low(to + i, load_low(from + i, some), some, false);
    }
}

/* At least a line. Places in the source are masked by `wrap`. `next`, if not NULL, is as long and is read later. */
INLINE void copy_long(uint8_t *to, const uint8_t *from, size_t bytes, size_t wrap, bool streaming,
                      const uint8_t *next) {
    size_t done = bytes_to_line(to);
    if (streaming && bytes_to_line(to + bytes))
        __builtin_prefetch(to + bytes - 1, 1);
    copy_edge(to, from, done);
    for (; done + TT_CACHE_LINE <= bytes; done += TT_CACHE_LINE) {
        if (next)
            __builtin_prefetch(next + done);
        copy_piece(to + done, from + (done & wrap), TT_CACHE_LINE, streaming);
    }
    copy_edge(to + done, from + (done & wrap), bytes - done);
}

static void copy_bytes(uint8_t *to, const uint8_t *from, size_t bytes, bool streaming) {
    if (bytes < TT_CACHE_LINE)
        copy_edge(to, from, bytes);
    else if (streaming)
        copy_long(to, from, bytes, SIZE_MAX, true, NULL);
    else
        copy_long(to, from, bytes, SIZE_MAX, false, NULL);
}

INLINE void convert_vector(uint8_t *to, const uint8_t *from, tt_dtype from_type, tt_dtype to_type, size_t at,
                           size_t count, bool streaming) {
    words value = load_elements(from + at * tt_element_bytes(from_type), from_type, count);
    store_elements(to + at * tt_element_bytes(to_type), convert(value, from_type, to_type), to_type, count, streaming);
}

INLINE void convert_run(uint8_t *to, const uint8_t *from, tt_dtype from_type, tt_dtype to_type, size_t count,
                        bool streaming) {
    size_t bytes = tt_element_bytes(to_type), done = 0;
    if (count * bytes >= TT_LEAST_STREAMED && (uintptr_t)to % bytes == 0) {
        size_t head = bytes_to_line(to) / bytes, end = count - (uintptr_t)(to + count * bytes) % TT_CACHE_LINE / bytes;
        for (; done < head; done += LANES)
            convert_vector(to, from, from_type, to_type, done, tt_least(head - done, LANES), false);
        for (done = head; streaming && done < end; done += LANES) {
            tt_prefetch(from + done * tt_element_bytes(from_type) + READ_AHEAD);
            convert_vector(to, from, from_type, to_type, done, LANES, true);
        }
    }
    for (; done + LANES <= count; done += LANES) {
        tt_prefetch(from + done * tt_element_bytes(from_type) + READ_AHEAD);
        convert_vector(to, from, from_type, to_type, done, LANES, false);
    }
    if (done < count)
        convert_vector(to, from, from_type, to_type, done, count - done, false);
}

/* Runs the statement after it with `from` and `to` at each run of a job, and `pair` at the number of its pair. */
#define TT_EACH_RUN(job, pairs)                                                                                        \
    for (size_t pair = 0; pair < (pairs).count; pair++)                                                                \
        for (size_t row = 0, left; left = (job).inner.count, row < (job).outer.count; row++)                           \
            for (uint8_t *from = (pairs).from[pair] + row * (job).outer.from,                                          \
                         *to = (pairs).to[pair] + row * (job).outer.to;                                                \
                 left; left--, from += (job).inner.from, to += (job).inner.to)

/* From `piece` bytes up to twice as many. */
INLINE void copy_short_runs(tt_run_job job, tt_pairs pairs, size_t bytes, size_t piece) {
    if (bytes == piece) {
        TT_EACH_RUN (job, pairs)
            copy_piece(to, from, piece, false);
        return;
    }
    size_t last = bytes - piece, last_source = job.filling ? last % 4 : last;
    TT_EACH_RUN (job, pairs) {
        copy_piece(to, from, piece, false);
        copy_piece(to + last, from + last_source, piece, false);
    }
}

/* The same out of cache, where the processor cannot guess what comes next. It prefetches some rows or pairs on. */
INLINE void fetch_short_runs(tt_run_job job, tt_pairs pairs, size_t bytes, size_t piece) {
    enum { RUNS_AHEAD = 96 };
    const size_t rows = RUNS_AHEAD / job.inner.count + 1, ahead = (rows + job.outer.count - 1) / job.outer.count;
    for (size_t i = 0; i < pairs.count; i++) {
        const size_t later = tt_least(i + ahead, pairs.count - 1);
        const bool within = job.outer.count > 4 * rows;
        const ptrdiff_t next_from = within ? (ptrdiff_t)(rows * job.outer.from) : pairs.from[later] - pairs.from[i];
        const ptrdiff_t next_to = within ? (ptrdiff_t)(rows * job.outer.to) : pairs.to[later] - pairs.to[i];
        const tt_pairs one = {pairs.from + i, pairs.to + i, 1};
        TT_EACH_RUN (job, one) {
            __builtin_prefetch(from + next_from);
            __builtin_prefetch(to + next_to, 1);
            copy_piece(to, from, piece, false);
            copy_piece(to + bytes - piece, from + bytes - piece, piece, false);
        }
    }
}

/* The inner loop takes every second element of 1 or 2 bytes, which is to narrow pairs of them. */
INLINE void copy_alternate(tt_run_job job, tt_pairs pairs, uint32_t size) {
    const size_t count = job.inner.count, last = (count - 1) / LANES * LANES;
    job.inner.count = 1;
    TT_EACH_RUN (job, pairs) {
        if (job.streaming)
            tt_prefetch(from + READ_AHEAD);
        for (size_t i = 0; i < last; i += LANES)
            store_low(to + i * size,
                      narrow(widen(load_low(from + 2 * i * size, (size_t)2 * LANES * size), 2 * size), size),
                      (size_t)LANES * size, false);
        const words rest = load_low(from + 2 * last * size, (2 * (count - last) - 1) * size);
        store_low(to + last * size, narrow(widen(rest, 2 * size), size), (count - last) * size, false);
    }
}

INLINE bool is_streamed(const uint8_t *to, size_t bytes) {
    return bytes >= TT_LEAST_STREAMED || ((uintptr_t)to | bytes) % TT_CACHE_LINE == 0;
}

/* Prefetches the lines of a run that will be written through the cache. */
INLINE void fetch_result(const uint8_t *to, size_t bytes) {
    if (!is_streamed(to, bytes))
        for (size_t at = bytes_to_line(to); at < bytes; at += TT_CACHE_LINE)
            __builtin_prefetch(to + at, 1);
    else if (bytes_to_line(to + bytes))
        __builtin_prefetch(to + bytes - 1, 1);
    if (bytes_to_line(to))
        __builtin_prefetch(to, 1);
}

/* Prefetches READ_AHEAD further on in the order of the runs. After the last, the best guess is what follows it. */
static void stream_runs(tt_run_job job, tt_pairs pairs, size_t bytes) {
    size_t wrap = job.filling ? 3 : SIZE_MAX, ahead = bytes < READ_AHEAD ? READ_AHEAD / (uint32_t)bytes : 1;
    TT_EACH_RUN (job, pairs) {
        const uint8_t *next = pair + ahead < pairs.count ? pairs.from[pair + ahead] : from + ahead * bytes;
        if (pair + ahead < pairs.count)
            fetch_result(pairs.to[pair + ahead], bytes);
        if (!is_streamed(to, bytes)) {
            copy_long(to, from, bytes, wrap, false, next);
            __builtin_prefetch(next + bytes - 1);
            continue;
        }
        size_t early = 0;
        if (job.filling || (bytes >= READ_AHEAD && next == from + bytes)) {
            next = NULL; /* The processor follows one long stream better by itself. */
        } else if (bytes >= 2 * READ_AHEAD) {
            early = bytes - READ_AHEAD + bytes_to_line(to + bytes);
            copy_long(to, from, early, SIZE_MAX, true, from + READ_AHEAD);
        }
        copy_long(to + early, from + early, bytes - early, wrap, true, next);
    }
}

static void copy_runs(const tt_run_job *shared_job, const tt_pairs *shared_pairs) {
    /* Stores of bytes might alias the originals. */
    tt_run_job job = *shared_job;
    tt_pairs pairs = *shared_pairs;
    size_t bytes = job.size * tt_element_bytes(job.to_type);
    if (job.streaming && bytes >= TT_CACHE_LINE) {
        stream_runs(job, pairs, bytes);
    } else if (job.streaming && !job.filling && bytes >= 16) {
        bytes > 32 ? fetch_short_runs(job, pairs, bytes, 32) : fetch_short_runs(job, pairs, bytes, 16);
    } else if (bytes > 2 * (size_t)TT_CACHE_LINE) {
        TT_EACH_RUN (job, pairs)
            copy_long(to, from, bytes, job.filling ? 3 : SIZE_MAX, false, job.resumed ? from + bytes : NULL);
    } else if (bytes >= 64) {
        copy_short_runs(job, pairs, bytes, 64);
    } else if (bytes >= 32) {
        copy_short_runs(job, pairs, bytes, 32);
    } else if (bytes >= 16) {
        copy_short_runs(job, pairs, bytes, 16);
    } else if (bytes >= 8) {
        copy_short_runs(job, pairs, bytes, 8);
    } else if (bytes >= 4) {
        copy_short_runs(job, pairs, bytes, 4);
    } else if (bytes <= 2 && job.inner.to == bytes && job.inner.from == 2 * bytes &&
               job.inner.count >= LEAST_ALTERNATE) {
        bytes == 2 ? copy_alternate(job, pairs, 2) : copy_alternate(job, pairs, 1);
    } else if (bytes >= 2) {
        copy_short_runs(job, pairs, bytes, 2);
    } else {
        copy_short_runs(job, pairs, 1, 1);
    }
}

INLINE void convert_runs(tt_run_job job, tt_pairs pairs, tt_dtype from_type, tt_dtype to_type) {
    TT_EACH_RUN (job, pairs)
        convert_run(to, from, from_type, to_type, job.size, job.streaming);
}

static void move_runs(const tt_run_job *job, const tt_pairs *pairs) {
    if (job->from_type == job->to_type)
        copy_runs(job, pairs);
    else if (job->from_type == TT_FLOAT32 && job->to_type == TT_BFLOAT16)
        convert_runs(*job, *pairs, TT_FLOAT32, TT_BFLOAT16);
    else if (job->from_type == TT_BFLOAT16 && job->to_type == TT_FLOAT32)
        convert_runs(*job, *pairs, TT_BFLOAT16, TT_FLOAT32);
    else if (!tt_is_block_float(job->from_type) && !tt_is_block_float(job->to_type))
        convert_runs(*job, *pairs, job->from_type, job->to_type);
}

#endif
