/* The process that ttsim runs in; see hal/ttsim/requests.h. What it prints becomes the library's error message. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hal/ttsim/requests.h"

#define BLACKHOLE_ID 0xb1401e52U
enum { MOST_DEVICES = 32, BAR0 = 0x10, WINDOW_SETTINGS = 0x1fc00000 };

static uint32_t (*read_config)(uint32_t function, uint32_t offset);
static void (*read_bytes)(uint64_t address, void *to, uint32_t bytes);
static void (*write_bytes)(uint64_t address, const void *from, uint32_t bytes);
static void (*run_clocks)(uint32_t clocks);
static uint64_t bars[MOST_DEVICES];
static bool blackhole;

static void *need(void *found) {
    if (!found) {
        puts(dlerror());
        exit(EXIT_FAILURE);
    }
    return found;
}

static tt_greeting start(const char *path) {
    void *library = need(dlopen(path, RTLD_NOW));
    void (*init)(void) = need(dlsym(library, "libttsim_init"));
    read_config = need(dlsym(library, "libttsim_pci_config_rd32"));
    read_bytes = need(dlsym(library, "libttsim_pci_mem_rd_bytes"));
    write_bytes = need(dlsym(library, "libttsim_pci_mem_wr_bytes"));
    run_clocks = need(dlsym(library, "libttsim_clock"));
    init();
    blackhole = read_config(0, 0) == BLACKHOLE_ID;
    uint32_t count = 0;
    for (; count < MOST_DEVICES && read_config(count << 3, 0) != UINT32_MAX; count++)
        bars[count] = (uint64_t)read_config(count << 3, BAR0 + 4) << 32 | (read_config(count << 3, BAR0) & ~0xfU);
    return (tt_greeting){blackhole, count};
}

/* Points the device's first window, with strict ordering, at part of a tile. */
static void aim_window(uint64_t bar, uint32_t xy, uint32_t part) {
    const uint32_t wormhole_words[] = {part | xy << 16, 1 << 10}, blackhole_words[] = {part, xy << 11, 1 << 6};
    for (uint32_t i = 0; i < 2U + blackhole; i++)
        write_bytes(bar + WINDOW_SETTINGS + 4 * i, blackhole ? &blackhole_words[i] : &wormhole_words[i], 4);
}

static void transfer(tt_request *request) {
    const uint64_t bar = bars[request->device];
    const uint32_t window = blackhole ? 2 << 20 : 1 << 20;
    for (uint32_t done = 0, size; done < request->bytes; done += size) {
        const uint32_t address = request->address + done, offset = address % window, left = request->bytes - done;
        size = left < window - offset ? left : window - offset;
        aim_window(bar, request->xy, address / window);
        if (request->kind == TT_REQUEST_READ)
            read_bytes(bar + offset, request->data + done, size);
        else
            write_bytes(bar + offset, request->data + done, size);
    }
}

static void serve(uint8_t *shared, uint32_t size) {
    for (uint32_t at = 0; at < size;) {
        tt_request *request = (tt_request *)(shared + at);
        if (request->kind == TT_REQUEST_CLOCKS)
            run_clocks(request->address);
        else
            transfer(request);
        at += tt_request_bytes(request);
    }
}

int main(int argc, char **argv) {
    uint8_t *shared = mmap(NULL, TT_SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, TT_SHARED_FILE, 0);
    if (argc != 2 || shared == MAP_FAILED) {
        perror("cannot share memory");
        return EXIT_FAILURE;
    }
    /* ttsim asks for huge pages, and would clear one for the first byte in each bank of each chip. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    const tt_greeting greeting = start(argv[1]);
    send(STDIN_FILENO, &greeting, sizeof greeting, 0);
    for (uint32_t size; recv(STDIN_FILENO, &size, sizeof size, 0) == sizeof size;) {
        serve(shared, size);
        send(STDIN_FILENO, &size, sizeof size, 0);
    }
    _exit(EXIT_SUCCESS);
}
