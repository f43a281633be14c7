/* Short runs at a pitch that goes into a line, such as some columns of a face: with masks, one move does a whole line.
 */
#include "kernels/host/routines.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512bw,bmi2")))

enum { AHEAD = 8192 }; /* bytes: a whole number of tiles, which then have their teeth in the same lines */

/* The lines of one inner loop. */
typedef struct comb {
    uint64_t first, middle, last; /* masks; with only one line, `last` is its own */
    size_t lead;                  /* bytes in the first line before the first run */
    size_t last_line;             /* in bytes from the first */
} comb;

static inline TARGET comb comb_of(size_t bytes, size_t stride, size_t count, size_t lead) {
    uint64_t teeth = _bzhi_u64(UINT64_MAX, (uint32_t)bytes);
    for (size_t width = stride; width < TT_CACHE_LINE; width *= 2)
        teeth |= teeth << width;
    teeth = teeth << lead | teeth >> -lead % TT_CACHE_LINE;
    const size_t end = lead + (count - 1) * stride + bytes, last_line = (end - 1) / TT_CACHE_LINE * TT_CACHE_LINE;
    const uint64_t first = teeth & UINT64_MAX << lead;
    return (comb){first, teeth, _bzhi_u64(last_line ? teeth : first, (uint32_t)(end - last_line)), lead, last_line};
}

/* Addresses are numbers here, as a line may begin before its buffer. */
typedef struct lines {
    uintptr_t from, to;
    __m512i pattern;
} lines;

static inline TARGET __attribute__((always_inline)) void move_line(const lines *it, size_t at, uint64_t mask,
                                                                   bool filling, bool prefetching) {
    if (prefetching) {
        __builtin_prefetch((const void *)(it->from + at + AHEAD));
        __builtin_prefetch((const void *)(it->to + at + AHEAD), 1);
    }
    const __m512i value = filling ? it->pattern : _mm512_maskz_loadu_epi8(mask, (const void *)(it->from + at));
    _mm512_mask_storeu_epi8((void *)(it->to + at), mask, value);
}

static inline TARGET __attribute__((always_inline)) void move_combs(const tt_run_job *job, const tt_pairs *pairs,
                                                                    bool filling, bool prefetching) {
    const size_t element = tt_element_bytes(job->to_type), bytes = job->size * element, rows = job->outer.count;
    const size_t from_stride = job->outer.from, to_stride = job->outer.to;
    comb teeth = {.lead = SIZE_MAX};
    for (size_t i = 0; i < pairs->count; i++) {
        /* A fill's word would be out of step in a line that does not begin with an element. */
        const uintptr_t to = (uintptr_t)pairs->to[i];
        const bool on_lines = to_stride % TT_CACHE_LINE == 0 && !(filling && to & (element - 1));
        const size_t lead = on_lines ? to % TT_CACHE_LINE : 0;
        if (lead != teeth.lead)
            teeth = comb_of(bytes, job->inner.to, job->inner.count, lead);
        lines it = {(uintptr_t)pairs->from[i] - teeth.lead, to - teeth.lead,
                    filling ? _mm512_loadu_si512(pairs->from[i]) : _mm512_setzero_si512()};
        for (size_t row = 0; row < rows; row++, it.from += from_stride, it.to += to_stride) {
            if (teeth.last_line)
                move_line(&it, 0, teeth.first, filling, prefetching);
            for (size_t at = TT_CACHE_LINE; at < teeth.last_line; at += TT_CACHE_LINE)
                move_line(&it, at, teeth.middle, filling, prefetching);
            move_line(&it, teeth.last_line, teeth.last, filling, prefetching);
        }
    }
}

TARGET void tt_avx512_combs(const tt_run_job *job, const tt_pairs *pairs) {
    if (job->filling)
        move_combs(job, pairs, true, false);
    else if (job->streaming)
        move_combs(job, pairs, false, true);
    else
        move_combs(job, pairs, false, false);
}
#endif
