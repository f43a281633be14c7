#include "hal/pages.h"

#include "base/text.h"
#include "hal/host_moves.h"
#include "hal/ranks/share.h"

/* The ports of one output. */
typedef struct pieces {
    const tt_load *load;
    const tt_port *ports;
    size_t count;
    tt_arena scratch;
    tt_page_visitor visit;
    void *context;
} pieces;

static tt_status visit_all_pages(pieces *p) {
    size_t bytes = 0;
    for (size_t i = 0; i < p->count; i++)
        bytes += (size_t)p->ports[i].page_count * p->ports[i].page_bytes;
    uint8_t *pages = NULL;
    TT_NEW(&p->scratch, pages, bytes);
    for (size_t i = 0, at = 0; i < p->count; i++) {
        const tt_port *port = &p->ports[i];
        const tt_array array = {pages + at, (size_t)port->page_count * port->page_bytes, TT_UINT8};
        tt_host_moves moves = {p->load};
        TT_TRY(tt_host_moves_add(&moves, &p->scratch, port, port->page_moves, 0));
        tt_share_borrow(moves.load->share, &moves.load->memory, port, NULL);
        tt_host_moves_run(&moves, &array);
        at += array.count;
    }
    return p->visit(p->context, -1, -1, pages, bytes);
}

static tt_status visit_shard(const pieces *p, uint32_t node) {
    const tt_load *load = p->load;
    tt_text shard = {0};
    for (const tt_port *port = p->ports; port < p->ports + p->count; port++) {
        const tt_buffer *buffer = &load->program->buffers.items[port->buffer];
        const tt_bits only = tt_bits_of(node);
        if (!port->sharded || !tt_bits_has(&buffer->nodes, node))
            continue;
        tt_share_borrow(load->share, &load->memory, port, &only);
        tt_text_append(&shard, load->memory.chips[port->chip][node] + buffer->address, buffer->bytes);
    }
    tt_status status = shard.failed ? tt_no_memory() : TT_OK;
    if (!status && shard.size)
        status = p->visit(p->context, (int)(tt_is_dram(node) ? tt_dram_bank(node) : node % TT_GRID_PITCH),
                          (int)(tt_is_dram(node) ? 0 : node / TT_GRID_PITCH), shard.data, shard.size);
    tt_text_free(&shard);
    return status;
}

tt_status tt_visit_pages(const tt_load *load, size_t output, tt_page_visitor visit, void *context) {
    const tt_program *program = load->program;
    pieces p = {load, program->outputs.items + output, .visit = visit, .context = context};
    while (p.ports->tensor < output)
        p.ports++;
    while (p.ports + p.count < program->outputs.items + program->outputs.count && p.ports[p.count].tensor == output)
        p.count++;
    tt_status status = visit_all_pages(&p);
    tt_arena_release(&p.scratch);
    for (uint32_t node = 0; node < TT_NODES && !status; node++)
        status = visit_shard(&p, node);
    return status;
}
