#include "hal/verify/census.h"

#include "hal/verify/checks.h"

static tt_status enlist(tt_census *census, uint32_t lane, uint32_t route, const tt_bits *chips) {
    tt_reach *reach = tt_arena_alloc(census->arena, 1, sizeof *reach + tt_bits_count(chips) * sizeof *reach->items);
    if (!reach)
        return tt_no_memory();
    TT_EACH_BIT (chip, chips) {
        reach->items[reach->count++] = (struct tt_presence){chip, (uint32_t)census->actors[chip].count};
        TT_PUSH(census->arena, census->actors[chip], (tt_actor){lane, route, 1});
    }
    TT_PUSH(census->arena, census->reaches, reach);
    return TT_OK;
}

static tt_status find_reach(tt_census *census, uint32_t lane, uint32_t route, const tt_reach **reach) {
    uint32_t index = route == TT_NONE ? lane : (uint32_t)census->reaches.count;
    if (route != TT_NONE)
        TT_TRY(tt_map_intern(&census->reach_of[lane], census->arena, &route, sizeof route, &index));
    if (index == census->reaches.count) {
        tt_bits chips;
        TT_TRY(tt_route_chips(census->program, &census->program->lanes.items[lane], route, &chips));
        TT_TRY(enlist(census, lane, route, &chips));
    }
    *reach = census->reaches.items[index];
    return TT_OK;
}

static tt_status note_access(tt_census *census, uint32_t lane, const tt_access *access) {
    const tt_reach *reach = NULL;
    TT_TRY(find_reach(census, lane, access->route, &reach));
    TT_EACH_PRESENCE (at, reach) {
        const tt_touch touch = {at->actor, census->actors[at->chip].items[at->actor].epoch, &access->nodes};
        TT_TRY(tt_touches_add(&census->touches[tt_residence(&census->residences, access->buffer, at->chip)],
                              census->arena, access->writes, touch));
    }
    return TT_OK;
}

static tt_status note_command(tt_census *census, uint32_t lane, const tt_command *command) {
    tt_access accesses[TT_MOST_ACCESSES];
    const uint32_t count = tt_command_accesses(command, census->program->lanes.items[lane].node, accesses);
    for (uint32_t i = 0; i < count; i++)
        TT_TRY(note_access(census, lane, &accesses[i]));
    const tt_packet *increment = tt_increment_of(command);
    if (!increment && command->opcode != TT_FENCE)
        return TT_OK;
    const tt_reach *reach = NULL;
    TT_TRY(find_reach(census, lane, increment ? increment->route : TT_NONE, &reach));
    TT_EACH_PRESENCE (at, reach)
        census->actors[at->chip].items[at->actor].epoch++;
    return TT_OK;
}

typedef struct duties {
    bool input, output;
} duties;

static tt_status verify_residence(const tt_census *census, const tt_buffer *buffer, uint32_t residence,
                                  const duties *all) {
    tt_bits written = {0};
    TT_EACH_TOUCH (touch, census->touches[residence], &buffer->nodes, false)
        tt_bits_join(&written, touch->nodes);
    const tt_ids *predecessors = &census->residences.predecessors[residence];
    if (all[residence].input)
        TT_REQUIRE(!tt_bits_count(&written) && !predecessors->count,
                   "an input is written by a lane, or shares its place with another");
    else
        TT_REQUIRE(tt_bits_within(&buffer->nodes, &written), "nothing writes it on some of its nodes");
    TT_EACH (predecessor, *predecessors)
        TT_REQUIRE(!all[*predecessor].output, "it takes the place of an output");
    return TT_OK;
}

static tt_status verify_residences(const tt_census *census) {
    const tt_program *program = census->program;
    duties *all = NULL;
    TT_NEW(census->arena, all, census->residences.count);
    TT_EACH (port, program->inputs)
        all[tt_residence(&census->residences, port->buffer, port->chip)].input = true;
    TT_EACH (port, program->outputs)
        all[tt_residence(&census->residences, port->buffer, port->chip)].output = true;
    uint32_t residence = 0;
    TT_EACH (buffer, program->buffers)
        TT_EACH_BIT (chip, &buffer->chips)
            TT_TRY(tt_status_wrap(verify_residence(census, buffer, residence++, all), "buffer '%s' on chip %u",
                                  buffer->name, chip));
    return TT_OK;
}

tt_status tt_census_take(const tt_program *program, tt_arena *arena, tt_census *census) {
    *census = (tt_census){program, arena};
    TT_TRY(tt_residences_find(program, arena, &census->residences));
    TT_NEW(arena, census->touches, census->residences.count);
    TT_NEW(arena, census->actors, program->machine.chip_count);
    TT_NEW(arena, census->reach_of, program->lanes.count);
    for (uint32_t lane = 0; lane < program->lanes.count; lane++) {
        const tt_bits own = tt_bits_of(program->lanes.items[lane].chip);
        TT_TRY(enlist(census, lane, TT_NONE, &own));
    }
    for (uint32_t lane = 0; lane < program->lanes.count; lane++)
        TT_EACH_COMMAND (command, program->lanes.items[lane].commands)
            TT_TRY(note_command(census, lane, command));
    return verify_residences(census);
}
