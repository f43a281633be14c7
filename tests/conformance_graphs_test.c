/* The conformance suite's graphs, through the public API. Moves give the reference evaluator's bytes on every back
 * end, and maths gives the same bytes on ttsim as with the emulator's device numerics. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "frontends/compare.h"
#include "tests/support/backends.h"
#include "tests/support/math_model.h"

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

typedef struct all_arrays {
    size_t input_count, output_count;
    const tt_array *inputs, *got, *wanted;
} all_arrays;

static all_arrays arrays_for(tt_arena *arena, const tt_program *program) {
    const size_t inputs = tt_program_input_count(program), outputs = tt_program_output_count(program);
    return (all_arrays){inputs, outputs, make_arrays(arena, program, tt_program_input, inputs),
                        make_arrays(arena, program, tt_program_output, outputs),
                        make_arrays(arena, program, tt_program_output, outputs)};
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
    const all_arrays it = arrays_for(&arena, program);
    MUST(tt_runner_open(program, &(tt_run_options){.backend = backend}, &runner));
    for (int run = 0; run < 2; run++) {
        for (size_t i = 0; i < it.input_count; i++)
            fill(&it.inputs[i], any_bits && !tt_is_block_float(tt_program_input(program, i)->dtype), &random);
        MUST(tt_runner_run(runner, it.inputs, it.got, NULL));
        MUST(tt_program_evaluate(program, it.inputs, it.wanted));
        for (size_t i = 0; i < it.output_count; i++) {
            expect_bytes(it.got[i].data, it.wanted[i].data, array_bytes(&it.got[i]), name);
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

/* ---- Maths ---- */

static const char *const maths[][3] = {
    {"add", "a', 'b"},
    {"sub", "row', 'a"},
    {"mul", "a', 'column"},
    {"relu", "a"},
    {"silu", "a"},
    {"gelu", "a"},
    {"exp", "a"},
    {"sum", "a", ", 'dim': 0"},
    {"sum", "a", ", 'dim': 1"},
    {"sum", "long", ", 'dim': 1"},
    {"mean", "a", ", 'dim': 2"},
    {"max", "a", ", 'dim': 0"},
    {"max", "a", ", 'dim': 1"},
    {"max", "long", ", 'dim': 1"},
    {"max_pool2d", "image",
     ", 'batch_size': 2, 'input_h': 9, 'input_w': 7, 'channels': 24, 'kernel_size': [3, 2], 'stride': [2, 1], "
     "'padding': [1, 1]"},
    {"matmul", "a', 'weights"},
    {"matmul", "long', 'tall"},
    {"linear", "a', 'weights', 'bias"},
    {"gelu", "n17"},
    {"untilize", "n18"},
    {"typecast", "n0", ", 'dtype': 'bfloat4_b'"},
    {"typecast", "n2", ", 'dtype': 'bfloat16'"},
};

/* Every node above is an output, but for the linear and its gelu, which are to be fused into the untilize. */
static tt_graph *maths_graph(const char *name, const char *type, const char *weights) {
    const char *const inputs[][3] = {{"a", "2, 45, 70", type},       {"b", "2, 45, 70", type},
                                     {"row", "1, 70", type},         {"column", "2, 45, 1", type},
                                     {"bias", "1, 50", type},        {"long", "3, 2100", type},
                                     {"weights", "70, 50", weights}, {"tall", "2100, 9", weights}};
    tt_text text = {0};
    tt_graph *graph;
    tt_text_print(&text, "{'version': 1, 'machine': 'n150', 'inputs': [");
    for (size_t i = 0; i < TT_COUNT(inputs); i++)
        tt_text_print(&text, "{'name': '%s', 'shape': [%s], 'dtype': '%s', 'layout': 'TILE'}, ", inputs[i][0],
                      inputs[i][1], inputs[i][2]);
    tt_text_print(&text,
                  "{'name': 'image', 'shape': [1, 1, 126, 24], 'dtype': '%s', 'layout': 'ROW_MAJOR'}], 'nodes': [",
                  strcmp(type, "float32") == 0 ? type : "bfloat16");
    for (size_t i = 0; i < TT_COUNT(maths); i++)
        tt_text_print(&text, "%s{'name': 'n%zu', 'op': '%s', 'inputs': ['%s']%s}", i ? ", " : "", i, maths[i][0],
                      maths[i][1], maths[i][2] ? maths[i][2] : "");
    tt_text_print(&text, "], 'outputs': ['n0'");
    for (size_t i = 1; i < TT_COUNT(maths); i++)
        if (i != 17 && i != 18)
            tt_text_print(&text, ", 'n%zu'", i);
    tt_text_print(&text, "]}");
    for (char *quote = text.data; (quote = memchr(quote, '\'', text.size - (size_t)(quote - text.data)));)
        *quote = '"';
    MUST(tt_graph_parse(text.data, text.size, name, &graph));
    tt_text_free(&text);
    return graph;
}

/* Between -4 and 4; or with one in a hundred of any bits, or infinite or a NaN. */
static void fill_for_maths(const tt_array *array, bool odd_ones, uint64_t *random) {
    const uint32_t size = tt_element_bytes(array->dtype);
    for (size_t i = 0; i < array->count; i++) {
        const uint32_t any = (uint32_t)tt_random(random), kind = odd_ones ? tt_random(random) % 300 : UINT32_MAX;
        const uint32_t odd[] = {any, any | 0x7f800000, any << 31 | 0x7f800000};
        const uint32_t bits = kind < TT_COUNT(odd) ? odd[kind] : bits_of((float)(int32_t)any * 0x1p-29F);
        memcpy((uint8_t *)array->data + i * size, (const uint8_t *)(&bits + 1) - size, size);
    }
}

/* Runs with plain values, whose results must be close to the reference's, and then with odd ones. */
static void run_maths(const char *name, const tt_program *program, const char *backend, tt_text *pages) {
    tt_arena arena = {0};
    tt_runner *runner;
    uint64_t random = 12;
    const all_arrays it = arrays_for(&arena, program);
    MUST(tt_runner_open(program, &(tt_run_options){.backend = backend, .numerics = "device"}, &runner));
    for (int odd_ones = 0; odd_ones < 2; odd_ones++) {
        for (size_t i = 0; i < it.input_count; i++)
            fill_for_maths(&it.inputs[i], odd_ones, &random);
        MUST(tt_runner_run(runner, it.inputs, it.got, NULL));
        MUST(odd_ones ? TT_OK : tt_program_evaluate(program, it.inputs, it.wanted));
        for (size_t i = 0; i < it.output_count; i++) {
            const tt_tensor_info *info = tt_program_output(program, i);
            const tt_comparison result = tt_compare_arrays(&it.got[i], &it.wanted[i], info->tolerance);
            cr_expect(odd_ones || !result.wrong, "%s, %s: %g, expected %g", name, info->name, result.got, result.want);
            MUST(tt_runner_visit_pages(runner, i, keep_pages, &pages[i]));
        }
    }
    tt_runner_close(runner);
    tt_arena_release(&arena);
}

static void check_maths(const char *machine, const char *backend, const char *type, const char *weights) {
    const tt_label label = tt_label_of("%s, %s by %s", machine, type, weights);
    const char *name = label.text;
    const bool on_chip = strcmp(backend, tt_emulator_backend.name) != 0;
    tt_text pages[TT_COUNT(maths)] = {0}, modelled[TT_COUNT(maths)] = {0};
    tt_program *program;
    need_backend(machine, backend);
    tt_graph *graph = maths_graph(name, type, weights);
    MUST(tt_compile(graph, &(tt_compile_options){machine, backend}, &program));
    run_maths(name, program, tt_emulator_backend.name, modelled);
    if (on_chip)
        run_maths(name, program, backend, pages);
    for (size_t i = 0; i < tt_program_output_count(program); i++) {
        expect_bytes((const uint8_t *)pages[i].data, (const uint8_t *)modelled[i].data, pages[i].size,
                     tt_label_of("%s, %s", name, tt_program_output(program, i)->name).text);
        tt_text_free(&pages[i]);
        tt_text_free(&modelled[i]);
    }
    tt_program_free(program);
    tt_graph_free(graph);
}

ON_EACH_BACKEND(conformance, every_op_of_maths_with_the_chips_numerics) {
    static const char *const types[][2] = {
        {"bfloat16", "bfloat16"}, {"float32", "float32"}, {"bfloat16", "bfloat4_b"}, {"bfloat8_b", "bfloat8_b"}};
    for (size_t i = 0; i < 2 * TT_COUNT(types); i++)
        check_maths(i % 2 ? "p150" : "n150", backend, types[i / 2][0], types[i / 2][1]);
}
