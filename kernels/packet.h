/* What travels between chips, and the queues that it travels through. */
#ifndef TT_KERNELS_PACKET_H
#define TT_KERNELS_PACKET_H

#include "kernels/node.h"

typedef enum tt_packet_command {
    TT_PACKET_WRITE,           /* the payload, to `address` of `node` */
    TT_PACKET_SCATTER,         /* `run` bytes from each `pitch` of the payload, to each `stride` from `address` */
    TT_PACKET_INLINE_WRITE,    /* `value`, to the word at `address`; there is no payload */
    TT_PACKET_MULTICAST_WRITE, /* the payload, to each worker of the rectangle from `node` to `other_node` */
    TT_PACKET_INCREMENT,       /* adds `value` to `counter` of `other_node`, once all earlier writes have landed */
    TT_PACKET_WRITE_INCREMENT, /* a write, then an increment */
    TT_PACKET_COMMANDS
} tt_packet_command;

/* The NoC needs both ends of a write to agree modulo 16, so the payload starts with `address % 16` unused bytes. */
typedef struct tt_packet {
    uint16_t payload_size; /* without this header, whose size the fabric adds */
    uint16_t route;        /* for unicast and multicast alike: the row of each router's table */
    uint8_t command;
    uint8_t node, other_node, unused;
    uint32_t address;
    uint32_t value;
    uint32_t counter; /* its address */
    uint32_t run, pitch, stride;
} tt_packet;

enum {
    TT_PACKET_HEADER = 32,
    TT_SMALLEST_PAYLOAD = 16, /* the range of a fabric's max_payload, which is a multiple of 16 */
    TT_LARGEST_PAYLOAD = 16384,
    TT_MOST_SLOTS = 32,

    /* Credits are counted in stream registers, which wrap at 17 bits and which the far end of a link can add to. */
    TT_FIRST_STREAM = 8,
    TT_STREAMS = 32,
    TT_STREAM_MASK = 0x1ffff
};
_Static_assert(sizeof(tt_packet) == TT_PACKET_HEADER, "the header is two NoC lines");

/* A router's sender queue as its one producer sees it. The producer is a worker lane or another router on the chip. */
typedef struct tt_outlet {
    uint32_t address; /* of the first slot */
    uint8_t node;     /* the router */
    uint8_t slots;
    uint8_t filled; /* the stream, on the router, that counts packets put in */
    uint8_t freed;  /* the stream, on the producer, that counts slots given back */
} tt_outlet;

#endif
