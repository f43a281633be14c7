/* Takes waits and fences out of compiled programs. The verifier must notice, and a shuffled run must go wrong. */
#include <criterion/criterion.h>
#include <string.h>

#include "hal/program.h"
#include "hal/verify.h"
#include "tests/support/judge.h"

#define SHARDS(layout, grid, shape)                                                                                    \
    "'memory_config': {'memory_layout': '" layout "_SHARDED', 'buffer_type': 'L1', 'shard_spec': {'grid': [" grid      \
    "], 'shape': " shape ", 'orientation': 'ROW_MAJOR'}}"
#define BY_ROWS SHARDS("HEIGHT", "[0, 0, 3, 0]", "[32, 128]")
#define BY_COLUMNS SHARDS("WIDTH", "[0, 1, 3, 1]", "[128, 32]")
#define GRAPH(first, second, third)                                                                                    \
    "{'version': 1, 'machine': 'n300', 'outputs': ['c'], 'inputs': [{'name': 'x', 'shape': [128, 128], "               \
    "'dtype': 'bfloat16', 'layout': 'TILE', 'chip': 0, " BY_ROWS "}], 'nodes': ["                                      \
    "{'name': 'a', 'op': 'untilize', 'inputs': ['x'], " first "},"                                                     \
    "{'name': 'b', 'op': 'transpose', 'inputs': ['a'], 'dim1': 0, 'dim2': 1, " second "},"                             \
    "{'name': 'c', 'op': 'tilize', 'inputs': ['b'], " third "}]}"

static const char across_cores[] = GRAPH(BY_COLUMNS, BY_ROWS, BY_COLUMNS),
                  across_chips[] = GRAPH("'chip': 1, " BY_ROWS, "'chip': 0, " BY_ROWS, "'chip': 1, " BY_ROWS);

/* Removes the commands with `opcode`, or only the one with that `number` among them. Returns how many there were. */
static uint32_t take_out(tt_program *program, tt_opcode opcode, uint32_t number) {
    uint32_t seen = 0;
    TT_EACH (lane, program->lanes) {
        uint32_t *words = lane->commands.items;
        size_t kept = 0;
        for (size_t at = 0, length = 0; at < lane->commands.count; at += length) {
            const tt_command command = *(const tt_command *)(words + at);
            length = command.words;
            if (command.opcode == opcode && (seen++ == number || number == TT_NONE))
                continue;
            memmove(words + kept, words + at, length * sizeof *words);
            kept += length;
        }
        lane->commands.count = kept;
    }
    return seen;
}

static bool goes_wrong(const tt_program *program, uint64_t seeds) {
    bool wrong = false;
    for (uint64_t seed = 0; seed < seeds && !wrong; seed++) {
        tt_status status = judge_program(program, &(tt_run_options){.threads = 1, .shuffle = true, .seed = seed});
        wrong = status;
        tt_status_free(status);
    }
    return wrong;
}

static bool is_refused(const tt_program *program, const char *words) {
    tt_status status = tt_verify(program);
    const bool refused = status;
    if (refused)
        cr_expect(strstr(tt_status_message(status), words), "%s", tt_status_message(status));
    tt_status_free(status);
    return refused;
}

Test(order, each_kind_of_wait_is_needed) {
    static const struct {
        const char *graph;
        tt_opcode opcode;
    } cases[] = {{across_cores, TT_WAIT}, {across_cores, TT_FENCE}, {across_chips, TT_WAIT}};
    for (size_t i = 0; i < TT_COUNT(cases); i++) {
        tt_program *program = program_of(cases[i].graph, false);
        cr_assert_not(goes_wrong(program, 5));
        cr_assert_gt(take_out(program, cases[i].opcode, TT_NONE), 0);
        cr_expect(is_refused(program, "race"), "case %zu", i);
        cr_expect(goes_wrong(program, 200), "case %zu", i);
        tt_program_free(program);
    }
}

Test(order, what_the_verifier_accepts_runs_right) {
    uint32_t refused = 0;
    for (int i = 0; i < 4; i++) {
        for (uint32_t number = 0, count = 1; number < count; number++) {
            tt_program *program = program_of(i % 2 ? across_chips : across_cores, false);
            count = take_out(program, i / 2 ? TT_FENCE : TT_WAIT, number);
            if (is_refused(program, "race"))
                refused++;
            else
                cr_expect_not(goes_wrong(program, 5), "case %d without command %u", i, number);
            tt_program_free(program);
        }
    }
    cr_expect_gt(refused, 20);
}

/* The shards do not divide each other, so a lane has several moves from one buffer, each from other cores. */
Test(order, a_lane_must_wait_for_each_core_that_it_reads) {
    static const char graph[] =
        "{'version': 1, 'outputs': ['b'], 'inputs': [{'name': 'x', 'shape': [128, 128], 'dtype': 'bfloat16', " BY_ROWS
        "}], 'nodes': [{'name': 'a', 'op': 'reshard', 'inputs': ['x'], " SHARDS(
            "HEIGHT", "[0, 1, 2, 1]",
            "[43, 128]") "}, {'name': 'b', 'op': 'typecast', 'dtype': 'float32', 'inputs': ['a'], 'sub_core_grids': "
                         "[[0, 2, 0, 2]], " SHARDS("HEIGHT", "[0, 2, 0, 2]", "[128, 128]") "}]}";
    tt_program *program = program_of(graph, false);
    uint32_t most_items = 0;
    TT_EACH (lane, program->lanes) {
        TT_EACH_COMMAND (command, lane->commands) {
            for (uint32_t i = 0; command->opcode == TT_WAIT && i < tt_item_count(command); i++) {
                struct tt_wait *wait = &((tt_waits *)command)->items[i];
                wait->value--;
                cr_expect(is_refused(program, "race"), "item %u on node %u", i, lane->node);
                wait->value++;
                most_items = (uint32_t)tt_max(most_items, i + 1);
            }
        }
    }
    cr_expect_gt(most_items, 1);
    tt_program_free(program);
}

Test(order, a_missing_signal_names_who_waits) {
    tt_program *program = program_of(across_cores, false);
    cr_assert_gt(take_out(program, TT_SIGNAL, TT_NONE), 0);
    cr_expect(is_refused(program, "waits"));
    tt_status status = judge_program(program, NULL);
    cr_assert_eq(tt_status_code(status), TT_RUN_FAILED);
    cr_expect(strstr(tt_status_message(status), "chip 0, core ("), "%s", tt_status_message(status));
    tt_status_free(status);
    tt_program_free(program);
}
