/* Choosing a data file's format. */
#include <stdlib.h>
#include <string.h>

#include "frontends/host_array.h"

tt_status tt_host_array_load(const char *file, const tt_tensor_info *tensor, const tt_parts *parts,
                             tt_host_array *host) {
    static const char ending[] = ".safetensors";
    for (const char *at = strcasestr(file, ending); at; at = strcasestr(at + 1, ending)) {
        const char *end = at + strlen(ending);
        if (*end && *end != ':')
            continue;
        char *path = strndup(file, (size_t)(end - file));
        tt_status status =
            path ? tt_safetensors_load(path, *end ? end + 1 : tensor->name, tensor, parts, host) : tt_no_memory();
        free(path);
        return status;
    }
    return tt_npy_load(file, tensor, parts, host);
}

tt_status tt_array_load(const char *file, const tt_tensor_info *input, tt_array **array) {
    tt_host_array *host = malloc(sizeof *host);
    tt_status status = host ? tt_host_array_load(file, input, NULL, host) : tt_no_memory();
    if (status)
        free(host);
    else
        *array = &host->array;
    return tt_status_wrap(status, "input '%s'", input->name);
}

void tt_array_free(tt_array *array) {
    _Static_assert(offsetof(tt_host_array, array) == 0, "an array stands for what holds it");
    if (array)
        tt_host_array_free((tt_host_array *)array);
    free(array);
}
