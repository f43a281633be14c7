/* The chip that the firmware is built for, and the order of a core's loads and stores. */
#ifndef TT_KERNELS_FIRMWARE_CHIP_H
#define TT_KERNELS_FIRMWARE_CHIP_H

#include <stdint.h>

#define TT_BY_CHIP(wormhole, blackhole) (TT_ON_BLACKHOLE ? (blackhole) : (wormhole))
#define TT_REGISTER(address) (*(volatile uint32_t *)(address))
#define TT_INLINE static inline __attribute__((always_inline))

/* A function in a section that the link script puts at a core's reset address. Its stack is the core's private RAM. */
#define TT_ENTRY(section, stack_bytes, call)                                                                           \
    __asm__(".pushsection ." section ", \"ax\"\n li sp, 0xffb00000 + " #stack_bytes "\n" call "\n1: j "                \
            "1b\n.popsection")

/* Comes before reading L1 that another has written: Blackhole caches it. */
TT_INLINE void tt_refresh(void) {
    if (TT_ON_BLACKHOLE)
        __asm__ volatile("fence" ::: "memory");
    __asm__ volatile("" ::: "memory");
}

/* Waits until a store to `word`, and so each earlier one to the same memory, has taken effect. A load cannot overtake a
 * store to its own address, and nothing overtakes the instruction that uses the load. */
TT_INLINE void tt_settle(volatile uint32_t *word) {
    uint32_t value;
    if (TT_ON_BLACKHOLE)
        __asm__ volatile("fence" ::: "memory");
    __asm__ volatile("sw zero, 0(%1)\n lw %0, 0(%1)\n and zero, zero, %0" : "=&r"(value) : "r"(word) : "memory");
}

#endif
