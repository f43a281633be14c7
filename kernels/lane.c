#include "kernels/lane.h"

#include <stddef.h>

#include "kernels/walk.h"

/* What the functions below return when they have finished their command. */
#define CARRY_ON TT_LANE_DONE

void tt_lane_start(tt_lane *lane, tt_dev *dev, const tt_lane_setup *setup) {
    *lane = (tt_lane){.setup = setup,
                      .command = setup->paged ? NULL : tt_dev_l1(dev, setup->window),
                      .producer = tt_producer_of(&setup->outlet),
                      .headers = tt_slots_at(setup->headers, setup->outlet.slots)};
}

/* ---- Packets. The outlet has room, and so the next header is free too. ---- */

/* `source` is where the payload's first byte in use is, after `lead` unused ones. */
TT_HOT void post(tt_lane *lane, tt_dev *dev, uint32_t source, uint32_t lead, uint32_t bytes, uint32_t max_payload) {
    tt_producer *producer = &lane->producer;
    const uint32_t slot = tt_producer_take(producer, 1, TT_PACKET_HEADER + max_payload);
    const uint32_t header = tt_slots_take(&lane->headers, 1, TT_PACKET_HEADER);
    if (bytes)
        TT_DEV(write, dev, producer->node, slot + TT_PACKET_HEADER + lead, source, bytes);
    tt_dev_settle(dev);
    TT_DEV(write, dev, producer->node, slot, header, TT_PACKET_HEADER);
    TT_DEV(bump, dev, producer->node, producer->filled, 1);
}

static tt_lane_state run_post(tt_lane *lane, tt_dev *dev, const tt_post *command) {
    if (!tt_producer_room(dev, &lane->producer, 1))
        return TT_LANE_WAITS_FOR_SLOT;
    *(tt_packet *)tt_dev_l1(dev, lane->headers.next) = command->packet;
    post(lane, dev, command->source, 0, command->packet.payload_size, lane->setup->max_payload);
    return CARRY_ON;
}

/* A send, within its innermost loop. */
typedef struct sender {
    uint32_t route, size, max_payload;
    uint32_t source, pitch;
    tt_cursor cursor;
    uint32_t left; /* runs */
} sender;

TT_HOT void send_bytes(tt_lane *lane, tt_dev *dev, const sender *s, tt_packet_command command, uint8_t node,
                       uint32_t byte, uint32_t bytes) {
    tt_packet *header = tt_dev_l1(dev, lane->headers.next);
    const uint32_t address = s->cursor.address + byte, lead = address % TT_NOC_ALIGNMENT;
    header->payload_size = (uint16_t)(lead + bytes);
    header->route = (uint16_t)s->route;
    header->command = (uint8_t)command;
    header->node = node;
    header->address = address;
    if (command == TT_PACKET_SCATTER) {
        header->run = s->size;
        header->pitch = s->pitch;
        header->stride = s->cursor.address_step;
    }
    post(lane, dev, s->source + byte, lead, bytes, s->max_payload);
}

/* Cuts long runs into packets. False if the outlet fills up first. */
TT_HOT bool send_run(tt_lane *lane, tt_dev *dev, const sender *s, uint8_t node) {
    for (uint32_t byte = lane->byte; byte < s->size;) {
        const uint32_t room = s->max_payload - (s->cursor.address + byte) % TT_NOC_ALIGNMENT;
        if (!tt_producer_room(dev, &lane->producer, 1)) {
            lane->byte = byte;
            return false;
        }
        send_bytes(lane, dev, s, TT_PACKET_WRITE, node, byte, s->size - byte < room ? s->size - byte : room);
        byte += room;
    }
    lane->byte = 0;
    return true;
}

/* Short runs that lie close together and go to one bank share a packet. */
static __attribute__((noinline)) void send_row(tt_lane *restrict lane, tt_dev *restrict dev, const tt_place *to,
                                               const sender *start) {
    sender s = *start;
    const bool shares = !s.cursor.bank_step && s.pitch >= s.size && s.pitch - s.size < s.size + TT_NOC_ALIGNMENT &&
                        s.pitch + s.size <= s.max_payload && s.size + TT_NOC_ALIGNMENT <= s.max_payload;
    while (shares && s.left && tt_producer_room(dev, &lane->producer, 1)) {
        const uint32_t fit = (s.max_payload - s.cursor.address % TT_NOC_ALIGNMENT - s.size) / s.pitch + 1;
        const uint32_t runs = s.left < fit ? s.left : fit;
        send_bytes(lane, dev, &s, TT_PACKET_SCATTER, to->nodes[s.cursor.bank], 0, (runs - 1) * s.pitch + s.size);
        s.source += runs * s.pitch;
        s.cursor.address += runs * s.cursor.address_step;
        s.left -= runs;
    }
    for (; !shares && s.left && send_run(lane, dev, &s, to->nodes[s.cursor.bank]); s.left--) {
        s.source += s.pitch;
        tt_cursor_next(&s.cursor, to);
    }
    lane->run += start->left - s.left;
}

static tt_lane_state run_send(tt_lane *lane, tt_dev *dev, const tt_step *step, const tt_place *from,
                              const tt_place *to) {
    const uint32_t runs = tt_point_count(step->loops, step->loop_count);
    const tt_loop inner = tt_step_loop(step, 0);
    while (lane->run < runs) {
        if (!tt_producer_room(dev, &lane->producer, 1))
            return TT_LANE_WAITS_FOR_SLOT;
        const tt_offsets at = tt_point_at(step->loops, step->loop_count, lane->run);
        send_row(lane, dev, to,
                 &(sender){step->value, step->size, lane->setup->max_payload, from->address + at.from.bytes,
                           inner.from.bytes, tt_cursor_at(to, at.to, inner.to), inner.count - lane->run % inner.count});
    }
    lane->run = 0;
    return CARRY_ON;
}

/* ---- Moves and computes ---- */

typedef struct ends {
    tt_place from, to;
} ends;

static ends ends_of(const tt_move *move, uint32_t block) {
    const tt_offsets at = tt_point_at(move->loops, move->loop_count, block);
    ends result = {tt_move_from(move), tt_move_to(move)};
    result.from.address += at.from.bytes;
    result.from.chunk += at.from.chunks;
    result.to.address += at.to.bytes;
    result.to.chunk += at.to.chunks;
    return result;
}

/* Where `block` lies in the double buffer at `buffer`, if it lies as the address `like` does. */
static tt_place staged(const tt_move *move, uint32_t buffer, uint32_t block, uint32_t like) {
    return (tt_place){.address = buffer + block % 2 * move->half_bytes + like % TT_BUFFER_ALIGNMENT};
}

static tt_lane_state start_last_step(tt_lane *lane, tt_dev *dev, const tt_step *step, const ends *at) {
    if (step->kind == TT_SEND)
        return run_send(lane, dev, step, &at->from, &at->to);
    TT_DEV(step, dev, step, &at->from, &at->to);
    return CARRY_ON;
}

static tt_lane_state run_move_step(tt_lane *lane, tt_dev *dev, const tt_move *move, uint32_t block) {
    const tt_step *step = tt_first_step(move);
    const uint32_t index = lane->step, after = lane->setup->stage + 2 * index * move->half_bytes;
    ends at = ends_of(move, block);
    const uint32_t like_first = step->kind == TT_READ ? at.from.address : at.to.address, like_rest = at.to.address;
    for (uint32_t i = 0; i < index; i++)
        step = tt_next_step(step);
    if (index > 0)
        at.from = staged(move, after - 2 * move->half_bytes, block, index == 1 ? like_first : like_rest);
    if (index + 1 == move->step_count)
        return start_last_step(lane, dev, step, &at);
    at.to = staged(move, after, block, index == 0 ? like_first : like_rest);
    TT_DEV(step, dev, step, &at.from, &at.to);
    return CARRY_ON;
}

enum { READING, MATHS, WRITING }; /* the steps of a compute */

static tt_lane_state run_compute_step(tt_lane *lane, tt_dev *dev, const tt_compute *compute, uint32_t block) {
    const uint32_t part = block % compute->parts, result = block / compute->parts;
    tt_math_block work = {.first = part == 0, .last = part + 1 == compute->parts};
    const tt_move *feed = tt_first_feed(compute);
    uint32_t buffer = lane->setup->stage;
    for (uint32_t i = 0; i < compute->math.operand_count; i++) {
        if (lane->step == MATHS || (lane->step == READING && feed->step_count)) {
            ends at = ends_of(feed, block);
            at.to = feed->step_count ? staged(feed, buffer, block, at.from.address) : at.from;
            work.addresses[i] = at.to.address;
            if (lane->step == READING)
                TT_DEV(step, dev, tt_first_step(feed), &at.from, &at.to);
        }
        buffer += tt_feed_stage_bytes(feed);
        feed = tt_next_feed(feed);
    }
    if (lane->step == READING || (lane->step == WRITING && !work.last))
        return CARRY_ON;
    ends at = ends_of(feed, result);
    at.from = feed->step_count ? staged(feed, buffer, result, at.to.address) : at.to;
    if (lane->step == WRITING)
        return start_last_step(lane, dev, tt_first_step(feed), &at);
    work.addresses[TT_MATH_RESULT] = at.from.address;
    work.carry = buffer + tt_feed_stage_bytes(feed);
    TT_DEV(compute, dev, &compute->math, &work);
    return CARRY_ON;
}

/* Whether the coprocessor is started before the turn's read, so that it works while the requests go out. */
static bool works_first(tt_dev *dev, const tt_command *command) {
    const tt_move *move = (const tt_move *)command;
    return tt_dev_has_coprocessor(dev) &&
           (command->opcode == TT_COMPUTE ||
            (move->step_count > 1 && tt_step_uses_tensix(tt_next_step(tt_first_step(move)))));
}

/* In each turn step k starts on block turn - k. With several steps, a turn waits for all that came before it. */
static tt_lane_state run_turns(tt_lane *lane, tt_dev *dev, const tt_command *command) {
    const bool moves = command->opcode == TT_MOVE;
    const tt_compute *compute = (const tt_compute *)command;
    const tt_move *move = moves ? (const tt_move *)command : tt_first_feed(compute);
    const uint32_t blocks = tt_point_count(move->loops, move->loop_count);
    const uint32_t steps = moves ? move->step_count : WRITING + tt_result_feed(compute)->step_count;
    const bool swaps = works_first(dev, command);
    for (; lane->item < blocks + steps - 1; lane->item++, lane->started = 0) {
        if (steps > 1 && !lane->started && !TT_DEV(idle, dev))
            return TT_LANE_WAITS_FOR_TRANSFERS;
        for (; lane->started < steps; lane->started++) {
            lane->step = lane->started ^ (swaps && lane->started < 2);
            const uint32_t block = lane->item - lane->step; /* It wraps until the step's first turn. */
            if (block >= blocks)
                continue;
            const tt_lane_state state =
                moves ? run_move_step(lane, dev, move, block) : run_compute_step(lane, dev, compute, block);
            if (state != CARRY_ON)
                return state;
        }
    }
    return CARRY_ON;
}

static tt_lane_state run_move(tt_lane *lane, tt_dev *dev, const tt_move *move) {
    if (!tt_move_is_direct(move))
        return run_turns(lane, dev, &move->command);
    const tt_place loaded[] = {tt_move_from(move), tt_move_to(move)};
    __asm__ volatile("" ::: "memory"); /* Loads from L1 overlap only if none is stored before the last is issued. */
    const tt_place from = loaded[0], to = loaded[1];
    TT_DEV(step, dev, tt_first_step(move), &from, &to);
    return CARRY_ON;
}

/* ---- The list ---- */

static tt_lane_state run_waits(tt_lane *lane, tt_dev *dev, const tt_waits *waits) {
    for (uint32_t count = tt_item_count(&waits->command); lane->item < count; lane->item++)
        if (TT_DEV(counter, dev, waits->items[lane->item].counter) < waits->items[lane->item].value)
            return TT_LANE_WAITS_FOR_COUNTER;
    return CARRY_ON;
}

static void run_signals(tt_dev *dev, const tt_signals *signals) {
    for (uint32_t i = 0, count = tt_item_count(&signals->command); i < count; i++)
        TT_DEV(increment, dev, signals->items[i].node, signals->items[i].counter, 1);
}

/* The window is only overwritten once the device is idle, and so has let go of the steps in it. */
static bool turn_page(tt_lane *lane, tt_dev *dev) {
    const tt_lane_setup *setup = lane->setup;
    if (!lane->fetching) {
        if (!TT_DEV(idle, dev))
            return false;
        uint32_t page = setup->page_address + lane->pages++ * setup->window_bytes;
        TT_DEV(read, dev, setup->page_node, page, setup->window, setup->window_bytes);
        lane->fetching = true;
    }
    if (!TT_DEV(idle, dev))
        return false;
    lane->fetching = false;
    lane->command = tt_dev_l1(dev, setup->window);
    return true;
}

tt_lane_state tt_lane_run(tt_lane *lane, tt_dev *dev) {
    for (;;) {
        if (!lane->command && !turn_page(lane, dev))
            return TT_LANE_WAITS_FOR_TRANSFERS;
        const tt_command *command = lane->command;
        tt_lane_state state = CARRY_ON;
        switch (command->opcode) {
        case TT_MOVE:
            state = run_move(lane, dev, (const tt_move *)command);
            break;
        case TT_COMPUTE:
            state = run_turns(lane, dev, command);
            break;
        case TT_FENCE:
            state = TT_DEV(idle, dev) ? CARRY_ON : TT_LANE_WAITS_FOR_TRANSFERS;
            break;
        case TT_SIGNAL:
            run_signals(dev, (const tt_signals *)command);
            break;
        case TT_WAIT:
            state = run_waits(lane, dev, (const tt_waits *)command);
            break;
        case TT_POST:
            state = run_post(lane, dev, (const tt_post *)command);
            break;
        case TT_NEXT_PAGE:
            lane->command = NULL;
            continue;
        default:
            return TT_DEV(idle, dev) ? TT_LANE_DONE : TT_LANE_WAITS_FOR_TRANSFERS;
        }
        if (state != CARRY_ON)
            return state;
        lane->command = tt_next_command(command);
        lane->item = 0;
    }
}
