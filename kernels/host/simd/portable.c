/* For any little-endian processor: the compiler maps these vectors to SSE2 or NEON, or to plain registers. */
#define VECTOR_BYTES 16
#include "kernels/host/simd/layer.h"

typedef VECTOR(uint8_t, 4) four_bytes;
typedef VECTOR(uint16_t, 8) four_pairs;
typedef VECTOR(uint64_t, 16) halves;

INLINE words load_low(const uint8_t *from, size_t bytes) {
    words value = {0};
    memcpy(&value, from, bytes);
    return value;
}

INLINE void store_low(uint8_t *to, words value, size_t bytes, bool streaming) {
    (void)streaming;
    memcpy(to, &value, bytes);
}

INLINE words widen(words packed, uint32_t element_bytes) {
    if (element_bytes == 1)
        return __builtin_convertvector((four_bytes)packed[0], words);
    return element_bytes == 2 ? __builtin_convertvector((four_pairs)((halves)packed)[0], words) : packed;
}

INLINE words narrow(words value, uint32_t element_bytes) {
    if (element_bytes == 1)
        return (words){(uint32_t) __builtin_convertvector(value, four_bytes)};
    return element_bytes == 2 ? (words)(halves){(uint64_t) __builtin_convertvector(value, four_pairs)} : value;
}

INLINE words upper_halves(words a, words b) {
    return (words)(halves){((halves)narrow(a >> 16, 2))[0], ((halves)narrow(b >> 16, 2))[0]};
}

INLINE words larger(words a, words b) {
    return b ^ ((a ^ b) & (words)(a > b));
}

INLINE words smaller(words a, words b) {
    return a ^ b ^ larger(a, b);
}

INLINE words largest_lane(words value) {
    value = larger(value, (words){value[2], value[3], value[0], value[1]});
    return larger(value, (words){value[1], value[0], value[3], value[2]});
}

INLINE floats multiply_add(floats a, floats b, floats c) {
    return a * b + c;
}

INLINE floats bounded(floats value, floats least, floats most) {
    const words low = (words)(value < least), high = (words)(value > most);
    return (floats)(((words)value & ~(low | high)) | ((words)least & low) | ((words)most & high));
}

#include "kernels/host/simd/all.h"

const tt_routines tt_portable_routines = ROUTINES("portable", NULL, NULL);
