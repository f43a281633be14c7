/* A compute's form and its program. The checks of moves see to the alignment and bounds of its streams. */
#include "hal/encode.h"
#include "hal/verify/checks.h"
#include "kernels/walk.h"

static bool stands_still(const tt_math *math, uint32_t stream, uint32_t loop) {
    return math->counts[loop] == 1 || !math->streams[stream].strides[loop];
}

static uint32_t reduced_operands(const tt_math *math) {
    return math->reduction == TT_MATMUL ? 2 : math->reduction != TT_NO_REDUCTION;
}

static tt_status verify_reduction(const tt_compute *compute) {
    const tt_math *math = &compute->math;
    TT_REQUIRE(math->reduction <= TT_MATMUL && math->within <= TT_ACROSS_COLUMNS &&
                   (!math->within || reduced_operands(math) == 1),
               "its reduction is of no known kind");
    TT_REQUIRE(math->operand_count && math->operand_count >= reduced_operands(math) &&
                   math->operand_count <= TT_MOST_OPERANDS,
               "it cannot have %u operands", math->operand_count);
    TT_REQUIRE(compute->parts &&
                   (math->reduction || (compute->parts == 1 && math->counts[0] == 1 && math->counts[1] == 1)),
               "it has no parts, or reduce loops or parts without a reduction");
    TT_REQUIRE(!math->within || (math->depth && math->depth <= TT_TILE &&
                                 (math->within == TT_DOWN_ROWS ? math->rows : math->columns) == 1),
               "a reduction within the tile needs a depth of 1 to 32, and leaves one row or column");
    for (uint32_t i = 0; i < reduced_operands(math); i++)
        TT_REQUIRE(!math->streams[i].repeats &&
                       (math->streams[i].form == TT_FACES || (math->reduction != TT_MATMUL && !math->within)),
                   "operand %u repeats, or is not in tiles, where it is reduced", i);
    TT_REQUIRE(math->reduction != TT_MATMUL ||
                   (stands_still(math, 0, TT_ACROSS_LOOP) && stands_still(math, 1, TT_DOWN_LOOP)),
               "a matmul's first operand moves across, or its second down");
    return TT_OK;
}

static tt_status verify_instructions(const tt_math *math) {
    TT_REQUIRE(math->instruction_count <= TT_MOST_INSTRUCTIONS, "it has too many instructions");
    uint32_t height = math->reduction != TT_NO_REDUCTION;
    for (uint32_t i = 0; i < math->instruction_count; i++) {
        const tt_instruction it = math->instructions[i];
        TT_REQUIRE(it.operation < TT_OPERATIONS, "instruction %u is of no known kind", i);
        TT_REQUIRE(it.operation != TT_LOAD || (it.operand < math->operand_count && stands_still(math, it.operand, 0) &&
                                               stands_still(math, it.operand, 1)),
                   "instruction %u loads an operand that is not there, or that moves in a reduce loop", i);
        const uint32_t taken = it.operation == TT_LOAD ? 0 : it.operation <= TT_MULTIPLY ? 2 : 1;
        TT_REQUIRE(taken <= height && height - taken < TT_MATH_STACK, "instruction %u finds the stack empty, or full",
                   i);
        height = height - taken + 1;
    }
    TT_REQUIRE(height == 1, "it leaves %u values on the stack", height);
    return TT_OK;
}

static tt_status verify_stream(const tt_mover *mover, const tt_math *math, uint32_t index, const tt_move *feed) {
    const tt_stream *stream = &math->streams[index];
    const bool result = index == TT_MATH_RESULT;
    TT_REQUIRE(stream->type < TT_DTYPES && tt_is_float(stream->type) && stream->form <= TT_FACES &&
                   (stream->form == TT_FACES || !tt_is_block_float(stream->type)) &&
                   stream->repeats <= (result ? 0 : TT_REPEAT_ROW | TT_REPEAT_COLUMN),
               "there is no such stream");
    const uint8_t rows = stream->repeats & TT_REPEAT_ROW ? 1 : math->rows;
    const uint8_t columns = stream->repeats & TT_REPEAT_COLUMN || math->columns <= TT_FACE ? TT_FACE : TT_TILE;
    TT_REQUIRE(!result || stream->form == TT_FACES || rows == 1 ||
                   stream->pitch >= columns * tt_element_bytes(stream->type),
               "its rows overlap");
    /* One side of a step of tiles must be a tile, and only one side is looked at. */
    const uint8_t from_form = result ? TT_FACES : stream->form, to_form = result ? stream->form : TT_FACES;
    tt_step_draft use = {{TT_TILES, 0, stream->type, stream->type, stream->pitch,
                          .tiles = {from_form, to_form, TT_TILE, TT_TILE, rows, columns}}};
    for (uint32_t i = result ? TT_REDUCE_LOOPS : 0; i < TT_MATH_LOOPS; i++) {
        const tt_offset stride = {0, stream->strides[i]};
        use.step.loops[use.step.loop_count++] = (tt_loop){math->counts[i], stride, stride};
    }
    return tt_verify_feed(mover, feed, &use.step, result);
}

static uint32_t block_count(const tt_move *feed) {
    return tt_point_count(feed->loops, feed->loop_count);
}

static tt_status verify_feeds(const tt_mover *mover, const tt_compute *compute) {
    const tt_math *math = &compute->math;
    const tt_move *first = tt_first_feed(compute), *feed = first;
    size_t left = compute->command.words - sizeof *compute / sizeof(uint32_t);
    for (uint32_t i = 0; i <= math->operand_count; i++, feed = tt_next_feed(feed)) {
        const bool result = i == math->operand_count;
        TT_REQUIRE(left && feed->command.opcode == TT_MOVE && feed->command.words <= left, "a feed is cut short");
        left -= feed->command.words;
        TT_TRY(tt_status_wrap(verify_stream(mover, math, result ? TT_MATH_RESULT : i, feed),
                              result ? "its result" : "operand %u", i));
        TT_REQUIRE((uint64_t)block_count(feed) * (result ? compute->parts : 1) == block_count(first),
                   "its feeds disagree on the number of blocks");
    }
    TT_REQUIRE(!left, "its feeds do not fill it");
    const uint32_t written = tt_result_feed(compute)->to.buffer;
    for (feed = first; feed != tt_result_feed(compute); feed = tt_next_feed(feed))
        TT_REQUIRE(feed->from.buffer != written, "it reads the buffer that it writes");
    return TT_OK;
}

/* The result's size bounds the number of its tiles, and this bounds the work for each. */
static tt_status verify_work(const tt_program *program, const tt_compute *compute) {
    const tt_math *math = &compute->math;
    const tt_buffer *reduced = &program->buffers.items[tt_first_feed(compute)->from.buffer];
    const uint64_t places = (uint64_t)reduced->bytes * tt_bits_count(&reduced->nodes) / TT_NOC_ALIGNMENT;
    TT_REQUIRE((uint64_t)math->counts[0] * math->counts[1] <= places / compute->parts,
               "it reduces more than '%s' holds", reduced->name);
    TT_REQUIRE(compute->parts == 1 || tt_math_result_tiles(math) <= program->l1_base / TT_CARRY_TILE_BYTES,
               "its carry outgrows the stage");
    return TT_OK;
}

tt_status tt_verify_compute(const tt_mover *mover, const tt_compute *compute) {
    TT_REQUIRE(mover->lane->lane == 0, "only lane 0 has the coprocessor");
    TT_REQUIRE(compute->command.words * sizeof(uint32_t) >= sizeof *compute, "it is cut short");
    const tt_math *math = &compute->math;
    uint64_t points = 1;
    for (uint32_t i = 0; i < TT_MATH_LOOPS && points <= UINT32_MAX; i++)
        points *= math->counts[i];
    TT_REQUIRE(points && points <= UINT32_MAX, "its loops run never, or too often");
    TT_REQUIRE(math->rows && math->rows <= TT_TILE && math->columns && math->columns <= TT_TILE,
               "a tile cannot hold %u x %u values", math->rows, math->columns);
    TT_TRY(verify_reduction(compute));
    TT_TRY(verify_instructions(math));
    TT_TRY(verify_feeds(mover, compute));
    return verify_work(mover->program, compute);
}
