#include "tests/faults/allocator.h"

#include <errno.h>
#include <igraph.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arena.h"

/* The allocator that is underneath. */
#ifdef TT_SANITIZED
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
__typeof__(malloc) REAL(malloc);
__typeof__(calloc) REAL(calloc);
__typeof__(realloc) REAL(realloc);
__typeof__(free) REAL(free);
void *REAL(memalign)(size_t alignment, size_t size);

/* The sanitizers allocate before they have started. */
#define PLAIN __attribute__((no_sanitize("address", "undefined")))
#define EXPORTED __attribute__((visibility("default"))) PLAIN

enum { SITE_BITS = 16 };

static uint64_t sites[1 << SITE_BITS];
static _Thread_local bool armed, lasts, spared;
static _Thread_local allocator_outcome outcome;

void allocator_arm(bool lasting) {
    outcome = (allocator_outcome){0};
    lasts = lasting;
    armed = true;
}

allocator_outcome allocator_disarm(void) {
    armed = false;
    return outcome;
}

void allocator_forget_sites(void) {
    memset(sites, 0, sizeof sites);
}

static bool is_new(uint64_t site) {
    size_t at = site * 0x9e3779b97f4a7c15 >> (64 - SITE_BITS);
    while (sites[at] && sites[at] != site)
        at = (at + 1) % (1 << SITE_BITS);
    const bool was_free = !sites[at];
    sites[at] = site;
    return was_free;
}

PLAIN static bool fails(void *caller, void *frame) {
    if (!armed || spared || !(outcome.failed ? lasts : is_new((uintptr_t)caller ^ (uintptr_t)frame << 40)))
        return false;
    outcome.failed = true;
    errno = ENOMEM;
    return true;
}
#define FAILS() fails(__builtin_return_address(0), __builtin_frame_address(0))

PLAIN static void *counted(void *block) {
    outcome.kept += block != NULL;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones. */
EXPORTED void *malloc(size_t size) {
    return FAILS() ? NULL : counted(REAL(malloc)(size));
}

EXPORTED void *calloc(size_t count, size_t size) {
    return FAILS() ? NULL : counted(REAL(calloc)(count, size));
}

EXPORTED void *realloc(void *block, size_t size) {
    if (FAILS())
        return NULL;
    outcome.kept -= block != NULL;
    return counted(REAL(realloc)(block, size));
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    void *made = FAILS() ? NULL : counted(REAL(memalign)(alignment, size));
    if (made)
        *block = made;
    return made ? 0 : ENOMEM;
}

/* The sanitizers' own versions of these two would not come through malloc. */
EXPORTED char *strndup(const char *string, size_t most) {
    const size_t size = strnlen(string, most);
    char *copy = calloc(size + 1, 1);
    return copy ? memcpy(copy, string, size) : NULL;
}

EXPORTED char *strdup(const char *string) {
    return strndup(string, strlen(string));
}

EXPORTED void free(void *block) {
    outcome.kept -= block != NULL;
    REAL(free)(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The linker sends the library's calls of these here. */
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(tt_arena_alloc);
WRAPPED(tt_arena_copy);
WRAPPED(tt_arena_string);
WRAPPED(tt_arena_grow);
WRAPPED(mmap);
WRAPPED(munmap);
WRAPPED(igraph_community_multilevel);

void *__wrap_tt_arena_alloc(tt_arena *arena, size_t count, size_t size) {
    return FAILS() ? NULL : __real_tt_arena_alloc(arena, count, size);
}

void *__wrap_tt_arena_copy(tt_arena *arena, const void *bytes, size_t size) {
    return FAILS() ? NULL : __real_tt_arena_copy(arena, bytes, size);
}

char *__wrap_tt_arena_string(tt_arena *arena, const char *string) {
    return FAILS() ? NULL : __real_tt_arena_string(arena, string);
}

bool __wrap_tt_arena_grow(tt_arena *arena, void *items, size_t count, size_t *capacity, size_t wanted, size_t size) {
    return !FAILS() && __real_tt_arena_grow(arena, items, count, capacity, wanted, size);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    return FAILS() ? MAP_FAILED : counted(__real_mmap(address, size, protection, flags, descriptor, offset));
}

/* It does not survive a failure, and scheduler/network.c makes sure of its memory beforehand. */
igraph_error_t __wrap_igraph_community_multilevel(const igraph_t *graph, const igraph_vector_t *weights,
                                                  igraph_real_t resolution, igraph_vector_int_t *membership,
                                                  igraph_matrix_int_t *memberships, igraph_vector_t *modularity) {
    spared = true;
    const igraph_error_t error =
        __real_igraph_community_multilevel(graph, weights, resolution, membership, memberships, modularity);
    spared = false;
    return error;
}

int __wrap_munmap(void *address, size_t size) {
    outcome.kept--;
    return __real_munmap(address, size);
}
