#include "hal/ranks/share.h"

tt_status tt_share_create(const tt_transport *ranks, const tt_program *program, const tt_cut *cut, tt_arena *arena,
                          tt_share **share) {
    tt_share *made = NULL;
    TT_NEW(arena, made, 1);
    *made = (tt_share){ranks, *cut, .program = *program};
    for (uint32_t chip = 0; chip < program->machine.chip_count; chip++)
        if (cut->ranks[chip] == ranks->rank)
            tt_bits_add(&made->chips, chip);
    TT_TRY(tt_parts_find(&made->program, &made->chips, arena, &made->parts));
    if (ranks->rank)
        made->program.outputs.count = made->program.output_tensors.count = 0;
    uint64_t room = 0;
    TT_EACH (port, made->program.outputs) {
        const tt_buffer *buffer = &program->buffers.items[port->buffer];
        if (!tt_share_has(made, port->chip))
            room = tt_max(room, (uint64_t)buffer->bytes * tt_bits_count(&buffer->nodes));
    }
    TT_NEW(arena, made->borrowed, room);
    *share = made;
    return TT_OK;
}

void tt_share_borrow(const tt_share *share, const tt_memory *memory, const tt_port *port, const tt_bits *nodes) {
    if (tt_share_has(share, port->chip))
        return;
    const tt_buffer *buffer = &share->program.buffers.items[port->buffer];
    const tt_order order = {TT_ORDER_LEND, port->chip, port->buffer, *nodes};
    const uint32_t owner = share->cut.ranks[port->chip];
    uint8_t *room = share->borrowed, **places = memory->chips[port->chip];
    tt_ranks_send(share->ranks, owner, TT_TAG_ORDER, &order, sizeof order);
    TT_EACH_BIT (node, nodes) {
        tt_ranks_receive(share->ranks, owner, TT_TAG_MEMORY, room, buffer->bytes);
        for (uint32_t same = node; same < TT_NODES && tt_memory_node(same) == node; same++)
            places[same] = room - buffer->address;
        room += buffer->bytes;
    }
}

void tt_share_lend(const tt_share *share, const tt_memory *memory, const tt_order *order) {
    const tt_buffer *buffer = &share->program.buffers.items[order->buffer];
    TT_EACH_BIT (node, &order->nodes)
        tt_ranks_send(share->ranks, 0, TT_TAG_MEMORY, memory->chips[order->chip][node] + buffer->address,
                      buffer->bytes);
}

void tt_order_all(const tt_transport *ranks, enum tt_order_kind kind) {
    const tt_order order = {kind};
    for (uint32_t rank = 1; ranks && !ranks->rank && rank < ranks->count; rank++)
        tt_ranks_send(ranks, rank, TT_TAG_ORDER, &order, sizeof order);
}

tt_order tt_order_take(const tt_transport *ranks) {
    tt_order order;
    tt_ranks_receive(ranks, 0, TT_TAG_ORDER, &order, sizeof order);
    return order;
}
