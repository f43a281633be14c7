/* Hugging Face's .safetensors: the header's length in 8 bytes, a JSON object with an entry for each tensor, and the
 * elements. */
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/suggest.h"
#include "frontends/host_array.h"
#include "frontends/json_tree.h"

enum { MOST_HEADER_BYTES = 100000000 }; /* the format's own limit */

static tt_status read_type(const char *name, tt_stored_array *stored) {
    static const char *const names[] = {"BF16", "F16", "F32", "F64", "I8",  "I16", "I32",
                                        "I64",  "U8",  "U16", "U32", "U64", "BOOL"};
    static const char types[][3] = {"B2", "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"};
    for (size_t i = 0; i < TT_COUNT(names); i++)
        if (!strcmp(name, names[i])) {
            stored->kind = types[i][0];
            stored->element_bytes = (uint32_t)(types[i][1] - '0');
            return TT_OK;
        }
    return tt_unknown_word("dtype", name, names, TT_COUNT(names));
}

static bool read_sizes(const cJSON *list, uint32_t most, uint64_t *sizes, uint32_t *count) {
    if (!cJSON_IsArray(list))
        return false;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        double size = cJSON_GetNumberValue(item);
        if (*count == most || !(size >= 0 && size <= TT_MOST_DATA_BYTES) || size != (double)(uint64_t)size)
            return false;
        sizes[(*count)++] = (uint64_t)size;
    }
    return true;
}

static tt_status read_entry(const cJSON *entry, size_t data_start, size_t file_size, tt_stored_array *stored) {
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype"));
    const cJSON *shape = cJSON_GetObjectItemCaseSensitive(entry, "shape");
    uint64_t range[2] = {0};
    uint32_t ends = 0;
    if (!type || !read_sizes(shape, TT_MOST_STORED_RANK, stored->shape, &stored->rank) ||
        !read_sizes(cJSON_GetObjectItemCaseSensitive(entry, "data_offsets"), 2, range, &ends) || ends != 2 ||
        range[0] > range[1])
        return tt_error(TT_INVALID, "the header is damaged: expected 'dtype', 'shape' and 'data_offsets'");
    if (range[1] > file_size - data_start)
        return tt_error(TT_INVALID, "the file is cut short: found %zu bytes, expected at least %zu", file_size,
                        data_start + (size_t)range[1]);
    stored->offset = data_start + range[0];
    stored->bytes = range[1] - range[0];
    return read_type(type, stored);
}

static tt_status unknown_key(const cJSON *header, const char *key) {
    const char **keys = calloc((size_t)cJSON_GetArraySize(header) + 1, sizeof *keys);
    if (!keys)
        return tt_no_memory();
    size_t count = 0;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, header)
        if (strcmp(entry->string, "__metadata__") != 0)
            keys[count++] = entry->string;
    tt_status status = tt_unknown_word("key", key, keys, count);
    free(keys);
    return status;
}

static tt_status read_header(const tt_file *file, const char *key, tt_stored_array *stored) {
    uint64_t length = 0;
    memcpy(&length, file->data, tt_min(sizeof length, file->size));
    if (!length || length > MOST_HEADER_BYTES || sizeof length + length > file->size ||
        file->data[sizeof length] != '{')
        return tt_error(TT_INVALID, "not a safetensors file: expected a length, then a JSON header of that length");
    tt_json_tree header;
    TT_TRY(tt_status_wrap(tt_json_tree_parse(file->data + sizeof length, length, &header), "the header is damaged"));
    const cJSON *entry = cJSON_GetObjectItemCaseSensitive(header.root, key);
    tt_status status =
        entry ? tt_status_wrap(read_entry(entry, sizeof length + length, file->size, stored), "key '%s'", key)
              : unknown_key(header.root, key);
    cJSON_Delete(header.root);
    return status;
}

tt_status tt_safetensors_load(const char *path, const char *key, const tt_tensor_info *tensor, const tt_parts *parts,
                              tt_host_array *host) {
    tt_file file;
    TT_TRY(tt_file_open(path, TT_MOST_DATA_BYTES, &file));
    tt_stored_array stored = {0};
    tt_status status = read_header(&file, key, &stored);
    if (!status)
        status = tt_status_wrap(tt_host_array_take(&file, &stored, tensor, parts, host), "key '%s'", key);
    tt_file_close(&file);
    return tt_status_wrap(status, "%s", path);
}
