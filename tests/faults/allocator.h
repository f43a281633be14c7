/* Makes allocations fail: those of malloc and its kin in any library, of arenas, and of mmap.
 * A site is a call together with the depth of the stack, so a function counts anew for nearly each way to reach it. */
#ifndef TT_TESTS_FAULTS_ALLOCATOR_H
#define TT_TESTS_FAULTS_ALLOCATOR_H

#include <stdbool.h>

typedef struct allocator_outcome {
    bool failed; /* false once every site that is reached has failed */
    long kept;   /* blocks and mappings that were made and not freed */
} allocator_outcome;

/* Between these two, the first of the calling thread's sites that has not failed yet fails, once. With `lasting`, so
 * does all that follows it, as when memory has really run out. */
void allocator_arm(bool lasting);
allocator_outcome allocator_disarm(void);

void allocator_forget_sites(void);

#endif
