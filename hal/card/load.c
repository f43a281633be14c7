/* Putting a program and its tensors on a cluster. */
#include <stdlib.h>

#include "hal/card/card.h"
#include "hal/card/firmware.h"

static tt_status check_links(const tt_cluster *cluster, const tt_program *program) {
    TT_EACH (router, program->routers) {
        const tt_link wanted = program->machine.chips[router->chip].links[router->channel];
        const tt_link found = cluster->chips[router->chip].links[router->channel];
        if (found.up && found.chip == wanted.chip && found.channel == wanted.channel)
            continue;
        const tt_label instead = found.up ? tt_label_of("leads to channel %u of chip %u", found.channel, found.chip)
                                          : tt_label_of("has no link");
        return tt_error(TT_UNAVAILABLE,
                        "the program needs the link from channel %u of chip %u to channel %u of chip %u, but here "
                        "that channel %s; compile the graph for this back end",
                        router->channel, router->chip, wanted.channel, wanted.chip, instead.text);
    }
    return TT_OK;
}

static void write_firmware(const tt_card *card, const tt_card_core *core, tt_firmware firmware) {
    tt_code_segment code;
    for (uint32_t i = 0; tt_firmware_segment(card->cluster->bus->arch, firmware, i, &code); i++)
        tt_cluster_write(card->cluster, core->chip, core->node, code.address, code.data, code.bytes);
}

static bool uses_tensix(const tt_lane_program *lane) {
    TT_EACH_COMMAND (command, lane->commands) {
        if (command->opcode == TT_COMPUTE)
            return true;
        if (command->opcode != TT_MOVE)
            continue;
        const tt_move *move = (const tt_move *)command;
        const tt_step *step = tt_first_step(move);
        for (uint32_t i = 0; i < move->step_count; i++, step = tt_next_step(step))
            if (step->kind == TT_TILES && step->tiles.block_ct)
                return true;
    }
    return false;
}

static void load_lane(tt_card *card, size_t index, tt_launch *launches) {
    const tt_lane_program *lane = &card->load->program->lanes.items[index];
    tt_card_core *core = &card->cores[index];
    *core = (tt_card_core){.chip = lane->chip,
                           .node = lane->node,
                           .launch = TT_LANE_LAUNCH + lane->lane * (uint32_t)sizeof(tt_launch),
                           .resets = lane->lane ? TT_RESET_NCRISC : TT_RESET_BRISC};
    if (!index || core[-1].chip != core->chip || core[-1].node != core->node) {
        tt_cluster_set(card->cluster, core->chip, core->node, TT_RESET_REGISTER, TT_RESET_WORKER);
        write_firmware(card, core, TT_WORKER_FIRMWARE);
        /* A lane that the program does not have counts as ended. */
        tt_cluster_set(card->cluster, core->chip, core->node,
                       TT_LANE_LAUNCH + !lane->lane * (uint32_t)sizeof(tt_launch), TT_LANE_DONE);
    }
    if (uses_tensix(lane)) {
        core->resets |= TT_RESET_TRISCS;
        write_firmware(card, core, TT_TENSIX_FIRMWARE);
    }
    launches[lane->lane].lane = card->load->image.lanes[index];
    tt_cluster_write(card->cluster, core->chip, core->node, core->launch, &launches[lane->lane], sizeof(tt_launch));
}

static void load_router(tt_card *card, size_t index, const tt_launch *launch) {
    const tt_router_program *router = &card->load->program->routers.items[index];
    tt_card_core *core = &card->cores[card->lane_count + index];
    *core =
        (tt_card_core){.chip = router->chip, .node = TT_FIRST_ETHERNET + router->channel, .launch = TT_ROUTER_LAUNCH};
    write_firmware(card, core, TT_ETHERNET_FIRMWARE);
    tt_cluster_write(card->cluster, core->chip, core->node, core->launch, launch, sizeof *launch);
}

static tt_status load_card(tt_card *card, const tt_load *load, tt_connect *connect) {
    const tt_program *program = load->program;
    *card = (tt_card){
        .load = load, .lane_count = program->lanes.count, .core_count = program->lanes.count + program->routers.count};
    TT_NEW(&card->arena, card->cores, card->core_count + 1);
    TT_NEW(&card->arena, card->stops, card->lane_count + 1);
    TT_NEW(&card->arena, card->cluster, 1);
    tt_cluster *cluster = card->cluster;
    TT_TRY(connect(load, &card->arena, cluster));
    TT_TRY(tt_status_wrap(check_links(cluster, program), "machine '%s'", program->machine.name));

    tt_launch launches[TT_LANES] = {[TT_ROUTER_NOC] = {.router = program->machine.arch->router_start}};
    for (uint32_t noc = 0; noc < TT_LANES; noc++)
        for (uint32_t node = 0; node < TT_NODES; node++)
            launches[noc].nodes[node] = tt_node_name(cluster->bus->arch, node, noc);
    for (size_t i = 0; i < program->routers.count; i++)
        load_router(card, i, &launches[TT_ROUTER_NOC]);
    for (size_t i = 0; i < program->lanes.count; i++)
        load_lane(card, i, launches);
    TT_EACH (segment, load->image.segments)
        if (segment->data)
            tt_cluster_write(cluster, segment->chip, segment->node, segment->address, segment->data, segment->bytes);
    return tt_cluster_wait(cluster, 0);
}

tt_status tt_card_open(const tt_load *load, tt_connect *connect, void **card) {
    tt_card *made = malloc(sizeof *made);
    if (!made)
        return tt_no_memory();
    tt_status status = load_card(made, load, connect);
    if (status)
        tt_card_close(made);
    else
        *card = made;
    return status;
}

void tt_card_close(void *card) {
    tt_card *it = card;
    if (it->cluster)
        tt_cluster_close(it->cluster);
    tt_arena_release(&it->arena);
    free(it);
}

static tt_status move_buffer(tt_card *card, const tt_port *port, bool reads) {
    const tt_buffer *buffer = &card->load->program->buffers.items[port->buffer];
    TT_EACH_BIT (node, &buffer->nodes) {
        uint8_t *host = card->load->memory.chips[port->chip][node] + buffer->address;
        if (reads)
            tt_cluster_read(card->cluster, port->chip, node, buffer->address, host, buffer->bytes);
        else
            tt_cluster_write(card->cluster, port->chip, node, buffer->address, host, buffer->bytes);
    }
    return tt_cluster_wait(card->cluster, 0);
}

tt_status tt_card_write(void *card, const tt_port *port) {
    return move_buffer(card, port, false);
}

tt_status tt_card_read(void *card, const tt_port *port) {
    return move_buffer(card, port, true);
}
