/* Arrays on the host that hold a tensor's values: new ones, and those that come from data files. */
#ifndef TT_FRONTENDS_HOST_ARRAY_H
#define TT_FRONTENDS_HOST_ARRAY_H

#include "base/file.h"
#include "base/text.h"
#include "hal/ranks/parts.h"

typedef struct tt_host_array {
    tt_array array;
    tt_file file; /* set if the array lies in it, and is then only to be read */
} tt_host_array;

/* The values are not set. The array starts on a cache line, and a large one on a huge page. */
tt_status tt_host_array_create(size_t count, tt_dtype dtype, tt_host_array *host);
void tt_host_array_free(tt_host_array *host); /* Accepts a zeroed one. */

/* Integers take any value, and floats any from 1/128 to 2 in size, of either sign.
 * Here and below, `parts` is NULL for a whole tensor, or else says which of its elements the array holds. */
void tt_array_randomize(const tt_array *array, const tt_parts *parts, uint64_t seed);

/* The type in which data files hold a tensor: float32 for every float. */
tt_dtype tt_file_dtype(tt_dtype dtype);

tt_label tt_info_shape_label(const tt_tensor_info *info); /* "[1, 32, 64]" */

enum { TT_MOST_STORED_RANK = 32 };

/* An array as a data file describes it. */
typedef struct tt_stored_array {
    char kind; /* 'f', 'i', 'u' or 'b' as in NumPy; 'B' for bfloat16 */
    uint32_t element_bytes;
    bool big_endian, column_major;
    uint32_t rank;
    uint64_t shape[TT_MOST_STORED_RANK];
    size_t offset, bytes; /* in the file */
} tt_stored_array;

/* Fails unless the shape is the tensor's, leading ones apart, and each value fits the tensor's type. Where nothing
 * needs converting, `host` takes over the file and `*file` is zeroed. */
tt_status tt_host_array_take(tt_file *file, const tt_stored_array *stored, const tt_tensor_info *tensor,
                             const tt_parts *parts, tt_host_array *host);

/* NumPy's format, versions 1 to 3. The array to save is of the type that tt_file_dtype gives. */
tt_status tt_npy_load(const char *path, const tt_tensor_info *tensor, const tt_parts *parts, tt_host_array *host);
tt_status tt_npy_save(const char *path, const tt_tensor_info *tensor, const tt_array *array);

tt_status tt_safetensors_load(const char *path, const char *key, const tt_tensor_info *tensor, const tt_parts *parts,
                              tt_host_array *host);

/* Either of the two, by the name: PATH.safetensors[:KEY], or else .npy. The key is by default the tensor's name. */
tt_status tt_host_array_load(const char *file, const tt_tensor_info *tensor, const tt_parts *parts,
                             tt_host_array *host);

/* The limit on a data file: above the memory of the largest machine. */
#define TT_MOST_DATA_BYTES ((size_t)1 << 44)

#endif
