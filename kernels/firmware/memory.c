/* What the compiler calls to copy and clear structures. */
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);

void *memcpy(void *to, const void *from, size_t bytes) {
    size_t done = 0;
    if (((uintptr_t)to | (uintptr_t)from) % 4 == 0)
        for (; done + 4 <= bytes; done += 4)
            *(uint32_t *)((uint8_t *)to + done) = *(const uint32_t *)((const uint8_t *)from + done);
    for (; done < bytes; done++)
        ((uint8_t *)to)[done] = ((const uint8_t *)from)[done];
    return to;
}

void *memset(void *to, int value, size_t bytes) {
    uint8_t *at = to, *const end = at + bytes;
    if (((uintptr_t)to | bytes) % 4 == 0)
        for (; at != end; at += 4)
            *(uint32_t *)at = (uint8_t)value * 0x1010101U;
    for (; at != end; at++)
        *at = (uint8_t)value;
    return to;
}
