/* The registers that both the host and the firmware use. */
#ifndef TT_KERNELS_FIRMWARE_REGISTERS_H
#define TT_KERNELS_FIRMWARE_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

/* A node as one NoC names it. */
typedef struct tt_noc_name {
    uint32_t xy;   /* as the address registers take it */
    uint32_t base; /* of a DRAM bank that shares its controller */
} tt_noc_name;

/* A core is held in reset while its bit is set. */
#define TT_RESET_REGISTER 0xffb121b0U
enum {
    TT_RESET_BRISC = 1 << 11,
    TT_RESET_TRISCS = 7 << 12,
    TT_RESET_NCRISC = 1 << 18,
    TT_RESET_WORKER = TT_RESET_BRISC | TT_RESET_TRISCS | TT_RESET_NCRISC,
    TT_RESET_SECOND_ERISC = 1 << 12
};

typedef enum tt_stream_access { TT_STREAM_SET, TT_STREAM_ADD, TT_STREAM_GET } tt_stream_access;

static inline uint32_t tt_stream_register(bool blackhole, uint32_t stream, tt_stream_access access) {
    static const uint16_t offsets[2][3] = {{0x10, 0x88, 0x100}, {0x28, 0x438, 0x4a4}};
    return 0xffb40000U + 0x1000 * stream + offsets[blackhole][access];
}

#endif
