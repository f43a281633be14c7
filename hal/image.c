#include "hal/image.h"

#include <string.h>

#include "hal/access.h"
#include "hal/routes.h"
#include "kernels/math.h"

enum { WORD = sizeof(uint32_t), SMALLEST_WINDOW = TT_MOST_COMMAND_BYTES + TT_BUFFER_ALIGNMENT };

typedef struct loader {
    const tt_program *program;
    tt_arena *arena;
    tt_image *image;
    bool copies_commands;
    uint32_t (*counter_bytes)[TT_FIRST_ETHERNET]; /* by chip and worker */
    uint32_t *stage_bytes;                        /* by lane */
    uint64_t (*dram_used)[TT_DRAM_BANKS];         /* by chip and bank */
    uint32_t paged_lists;
} loader;

static void note_counter(loader *l, uint32_t chip, uint32_t node, uint32_t address) {
    l->counter_bytes[chip][node] = (uint32_t)tt_max(l->counter_bytes[chip][node], l->program->l1_base - address);
}

static tt_status survey(loader *l, const tt_lane_program *lane, const tt_command *command) {
    uint32_t *stage = &l->stage_bytes[lane - l->program->lanes.items];
    if (command->opcode == TT_MOVE)
        *stage = (uint32_t)tt_max(*stage, tt_stage_bytes((const tt_move *)command));
    if (command->opcode == TT_COMPUTE)
        *stage = (uint32_t)tt_max(*stage, tt_compute_stage_bytes((const tt_compute *)command));
    for (uint32_t i = 0; command->opcode == TT_WAIT && i < tt_item_count(command); i++)
        note_counter(l, lane->chip, lane->node, ((const tt_waits *)command)->items[i].counter);
    for (uint32_t i = 0; command->opcode == TT_SIGNAL && i < tt_item_count(command); i++) {
        const struct tt_signal *signal = &((const tt_signals *)command)->items[i];
        note_counter(l, lane->chip, signal->node, signal->counter);
    }
    const tt_packet *packet = tt_increment_of(command);
    if (packet) {
        tt_bits chips;
        TT_TRY(tt_route_chips(l->program, lane, packet->route, &chips));
        TT_EACH_BIT (chip, &chips)
            note_counter(l, chip, packet->other_node, packet->counter);
    }
    return TT_OK;
}

static tt_status add_segment(loader *l, tt_segment segment) {
    if (segment.bytes)
        TT_PUSH(l->arena, l->image->segments, segment);
    return TT_OK;
}

/* With its TT_END. */
static uint64_t list_bytes(const tt_lane_program *lane) {
    return tt_round_up((lane->commands.count + 1) * WORD, TT_BUFFER_ALIGNMENT);
}

/* Pages of `page` words, each with whole commands and then TT_NEXT_PAGE, but the last with TT_END. Returns their size
 * in words. `pages` is zeroed, or NULL to find only that. */
static size_t paginate(const tt_lane_program *lane, size_t page, uint32_t *pages) {
    _Static_assert(TT_END == 0, "the zeros after the last command end the list");
    size_t at = 0, end = page;
    TT_EACH_COMMAND (command, lane->commands) {
        if (at + command->words >= end) {
            if (pages)
                memcpy(pages + at, &(tt_command){TT_NEXT_PAGE, 1}, WORD);
            at = end;
            end += page;
        }
        if (pages)
            memcpy(pages + at, command, (size_t)command->words * WORD);
        at += command->words;
    }
    return end;
}

static tt_status load_commands(loader *l, const tt_lane_program *lane, tt_lane_setup *setup) {
    const tt_machine *machine = &l->program->machine;
    const size_t page = setup->window_bytes / WORD;
    tt_words pages = {.count = paginate(lane, page, NULL)};
    if (l->copies_commands) {
        TT_NEW(l->arena, pages.items, pages.count);
        paginate(lane, page, pages.items);
    }
    setup->paged = pages.count > page;
    TT_TRY(add_segment(l, (tt_segment){lane->chip, lane->node, setup->window, setup->window_bytes,
                                       setup->paged ? NULL : pages.items}));
    if (!setup->paged)
        return TT_OK;
    const uint32_t bank = l->paged_lists++ % machine->chips[lane->chip].dram_banks;
    uint64_t *used = &l->dram_used[lane->chip][bank];
    setup->page_node = tt_dram_node(bank, 0);
    setup->page_address = (uint32_t)*used;
    *used += pages.count * WORD;
    if (*used >= machine->arch->dram_bank_bytes)
        return tt_error(TT_NO_ROOM, "%s: DRAM has no room for its %s of commands", tt_lane_label(lane).text,
                        tt_bytes_label(pages.count * WORD).text);
    return add_segment(l, (tt_segment){lane->chip, setup->page_node, setup->page_address,
                                       (uint32_t)(pages.count * WORD), pages.items});
}

/* `count` lanes, from `first`, share a worker. */
static tt_status load_worker(loader *l, size_t first, size_t count) {
    const tt_program *program = l->program;
    const tt_lane_program *lanes = program->lanes.items + first;
    uint64_t used = tt_round_up(l->counter_bytes[lanes->chip][lanes->node], TT_BUFFER_ALIGNMENT), least = 0;
    for (size_t i = 0; i < count; i++) {
        tt_lane_setup *setup = &l->image->lanes[first + i];
        const uint32_t room =
            l->stage_bytes[first + i] +
            (uint32_t)tt_round_up((uint64_t)lanes[i].outlet.slots * TT_PACKET_HEADER, TT_BUFFER_ALIGNMENT);
        used += room;
        least += tt_min(list_bytes(&lanes[i]), SMALLEST_WINDOW);
        *setup = (tt_lane_setup){
            .stage = program->l1_base - (uint32_t)used, .max_payload = program->max_payload, .outlet = lanes[i].outlet};
        setup->headers = setup->stage + l->stage_bytes[first + i];
        TT_TRY(add_segment(l, (tt_segment){lanes->chip, lanes->node, setup->stage, room}));
    }
    const uint64_t room = program->l1_base - TT_FIRMWARE_END;
    if (used + least > room)
        return tt_error(TT_NO_ROOM, "%s: counters, stages and commands need %s below the buffers, and there is %s",
                        tt_lane_label(lanes).text, tt_bytes_label(used + least).text, tt_bytes_label(room).text);
    for (size_t i = 0; i < count; i++) {
        tt_lane_setup *setup = &l->image->lanes[first + i];
        const uint64_t half = (room - used) / 2 / TT_BUFFER_ALIGNMENT * TT_BUFFER_ALIGNMENT;
        const uint64_t kept = i + 1 < count ? tt_min(list_bytes(&lanes[i + 1]), tt_max(half, SMALLEST_WINDOW)) : 0;
        setup->window_bytes = (uint32_t)tt_min(list_bytes(&lanes[i]), room - used - kept);
        used += setup->window_bytes;
        setup->window = program->l1_base - (uint32_t)used;
        TT_TRY(load_commands(l, &lanes[i], setup));
    }
    return TT_OK;
}

static tt_status load_router(loader *l, const tt_router_program *router) {
    const tt_router_setup *setup = router->setup;
    const uint32_t node = TT_FIRST_ETHERNET + router->channel;
    TT_TRY(add_segment(l, (tt_segment){router->chip, node, l->program->machine.arch->router_start,
                                       (uint32_t)tt_router_setup_bytes(setup), setup}));
    for (const tt_ring *ring = setup->receivers; ring < setup->receivers + TT_CHANNELS; ring++)
        TT_TRY(add_segment(l, (tt_segment){router->chip, node, ring->address, ring->slots * setup->slot_bytes}));
    for (const tt_sender *sender = setup->senders; sender < setup->senders + setup->sender_count; sender++)
        TT_TRY(add_segment(l, (tt_segment){router->chip, node, sender->address, sender->slots * setup->slot_bytes}));
    return TT_OK;
}

static void find_dram_used(loader *l) {
    TT_EACH (buffer, l->program->buffers) {
        TT_EACH_BIT (chip, &buffer->chips) {
            for (uint32_t node = TT_FIRST_DRAM; (node = tt_bits_next(&buffer->nodes, node)) < TT_BITS; node++) {
                uint64_t *used = &l->dram_used[chip][tt_dram_bank(node)];
                *used = tt_max(*used, tt_round_up((uint64_t)buffer->address + buffer->bytes, TT_BUFFER_ALIGNMENT));
            }
        }
    }
}

static tt_status load(const tt_program *program, tt_arena *arena, bool copies_commands, tt_image *image) {
    const tt_lane_program *lanes = program->lanes.items;
    const uint32_t chips = program->machine.chip_count;
    loader l = {program, arena, image, copies_commands};
    *image = (tt_image){0};
    TT_NEW(arena, image->lanes, program->lanes.count);
    TT_NEW(arena, l.stage_bytes, program->lanes.count);
    TT_NEW(arena, l.counter_bytes, chips);
    TT_NEW(arena, l.dram_used, chips);
    find_dram_used(&l);
    TT_EACH (lane, program->lanes)
        TT_EACH_COMMAND (command, lane->commands)
            TT_TRY(survey(&l, lane, command));
    for (uint32_t chip = 0; chip < chips; chip++)
        for (uint32_t node = 0; tt_is_worker(node); node++)
            if (l.counter_bytes[chip][node])
                TT_PUSH(arena, image->counters,
                        (tt_segment){chip, node, program->l1_base - l.counter_bytes[chip][node],
                                     l.counter_bytes[chip][node]});
    for (size_t first = 0, count = 0; first < program->lanes.count; first += count) {
        count = 1 + (first + 1 < program->lanes.count && lanes[first + 1].chip == lanes[first].chip &&
                     lanes[first + 1].node == lanes[first].node);
        TT_TRY(load_worker(&l, first, count));
    }
    TT_EACH (router, program->routers)
        TT_TRY(load_router(&l, router));
    return TT_OK;
}

tt_status tt_image_build(const tt_program *program, tt_arena *arena, tt_image *image) {
    return load(program, arena, true, image);
}

tt_status tt_image_check(const tt_program *program, tt_arena *scratch) {
    return load(program, scratch, false, &(tt_image){0});
}
