/* The innermost loops of a step, which simd/ builds once for each instruction set. */
#ifndef TT_KERNELS_HOST_ROUTINES_H
#define TT_KERNELS_HOST_ROUTINES_H

#include <stddef.h>

#include "kernels/formats.h"

enum {
    TT_CACHE_LINE = 64,
    TT_LEAST_STREAMED = 256, /* bytes of a run whose ends share their lines with others */
    TT_PATTERN_BYTES = TT_CACHE_LINE + 4
};

/* A loop whose strides are plain numbers of bytes. */
typedef struct tt_span {
    size_t count, from, to;
} tt_span;

/* The sources and results of some points of a step. */
typedef struct tt_pairs {
    uint8_t *const *from, *const *to;
    size_t count;
} tt_pairs;

typedef struct tt_run_job {
    tt_dtype from_type, to_type;
    size_t size;          /* elements */
    tt_span inner, outer; /* around each pair */
    bool filling;         /* the source is a word, repeated over TT_PATTERN_BYTES */
    bool resumed;         /* a later step is likely to read what follows each run */
    bool streaming;
} tt_run_job;

/* From one row of a tile to the next, to the face on the right, and to the face below. Blocks are counted in a block
 * float, and bytes otherwise. */
typedef struct tt_tile_strides {
    size_t row, right, down;
} tt_tile_strides;

typedef struct tt_tile_job {
    tt_dtype from_type, to_type;
    tt_tile_strides from, to;
    uint32_t height, width, rows, columns;
    uint32_t pad;
    uint32_t row_bytes; /* a row's share of a source tile */
    bool padded;        /* the result is a tile */
    bool streaming;     /* only where the result is whole cache lines */
} tt_tile_job;

/* Moves rows `first` up to `end` of each tile. They lie in one row of faces. Unless `ahead` is NULL, each row also
 * prefetches `row_bytes` from there on: in bursts, prefetches are dropped. */
typedef void tt_tile_routine(const tt_tile_job *job, const tt_pairs *tiles, uint32_t first, uint32_t end,
                             const uint8_t *ahead);

typedef struct tt_weave tt_weave; /* in weave.h */

/* In views.h. */
typedef struct tt_float_tile tt_float_tile;
typedef struct tt_evaluation tt_evaluation;
typedef struct tt_gathering tt_gathering;
typedef struct tt_product tt_product;

typedef struct tt_routines {
    const char *name;
    void (*copy)(uint8_t *to, const uint8_t *from, size_t bytes, bool streaming);
    void (*runs)(const tt_run_job *job, const tt_pairs *pairs);
    /* `along` is contiguous in the result, and `across` in the source. */
    void (*transpose)(uint8_t *to, const uint8_t *from, uint32_t element_bytes, const tt_span *along,
                      const tt_span *across);
    tt_tile_routine *(*tiles)(tt_dtype from, tt_dtype to);
    /* As `runs`, a line at a time, where nothing is converted and the inner loop is a comb: its stride is the same on
     * both sides (or it fills), and goes several times into a line. NULL without masks for single bytes. */
    void (*combs)(const tt_run_job *job, const tt_pairs *pairs);
    void (*weave)(const tt_weave *weave); /* NULL likewise */

    void (*evaluate)(const tt_evaluation *job);
    void (*gather)(const tt_gathering *job);
    bool (*multiply)(const tt_product *job); /* False if it is paired and cannot be: then it does nothing. */
    /* A tile in float32: `from` itself, or else `room`. */
    uint8_t *(*expand)(tt_float_tile *room, uint8_t *from, tt_dtype type);
    /* The same tile in pairs of bfloat16, as the left or right factor. It may use `room`, which is as large as a
     * bfloat16 tile. NULL if pairs would be no faster or would give another result; the routine itself may be NULL. */
    const void *(*pair)(uint8_t *room, uint8_t *from, tt_dtype type, bool right);
} tt_routines;

/* Those that tt_host_simd names. */
const tt_routines *tt_host_routines(void);

extern const tt_routines tt_portable_routines, tt_avx2_routines, tt_avx512_routines;
void tt_avx512_combs(const tt_run_job *job, const tt_pairs *pairs);
void tt_avx512_weave(const tt_weave *weave);

/* Asks for a line that will be read some microseconds from now, so into the second-level cache. */
static inline void tt_prefetch(const uint8_t *address) {
    __builtin_prefetch(address, 0, 2);
}

static inline size_t tt_least(size_t a, size_t b) {
    return a < b ? a : b;
}

#endif
