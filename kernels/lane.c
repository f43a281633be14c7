#include "kernels/lane.h"

#include <stddef.h>

#include "kernels/walk.h"

/* What the functions below return when they have finished their command. */
#define CARRY_ON TT_LANE_DONE

void tt_lane_start(tt_lane *lane, tt_dev *dev, const tt_lane_setup *setup) {
    *lane = (tt_lane){.setup = setup, .command = setup->paged ? NULL : tt_dev_l1(dev, setup->window)};
}

/* ---- Packets ---- */

/* Where the next packet's header is to be built, or NULL if the outlet is full. It is free when its slot is. */
static tt_packet *next_header(tt_lane *lane, tt_dev *dev) {
    const tt_lane_setup *setup = lane->setup;
    if (!tt_outlet_has_room(dev, &setup->outlet, &lane->producer))
        return NULL;
    return tt_dev_l1(dev, setup->headers + lane->producer.slot * TT_PACKET_HEADER);
}

/* `source` is where the payload's first byte in use is, after `lead` unused ones. */
static void post(tt_lane *lane, tt_dev *dev, uint32_t source, uint32_t lead, uint32_t payload_size) {
    const tt_lane_setup *setup = lane->setup;
    const tt_outlet *outlet = &setup->outlet;
    uint32_t slot = tt_outlet_slot(outlet, &lane->producer, TT_PACKET_HEADER + setup->max_payload);
    if (payload_size)
        TT_DEV(write, dev, outlet->node, slot + TT_PACKET_HEADER + lead, source, payload_size - lead);
    TT_DEV(write, dev, outlet->node, slot, setup->headers + lane->producer.slot * TT_PACKET_HEADER, TT_PACKET_HEADER);
    tt_outlet_commit(dev, outlet, &lane->producer);
}

static tt_lane_state run_post(tt_lane *lane, tt_dev *dev, const tt_post *command) {
    tt_packet *header = next_header(lane, dev);
    if (!header)
        return TT_LANE_WAITS_FOR_SLOT;
    *header = command->packet;
    post(lane, dev, command->source, 0, command->packet.payload_size);
    return CARRY_ON;
}

/* Long runs are cut into packets. Short ones that lie close together and go to one bank share a packet. */
static tt_lane_state run_send(tt_lane *lane, tt_dev *dev, const tt_step *step, const tt_place *from,
                              const tt_place *to) {
    const uint32_t runs = tt_point_count(step->loops, step->loop_count), size = step->size;
    const uint32_t max_payload = lane->setup->max_payload;
    const tt_loop inner = tt_step_loop(step, 0);
    const uint32_t pitch = inner.from.bytes;
    const bool close = pitch >= size && pitch - size < size + TT_NOC_ALIGNMENT;

    while (lane->run < runs) {
        tt_packet *header = next_header(lane, dev);
        if (!header)
            return TT_LANE_WAITS_FOR_SLOT;
        const tt_offsets at = tt_point_at(step->loops, step->loop_count, lane->run);
        const tt_cursor cursor = tt_cursor_at(to, at.to, inner.to);
        const uint32_t address = cursor.address + lane->byte, source = from->address + at.from.bytes + lane->byte;
        const uint32_t lead = address % TT_NOC_ALIGNMENT, room = max_payload - lead;
        uint32_t bytes = size - lane->byte, shared = 1;
        if (bytes > room) {
            bytes = room;
            lane->byte += room;
        } else {
            if (close && !cursor.bank_step && !lane->byte) {
                uint32_t left = inner.count - lane->run % inner.count, fit = (room - size) / pitch + 1;
                shared = left < fit ? left : fit;
                bytes += (shared - 1) * pitch;
            }
            lane->run += shared;
            lane->byte = 0;
        }
        *header = (tt_packet){.payload_size = (uint16_t)(lead + bytes),
                              .route = (uint16_t)step->value,
                              .command = shared > 1 ? TT_PACKET_SCATTER : TT_PACKET_WRITE,
                              .node = to->nodes[cursor.bank],
                              .address = address,
                              .run = size,
                              .pitch = pitch,
                              .stride = cursor.address_step};
        post(lane, dev, source, lead, lead + bytes);
    }
    lane->run = 0;
    return CARRY_ON;
}

/* ---- Moves ---- */

/* The half of the double buffer after step `index` that holds `block`, whose ends are `from` and `to`. */
static tt_place staged(const tt_lane *lane, const tt_move *move, uint32_t index, uint32_t block, uint32_t from,
                       uint32_t to) {
    uint32_t like = index == 0 && tt_first_step(move)->kind == TT_READ ? from : to;
    uint32_t half = lane->setup->stage + (2 * index + block % 2) * move->half_bytes;
    return (tt_place){.address = half + like % TT_BUFFER_ALIGNMENT};
}

static tt_lane_state run_step(tt_lane *lane, tt_dev *dev, const tt_move *move, const tt_step *step, uint32_t block) {
    const tt_offsets at = tt_point_at(move->loops, move->loop_count, block);
    const uint32_t from_address = move->from.address + at.from.bytes, to_address = move->to.address + at.to.bytes;
    tt_place from = tt_move_from(move), to = tt_move_to(move);
    from.address = from_address;
    from.chunk += at.from.chunks;
    to.address = to_address;
    to.chunk += at.to.chunks;
    if (lane->step > 0)
        from = staged(lane, move, lane->step - 1, block, from_address, to_address);
    if (lane->step + 1 < move->step_count)
        to = staged(lane, move, lane->step, block, from_address, to_address);
    if (step->kind == TT_SEND)
        return run_send(lane, dev, step, &from, &to);
    TT_DEV(step, dev, step, &from, &to);
    return CARRY_ON;
}

/* In each turn step k starts on block turn - k. A turn that uses the stage waits for all that came before it. */
static tt_lane_state run_move(tt_lane *lane, tt_dev *dev, const tt_move *move) {
    const uint32_t blocks = tt_point_count(move->loops, move->loop_count), steps = move->step_count;
    for (; lane->item < blocks + steps - 1; lane->item++, lane->step = 0) {
        if (steps > 1 && lane->step == 0 && !TT_DEV(idle, dev))
            return TT_LANE_WAITS_FOR_TRANSFERS;
        const tt_step *step = tt_first_step(move);
        for (uint32_t done = 0; done < lane->step; done++)
            step = tt_next_step(step);
        for (; lane->step < steps; lane->step++, step = tt_next_step(step)) {
            uint32_t block = lane->item - lane->step; /* It wraps until the step's first turn. */
            tt_lane_state state = block < blocks ? run_step(lane, dev, move, step, block) : CARRY_ON;
            if (state != CARRY_ON)
                return state;
        }
    }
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
