#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "hal/describe.h"
#include "hal/encode.h"
#include "hal/program_file.h"
#include "hal/verify.h"
#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

enum { VERSION_AT = 8, SIZE_AT = 12, CHECKSUM_AT = 16, BODY_AT = 24 };

static tt_program *program;
static uint8_t *bytes; /* of its file */
static size_t size;

static void begin(void) {
    scratch_enter();
    tt_graph *graph = NULL;
    cr_assert_null(tt_graph_load(TT_SOURCE_DIR "/examples/quickstart.json", &graph));
    cr_assert_null(tt_compile(graph, NULL, &program));
    tt_graph_free(graph);
    cr_assert_null(tt_program_save(program, "p"));
    tt_bytes file = scratch_read("p");
    bytes = (uint8_t *)file.data;
    size = file.size;
}

static void end(void) {
    tt_program_free(program);
    scratch_leave();
}

TestSuite(program_file, .init = begin, .fini = end);

static char *described(const tt_program *subject, tt_detail detail) {
    char *text = NULL;
    cr_assert_null(tt_program_describe(subject, detail, &text));
    return text;
}

/* Loads the first `length` bytes under a header that agrees with them, and disassembles what the verifier passes. */
static tt_status load_resealed(size_t length) {
    uint32_t body = (uint32_t)(length - BODY_AT);
    uint64_t checksum = XXH3_64bits(bytes + BODY_AT, body);
    memcpy(bytes + SIZE_AT, &body, sizeof body);
    memcpy(bytes + CHECKSUM_AT, &checksum, sizeof checksum);
    tt_program *loaded = NULL;
    TT_TRY(tt_program_parse(bytes, length, "p", &loaded));
    free(described(loaded, TT_DISASSEMBLY));
    tt_program_free(loaded);
    return TT_OK;
}

Test(program_file, comes_back_the_same) {
    tt_program *loaded = NULL;
    cr_assert_null(tt_program_load("p", &loaded));
    char *before = described(program, TT_DISASSEMBLY), *after = described(loaded, TT_DISASSEMBLY);
    cr_expect_str_eq(after, before);
    cr_expect_str_eq(loaded->source, program->source);
    cr_assert_null(tt_program_save(loaded, "again"));
    tt_bytes again = scratch_read("again");
    cr_expect(again.size == size && !memcmp(again.data, bytes, size));
    cr_expect(tt_program_input_count(loaded) == 2 && !tt_program_input(loaded, 2) && !tt_program_output(loaded, 1));
    cr_expect_eq(tt_program_output(loaded, 0)->count, (size_t)256 * 96);
    free(before);
    free(after);
    tt_program_free(loaded);
}

Test(program_file, names_the_damage) {
    tt_program *loaded = NULL;
    expect_invalid(tt_program_parse("{}", 2, "p", &loaded), "p: not a program file", "text");
    expect_invalid(tt_program_parse(bytes, 10, "p", &loaded), "damaged", "half a header");
    expect_invalid(tt_program_parse(bytes, size - 1, "p", &loaded), "bytes, expected", "cut short");
    bytes[size / 2] ^= 1;
    expect_invalid(tt_program_parse(bytes, size, "p", &loaded), "checksum", "a flipped bit");
    bytes[size / 2] ^= 1;
    expect_invalid(load_resealed(size + 1), "bytes after its end", "too long");
    bytes[VERSION_AT] = 99;
    expect_invalid(tt_program_parse(bytes, size, "p", &loaded), "found version 99", "another version");
    cr_expect_null(loaded);
}

Test(program_file, is_verified_when_loaded) {
    program->buffers.items[0].address = UINT32_MAX - 63;
    cr_assert_null(tt_program_save(program, "bad"));
    tt_program *loaded = NULL;
    expect_invalid(tt_program_load("bad", &loaded), "bad: ", "a buffer outside memory");
}

Test(program_file, survives_damage_under_a_good_checksum) {
    uint64_t seed = 1;
    size_t refused = 0;
    for (int round = 0; round < 3000; round++) {
        size_t at = BODY_AT + tt_random(&seed) % (size - BODY_AT);
        expect_invalid(load_resealed(at), "damaged", "cut short");
        uint8_t was = bytes[at];
        bytes[at] = round % 2 ? 0xff : was ^ 1 << tt_random(&seed) % 8;
        tt_status status = load_resealed(size);
        cr_assert(tt_status_code(status) <= TT_NO_ROOM, "byte %zu: %s", at, tt_status_message(status));
        refused += status != NULL;
        tt_status_free(status);
        bytes[at] = was;
    }
    cr_expect_gt(refused, 500);
}

Test(program_file, the_summary_says_what_was_fused_and_stays_short) {
    char *text = described(program, TT_SUMMARY);
    static const char *const parts[] = {"n300: 2 Wormhole chips", "of chip 1: bfloat16 [1, 1, 256, 96]", "nodes fused)",
                                        "of 2 Ethernet links", "of 1.4 MiB a core"};
    for (size_t i = 0; i < TT_COUNT(parts); i++)
        cr_expect(strstr(text, parts[i]), "no '%s' in:\n%s", parts[i], text);
    free(text);
    program->notes.count = 0;
    TT_EACH (pass, program->passes)
        pass->kind = TT_PASS_ADDED;
    program->notes.items = tt_arena_alloc(&program->arena, 1000, sizeof(const char *));
    while (program->notes.count < 1000)
        program->notes.items[program->notes.count++] = "a note";
    text = described(program, TT_SUMMARY);
    cr_expect(strstr(text, "(added by the scheduler)") && strstr(text, "a note\n          and 992 more\n"), "%s", text);
    free(text);
}

Test(program_file, prints_commands) {
    tt_words list = {0};
    tt_move_draft move = {.from = {.buffer = 0, .banks = 4, .address = 0x100, .chunk = 2, .chunk_bytes = 64},
                          .from_nodes = (uint8_t[]){0, 1, 16, 17},
                          .to = {.buffer = 0, .address = 0x200},
                          .loop_count = 1,
                          .loops = {{8, {1, 0}, {0, 2048}}},
                          .step_count = 1,
                          .steps = {{.step = {.kind = TT_READ, .size = 64}}}};
    uint32_t counter = tt_counter_address(program, 3);
    tt_packet packet = {.route = 7, .command = TT_PACKET_INCREMENT, .other_node = 18, .value = 1, .counter = counter};
    cr_assert(!tt_encode_move(&program->arena, &list, &move) && !tt_encode_fence(&program->arena, &list) &&
              !tt_encode_signals(&program->arena, &list, &(struct tt_signal){17, counter}, 1) &&
              !tt_encode_waits(&program->arena, &list, &(struct tt_wait){counter, 2}, 1) &&
              !tt_encode_post(&program->arena, &list, (tt_post){.packet = packet}));
    program->buffers.items[0].name = "x";
    tt_text text = {0};
    tt_print_commands(&text, program, &list);
    tt_print_chips(&text, &(tt_bits){{0x4f}});
    cr_expect_str_eq(
        text.data,
        "    move   'x' at 0x100, chunk 2 (64 B each) of cores (0, 0)-(1, 1) -> 'x' at 0x200 x8(+1c, +2048)\n"
        "      read 64 B\n"
        "    fence\n"
        "    signal counter 3 of core (1, 1)\n"
        "    wait   counter 3 >= 2\n"
        "    post   on route 7: add 1 to counter 3 of core (2, 1)\n"
        "chips 0-3, 6");
    tt_text_free(&text);
}

Test(program_file, passes_keep_their_nodes_and_buffers) {
    tt_program *loaded = NULL;
    cr_assert_null(tt_program_load("p", &loaded));
    cr_assert_eq(loaded->passes.count, 1);
    const tt_pass *pass = loaded->passes.items;
    static const char *const nodes[] = {"rows", "joined", "out", "result"};
    cr_assert_eq(pass->nodes.count, TT_COUNT(nodes));
    for (size_t i = 0; i < TT_COUNT(nodes); i++)
        cr_expect_str_eq(pass->nodes.items[i], nodes[i]);
    cr_expect_str_eq(loaded->buffers.items[pass->result].name, "result");
    cr_assert_eq(pass->sources.count, 2);
    cr_expect_str_eq(loaded->buffers.items[pass->sources.items[0]].name, "a");
    cr_expect_null(pass->added);
    tt_program_free(loaded);
}

Test(program_file, a_pass_or_buffer_that_is_not_there_is_refused) {
    tt_pass *pass = program->passes.items;
    pass->sources.items[0] = 99;
    expect_invalid(tt_verify(program), "reads buffer 99", "a source");
    pass->result = 98;
    expect_invalid(tt_verify(program), "writes buffer 98", "the result");
    program->passes.count = 0;
    expect_invalid(tt_verify(program), "works on pass 0", "a command");
}

Test(program_file, passes_that_differ_only_in_their_chip_are_one_line) {
    static const char source[] =
        "{\"version\": 1, \"machine\": \"t3k\", \"mesh_shape\": [1, 8], \"inputs\": [{\"name\": \"x\", \"shape\": [32, "
        "2048],"
        " \"dtype\": \"bfloat16\", \"layout\": \"TILE\", \"memory_config\": \"DRAM_MEMORY_CONFIG\", \"mesh_mapper\": "
        "{\"dims\": [null, 1]}}], \"nodes\": ["
        "{\"name\": \"all\", \"op\": \"all_gather\", \"inputs\": [\"x\"], \"dim\": 1},"
        "{\"name\": \"y\", \"op\": \"reduce_scatter\", \"inputs\": [\"x\"], \"dim\": 1}], \"outputs\": [\"all\", "
        "\"y\"]}";
    static const char *const lines[] = {"'all' = all_gather 'all', on chips 0-7\n",
                                        " step of reduce_scatter 'y': another",
                                        "'y' = reduce_scatter 'y', on chips 0-7\n", "  'x' on chips 0-7; "};
    tt_graph *graph = NULL;
    tt_program *mesh = NULL;
    cr_assert_null(tt_graph_parse(source, strlen(source), "g", &graph));
    cr_assert_null(tt_compile(graph, NULL, &mesh));
    char *text = described(mesh, TT_DISASSEMBLY);
    for (size_t i = 0; i < TT_COUNT(lines); i++) {
        const char *found = strstr(text, lines[i]);
        cr_expect(found && !strstr(found + 1, lines[i]), "not once: %s", lines[i]);
    }
    cr_expect(!strstr(text, "added") && !strstr(text, "fused"));
    free(text);
    tt_program_free(mesh);
    tt_graph_free(graph);
}
