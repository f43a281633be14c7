#include "hal/ranks/share.h"

typedef struct order {
    tt_order_kind kind;
    bool unchanged, downloads; /* of a run */
    uint32_t port;             /* to lend, among the outputs', */
    tt_bits nodes;             /* and which part of it */
} order;

tt_status tt_share_create(const tt_transport *ranks, const tt_program *program, const tt_cut *cut, tt_arena *arena,
                          tt_share **share) {
    tt_share *made = NULL;
    TT_NEW(arena, made, 1);
    *made = (tt_share){ranks, *cut, .whole = program, .program = *program};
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

static const tt_buffer *buffer_of(const tt_share *share, const tt_port *port) {
    return &share->program.buffers.items[port->buffer];
}

/* ---- The leader's side ---- */

static void give_all(const tt_transport *ranks, const order *given) {
    for (uint32_t rank = 1; ranks && !ranks->rank && rank < ranks->count; rank++)
        tt_ranks_send(ranks, rank, TT_TAG_ORDER, given, sizeof *given);
}

void tt_order_all(const tt_transport *ranks, tt_order_kind kind) {
    give_all(ranks, &(order){kind});
}

void tt_order_run(const tt_share *share, const tt_array *inputs, const tt_array *outputs) {
    order given = {TT_ORDER_RUN, true, outputs != NULL};
    for (size_t i = 0; share && i < share->program.input_tensors.count; i++)
        given.unchanged &= inputs[i].unchanged;
    give_all(tt_share_ranks(share), &given);
}

void tt_share_borrow(const tt_share *share, const tt_memory *memory, const tt_port *port, const tt_bits *only) {
    if (tt_share_has(share, port->chip))
        return;
    const order given = {TT_ORDER_LEND, .port = (uint32_t)(port - share->program.outputs.items),
                         .nodes = only ? *only : buffer_of(share, port)->nodes};
    tt_ranks_send(share->ranks, share->cut.ranks[port->chip], TT_TAG_ORDER, &given, sizeof given);
    tt_share_receive(share, memory, port, only);
}

void tt_share_receive(const tt_share *share, const tt_memory *memory, const tt_port *port, const tt_bits *only) {
    const tt_buffer *buffer = buffer_of(share, port);
    const tt_bits *nodes = only ? only : &buffer->nodes;
    uint8_t *room = share->borrowed, **places = memory->chips[port->chip];
    TT_EACH_BIT (node, nodes) {
        tt_ranks_receive(share->ranks, share->cut.ranks[port->chip], TT_TAG_MEMORY, room, buffer->bytes);
        for (uint32_t same = node; same < TT_NODES && tt_memory_node(same) == node; same++)
            places[same] = room - buffer->address;
        room += buffer->bytes;
    }
}

/* ---- A follower's side ---- */

static order take_order(const tt_transport *ranks) {
    order taken;
    tt_ranks_receive(ranks, 0, TT_TAG_ORDER, &taken, sizeof taken);
    return taken;
}

tt_order_kind tt_order_take(const tt_transport *ranks) {
    return take_order(ranks).kind;
}

static void lend(const tt_share *share, const tt_memory *memory, const tt_port *port, const tt_bits *nodes) {
    const tt_buffer *buffer = buffer_of(share, port);
    TT_EACH_BIT (node, nodes)
        tt_ranks_send(share->ranks, 0, TT_TAG_MEMORY, memory->chips[port->chip][node] + buffer->address, buffer->bytes);
}

void tt_share_follow(const tt_share *share, const tt_memory *memory, tt_runner *runner, tt_array *inputs) {
    for (order taken; (taken = take_order(share->ranks)).kind != TT_ORDER_END;) {
        if (taken.kind == TT_ORDER_LEND) {
            lend(share, memory, &share->whole->outputs.items[taken.port], &taken.nodes);
            continue;
        }
        for (size_t i = 0; i < share->program.input_tensors.count; i++)
            inputs[i].unchanged = taken.unchanged;
        tt_status status = tt_runner_run(runner, inputs, NULL, NULL);
        TT_EACH (port, share->whole->outputs)
            if (!status && taken.downloads && port->moves.count && tt_share_has(share, port->chip))
                lend(share, memory, port, &buffer_of(share, port)->nodes);
        tt_status_free(status); /* The leader's run has failed with it. */
    }
}
