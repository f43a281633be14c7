#include "scheduler/heap.h"

#include <string.h>

#define EACH_BANK(bank, heap, leader)                                                                                  \
    TT_EACH_BIT (chip, &(leader)->round.chips)                                                                         \
        for (const uint8_t *node = (leader)->round.storage.nodes;                                                      \
             node < (leader)->round.storage.nodes + (leader)->round.storage.banks &&                                   \
             ((bank) = &(heap)->banks[chip][*node]);                                                                   \
             node++)

tt_status tt_heap_make(const tt_plan *plan, tt_arena *arena, tt_heap *heap) {
    heap->arena = arena;
    TT_NEW(arena, heap->banks, plan->machine->chip_count);
    for (uint32_t chip = 0; chip < plan->machine->chip_count; chip++)
        for (uint32_t node = 0; tt_is_worker(node); node++)
            heap->banks[chip][node].floor = plan->l1_base;
    return TT_OK;
}

/* The first range that ends after `address`. */
static size_t search(const struct tt_bank *bank, uint64_t address) {
    size_t low = 0, high = bank->taken.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (bank->taken.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t tt_heap_find(const tt_heap *heap, const tt_vertex *leader, uint64_t skipped) {
    const uint64_t bytes = leader->round.storage.bytes;
    const struct tt_bank *bank = NULL;
    for (uint64_t address = 0;;) {
        const uint64_t tried = address;
        EACH_BANK (bank, heap, leader) {
            address = tt_max(address, bank->floor + skipped);
            for (size_t i = search(bank, address);
                 i < bank->taken.count && bank->taken.items[i].begin < address + bytes; i++)
                address = bank->taken.items[i].end;
        }
        if (address == tried)
            return address;
    }
}

/* Replaces `removed` ranges from `at` by those of `added` that are not empty. */
static tt_status splice(tt_arena *arena, struct tt_bank *bank, size_t at, size_t removed, tt_range first,
                        tt_range second) {
    TT_RESERVE(arena, bank->taken, 2);
    tt_range *ranges = bank->taken.items + at;
    const size_t added = (size_t)(first.begin < first.end) + (second.begin < second.end);
    if (added != removed)
        memmove(ranges + added, ranges + removed, (bank->taken.count - at - removed) * sizeof *ranges);
    bank->taken.count = bank->taken.count + added - removed;
    if (first.begin < first.end)
        *ranges++ = first;
    if (second.begin < second.end)
        *ranges = second;
    return TT_OK;
}

static tt_range range_of(const tt_vertex *leader) {
    return (tt_range){leader->round.storage.address, leader->round.storage.address + leader->round.storage.bytes};
}

tt_status tt_heap_take(tt_heap *heap, const tt_vertex *leader) {
    struct tt_bank *bank = NULL;
    EACH_BANK (bank, heap, leader) {
        tt_range range = range_of(leader);
        bank->top = tt_max(bank->top, range.end);
        size_t first = search(bank, range.begin), after = first;
        if (first && bank->taken.items[first - 1].end == range.begin)
            range.begin = bank->taken.items[--first].begin;
        if (after < bank->taken.count && bank->taken.items[after].begin == range.end)
            range.end = bank->taken.items[after++].end;
        TT_TRY(splice(heap->arena, bank, first, after - first, range, (tt_range){0}));
    }
    return TT_OK;
}

tt_status tt_heap_give_back(tt_heap *heap, const tt_vertex *leader) {
    const tt_range range = range_of(leader);
    struct tt_bank *bank = NULL;
    EACH_BANK (bank, heap, leader) {
        const size_t at = search(bank, range.begin);
        const tt_range around = bank->taken.items[at];
        TT_TRY(
            splice(heap->arena, bank, at, 1, (tt_range){around.begin, range.begin}, (tt_range){range.end, around.end}));
    }
    return TT_OK;
}

void tt_heap_raise_floors(tt_heap *heap, uint32_t chips) {
    for (uint32_t chip = 0; chip < chips; chip++) {
        for (struct tt_bank *bank = heap->banks[chip]; bank < heap->banks[chip] + TT_NODES; bank++) {
            bank->taken.count = 0;
            bank->floor = tt_max(bank->floor, bank->top);
        }
    }
}
