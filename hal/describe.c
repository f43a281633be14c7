#include "hal/describe.h"

enum { MOST_LISTED = 8 }; /* lines of one list in the summary */

typedef struct placement {
    tt_bits chips, cores;
    size_t commands;
} placement;

static void print_place(tt_text *text, const tt_bits *chips, const tt_bits *nodes) {
    tt_text_print(text, " on ");
    tt_print_chips(text, chips);
    tt_text_print(text, "; ");
    tt_print_nodes(text, nodes);
}

static tt_status print_placement(tt_text *text, const tt_program *program, const tt_jobs *jobs, tt_arena *arena) {
    placement *places = NULL;
    TT_NEW(arena, places, jobs->list.count);
    TT_EACH (lane, program->lanes)
        TT_EACH_COMMAND (command, lane->commands) {
            const uint32_t pass = tt_command_pass(command);
            if (pass == TT_NONE)
                continue;
            placement *place = &places[jobs->of_pass[pass]];
            tt_bits_add(&place->chips, lane->chip);
            tt_bits_add(&place->cores, lane->node);
            place->commands++;
        }
    tt_text_print(text, "\nPlacement\n");
    for (size_t i = 0; i < jobs->list.count; i++) {
        if (!places[i].commands)
            continue;
        tt_text_print(text, "  '%s': %zu command%s", jobs->list.items[i].pass->name, places[i].commands,
                      places[i].commands > 1 ? "s" : "");
        print_place(text, &places[i].chips, &places[i].cores);
        tt_text_print(text, "\n");
    }
    return TT_OK;
}

typedef struct buffers {
    tt_buffer *items;
    size_t count;
} buffers;

/* Makes one of the buffers that differ only in their chips. */
static tt_status merge_buffers(const tt_program *program, tt_arena *arena, buffers *merged) {
    tt_map seen = {0};
    TT_NEW(arena, merged->items, program->buffers.count);
    TT_EACH (buffer, program->buffers) {
        uint32_t index = (uint32_t)merged->count;
        tt_text key = {0};
        tt_text_print(&key, "%s%c%s%c%u %u", buffer->name, 0, buffer->layout, 0, buffer->address, buffer->bytes);
        tt_text_append(&key, &buffer->nodes, sizeof buffer->nodes);
        TT_TRY(tt_intern_text(&seen, arena, &key, &index));
        if (index == merged->count)
            merged->items[merged->count++] = *buffer;
        tt_bits_join(&merged->items[index].chips, &buffer->chips);
    }
    return TT_OK;
}

static tt_status print_memory_map(tt_text *text, const tt_program *program, tt_arena *arena) {
    buffers merged = {0};
    TT_TRY(merge_buffers(program, arena, &merged));
    tt_text_print(text, "\nMemory map\n  L1    0x%08x %10s  firmware\n", 0, tt_bytes_label(TT_FIRMWARE_END).text);
    tt_text_print(text, "  L1    0x%08x %10s  commands, stages and counters\n", TT_FIRMWARE_END,
                  tt_bytes_label(program->l1_base - TT_FIRMWARE_END).text);
    TT_EACH (buffer, merged) {
        tt_text_print(text, "  %-5s 0x%08x %10s  '%s'", tt_buffer_in_dram(buffer) ? "DRAM" : "L1", buffer->address,
                      tt_bytes_label(buffer->bytes).text, buffer->name);
        print_place(text, &buffer->chips, &buffer->nodes);
        tt_text_print(text, "; %s\n", buffer->layout);
    }
    return TT_OK;
}

static void print_route(tt_text *text, const tt_router_setup *setup, uint32_t route, uint32_t channel) {
    uint32_t word = setup->table[route][channel];
    if (!word)
        return;
    tt_text_print(text, "    route %u, channel %u:%s", route, channel, word & TT_ROUTE_DELIVER ? " deliver" : "");
    const char *separator = word & TT_ROUTE_DELIVER ? ", forward to" : " forward to";
    for (uint32_t i = 0; i < setup->outlet_count; i++)
        if (word >> i & 1) {
            tt_text_print(text, "%s %s", separator, tt_node_label(setup->outlets[i].node).text);
            separator = ",";
        }
    tt_text_print(text, "\n");
}

static void print_router(tt_text *text, const tt_program *program, const tt_router_program *router) {
    const tt_router_setup *setup = router->setup;
    const tt_link *link = &program->machine.chips[router->chip].links[router->channel];
    tt_text_print(text, "  chip %u, Ethernet %u, linked to chip %u, Ethernet %u; slots of %u B\n", router->chip,
                  router->channel, link->chip, link->channel, setup->slot_bytes);
    for (uint32_t i = 0; i < setup->sender_count; i++) {
        const tt_sender *sender = &setup->senders[i];
        tt_text_print(text, "    sends on channel %u for %s: %u slots at %#x\n", sender->channel,
                      tt_node_label(sender->producer).text, sender->slots, sender->address);
    }
    for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
        if (setup->receivers[channel].slots)
            tt_text_print(text, "    receives on channel %u: %u slots at %#x\n", channel,
                          setup->receivers[channel].slots, setup->receivers[channel].address);
    for (uint32_t route = 0; route < setup->route_count; route++)
        for (uint32_t channel = 0; channel < TT_CHANNELS; channel++)
            print_route(text, setup, route, channel);
}

static void print_lists(tt_text *text, const tt_program *program) {
    tt_text_print(text, "\nCommands\n");
    TT_EACH (port, program->inputs) {
        tt_text_print(text, "  host, upload of '%s' to chip %u\n", tt_program_input(program, port->tensor)->name,
                      port->chip);
        tt_print_commands(text, program, &port->moves);
    }
    TT_EACH (lane, program->lanes) {
        tt_text_print(text, "  chip %u, %s, lane %u", lane->chip, tt_node_label(lane->node).text, lane->lane);
        if (lane->outlet.slots)
            tt_text_print(text, ", sending through %s", tt_node_label(lane->outlet.node).text);
        tt_text_print(text, "\n");
        tt_print_commands(text, program, &lane->commands);
    }
    TT_EACH (port, program->outputs) {
        tt_text_print(text, "  host, download of '%s' from chip %u\n", tt_program_output(program, port->tensor)->name,
                      port->chip);
        tt_print_commands(text, program, &port->moves);
    }
}

static tt_status describe(tt_text *text, const tt_program *program, tt_detail detail, tt_arena *arena) {
    tt_jobs jobs;
    TT_TRY(tt_jobs_find(program, arena, &jobs));
    tt_print_summary(text, program, &jobs, detail == TT_SUMMARY ? MOST_LISTED : SIZE_MAX);
    if (detail == TT_SUMMARY)
        return TT_OK;
    TT_TRY(print_placement(text, program, &jobs, arena));
    TT_TRY(print_memory_map(text, program, arena));
    tt_text_print(text, "\nRoutes\n%s", program->routers.count ? "" : "  none\n");
    TT_EACH (router, program->routers)
        print_router(text, program, router);
    print_lists(text, program);
    return TT_OK;
}

tt_status tt_program_describe(const tt_program *program, tt_detail detail, char **text) {
    tt_text description = {0};
    tt_arena arena = {0};
    tt_status status = describe(&description, program, detail, &arena);
    tt_arena_release(&arena);
    if (!status)
        return tt_text_take(&description, text);
    tt_text_free(&description);
    return status;
}
