#include "hal/access.h"

#include <string.h>

/* ---- Commands ---- */

/* The banks that are reached from any in `banks` by up to count - 1 strides, by doubling. */
static void spread(tt_bits *banks, uint32_t total, uint32_t stride, uint32_t count) {
    stride %= total;
    if (!stride)
        return;
    count = (uint32_t)tt_min(count, total / tt_gcd(stride, total));
    for (uint32_t reached = 1, more = 0; reached < count; reached += more) {
        const tt_bits before = *banks;
        more = (uint32_t)tt_min(reached, count - reached);
        TT_EACH_BIT (bank, &before)
            tt_bits_add(banks, (bank + more * stride) % total);
    }
}

static tt_bits nodes_touched(const tt_move *move, const tt_step *step, bool to, uint32_t own) {
    const tt_place place = to ? tt_move_to(move) : tt_move_from(move);
    if (place.banks < 2)
        return tt_bits_of(place.banks ? tt_memory_node(place.nodes[0]) : own);
    if (to && step->kind == TT_MULTICAST)
        return tt_rectangle_nodes(place.nodes[0], place.nodes[1]);
    tt_bits banks = tt_bits_of(place.chunk % place.banks), nodes = {0};
    for (uint32_t i = 0; i < (uint32_t)step->loop_count + move->loop_count; i++) {
        const tt_loop *loop = i < step->loop_count ? &step->loops[i] : &move->loops[i - step->loop_count];
        spread(&banks, place.banks, to ? loop->to.chunks : loop->from.chunks, loop->count);
    }
    TT_EACH_BIT (bank, &banks)
        tt_bits_add(&nodes, tt_memory_node(place.nodes[bank]));
    return nodes;
}

tt_bits tt_rectangle_nodes(uint32_t first, uint32_t last) {
    tt_bits nodes = {0};
    for (uint32_t y = first / TT_GRID_PITCH; y <= last / TT_GRID_PITCH; y++)
        for (uint32_t x = first % TT_GRID_PITCH; x <= last % TT_GRID_PITCH; x++)
            tt_bits_add(&nodes, tt_worker_node(x, y));
    return nodes;
}

const tt_packet *tt_increment_of(const tt_command *command) {
    if (command->opcode != TT_POST)
        return NULL;
    const tt_packet *packet = &((const tt_post *)command)->packet;
    return packet->command >= TT_PACKET_INCREMENT ? packet : NULL;
}

const tt_move *tt_last_move(const tt_command *command) {
    if (command->opcode == TT_COMPUTE)
        return tt_result_feed((const tt_compute *)command);
    return command->opcode == TT_MOVE ? (const tt_move *)command : NULL;
}

static uint32_t move_accesses(const tt_move *move, uint32_t node, tt_access *accesses) {
    const tt_step *first = tt_first_step(move), *last = first;
    for (uint32_t i = 1; i < move->step_count; i++)
        last = tt_next_step(last);
    const uint32_t route = move->step_count && last->kind == TT_SEND ? last->value : TT_NONE;
    uint32_t count = 0;
    if (move->from.buffer != TT_NO_BUFFER)
        accesses[count++] = (tt_access){move->from.buffer, false, TT_NONE, nodes_touched(move, first, false, node)};
    if (move->to.buffer != TT_NO_BUFFER)
        accesses[count++] = (tt_access){move->to.buffer, true, route, nodes_touched(move, last, true, node)};
    return count;
}

uint32_t tt_command_accesses(const tt_command *command, uint32_t node, tt_access *accesses) {
    uint32_t count = 0;
    if (command->opcode == TT_MOVE) {
        count = move_accesses((const tt_move *)command, node, accesses);
    } else if (command->opcode == TT_COMPUTE) {
        const tt_compute *compute = (const tt_compute *)command;
        const tt_move *feed = tt_first_feed(compute);
        for (uint32_t i = 0; i <= compute->math.operand_count; i++, feed = tt_next_feed(feed))
            count += move_accesses(feed, node, accesses + count);
    } else if (command->opcode == TT_POST) {
        const tt_post *post = (const tt_post *)command;
        const tt_packet *packet = &post->packet;
        if (packet->payload_size)
            accesses[count++] = (tt_access){post->from_buffer, false, TT_NONE, tt_bits_of(node)};
        if (packet->command != TT_PACKET_INCREMENT)
            accesses[count++] = (tt_access){post->to_buffer, true, packet->route,
                                            packet->command == TT_PACKET_MULTICAST_WRITE
                                                ? tt_rectangle_nodes(packet->node, packet->other_node)
                                                : tt_bits_of(tt_memory_node(packet->node))};
    }
    return count;
}

/* ---- Residences ---- */

typedef struct stretch {
    uint64_t begin, end;
    uint32_t residence;
} stretch;

typedef TT_VECTOR(stretch) stretches; /* sorted: who was last at each address of one node */

static size_t first_ending_after(const stretches *list, uint64_t address) {
    size_t low = 0, high = list->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (list->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct tracker {
    tt_residences *residences;
    tt_arena *arena, scratch;
    stretches (*places)[TT_NODES]; /* by chip and node */
    uint32_t *noted;               /* for each residence, 1 more than the last that it was found to precede */
} tracker;

static tt_status occupy(tracker *t, stretches *list, stretch new) {
    const size_t first = first_ending_after(list, new.begin);
    size_t after = first, count = 0;
    for (; after < list->count && list->items[after].begin < new.end; after++) {
        const uint32_t old = list->items[after].residence;
        if (t->noted[old] != new.residence + 1)
            TT_PUSH(t->arena, t->residences->predecessors[new.residence], old);
        t->noted[old] = new.residence + 1;
    }
    stretch parts[3];
    if (after > first && list->items[first].begin < new.begin)
        parts[count++] = (stretch){list->items[first].begin, new.begin, list->items[first].residence};
    parts[count++] = new;
    if (after > first && list->items[after - 1].end > new.end)
        parts[count++] = (stretch){new.end, list->items[after - 1].end, list->items[after - 1].residence};
    TT_RESERVE(&t->scratch, *list, count);
    if (first + count != after)
        memmove(list->items + first + count, list->items + after, (list->count - after) * sizeof(stretch));
    for (size_t i = 0; i < count; i++)
        list->items[first + i] = parts[i];
    list->count = list->count + count - (after - first);
    return TT_OK;
}

static tt_status find_predecessors(tracker *t) {
    const tt_program *program = t->residences->program;
    uint32_t residence = 0;
    TT_NEW(&t->scratch, t->places, program->machine.chip_count);
    TT_NEW(&t->scratch, t->noted, t->residences->count);
    TT_EACH (buffer, program->buffers) {
        TT_EACH_BIT (chip, &buffer->chips) {
            const stretch place = {buffer->address, (uint64_t)buffer->address + buffer->bytes, residence++};
            TT_EACH_BIT (node, &buffer->nodes)
                TT_TRY(occupy(t, &t->places[chip][node], place));
        }
    }
    return TT_OK;
}

tt_status tt_residences_find(const tt_program *program, tt_arena *arena, tt_residences *residences) {
    *residences = (tt_residences){program};
    TT_NEW(arena, residences->first, program->buffers.count + 1);
    for (size_t i = 0; i < program->buffers.count; i++) {
        residences->count += tt_bits_count(&program->buffers.items[i].chips);
        residences->first[i + 1] = residences->count;
    }
    TT_NEW(arena, residences->predecessors, residences->count);
    tracker t = {residences, arena};
    tt_status status = find_predecessors(&t);
    tt_arena_release(&t.scratch);
    return status;
}

uint32_t tt_residence(const tt_residences *residences, uint32_t buffer, uint32_t chip) {
    if (residences->first[buffer + 1] == residences->first[buffer] + 1)
        return residences->first[buffer];
    const tt_bits *chips = &residences->program->buffers.items[buffer].chips;
    uint32_t below = (uint32_t)__builtin_popcountll(chips->words[chip / 64] & (((uint64_t)1 << chip % 64) - 1));
    for (uint32_t i = 0; i < chip / 64; i++)
        below += (uint32_t)__builtin_popcountll(chips->words[i]);
    return residences->first[buffer] + below;
}
