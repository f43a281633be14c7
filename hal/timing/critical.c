/* From the lane that ends last, backward: through its work, and at each wait over to the lane that ended it. */
#include "base/map.h"
#include "hal/access.h"
#include "hal/routes.h"
#include "hal/timing/timing.h"

typedef struct finder {
    const tt_program *program;
    tt_arena arena;
    tt_map adders; /* from a counter to the one lane that adds to it */
} finder;

typedef struct counter {
    uint32_t chip, node, address;
} counter;

static tt_status note_adder(finder *f, const tt_lane_program *lane, counter key) {
    uint32_t index = (uint32_t)(lane - f->program->lanes.items);
    return tt_map_intern(&f->adders, &f->arena, &key, sizeof key, &index);
}

static tt_status note_command(finder *f, const tt_lane_program *lane, const tt_command *command) {
    for (uint32_t i = 0; command->opcode == TT_SIGNAL && i < tt_item_count(command); i++) {
        const struct tt_signal *signal = &((const tt_signals *)command)->items[i];
        TT_TRY(note_adder(f, lane, (counter){lane->chip, signal->node, signal->counter}));
    }
    const tt_packet *packet = tt_increment_of(command);
    if (!packet)
        return TT_OK;
    tt_bits chips;
    TT_TRY(tt_route_chips(f->program, lane, packet->route, &chips));
    TT_EACH_BIT (chip, &chips)
        TT_TRY(note_adder(f, lane, (counter){chip, packet->other_node, packet->counter}));
    return TT_OK;
}

/* The last span that began before `time`, but for a wait that was still going on then; NULL if there is none. */
static const tt_span *span_before(const tt_spans *spans, uint64_t time) {
    size_t low = 0, high = spans->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (spans->items[middle].begin < time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && spans->items[low - 1].pass == TT_NONE && spans->items[low - 1].end > time)
        low--;
    return low ? &spans->items[low - 1] : NULL;
}

static tt_status walk(finder *f, tt_arena *arena, tt_timing *timing) {
    const tt_program *program = f->program;
    uint32_t lane = 0;
    TT_EACH (each, program->lanes) {
        TT_EACH_COMMAND (command, each->commands)
            TT_TRY(note_command(f, each, command));
        if (timing->cores[each - program->lanes.items].end == timing->cycles)
            lane = (uint32_t)(each - program->lanes.items);
    }
    uint64_t time = timing->cycles;
    for (const tt_span *span = NULL;
         lane < program->lanes.count && (span = span_before(&timing->cores[lane].spans, time));) {
        if (span->pass == TT_NONE) {
            const counter key = {program->lanes.items[lane].chip, program->lanes.items[lane].node, span->counter};
            lane = tt_map_find(&f->adders, &key, sizeof key);
            time = span->end - 1;
        } else {
            TT_PUSH(arena, timing->critical, (tt_span){span->begin, tt_min(span->end, time), lane, span->pass});
            time = span->begin;
        }
    }
    return TT_OK;
}

tt_status tt_find_critical_path(const tt_program *program, tt_arena *arena, tt_timing *timing) {
    finder f = {program};
    tt_status status = walk(&f, arena, timing);
    tt_arena_release(&f.arena);
    tt_span *spans = timing->critical.items;
    for (size_t low = 0, high = timing->critical.count; low + 1 < high; low++, high--) {
        const tt_span kept = spans[low];
        spans[low] = spans[high - 1];
        spans[high - 1] = kept;
    }
    return status;
}
