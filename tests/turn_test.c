/* Permutations that move the last dimension: they are right, and the unpacker does them. */
#include <criterion/criterion.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "tests/support/backends.h"
#include "tests/support/judge.h"

static const struct permutation {
    const char *shape, *dims, *type;
    uint64_t most_cycles; /* A core takes over 60 for each element that it has. */
} permutations[] = {
    {"256, 128", "1, 0", "'dtype': 'bfloat16', 'layout': 'TILE'", 10000},
    {"256, 128", "1, 0", "'dtype': 'uint16'", 15000},
    {"2, 75, 45", "0, 2, 1", "'dtype': 'bfloat16', 'layout': 'TILE', 'pad_value': 2.5", 20000},
    {"160, 33", "1, 0", "'dtype': 'bfloat16'", 30000},
    {"75, 45", "1, 0", "'dtype': 'bfloat16'", 30000},
    {"2, 75, 45", "0, 2, 1", "'dtype': 'bfloat16', 'layout': 'TILE'", 10000},
    {"2, 75, 45", "0, 2, 1", "'dtype': 'bfloat8_b', 'layout': 'TILE'", 40000},
    {"2, 75, 45", "0, 2, 1", "'dtype': 'bfloat4_b', 'layout': 'TILE', 'pad_value': 0.7", UINT64_MAX},
    {"64, 96", "1, 0", "'dtype': 'uint8', 'layout': 'TILE'", 10000},
    {"64, 96", "1, 0", "'dtype': 'bfloat16', 'layout': 'TILE', 'transpose_tile': true", 10000},
    {"64, 96", "1, 0", "'dtype': 'float32', 'layout': 'TILE'", UINT64_MAX},
    {"2, 32, 8, 56", "0, 2, 3, 1", "'dtype': 'bfloat16', 'layout': 'TILE'", 60000},
    {"2, 8, 56, 32", "0, 3, 1, 2", "'dtype': 'bfloat16', 'layout': 'TILE'", 60000},
    {"32, 3, 48", "2, 1, 0", "'dtype': 'bfloat16'", 60000},
    {"32, 3, 48", "2, 1, 0", "'dtype': 'bfloat8_b', 'layout': 'TILE'", UINT64_MAX},
};

ON_EACH_BACKEND(turn, permutations_are_right_and_quick) {
    need_backend("n150", backend);
    for (const struct permutation *it = permutations; it < permutations + TT_COUNT(permutations); it++) {
        tt_text text = {0};
        tt_text_print(&text,
                      "{'version': 1, 'outputs': ['y'], 'inputs': [{'name': 'x', 'shape': [%s], %s}], "
                      "'nodes': [{'name': 'y', 'op': 'permute', 'inputs': ['x'], 'dims': [%s]}]}",
                      it->shape, it->type, it->dims);
        tt_program *program = program_of(text.data, true);
        tt_status status = judge_program(program, &(tt_run_options){.backend = backend});
        cr_expect_null(status, "%s: %s", tt_status_message(status), text.data);
        tt_status_free(status);
        const uint64_t cycles = predicted_cycles(program);
        cr_expect_leq(cycles, it->most_cycles, "%zu cycles: %s", (size_t)cycles, text.data);
        tt_program_free(program);
        tt_text_free(&text);
    }
}
