/* Lists of commands, and every command but a move or compute. */
#include "hal/access.h"
#include "hal/jobs.h"
#include "hal/verify/checks.h"

tt_status tt_verify_range(const tt_program *program, uint32_t buffer, const tt_bits *chips, const tt_bits *nodes,
                          uint64_t begin, uint64_t end) {
    TT_REQUIRE(buffer < program->buffers.count, "there is no buffer %u", buffer);
    const tt_buffer *b = &program->buffers.items[buffer];
    TT_REQUIRE(tt_bits_within(chips, &b->chips) && tt_bits_within(nodes, &b->nodes),
               "it reaches a chip or node where '%s' does not lie", b->name);
    TT_REQUIRE(begin >= b->address && end <= (uint64_t)b->address + b->bytes, "it reaches outside '%s'", b->name);
    return TT_OK;
}

tt_status tt_verify_rectangle(uint32_t first, uint32_t last) {
    TT_REQUIRE(tt_is_worker(last) && first <= last && first % TT_GRID_PITCH <= last % TT_GRID_PITCH,
               "nodes %u and %u are not the corners of a rectangle of workers", first, last);
    return TT_OK;
}

static tt_status verify_counter(const tt_program *program, uint32_t chip, uint32_t node, uint32_t address) {
    TT_REQUIRE(tt_is_worker(node) && tt_chip_has_node(&program->machine.chips[chip], node),
               "a counter cannot be on node %u of chip %u", node, chip);
    TT_REQUIRE(address % TT_COUNTER_BYTES == 0 && address >= TT_FIRMWARE_END && address < program->l1_base,
               "a counter cannot be at %#x", address);
    return TT_OK;
}

/* How many bytes from its address a packet writes. */
static tt_status find_reach(const tt_packet *packet, uint64_t *reach) {
    const uint32_t lead = packet->address % TT_NOC_ALIGNMENT;
    if (packet->command == TT_PACKET_INLINE_WRITE) {
        TT_REQUIRE(!packet->payload_size && lead % sizeof packet->value == 0,
                   "an inline write has a payload, or is not aligned");
        *reach = sizeof packet->value;
        return TT_OK;
    }
    TT_REQUIRE(packet->payload_size > lead, "it writes nothing");
    *reach = packet->payload_size - lead;
    if (packet->command == TT_PACKET_SCATTER) {
        TT_REQUIRE(packet->run && packet->run <= *reach && packet->pitch >= packet->run &&
                       packet->pitch <= TT_LARGEST_PAYLOAD && (*reach - packet->run) % packet->pitch == 0 &&
                       (packet->pitch - packet->stride) % TT_NOC_ALIGNMENT == 0,
                   "its runs do not fill the payload, or are not aligned");
        *reach = (*reach - packet->run) / packet->pitch * packet->stride + packet->run;
    }
    return TT_OK;
}

static tt_status verify_post(const tt_program *program, const tt_lane_program *lane, const tt_post *post) {
    const tt_packet *packet = &post->packet;
    tt_bits chips;
    TT_TRY(tt_route_chips(program, lane, packet->route, &chips));
    TT_REQUIRE(packet->command < TT_PACKET_COMMANDS && packet->payload_size <= program->max_payload,
               "the packet is of no known kind, or too large");
    if (packet->command >= TT_PACKET_INCREMENT) {
        TT_REQUIRE(packet->value == 1, "a counter counts signals, so it must go up by 1");
        TT_EACH_BIT (chip, &chips)
            TT_TRY(verify_counter(program, chip, packet->other_node, packet->counter));
    }
    if (packet->command == TT_PACKET_INCREMENT) {
        TT_REQUIRE(!packet->payload_size, "an increment has a payload");
        return TT_OK;
    }
    uint64_t reach = 0;
    TT_TRY(find_reach(packet, &reach));
    TT_REQUIRE(packet->node < TT_NODES, "there is no node %u", packet->node);
    if (packet->command == TT_PACKET_MULTICAST_WRITE)
        TT_TRY(tt_verify_rectangle(packet->node, packet->other_node));
    tt_access accesses[TT_MOST_ACCESSES];
    const uint32_t count = tt_command_accesses(&post->command, lane->node, accesses);
    TT_TRY(tt_verify_range(program, post->to_buffer, &chips, &accesses[count - 1].nodes, packet->address,
                           packet->address + reach));
    if (!packet->payload_size)
        return TT_OK;
    TT_REQUIRE(post->source % TT_NOC_ALIGNMENT == 0, "its payload is not aligned");
    const tt_bits own = tt_bits_of(lane->chip);
    return tt_verify_range(program, post->from_buffer, &own, &accesses[0].nodes, post->source,
                           (uint64_t)post->source + packet->payload_size);
}

static tt_status verify_items(const tt_program *program, const tt_lane_program *lane, const tt_command *command) {
    TT_REQUIRE(command->words % 2 == 1, "its items do not fill it");
    for (uint32_t i = 0; i < tt_item_count(command); i++) {
        const struct tt_signal target =
            command->opcode == TT_SIGNAL
                ? ((const tt_signals *)command)->items[i]
                : (struct tt_signal){lane->node, ((const tt_waits *)command)->items[i].counter};
        TT_TRY(verify_counter(program, lane->chip, target.node, target.counter));
    }
    return TT_OK;
}

static tt_status verify_command(const tt_mover *mover, const tt_command *command, size_t words_left) {
    const size_t bytes = command->words * sizeof(uint32_t);
    TT_REQUIRE(command->words && command->words <= words_left && bytes <= TT_MOST_COMMAND_BYTES,
               "it cannot be %u words long", command->words);
    if (command->opcode == TT_MOVE)
        return tt_verify_move(mover, (const tt_move *)command);
    TT_REQUIRE(mover->lane, "the host only does moves");
    if (command->opcode == TT_COMPUTE)
        return tt_verify_compute(mover, (const tt_compute *)command);
    if (command->opcode == TT_SIGNAL || command->opcode == TT_WAIT)
        return verify_items(mover->program, mover->lane, command);
    if (command->opcode == TT_POST && bytes == sizeof(tt_post))
        return verify_post(mover->program, mover->lane, (const tt_post *)command);
    TT_REQUIRE(command->opcode == TT_FENCE && command->words == 1, "there is no command %u of %u words",
               command->opcode, command->words);
    return TT_OK;
}

static tt_status verify_list(const tt_mover *mover, tt_words list) {
    for (size_t at = 0, index = 0; at < list.count; index++) {
        const tt_command *command = (const tt_command *)(list.items + at);
        TT_TRY(tt_status_wrap(verify_command(mover, command, list.count - at), "command %zu", index));
        at += command->words;
    }
    return TT_OK;
}

tt_status tt_verify_lane(const tt_program *program, const tt_lane_program *lane) {
    tt_status status = verify_list(&(tt_mover){program, lane}, lane->commands);
    if (status)
        return tt_status_wrap(status, "%s", tt_lane_label(lane).text);
    TT_EACH_COMMAND (command, lane->commands)
        TT_REQUIRE((command->opcode != TT_MOVE && command->opcode != TT_COMPUTE) ||
                       tt_command_pass(command) < program->passes.count,
                   "%s works on pass %u, which is not there", tt_lane_label(lane).text, tt_command_pass(command));
    return TT_OK;
}

static tt_status verify_port(const tt_program *program, const tt_port *port, const tt_tensor_info *info, bool input) {
    TT_REQUIRE((unsigned)info->dtype < TT_DTYPES && info->rank && info->rank <= TT_MAX_RANK, "its type is unknown");
    uint64_t count = 1;
    for (uint32_t d = 0; d < info->rank && count <= UINT32_MAX; d++)
        count *= info->shape[d];
    TT_REQUIRE(port->buffer < program->buffers.count && port->chip < program->machine.chip_count &&
                   tt_bits_has(&program->buffers.items[port->buffer].chips, port->chip),
               "it has no buffer on chip %u", port->chip);
    const tt_buffer *buffer = &program->buffers.items[port->buffer];
    const uint64_t room = (uint64_t)buffer->bytes * tt_bits_count(&buffer->nodes);
    const uint64_t page_bytes = (uint64_t)port->page_count * port->page_bytes;
    TT_REQUIRE(count && count <= UINT32_MAX && count == info->count &&
                   count <= 2 * room * program->machine.chip_count && page_bytes <= room,
               "its size disagrees with its shape or its buffer");
    TT_TRY(verify_list(&(tt_mover){program, NULL, port, input, count}, port->moves));
    return verify_list(&(tt_mover){program, NULL, port, false, page_bytes}, port->page_moves);
}

tt_status tt_verify_ports(const tt_program *program, bool inputs) {
    const __auto_type tensors = inputs ? program->input_tensors : program->output_tensors;
    const __auto_type ports = inputs ? program->inputs : program->outputs;
    size_t seen = 0;
    TT_EACH (port, ports) {
        seen += port->tensor == seen;
        TT_REQUIRE(seen <= tensors.count && port->tensor + 1ULL == seen, "the ports are out of order");
        const tt_tensor_info *info = &tensors.items[port->tensor];
        TT_TRY(tt_status_wrap(verify_port(program, port, info, inputs), "%s '%s'", inputs ? "input" : "output",
                              info->name));
    }
    TT_REQUIRE(seen == tensors.count, "an input or output has no port");
    return TT_OK;
}
