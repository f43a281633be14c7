#include "kernels/host/weave.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512bw")))
#define INLINE static inline TARGET __attribute__((always_inline))

enum { PATCHES_AHEAD = 8 };

/* `picks` is the stitch's count. If it streams, it prefetches what lies `ahead` bytes on from each source. */
INLINE void weave_lines(const tt_lines *lines, tt_patch patch, uint32_t picks, bool streaming, uintptr_t ahead) {
    const uint64_t mask = lines->stitch->mask;
    const __m512i ground = _mm512_set1_epi32((int)lines->stitch->ground);
    tt_pick own[TT_MOST_PICKS];
    for (uint32_t i = 0; i < picks; i++)
        own[i] = (tt_pick){lines->stitch->picks[i].mask, patch.from + lines->stitch->picks[i].from};
    for (const struct tt_line_place *at = lines->places, *end = at + lines->count; at < end; at++) {
        __m512i value = ground;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < picks; i++) {
            const uintptr_t from = own[i].from + at->from;
            if (streaming)
                tt_prefetch((const uint8_t *)(from + ahead + TT_CACHE_LINE / 2));
            value = _mm512_mask_loadu_epi8(value, own[i].mask, (const void *)from);
        }
        if (mask != UINT64_MAX)
            _mm512_mask_storeu_epi8(patch.to + at->to, mask, value);
        else if (streaming)
            _mm512_stream_si512((void *)(patch.to + at->to), value);
        else
            _mm512_store_si512(patch.to + at->to, value);
    }
}

INLINE void weave_patch(tt_patch patch, bool streaming, uintptr_t ahead) {
    for (const tt_lines *lines = patch.pattern; lines->stitch; lines = tt_next_lines(lines)) {
        const uint32_t picks = lines->stitch->pick_count;
        if (picks == 2)
            weave_lines(lines, patch, 2, streaming, ahead);
        else if (picks == 1)
            weave_lines(lines, patch, 1, streaming, ahead);
        else if (picks == 4)
            weave_lines(lines, patch, 4, streaming, ahead);
        else
            weave_lines(lines, patch, picks, streaming, ahead);
    }
}

TARGET void tt_avx512_weave(const tt_weave *weave) {
    const tt_patch *patches = weave->patches;
    const size_t count = weave->count;
    if (weave->streaming)
        for (size_t i = 0; i < count; i++)
            weave_patch(patches[i], true, patches[tt_least(i + PATCHES_AHEAD, count - 1)].from - patches[i].from);
    else
        for (size_t i = 0; i < count; i++)
            weave_patch(patches[i], false, 0);
}
#endif
