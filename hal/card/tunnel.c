#include "hal/card/tunnel.h"

#include <stddef.h>
#include <string.h>

typedef struct entry {
    uint32_t address, place;
    uint32_t data; /* a word, or the size of a block */
    uint32_t flags;
    uint32_t unused[4];
} entry;

typedef struct queue {
    uint32_t writes_asked, writes_done, unused[6];
    uint32_t head, after_head[3];
    uint32_t tail, after_tail[3];
    entry entries[TT_TUNNEL_SLOTS];
} queue;

enum {
    REQUESTS = 0x11080,
    REPLIES = 0x11200,
    BLOCKS = 0x12000,
    BLOCK_BYTES = 1024,
    BLOCK_ALIGNMENT = 32,
    POSITIONS = 2 * TT_TUNNEL_SLOTS,

    WRITE = 0x1,
    READ = 0x4,
    READ_DATA = 0x8,
    BLOCK = 0x40,
    ORDERED = 0x1000,

    POLL_CLOCKS = 256,
    MOST_CLOCKS = 1 << 26 /* A router only lends its core to the base firmware when it has nothing to do. */
};

static void get(tt_tunnel *tunnel, size_t address, void *to, uint32_t bytes) {
    tunnel->bus->read(tunnel->bus, (tt_bus_address){tunnel->device, tunnel->xy, (uint32_t)address}, to, bytes);
}

static void put(tt_tunnel *tunnel, size_t address, const void *from, uint32_t bytes) {
    tunnel->bus->write(tunnel->bus, (tt_bus_address){tunnel->device, tunnel->xy, (uint32_t)address}, from, bytes);
}

static size_t entry_address(uint32_t base, uint32_t position) {
    return base + offsetof(queue, entries) + position % TT_TUNNEL_SLOTS * sizeof(entry);
}

static uint32_t block_address(uint32_t position) {
    return BLOCKS + position % TT_TUNNEL_SLOTS * BLOCK_BYTES;
}

static bool is_block(uint32_t bytes) {
    return bytes > sizeof(uint32_t);
}

tt_status tt_tunnel_open(tt_tunnel *tunnel) {
    get(tunnel, REQUESTS + offsetof(queue, head), &tunnel->requests, sizeof tunnel->requests);
    get(tunnel, REPLIES + offsetof(queue, tail), &tunnel->replies, sizeof tunnel->replies);
    return tunnel->bus->wait(tunnel->bus, 0);
}

/* Reads the signs that all has finished, and behind them the data, which is right if they are. That is one wait. */
static tt_status try_finish(tt_tunnel *tunnel, uint32_t clocks, bool *finished) {
    const uint32_t reads = tunnel->slots[0].read_to ? tunnel->pending : 0;
    uint32_t tail = 0, head = 0, writes[2] = {0}, flags[TT_TUNNEL_SLOTS] = {0};
    get(tunnel, REQUESTS + offsetof(queue, tail), &tail, sizeof tail);
    get(tunnel, REQUESTS + offsetof(queue, writes_asked), writes, sizeof writes);
    get(tunnel, REPLIES + offsetof(queue, head), &head, sizeof head);
    for (uint32_t i = 0; i < reads; i++) {
        const struct tt_tunnel_request *slot = &tunnel->slots[i];
        const size_t reply = entry_address(REPLIES, tunnel->replies + i);
        get(tunnel, reply + offsetof(entry, flags), &flags[i], sizeof flags[i]);
        get(tunnel, is_block(slot->bytes) ? block_address(tunnel->replies + i) : reply + offsetof(entry, data),
            slot->read_to, slot->bytes);
    }
    TT_TRY(tunnel->bus->wait(tunnel->bus, clocks));
    *finished = tail == tunnel->requests && writes[0] == writes[1] && head == (tunnel->replies + reads) % POSITIONS;
    for (uint32_t i = 0; i < reads; i++)
        *finished &= (flags[i] & READ_DATA) != 0;
    if (*finished && reads) {
        tunnel->replies = head;
        put(tunnel, REPLIES + offsetof(queue, tail), &head, sizeof head);
    }
    return TT_OK;
}

tt_status tt_tunnel_finish(tt_tunnel *tunnel) {
    tt_status status = TT_OK;
    bool finished = !tunnel->pending;
    for (uint32_t waited = 0; !status && !finished; waited += POLL_CLOCKS) {
        if (waited < MOST_CLOCKS)
            status = try_finish(tunnel, waited ? POLL_CLOCKS : 0, &finished);
        else
            status = tt_error(TT_RUN_FAILED, "the chip behind PCIe device %u does not answer", tunnel->device);
    }
    tunnel->pending = 0;
    return status;
}

/* Reads and writes do not share a batch, as a reply's block is also a request's. */
static tt_status request(tt_tunnel *tunnel, uint32_t xy, uint32_t address, void *to, const void *from, uint32_t bytes) {
    if (tunnel->pending == TT_TUNNEL_SLOTS || !tunnel->slots[0].read_to != !to)
        TT_TRY(tt_tunnel_finish(tunnel));
    entry command = {.address = address,
                     .place = xy << 4 | tunnel->mesh_xy << 16,
                     .data = (uint32_t)tt_round_up(bytes, sizeof(uint32_t)),
                     .flags = (from ? WRITE | ORDERED : READ) | (is_block(bytes) ? BLOCK : 0)};
    if (from && is_block(bytes))
        put(tunnel, block_address(tunnel->requests), from, bytes);
    else if (from)
        memcpy(&command.data, from, bytes);
    put(tunnel, entry_address(REQUESTS, tunnel->requests), &command, sizeof command);
    tunnel->requests = (tunnel->requests + 1) % POSITIONS;
    put(tunnel, REQUESTS + offsetof(queue, head), &tunnel->requests, sizeof tunnel->requests);
    tunnel->slots[tunnel->pending++] = (struct tt_tunnel_request){to, bytes};
    return TT_OK;
}

static tt_status transfer(tt_tunnel *tunnel, uint32_t xy, uint32_t address, uint8_t *to, const uint8_t *from,
                          uint32_t bytes) {
    for (uint32_t done = 0, size; done < bytes; done += size) {
        size = (uint32_t)tt_min(bytes - done, (address + done) % BLOCK_ALIGNMENT ? sizeof(uint32_t) : BLOCK_BYTES);
        TT_TRY(request(tunnel, xy, address + done, to ? to + done : NULL, from ? from + done : NULL, size));
    }
    return TT_OK;
}

tt_status tt_tunnel_read(tt_tunnel *tunnel, uint32_t xy, uint32_t address, void *to, uint32_t bytes) {
    return transfer(tunnel, xy, address, to, NULL, bytes);
}

tt_status tt_tunnel_write(tt_tunnel *tunnel, uint32_t xy, uint32_t address, const void *from, uint32_t bytes) {
    return transfer(tunnel, xy, address, NULL, from, bytes);
}
