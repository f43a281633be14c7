#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tt_replay replay;
    fuzz_limit_time();
    fuzz_accepted(tt_trace_replay(fuzz_file(data, size), size % 2 ? "n150" : "p150", &replay));
    return 0;
}
