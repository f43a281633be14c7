/* The verifier on a good compute and a good multicast, each with one field spoiled, and their disassembly. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "hal/describe.h"
#include "hal/verify/checks.h"
#include "tests/support/backends.h"

enum { TILE = 2048, RESULT = TT_MATH_RESULT };

typedef struct fault {
    size_t offset, size;
    uint32_t value;
    const char *message;
} fault;

#define FAULT(type, field, value, message)                                                                             \
    { offsetof(type, field), sizeof((type *)0)->field, value, message }

static void spoil(void *draft, const fault *it) {
    memcpy((uint8_t *)draft + it->offset, &it->value, it->size);
}

static void expect_refusal(const rig *r, const tt_lane_program *lane, const char *message) {
    tt_status status = tt_verify_lane(r->program, lane);
    cr_expect(status && strstr(tt_status_message(status), message), "expected '%s', got '%s'", message,
              status ? tt_status_message(status) : "no error");
    tt_status_free(status);
}

static void expect_listing(rig *r, const tt_lane_program *lane, const char *wanted) {
    tt_text text = {0};
    char *listing = NULL;
    cr_assert_not(tt_verify_lane(r->program, lane));
    tt_print_commands(&text, r->program, &lane->commands);
    cr_assert_not(tt_text_take(&text, &listing));
    cr_expect_str_eq(listing, wanted);
    free(listing);
}

/* ---- Computes ---- */

/* Two tiles of a matmul in two parts, with weights from another core, and a row added to them. */
static tt_compute_draft linear(rig *r) {
    open_rig(r, "n150", "emulator");
    const rig_buffer *a = rig_add_buffer(r, 0, 0, 1, 4 * TILE), *b = rig_add_buffer(r, 0, 1, 1, 8 * TILE);
    const rig_buffer *bias = rig_add_buffer(r, 0, 0, 1, 128), *out = rig_add_buffer(r, 0, 1, 1, 2 * TILE);
    const tt_end none = {TT_NO_BUFFER};
    return (tt_compute_draft){
        .parts = 2,
        .math = {TT_MATMUL, .rows = 32, .columns = 32, .operand_count = 3, .instruction_count = 3,
                 .counts = {2, 1, 2, 1, 1, 1},
                 .streams = {{TT_BFLOAT16, TT_FACES, .strides = {TILE}},
                             {TT_BFLOAT16, TT_FACES, .strides = {2 * TILE, 0, TILE}},
                             {TT_BFLOAT16, TT_ROWS, TT_REPEAT_ROW, .strides = {0, 0, 64}},
                             [RESULT] = {TT_BFLOAT16, TT_ROWS, .pitch = 128, .strides = {0, 0, 64}}},
                 .instructions = {{TT_LOAD, 2}, {TT_ADD}, {TT_RELU}}},
        .feeds = {{.from = rig_near(a, 0), .to = none, .loop_count = 1, .loops = {{2, {0, 2 * TILE}}}},
                  {0,
                   4 * TILE,
                   rig_far(b, 0, 0),
                   none,
                   b->nodes,
                   NULL,
                   1,
                   1,
                   {{2, {0, 4 * TILE}}},
                   {{{TT_READ, .size = 4 * TILE}}}},
                  {.from = rig_near(bias, 0), .to = none, .loop_count = 1, .loops = {{2}}},
                  [RESULT] = {0, 2 * TILE, none, rig_far(out, 0, 0), NULL, out->nodes, 0, 1,
                              .steps = {{{TT_WRITE, .size = 2 * TILE}}}}}};
}

static tt_lane_program *add_compute(rig *r, uint32_t lane_number, const tt_compute_draft *draft) {
    tt_lane_program *lane = rig_add_lane(r, 0, 0, lane_number);
    cr_assert_not(tt_encode_compute(&r->program->arena, &lane->commands, draft));
    return lane;
}

Test(verify_compute, refuses_each_spoiled_field) {
#define F(...) FAULT(tt_compute_draft, __VA_ARGS__)
    static const fault faults[] = {
        F(parts, 0, "no parts"),
        F(parts, 1, "disagree on the number of blocks"),
        F(math.reduction, 4, "no known kind"),
        F(math.reduction, TT_NO_REDUCTION, "without a reduction"),
        F(math.within, TT_DOWN_ROWS, "no known kind"),
        F(math.rows, 0, "cannot hold 0 x 32"),
        F(math.columns, 33, "cannot hold 32 x 33"),
        F(math.operand_count, 1, "cannot have 1 operands"),
        F(math.counts[5], 0, "run never"),
        F(math.counts[5], 1U << 31, "too often"),
        F(math.counts[5], 2, "its result: a block outgrows its stage"),
        F(math.counts[1], 1000, "reduces more than"),
        F(math.instruction_count, 25, "too many instructions"),
        F(math.instruction_count, 1, "leaves 2 values"),
        F(math.instructions[0].operand, 3, "not there"),
        F(math.instructions[0].operand, 0, "moves in a reduce loop"),
        F(math.instructions[2].operation, TT_MULTIPLY, "stack empty"),
        F(math.instructions[2].operation, TT_OPERATIONS, "instruction 2 is of no known kind"),
        F(math.streams[0].type, TT_INT32, "operand 0: there is no such stream"),
        F(math.streams[0].type, TT_FLOAT32, "operand 0: it reaches outside"),
        F(math.streams[0].form, TT_ROWS, "not in tiles"),
        F(math.streams[0].repeats, TT_REPEAT_ROW, "repeats"),
        F(math.streams[0].strides[TT_ACROSS_LOOP], 16, "moves across"),
        F(math.streams[1].strides[0], 2 * TILE + 16, "operand 1: a block outgrows its stage"),
        F(math.streams[1].strides[0], 8, "not aligned"),
        F(math.streams[2].type, TT_BFLOAT8_B, "no such stream"),
        F(math.streams[2].pitch, 8, "not aligned"),
        F(math.streams[2].strides[2], 80, "operand 2: it reaches outside"),
        F(math.streams[RESULT].pitch, 48, "rows overlap"),
        F(math.streams[RESULT].repeats, TT_REPEAT_COLUMN, "no such stream"),
        F(feeds[0].from.address, RIG_L1_BASE + 16, "reaches outside"),
        F(feeds[0].from.buffer, 9, "no buffer 9"),
        F(feeds[0].to.buffer, 3, "second end"),
        F(feeds[1].loops[0].to.bytes, 16, "second end"),
        F(feeds[1].step_count, 0, "has banks where its step takes none"),
        F(feeds[1].steps[0].step.kind, TT_COPY, "cannot have such a step"),
        F(feeds[1].half_bytes, 1 << 30, "cannot have halves"),
        F(feeds[2].loops[0].count, 3, "disagree on the number of blocks"),
        F(feeds[RESULT].steps[0].step.kind, TT_MULTICAST, "cannot have such a step"),
        F(feeds[RESULT].to.buffer, 1, "reaches outside"),
    };
#undef F
    for (const fault *it = faults; it < faults + TT_COUNT(faults); it++) {
        rig r;
        tt_compute_draft draft = linear(&r);
        spoil(&draft, it);
        expect_refusal(&r, add_compute(&r, 0, &draft), it->message);
        rig_close(&r);
    }
}

Test(verify_compute, refuses_lane_1_a_full_stack_and_its_own_result) {
    rig r;
    const tt_compute_draft good = linear(&r);
    tt_compute_draft deep = good, circular = good;
    deep.math.instructions[1] = deep.math.instructions[2] = deep.math.instructions[0];
    circular.feeds[RESULT].to = circular.feeds[1].from;
    expect_refusal(&r, add_compute(&r, 1, &good), "only lane 0");
    expect_refusal(&r, add_compute(&r, 0, &deep), "instruction 2 finds the stack empty, or full");
    expect_refusal(&r, add_compute(&r, 0, &circular), "reads the buffer that it writes");
    rig_close(&r);
}

Test(verify_compute, refuses_every_shorter_length) {
    rig r;
    const tt_compute_draft draft = linear(&r);
    tt_lane_program *lane = add_compute(&r, 0, &draft);
    while (--lane->commands.count) {
        ((tt_command *)lane->commands.items)->words--;
        expect_refusal(&r, lane, "cut short");
    }
    rig_close(&r);
}

Test(verify_compute, is_listed_and_has_a_stage) {
    rig r;
    const tt_compute_draft draft = linear(&r);
    const tt_lane_program *lane = add_compute(&r, 0, &draft);
    expect_listing(&r, lane,
                   "    compute a times b, in 2 parts, load c, add, relu, 32 x 32 used\n"
                   "     a: 'bytes' at 0x40000 x2(+4096, +0)\n"
                   "      bfloat16 tiles r2(+2048) x2(+0)\n"
                   "     b: 'bytes' at 0x42000 of core (1, 0) x2(+8192, +0), staged in halves of 8192 B\n"
                   "      read 8192 B\n"
                   "      bfloat16 tiles r2(+4096) x2(+2048)\n"
                   "     c: 'bytes' at 0x46000 x2(+0, +0)\n"
                   "      bfloat16 rows, pitch 0, row 0 repeated r2(+0) x2(+64)\n"
                   "     -> 'bytes' at 0x46080 of core (1, 0), staged in halves of 4096 B\n"
                   "      write 4096 B\n"
                   "      bfloat16 rows, pitch 128 r2(+0) x2(+64)\n");
    cr_expect_eq(tt_compute_stage_bytes((const tt_compute *)lane->commands.items), 12 * TILE + 2 * TT_CARRY_TILE_BYTES);
    rig_close(&r);
}

/* ---- Multicasts ---- */

enum { RUN = 48, BLOCKS = 3, WORKERS = 3 };

/* From core (1, 0) to it and its neighbours, out of its own L1 or after a read from DRAM. */
static tt_move_draft multicast(rig *r, bool reads, uint8_t *corners) {
    open_rig(r, "n150", "emulator");
    const rig_buffer *from = rig_add_buffer(r, 0, reads ? TT_FIRST_DRAM : 1, 1, 256),
                     *to = rig_add_buffer(r, 0, 0, WORKERS, 256);
    corners[0] = 0;
    corners[1] = WORKERS - 1;
    tt_move_draft draft = {0,
                           64,
                           reads ? rig_far(from, 0, 0) : rig_near(from, 0),
                           {to->index, 2, to->address + 16},
                           from->nodes,
                           corners,
                           1,
                           1 + reads,
                           {{BLOCKS, {0, 64}, {0, 80}}},
                           {{{TT_READ, .size = RUN}}}};
    draft.steps[reads].step = (tt_step){TT_MULTICAST, .size = RUN};
    return draft;
}

static tt_lane_program *add_move(rig *r, const tt_move_draft *draft) {
    tt_lane_program *lane = rig_add_lane(r, 0, 1, 1);
    cr_assert_not(tt_encode_move(&r->program->arena, &lane->commands, draft));
    return lane;
}

Test(verify_multicast, reaches_each_worker) {
    for (uint32_t way = 0; way < 4; way++) {
        rig r;
        uint8_t corners[2];
        const tt_move_draft draft = multicast(&r, way % 2, corners);
        cr_assert_not(tt_verify_lane(r.program, add_move(&r, &draft)));
        cr_assert_not(tt_runner_open(r.program, &(tt_run_options){.shuffle = way / 2}, &r.runner));
        run_rig(&r);
        uint8_t *wanted = expected_bytes(&r, &r.buffers[1]);
        for (size_t i = 0; i < (size_t)WORKERS * BLOCKS; i++)
            memcpy(wanted + i / BLOCKS * 256 + 16 + i % BLOCKS * 80, r.buffers[0].before + i % BLOCKS * 64, RUN);
        expect_buffer(&r.buffers[1], wanted, "the rectangle");
        rig_close(&r);
    }
}

Test(verify_multicast, refuses_each_spoiled_field) {
#define F(...) FAULT(tt_move_draft, __VA_ARGS__)
    static const fault faults[] = {
        F(to.banks, 1, "two corners"),
        F(to.chunk, 1, "no chunks"),
        F(loops[0].to.bytes, 112, "reaches outside"),
        F(loops[0].to.bytes, 72, "do not agree modulo 16"),
        F(steps[0].step.kind, TT_MULTICAST, "cannot follow"),
        F(steps[0].step.kind, TT_COPY, "cannot follow"),
    };
#undef F
    for (const fault *it = faults; it < faults + TT_COUNT(faults); it++) {
        rig r;
        uint8_t corners[2];
        tt_move_draft draft = multicast(&r, true, corners);
        spoil(&draft, it);
        expect_refusal(&r, add_move(&r, &draft), it->message);
        rig_close(&r);
    }
}

Test(verify_multicast, is_listed_and_checked_by_its_rectangle) {
    rig r;
    uint8_t corners[2];
    const tt_move_draft draft = multicast(&r, false, corners);
    expect_listing(&r, add_move(&r, &draft),
                   "    move   'bytes' at 0x40000 -> 'bytes' at 0x40110 of cores (0, 0)-(2, 0) x3(+64, +80)\n"
                   "      multicast 48 B\n");
    corners[1] = TT_GRID_PITCH;
    expect_refusal(&r, add_move(&r, &draft), "does not lie");
    corners[0] = 1;
    expect_refusal(&r, add_move(&r, &draft), "not the corners");
    rig_close(&r);
}
