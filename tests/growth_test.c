/* What can be said of the planner's growth without a clock. The chains on each chip are as long as those of 10,000 and
 * 100,000 nodes on 256 chips. */
#include <criterion/criterion.h>
#include <sanitizer/asan_interface.h>
#include <sys/resource.h>

#include "hal/program.h"
#include "tests/support/planted.h"
#include "tests/support/scratch.h"

enum { NODES = 2 * 39 };

static tt_program *compile(uint32_t nodes) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    cr_assert_null(planted_graph("n300", nodes, 1, PINS_NONE, &graph));
    cr_assert_null(tt_compile(graph, NULL, &program));
    tt_graph_free(graph);
    return program;
}

/* Frees the program. */
static size_t command_bytes(tt_program *program) {
    size_t words = 0;
    TT_EACH (lane, program->lanes)
        words += lane->commands.count;
    tt_program_free(program);
    return words * sizeof(uint32_t);
}

static size_t peak_bytes(void) {
    struct rusage usage;
    cr_assert_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return (size_t)usage.ru_maxrss << 10;
}

Test(growth, a_program_follows_its_graph) {
    const size_t small = command_bytes(compile(NODES)), large = command_bytes(compile(10 * NODES));
    cr_expect_leq(large, 13 * small);
}

Test(growth, compiling_and_saving_hold_the_commands_once, .init = scratch_enter, .fini = scratch_leave) {
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    cr_skip_test("AddressSanitizer does not reuse what is freed");
#endif
    tt_program_free(compile(NODES));
    const size_t before = peak_bytes();
    tt_program *program = compile(40 * NODES);
    cr_assert_null(tt_program_save(program, "program"));
    const size_t bytes = command_bytes(program);
    cr_expect_lt(peak_bytes() - before, 2 * bytes, "%zu bytes for %zu of commands", peak_bytes() - before, bytes);
}

Test(growth, long_lists_come_back_from_a_file, .init = scratch_enter, .fini = scratch_leave) {
    tt_program *program = compile(10 * NODES), *loaded = NULL;
    cr_assert_null(tt_program_save(program, "program"));
    cr_assert_null(tt_program_load("program", &loaded));
    cr_expect_str_eq(loaded->source, program->source);
    cr_assert_eq(loaded->lanes.count, program->lanes.count);
    for (size_t i = 0; i < program->lanes.count; i++) {
        const tt_words ours = program->lanes.items[i].commands, theirs = loaded->lanes.items[i].commands;
        cr_assert_eq(theirs.count, ours.count);
        cr_expect_arr_eq(theirs.items, ours.items, ours.count * sizeof *ours.items);
    }
    tt_program_free(loaded);
    tt_program_free(program);
}
