#include "hal/memory.h"

#include <sanitizer/asan_interface.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALLEST_STREAM = 8 << 20 };

/* Under AddressSanitizer, a gap after each node's memory shows an access that strays from it. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { GAP = 4096 };
#else
enum { GAP = 0 };
#endif

/* What the program uses of one node. */
typedef struct extent {
    uint64_t low, high;
    uint64_t touched; /* at most */
    uint64_t offset;  /* of `low` in the mapping */
} extent;

typedef extent chip_extents[TT_NODES];

bool tt_bytes_stream(uint64_t bytes) {
    return bytes >= SMALLEST_STREAM;
}

bool tt_buffer_streams(const tt_buffer *buffer) {
    return tt_bytes_stream((uint64_t)buffer->bytes * tt_bits_count(&buffer->nodes) * tt_bits_count(&buffer->chips));
}

static void cover(extent *e, uint64_t address, uint64_t bytes) {
    const uint64_t low = address / TT_BUFFER_ALIGNMENT * TT_BUFFER_ALIGNMENT;
    e->low = e->high ? tt_min(e->low, low) : low;
    e->high = tt_max(e->high, tt_round_up(address + bytes, TT_BUFFER_ALIGNMENT));
    e->touched = tt_min(e->touched + bytes, e->high - e->low);
}

static void find_extents(const tt_program *program, const tt_image *image, chip_extents *extents) {
    TT_EACH (buffer, program->buffers)
        TT_EACH_BIT (chip, &buffer->chips)
            TT_EACH_BIT (node, &buffer->nodes)
                cover(&extents[chip][node], buffer->address, buffer->bytes);
    TT_EACH (segment, image->segments)
        cover(&extents[segment->chip][segment->node], segment->address, segment->bytes);
    TT_EACH (segment, image->counters)
        cover(&extents[segment->chip][segment->node], segment->address, segment->bytes);
}

/* A huge page is committed whole, so only nodes whose extent is nearly all used get them. Queues fill only under
 * heavy traffic. */
static bool is_dense(const extent *e, uint32_t node) {
    return (tt_is_worker(node) || tt_is_dram(node)) && 10 * e->touched >= 9 * (e->high - e->low);
}

static uint64_t pack(chip_extents *extents, uint32_t chips, bool dense, uint64_t offset) {
    for (uint32_t chip = 0; chip < chips; chip++) {
        for (uint32_t node = 0; node < TT_NODES; node++) {
            extent *e = &extents[chip][node];
            if (is_dense(e, node) == dense) {
                e->offset = offset;
                offset += e->high - e->low + (e->high ? GAP : 0);
            }
        }
    }
    return offset;
}

tt_status tt_memory_open(const tt_program *program, const tt_image *image, const tt_bits *only, tt_arena *arena,
                         tt_memory *memory) {
    const uint32_t chips = program->machine.chip_count;
    chip_extents *extents = NULL;
    TT_NEW(arena, extents, chips);
    TT_NEW(arena, memory->chips, chips);
    find_extents(program, image, extents);
    for (uint32_t chip = 0; only && chip < chips; chip++)
        if (!tt_bits_has(only, chip))
            memset(extents[chip], 0, sizeof *extents);
    const uint64_t dense = pack(extents, chips, true, 0);
    const uint64_t bytes = pack(extents, chips, false, dense) + HUGE_PAGE;
    uint8_t *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return tt_error(TT_NO_MEMORY, "the host cannot reserve %s for the device's memory", tt_bytes_label(bytes).text);
    memory->mapping = mapping;
    memory->mapping_bytes = bytes;
    uint8_t *start = mapping + -(uintptr_t)mapping % HUGE_PAGE;
    if (dense >= HUGE_PAGE)
        (void)madvise(start, dense, MADV_HUGEPAGE); /* Only a hint. */
    for (uint32_t chip = 0; chip < chips; chip++) {
        for (uint32_t node = 0; node < TT_NODES; node++) {
            const extent *e = &extents[chip][tt_memory_node(node)];
            memory->chips[chip][node] = e->high ? start + e->offset - e->low : NULL;
            if (e->high)
                ASAN_POISON_MEMORY_REGION(start + e->offset + (e->high - e->low), GAP);
        }
    }
    return TT_OK;
}

void tt_memory_close(tt_memory *memory) {
    ASAN_UNPOISON_MEMORY_REGION(memory->mapping, memory->mapping_bytes);
    if (memory->mapping)
        munmap(memory->mapping, memory->mapping_bytes);
    *memory = (tt_memory){0};
}
