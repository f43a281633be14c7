#include "base/bits.h"

#define ONE(node)                                                                                                      \
    { .words[(node) / 64] = (uint64_t)1 << (node) % 64 }
#define FOUR(node) ONE(node), ONE((node) + 1), ONE((node) + 2), ONE((node) + 3)
#define SIXTEEN(node) FOUR(node), FOUR((node) + 4), FOUR((node) + 8), FOUR((node) + 12)
#define WORD(node) SIXTEEN(node), SIXTEEN((node) + 16), SIXTEEN((node) + 32), SIXTEEN((node) + 48)

const tt_bits tt_bits_alone[TT_BITS] = {WORD(0), WORD(64), WORD(128), WORD(192)};
