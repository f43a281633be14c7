#include "frontends/host_array.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "kernels/formats.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

tt_status tt_host_array_create(size_t count, tt_dtype dtype, tt_host_array *host) {
    size_t bytes = 0;
    void *data = NULL;
    if (__builtin_mul_overflow(count, tt_element_bytes(dtype), &bytes) ||
        posix_memalign(&data, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, bytes))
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

void tt_array_randomize(const tt_array *array, uint64_t seed) {
    /* Of a float's exponent, only the low three bits are left to chance. */
    uint64_t each = array->dtype == TT_BFLOAT16 ? 0x0001000100010001 : array->dtype == TT_FLOAT32 ? 0x1000000010000 : 0;
    uint64_t keep = ~(each * 0x7c00), set = each * 0x3c00, word = 0;
    size_t bytes = array->count * tt_element_bytes(array->dtype), done = 0;
    char *data = array->data;
    for (; done + sizeof word <= bytes; done += sizeof word) {
        word = (tt_random(&seed) & keep) | set;
        memcpy(data + done, &word, sizeof word);
    }
    word = (tt_random(&seed) & keep) | set;
    memcpy(data + done, &word, bytes - done);
}

tt_dtype tt_file_dtype(tt_dtype dtype) {
    return tt_is_float(dtype) ? TT_FLOAT32 : dtype;
}

tt_label tt_info_shape_label(const tt_tensor_info *info) {
    tt_label sizes = {""};
    for (uint32_t i = 0; i < info->rank; i++)
        sizes = tt_label_of("%s%s%u", sizes.text, i ? ", " : "", info->shape[i]);
    return tt_label_of("[%s]", sizes.text);
}
