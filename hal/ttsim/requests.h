/* How the library talks to the process that ttsim runs in.
 *
 * That process is given the simulator's path as its argument, a socket as its standard input, and shared memory as
 * TT_SHARED_FILE. It first sends a tt_greeting. Then, for each 32-bit size that it receives, it does that many bytes of
 * requests from the shared memory and sends the size back. It ends when the socket is closed, as it is if we die. */
#ifndef TT_HAL_TTSIM_REQUESTS_H
#define TT_HAL_TTSIM_REQUESTS_H

#include <stdint.h>

enum { TT_SHARED_FILE = 3, TT_SHARED_BYTES = 1 << 20 };

typedef struct tt_greeting {
    uint32_t blackhole, devices;
} tt_greeting;

typedef enum tt_request_kind { TT_REQUEST_READ, TT_REQUEST_WRITE, TT_REQUEST_CLOCKS } tt_request_kind;

typedef struct tt_request {
    uint32_t kind, device, xy;
    uint32_t address; /* or the clocks */
    uint32_t bytes;
    void *read_to; /* in the library's process */
    uint8_t data[];
} tt_request;

static inline uint32_t tt_request_bytes(const tt_request *request) {
    return (uint32_t)sizeof *request + (request->bytes + 7) / 8 * 8;
}

#endif
