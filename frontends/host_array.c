#include "frontends/host_array.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "graph/type.h"
#include "kernels/formats.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

tt_status tt_host_array_create(size_t count, tt_dtype dtype, tt_host_array *host) {
    size_t bytes = 0;
    void *data = NULL;
    if (__builtin_mul_overflow(count, tt_element_bytes(dtype), &bytes) ||
        posix_memalign(&data, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, tt_max(bytes, 1)))
        return tt_no_memory();
    if (bytes >= HUGE_PAGE)
        (void)madvise(data, bytes, MADV_HUGEPAGE);
    *host = (tt_host_array){.array = {data, count, dtype}};
    return TT_OK;
}

void tt_host_array_free(tt_host_array *host) {
    if (host->file.data)
        tt_file_close(&host->file);
    else
        free(host->array.data);
    *host = (tt_host_array){0};
}

typedef struct randomizer {
    const tt_array *array;
    uint64_t seed;
} randomizer;

static tt_status randomize_stretch(void *context, size_t first, size_t count, size_t at) {
    const randomizer *r = context;
    const tt_dtype type = r->array->dtype;
    /* Of a float's exponent, only the low three bits are left to chance. */
    const uint64_t each = type == TT_BFLOAT16 ? 0x0001000100010001 : type == TT_FLOAT32 ? 0x1000000010000 : 0;
    const uint64_t keep = ~(each * 0x7c00), set = each * 0x3c00;
    const size_t element = tt_element_bytes(type), bytes = count * element, lead = first * element % sizeof(uint64_t);
    uint64_t state = r->seed + first * element / sizeof(uint64_t) * TT_RANDOM_STEP;
    uint64_t word = (tt_random(&state) & keep) | set;
    char *data = (char *)r->array->data + at * element;
    size_t done = tt_min(sizeof word - lead, bytes);
    memcpy(data, (char *)&word + lead, done);
    for (; done + sizeof word <= bytes; done += sizeof word) {
        word = (tt_random(&state) & keep) | set;
        memcpy(data + done, &word, sizeof word);
    }
    word = (tt_random(&state) & keep) | set;
    memcpy(data + done, &word, bytes - done);
    return TT_OK;
}

void tt_array_randomize(const tt_array *array, const tt_parts *parts, uint64_t seed) {
    randomizer r = {array, seed};
    tt_status_free(parts ? tt_parts_visit(parts, randomize_stretch, &r) : randomize_stretch(&r, 0, array->count, 0));
}

tt_dtype tt_file_dtype(tt_dtype dtype) {
    return tt_is_float(dtype) ? TT_FLOAT32 : dtype;
}

tt_label tt_info_shape_label(const tt_tensor_info *info) {
    return tt_list_label(info->shape, info->rank);
}
