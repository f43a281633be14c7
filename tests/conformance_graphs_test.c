/* The conformance suite's graphs: on every back end, through the public API, to the reference evaluator's bytes. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/backends.h"

#define MUST(call)                                                                                                     \
    do {                                                                                                               \
        tt_status failure = (call);                                                                                    \
        cr_assert_null(failure, "%s: %s", name, tt_status_message(failure));                                           \
    } while (0)

typedef const tt_tensor_info *(*tensor_at)(const tt_program *program, size_t index);

static size_t array_bytes(const tt_array *array) {
    return array->count * tt_element_bytes(array->dtype);
}

static tt_array *make_arrays(tt_arena *arena, const tt_program *program, tensor_at tensor, size_t count) {
    tt_array *arrays = tt_arena_alloc(arena, count, sizeof *arrays);
    cr_assert_not_null(arrays);
    for (size_t i = 0; i < count; i++) {
        const tt_tensor_info *info = tensor(program, i);
        arrays[i] = (tt_array){NULL, info->count, tt_is_block_float(info->dtype) ? TT_FLOAT32 : info->dtype};
        arrays[i].data = tt_arena_alloc(arena, array_bytes(&arrays[i]), 1);
        cr_assert_not_null(arrays[i].data);
    }
    return arrays;
}

/* Any bits; or, as a conversion may change a NaN's payload, floats that are numbers of like size. */
static void fill(const tt_array *array, bool any_bits, uint64_t *random) {
    const uint32_t size = tt_element_bytes(array->dtype);
    for (size_t i = 0; i < array->count; i++) {
        uint32_t bits = (uint32_t)tt_random(random);
        if (!any_bits && tt_is_float(array->dtype))
            bits = (bits & 0x83ffffff) | 0x40000000;
        memcpy((uint8_t *)array->data + i * size, (const uint8_t *)(&bits + 1) - size, size);
    }
}

static tt_status keep_pages(void *text, int x, int y, const void *bytes, size_t size) {
    if (x < 0 && y < 0)
        tt_text_append(text, bytes, size);
    return TT_OK;
}

/* Twice, with new inputs. `pages` gets the outputs' device bytes, padding and all. */
static void check_runs(const char *name, const tt_program *program, const char *backend, bool any_bits,
                       tt_text *pages) {
    tt_arena arena = {0};
    tt_runner *runner;
    uint64_t random = 11;
    const size_t input_count = tt_program_input_count(program), output_count = tt_program_output_count(program);
    const tt_array *inputs = make_arrays(&arena, program, tt_program_input, input_count);
    const tt_array *got = make_arrays(&arena, program, tt_program_output, output_count);
    const tt_array *wanted = make_arrays(&arena, program, tt_program_output, output_count);
    MUST(tt_runner_open(program, &(tt_run_options){.backend = backend}, &runner));
    for (int run = 0; run < 2; run++) {
        for (size_t i = 0; i < input_count; i++)
            fill(&inputs[i], any_bits && !tt_is_block_float(tt_program_input(program, i)->dtype), &random);
        MUST(tt_runner_run(runner, inputs, got, NULL));
        MUST(tt_program_evaluate(program, inputs, wanted));
        for (size_t i = 0; i < output_count; i++) {
            expect_bytes(got[i].data, wanted[i].data, array_bytes(&got[i]), name);
            MUST(tt_runner_visit_pages(runner, i, keep_pages, pages));
        }
    }
    tt_runner_close(runner);
    tt_arena_release(&arena);
}

static void check_graph(const char *name, const char *backend, bool any_bits) {
    tt_graph *graph;
    tt_program *program;
    MUST(tt_graph_load(name, &graph));
    MUST(tt_compile(graph, NULL, &program));
    const tt_label machine = tt_label_of("%s", program->machine.name);
    tt_program_free(program);
    tt_graph_free(graph);
    need_backend(machine.text, backend);

    MUST(tt_graph_load(name, &graph));
    MUST(tt_compile(graph, &(tt_compile_options){.backend = backend}, &program));
    tt_text pages = {0}, emulated = {0};
    check_runs(name, program, backend, any_bits, &pages);
    if (strcmp(backend, tt_emulator_backend.name) != 0) {
        check_runs(name, program, tt_emulator_backend.name, any_bits, &emulated);
        cr_assert_eq(pages.size, emulated.size, "%s", name);
        expect_bytes((const uint8_t *)pages.data, (const uint8_t *)emulated.data, pages.size, name);
    }
    tt_text_free(&pages);
    tt_text_free(&emulated);
    tt_program_free(program);
    tt_graph_free(graph);
}

static void check_folder(const char *folder, const char *backend, bool any_bits) {
    static glob_t found; /* It is still reachable when a skip ends the test. */
    cr_assert_eq(chdir(TT_SOURCE_DIR "/tests/cases"), 0);
    cr_assert_eq(glob(tt_label_of("%s/*.json", folder).text, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_graph(found.gl_pathv[i], backend, any_bits);
    globfree(&found);
}

ON_EACH_BACKEND(conformance, graphs_that_keep_every_bit) {
    check_folder("core", backend, true);
}

ON_EACH_BACKEND(conformance, graphs_that_convert) {
    check_folder("convert", backend, false);
}
