#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file(data, size);
    for (tt_dtype dtype = 0; dtype < TT_DTYPES; dtype++) {
        const tt_tensor_info tensor = fuzz_tensor(dtype);
        tt_host_array host = {0};
        if (fuzz_accepted(tt_safetensors_load(path, "a", &tensor, NULL, &host)))
            fuzz_use_array(&host);
    }
    return 0;
}
