/* What an instruction set supplies to the routines. Its file defines VECTOR_BYTES, includes this, defines the functions
 * declared here, and then includes simd/all.h. */
#ifndef TT_KERNELS_HOST_SIMD_LAYER_H
#define TT_KERNELS_HOST_SIMD_LAYER_H

#include <string.h>

#include "kernels/host/routines.h"

/* The routines are specialised by passing constants to these. Without optimisation that would only bloat them. */
#if defined __OPTIMIZE__ && !defined __SANITIZE_ADDRESS__
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* where a count is not a constant */
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define VECTOR(type, bytes) type __attribute__((vector_size(bytes)))

enum { LANES = VECTOR_BYTES / 4 };
typedef VECTOR(uint32_t, VECTOR_BYTES) words;
typedef VECTOR(float, VECTOR_BYTES) floats;

/* The first `bytes` of a vector, and no other memory. Streaming needs a power of two, and `to` aligned to it. */
INLINE words load_low(const uint8_t *from, size_t bytes);
INLINE void store_low(uint8_t *to, words value, size_t bytes, bool streaming);

/* Between a word in each lane and elements of 1, 2 or 4 bytes packed at the low end. Narrowing wraps. */
INLINE words widen(words packed, uint32_t element_bytes);
INLINE words narrow(words value, uint32_t element_bytes);

/* The upper 16 bits of each lane of `a`, then of `b`, packed. */
INLINE words upper_halves(words a, words b);

INLINE words smaller(words a, words b);
INLINE words larger(words a, words b);
INLINE words largest_lane(words value); /* in every lane */

/* a * b + c, with one rounding where the processor can. */
INLINE floats multiply_add(floats a, floats b, floats c);
/* A NaN stays. */
INLINE floats bounded(floats value, floats least, floats most);

#endif
