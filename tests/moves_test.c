/* Moves in tensors of many shards: the plans stay short, and the emulator's short cuts give the reference's bits. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "hal/program.h"
#include "tests/support/judge.h"
#include "tests/support/plan_text.h"

#define SHIFT "'op': 'slice', 'slice_start': [3, 3], 'slice_end': [1021, 517]"

static const struct move {
    const char *shape, *layout, *node, *memory;
    size_t most_moves;
} moves[] = {
    {"1021, 517", "TILE", SHIFT, "", 1000},
    {"1021, 517", "TILE", SHIFT, IN_DRAM, 1000},
    {"1021, 517", "ROW_MAJOR", SHIFT, IN_DRAM, 200},
    {"1021, 517", "TILE", "'op': 'pad', 'padding': [[3, 3], [3, 3]], 'value': 1.5", "", 1500},
    {"1020, 517", "ROW_MAJOR", "'op': 'reshape', 'shape': [510, 1034]", "", 300},
    {"32, 127, 129", "ROW_MAJOR", "'op': 'permute', 'dims': [2, 0, 1]", "", 2000},
    {"2051, 2055", "TILE", "'op': 'pad', 'padding': [[5, 0], [9, 2]], 'value': -2", "", 2500},
    {"32, 520, 264", "TILE", "'op': 'permute', 'dims': [1, 0, 2]", IN_DRAM, 1000},
    {"1024, 512", "ROW_MAJOR", "'op': 'tilize'", IN_DRAM, 100},
    {"1024, 512", "TILE", "'op': 'untilize'", IN_DRAM, 100},
    {"1024, 512", "TILE", "'op': 'repeat', 'repeat_dims': [1, 2]", IN_DRAM, 200},
};

static size_t count_moves(const tt_program *program) {
    size_t count = 0;
    TT_EACH (lane, program->lanes)
        TT_EACH_COMMAND (command, lane->commands)
            count += command->opcode == TT_MOVE;
    return count;
}

Test(moves, are_few_and_right) {
    for (const struct move *move = moves; move < moves + TT_COUNT(moves); move++) {
        tt_text text = {0};
        tt_text_print(&text,
                      "{'version': 1, 'outputs': ['y'], 'nodes': [{'name': 'y', 'inputs': ['x'], %s%s}], "
                      "'inputs': [{'name': 'x', 'shape': [%s], 'dtype': 'bfloat16', 'layout': '%s'%s}]}",
                      move->node, move->memory, move->shape, move->layout, move->memory);
        tt_program *program = program_of(text.data, true);
        cr_expect_leq(count_moves(program), move->most_moves, "%zu moves: %s", count_moves(program), text.data);
        tt_status status = judge_program(program, &(tt_run_options){.threads = 2});
        cr_expect_null(status, "%s: %s", tt_status_message(status), text.data);
        tt_status_free(status);
        tt_program_free(program);
        tt_text_free(&text);
    }
}
