/* Commands in readable form; docs/program-files.md explains the notation. */
#include "hal/access.h"
#include "hal/describe.h"

static tt_label offset_label(tt_offset offset) {
    if (!offset.chunks)
        return tt_label_of("%+d", (int32_t)offset.bytes);
    return offset.bytes ? tt_label_of("%+dc%+d", (int32_t)offset.chunks, (int32_t)offset.bytes)
                        : tt_label_of("%+dc", (int32_t)offset.chunks);
}

static void print_loops(tt_text *text, const tt_loop *loops, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        tt_text_print(text, " x%u(%s, %s)", loops[i].count, offset_label(loops[i].from).text,
                      offset_label(loops[i].to).text);
}

static void print_end(tt_text *text, const tt_program *program, uint32_t buffer, tt_place place, bool corners) {
    if (buffer < program->buffers.count)
        tt_text_print(text, "'%s' at %#x", program->buffers.items[buffer].name, place.address);
    else
        tt_text_print(text, "the host's array at %u", place.address);
    if (!corners && (place.banks > 1 || place.chunk))
        tt_text_print(text, ", chunk %u (%u B each)", place.chunk, place.chunk_bytes);
    tt_bits nodes = corners ? tt_rectangle_nodes(place.nodes[0], place.nodes[1]) : (tt_bits){0};
    for (uint32_t i = 0; i < place.banks; i++)
        tt_bits_add(&nodes, place.nodes[i]);
    if (place.banks) {
        tt_text_print(text, " of ");
        tt_print_nodes(text, &nodes);
    }
}

static void print_tiles(tt_text *text, const tt_step *step) {
    static const char *const forms[] = {"rows", "tiles", "transposed tiles"};
    const tt_tiles *tiles = &step->tiles;
    tt_text_print(text, "tiles %u x %u, %s %s -> %s %s", tiles->height, tiles->width, tt_dtype_name(step->from_type),
                  forms[tiles->from_form], tt_dtype_name(step->to_type), forms[tiles->to_form]);
    if (tiles->from_form == TT_ROWS || tiles->to_form == TT_ROWS)
        tt_text_print(text, ", pitch %u", step->size);
    if (tiles->rows != tiles->height || tiles->columns != tiles->width)
        tt_text_print(text, ", %u x %u used, padding %#x", tiles->rows, tiles->columns, step->value);
    if (tiles->block_ct)
        tt_text_print(text, ", on Tensix in blocks of %u x %u", tiles->block_rt, tiles->block_ct);
}

static void print_step(tt_text *text, const tt_step *step) {
    tt_text_print(text, "      ");
    if (step->kind == TT_TILES)
        print_tiles(text, step);
    else if (step->kind == TT_COPY)
        tt_text_print(text, "copy %u %s -> %s", step->size, tt_dtype_name(step->from_type),
                      tt_dtype_name(step->to_type));
    else if (step->kind == TT_FILL)
        tt_text_print(text, "fill %u %s with %#x", step->size, tt_dtype_name(step->to_type), step->value);
    else if (step->kind == TT_SEND)
        tt_text_print(text, "send %u B on route %u", step->size, step->value);
    else
        tt_text_print(text, "%s %u B",
                      step->kind == TT_READ    ? "read"
                      : step->kind == TT_WRITE ? "write"
                                               : "multicast",
                      step->size);
    print_loops(text, step->loops, step->loop_count);
    tt_text_print(text, "\n");
}

/* What follows the ends of a move or feed. */
static void print_steps(tt_text *text, const tt_move *move, bool staged) {
    print_loops(text, move->loops, move->loop_count);
    if (staged)
        tt_text_print(text, ", staged in halves of %u B", move->half_bytes);
    tt_text_print(text, "\n");
    const tt_step *step = tt_first_step(move);
    for (uint32_t i = 0; i < move->step_count; i++, step = tt_next_step(step))
        print_step(text, step);
}

static void print_move(tt_text *text, const tt_program *program, const tt_move *move) {
    const tt_step *first = tt_first_step(move), *last = move->step_count > 1 ? tt_next_step(first) : first;
    tt_text_print(text, "    move   ");
    if (first->kind == TT_FILL)
        tt_text_print(text, "a constant");
    else
        print_end(text, program, move->from.buffer, tt_move_from(move), false);
    tt_text_print(text, " -> ");
    print_end(text, program, move->to.buffer, tt_move_to(move), last->kind == TT_MULTICAST);
    print_steps(text, move, move->step_count > 1);
}

static void print_math(tt_text *text, const tt_compute *compute) {
    static const char *const reductions[] = {"", " sum of a,", " max of a,", " a times b,"};
    static const char *const operations[TT_OPERATIONS] = {
        "load", "add", "subtract", "subtract from", "multiply", "relu", "silu", "gelu", "exp", "scale by", "round"};
    const tt_math *math = &compute->math;
    tt_text_print(text, "    compute%s", reductions[math->reduction]);
    if (math->within)
        tt_text_print(text, " %s to depth %u,", math->within == TT_DOWN_ROWS ? "down rows" : "across columns",
                      math->depth);
    if (compute->parts > 1)
        tt_text_print(text, " in %u parts,", compute->parts);
    for (const tt_instruction *it = math->instructions; it < math->instructions + math->instruction_count; it++) {
        tt_text_print(text, " %s", operations[it->operation]);
        if (it->operation == TT_LOAD)
            tt_text_print(text, " %c", 'a' + it->operand);
        if (it->operation == TT_SCALE)
            tt_text_print(text, " %#x", math->scale);
        tt_text_print(text, ",");
    }
    tt_text_print(text, " %u x %u used\n", math->rows, math->columns);
}

static void print_stream(tt_text *text, const tt_math *math, const tt_stream *stream) {
    static const char *const repeats[] = {"", ", row 0 repeated", ", column 0 repeated", ", one value repeated"};
    tt_text_print(text, "      %s %s", tt_dtype_name(stream->type), stream->form == TT_ROWS ? "rows" : "tiles");
    if (stream->form == TT_ROWS)
        tt_text_print(text, ", pitch %u", stream->pitch);
    tt_text_print(text, "%s", repeats[stream->repeats]);
    for (uint32_t i = 0; i < TT_MATH_LOOPS; i++)
        if (math->counts[i] > 1)
            tt_text_print(text, " %s%u(%+d)", i < TT_REDUCE_LOOPS ? "r" : "x", math->counts[i],
                          (int32_t)stream->strides[i]);
    tt_text_print(text, "\n");
}

static void print_compute(tt_text *text, const tt_program *program, const tt_compute *compute) {
    const tt_math *math = &compute->math;
    const tt_move *feed = tt_first_feed(compute);
    print_math(text, compute);
    for (uint32_t i = 0; i < math->operand_count; i++, feed = tt_next_feed(feed)) {
        tt_text_print(text, "     %c: ", 'a' + i);
        print_end(text, program, feed->from.buffer, tt_move_from(feed), false);
        print_steps(text, feed, feed->step_count);
        print_stream(text, math, &math->streams[i]);
    }
    tt_text_print(text, "     -> ");
    print_end(text, program, feed->to.buffer, tt_move_to(feed), false);
    print_steps(text, feed, feed->step_count);
    print_stream(text, math, &math->streams[TT_MATH_RESULT]);
}

static uint32_t counter_index(const tt_program *program, uint32_t address) {
    return (tt_counter_address(program, 0) - address) / TT_COUNTER_BYTES;
}

static void print_order(tt_text *text, const tt_program *program, const tt_command *command) {
    const struct tt_signal *signals = ((const tt_signals *)command)->items;
    const struct tt_wait *waits = ((const tt_waits *)command)->items;
    tt_text_print(text, "%s", command->opcode == TT_SIGNAL ? "    signal" : "    wait  ");
    for (uint32_t i = 0; i < tt_item_count(command); i++) {
        tt_text_print(text, "%s", !i ? " " : i % 4 ? ", " : ",\n           ");
        if (command->opcode == TT_SIGNAL)
            tt_text_print(text, "counter %u of %s", counter_index(program, signals[i].counter),
                          tt_node_label(signals[i].node).text);
        else
            tt_text_print(text, "counter %u >= %u", counter_index(program, waits[i].counter), waits[i].value);
    }
    tt_text_print(text, "\n");
}

static void print_post(tt_text *text, const tt_program *program, const tt_post *post) {
    const tt_packet *packet = &post->packet;
    tt_text_print(text, "    post   on route %u:", packet->route);
    if (packet->command == TT_PACKET_INLINE_WRITE)
        tt_text_print(text, " write the word %#x", packet->value);
    else if (packet->command != TT_PACKET_INCREMENT)
        tt_text_print(text, " write %u B from %#x", packet->payload_size, post->source);
    if (packet->command != TT_PACKET_INCREMENT)
        tt_text_print(text, " to %#x of %s", packet->address, tt_node_label(packet->node).text);
    if (packet->command == TT_PACKET_MULTICAST_WRITE)
        tt_text_print(text, " through %s", tt_node_label(packet->other_node).text);
    if (packet->command == TT_PACKET_SCATTER)
        tt_text_print(text, ", %u B of each %u, %u apart", packet->run, packet->pitch, packet->stride);
    if (packet->command == TT_PACKET_INCREMENT || packet->command == TT_PACKET_WRITE_INCREMENT)
        tt_text_print(text, "%s add %u to counter %u of %s", packet->command == TT_PACKET_INCREMENT ? "" : ", then",
                      packet->value, counter_index(program, packet->counter), tt_node_label(packet->other_node).text);
    tt_text_print(text, "\n");
}

void tt_print_commands(tt_text *text, const tt_program *program, const tt_words *list) {
    TT_EACH_COMMAND (command, *list) {
        if (command->opcode == TT_MOVE)
            print_move(text, program, (const tt_move *)command);
        else if (command->opcode == TT_COMPUTE)
            print_compute(text, program, (const tt_compute *)command);
        else if (command->opcode == TT_POST)
            print_post(text, program, (const tt_post *)command);
        else if (command->opcode == TT_FENCE)
            tt_text_print(text, "    fence\n");
        else
            print_order(text, program, command);
    }
}
