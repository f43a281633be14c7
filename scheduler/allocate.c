/* Addresses by live range. What is pinned to L1 goes first, so that nothing else can make it overflow. The rest takes
 * the L1 above that, or else DRAM. */
#include <stdlib.h>

#include "scheduler/heap.h"

typedef struct allocator {
    tt_plan *plan;
    tt_heap heap;
    tt_vertices by_death;
} allocator;

typedef tt_status (*strategy)(allocator *a, tt_vertex *leader);

static bool is_pinned_to_l1(const tt_vertex *leader) {
    return leader->tensor.memory.has_buffer_type && leader->tensor.memory.buffer_type == TT_L1;
}

static bool in_l1(const tt_vertex *leader) {
    return leader->round.storage.config.buffer_type == TT_L1;
}

/* The top of DRAM is kept for command lists that outgrow L1, and that of L1 for the unpacker, which reads short rows to
 * their full width. */
static uint64_t end_of(const tt_plan *plan, const tt_vertex *leader) {
    const tt_arch *arch = plan->machine->arch;
    return in_l1(leader) ? arch->l1_bytes - TT_TILE * sizeof(float) : arch->dram_bank_bytes - TT_DRAM_FOR_COMMANDS;
}

static bool live_together(const tt_vertex *a, const tt_vertex *b) {
    return a->round.birth <= b->round.death && b->round.birth <= a->round.death;
}

static tt_bits nodes_of(const tt_storage *storage) {
    tt_bits nodes = {0};
    for (uint32_t bank = 0; bank < storage->banks; bank++)
        tt_bits_add(&nodes, storage->nodes[bank]);
    return nodes;
}

/* ---- When it does not fit ---- */

static bool is_beside(const tt_vertex *other, const tt_vertex *leader, uint32_t chip) {
    return other->tensor.id <= leader->tensor.id && live_together(other, leader) && in_l1(other) == in_l1(leader) &&
           (!in_l1(other) || is_pinned_to_l1(other)) && tt_bits_has(&other->round.chips, chip);
}

static tt_status overflow(const tt_plan *plan, const tt_vertex *leader) {
    enum { MOST_LISTED = 24 };
    const tt_storage *storage = &leader->round.storage;
    uint64_t most = 0;
    uint32_t chip = 0, node = 0;
    TT_EACH_BIT (candidate, &leader->round.chips) {
        uint64_t used[TT_NODES] = {0};
        TT_EACH (other, plan->leaders)
            for (uint32_t bank = 0; is_beside(*other, leader, candidate) && bank < (*other)->round.storage.banks;
                 bank++)
                used[(*other)->round.storage.nodes[bank]] += (*other)->round.storage.bytes;
        for (uint32_t bank = 0; bank < storage->banks; bank++) {
            if (used[storage->nodes[bank]] > most) {
                chip = candidate;
                node = storage->nodes[bank];
                most = used[node];
            }
        }
    }
    const uint64_t room = end_of(plan, leader) - (in_l1(leader) ? plan->l1_base : 0);
    tt_text text = {0};
    tt_text_print(&text, "%s overflows on chip %u, %s: its live buffers need %s, and %s is free for tensors%s",
                  in_l1(leader) ? "L1" : "DRAM", chip, tt_node_label(node).text, tt_bytes_label(most).text,
                  tt_bytes_label(room).text,
                  most > room ? "" : ", but no range is free at one address in all of this tensor's banks");
    uint32_t listed = 0;
    for (size_t n = plan->leaders.count; n-- > 0;) {
        const tt_vertex *other = plan->leaders.items[n];
        const tt_bits nodes = nodes_of(&other->round.storage);
        if (is_beside(other, leader, chip) && tt_bits_has(&nodes, node) && ++listed <= MOST_LISTED)
            tt_text_print(&text, "\n  %10s  '%s'", tt_bytes_label(other->round.storage.bytes).text, other->tensor.name);
    }
    if (listed > MOST_LISTED)
        tt_text_print(&text, "\n  and %u more", listed - MOST_LISTED);
    if (in_l1(leader))
        tt_text_print(&text, "\nUse more cores or DRAM, or leave out the memory_config and let the scheduler choose");
    return tt_item_blame(leader->tensor.item, tt_text_error(&text, TT_NO_ROOM));
}

/* ---- In order of time ---- */

/* The first of the free L1 is kept for the steps that have hints. */
static uint64_t closed_to(const tt_plan *plan, const tt_vertex *leader) {
    const bool passes = leader->hint && leader->derived && !leader->lasts;
    return !in_l1(leader) || is_pinned_to_l1(leader) || passes ? 0 : plan->reserve;
}

static bool find_room(allocator *a, tt_vertex *leader, uint64_t end) {
    const uint64_t address = tt_heap_find(&a->heap, leader, closed_to(a->plan, leader));
    leader->round.storage.address = (uint32_t)address;
    return address + leader->round.storage.bytes <= end;
}

/* Tries the storage that it has, and then, if the shards are ours to choose, the thinnest that it can have. */
static tt_status find_room_in_l1(allocator *a, tt_vertex *leader, uint64_t end, bool *found) {
    *found = find_room(a, leader, end);
    if (*found || leader->tensor.memory.shard_rank)
        return TT_OK;
    TT_TRY(tt_shard_widely(a->plan, leader, TT_L1));
    *found = find_room(a, leader, end);
    return TT_OK;
}

static tt_status place_pinned(allocator *a, tt_vertex *leader) {
    bool found = false;
    TT_TRY(find_room_in_l1(a, leader, end_of(a->plan, leader), &found));
    return found ? TT_OK : overflow(a->plan, leader);
}

static tt_status place_free(allocator *a, tt_vertex *leader) {
    if (in_l1(leader)) {
        /* The inputs are all there from the start, and must leave room for what is made of them. */
        uint64_t end = end_of(a->plan, leader);
        if (!leader->tensor.op)
            end =
                (end + a->heap.banks[leader->tensor.chip][leader->round.storage.nodes[0]].floor + a->plan->reserve) / 2;
        bool found = false;
        TT_TRY(find_room_in_l1(a, leader, end, &found));
        if (found)
            return TT_OK;
        TT_TRY(tt_shard_widely(a->plan, leader, TT_DRAM));
    }
    return find_room(a, leader, end_of(a->plan, leader)) ? TT_OK : overflow(a->plan, leader);
}

static tt_status sweep(allocator *a, bool pinned, strategy place) {
    tt_vertex **dying = a->by_death.items;
    TT_EACH (leader, a->plan->leaders) {
        for (; (*dying)->round.death < (*leader)->round.birth; dying++)
            if (is_pinned_to_l1(*dying) == pinned && ((*dying)->tensor.op || in_l1(*dying) || !a->plan->keeps_inputs))
                TT_TRY(tt_heap_give_back(&a->heap, *dying));
        if (is_pinned_to_l1(*leader) == pinned) {
            TT_TRY(place(a, *leader));
            TT_TRY(tt_heap_take(&a->heap, *leader));
        }
    }
    return TT_OK;
}

/* ---- Largest first, which leaves fewer holes but compares every pair ---- */

static int compare_sizes(const void *a, const void *b) {
    const tt_vertex *x = *(tt_vertex *const *)a, *y = *(tt_vertex *const *)b;
    if (x->round.storage.bytes != y->round.storage.bytes)
        return x->round.storage.bytes > y->round.storage.bytes ? -1 : 1;
    return x->tensor.id < y->tensor.id ? -1 : 1;
}

static tt_status pack_by_size(allocator *a, bool *fits) {
    enum { MOST_BUFFERS = 1024 };
    tt_vertices pinned = {0};
    TT_EACH (leader, a->plan->leaders)
        if (is_pinned_to_l1(*leader))
            TT_PUSH(a->heap.arena, pinned, *leader);
    *fits = pinned.count && pinned.count <= MOST_BUFFERS;
    if (!*fits)
        return TT_OK;
    qsort(pinned.items, pinned.count, sizeof(tt_vertex *), compare_sizes);
    TT_TRY(tt_heap_make(a->plan, a->heap.arena, &a->heap));
    for (size_t n = 0; n < pinned.count && *fits; n++) {
        tt_vertex *leader = pinned.items[n];
        const tt_bits nodes = nodes_of(&leader->round.storage);
        uint64_t address = a->plan->l1_base;
        for (size_t i = 0; i < n && address < a->plan->machine->arch->l1_bytes; i++) {
            const tt_storage *other = &pinned.items[i]->round.storage;
            if (!live_together(pinned.items[i], leader) || other->address >= address + leader->round.storage.bytes ||
                other->address + other->bytes <= address)
                continue;
            const tt_bits theirs = nodes_of(other);
            if (tt_bits_meet(&theirs, &nodes) && tt_bits_meet(&pinned.items[i]->round.chips, &leader->round.chips)) {
                address = other->address + other->bytes;
                i = SIZE_MAX; /* Start over. */
            }
        }
        leader->round.storage.address = (uint32_t)address;
        *fits = address + leader->round.storage.bytes <= end_of(a->plan, leader);
        TT_TRY(tt_heap_take(&a->heap, leader));
        TT_TRY(tt_heap_give_back(&a->heap, leader));
    }
    return TT_OK;
}

static tt_status allocate_pinned(allocator *a) {
    tt_status status = sweep(a, true, place_pinned);
    if (tt_status_code(status) != TT_NO_ROOM)
        return status;
    bool fits = false;
    tt_status packed = pack_by_size(a, &fits);
    if (!packed && !fits)
        return status;
    tt_status_free(status);
    return packed;
}

/* ---- The memory map ---- */

static tt_status list_buffer(tt_program *program, tt_vertex *leader) {
    tt_storage *storage = &leader->round.storage;
    const tt_memory_config *config = &storage->config;
    tt_buffer buffer = {.chips = leader->round.chips,
                        .nodes = nodes_of(storage),
                        .address = storage->address,
                        .bytes = (uint32_t)storage->bytes};
    tt_text text = {0};
    tt_text_print(&text, "%s", leader->tensor.name);
    if (leader->role)
        tt_text_print(&text, " (%s)", leader->role);
    TT_TRY(tt_text_keep(&text, &program->arena, &buffer.name));
    tt_text_print(&text, "%s, %s", tt_type_label(&leader->tensor.type).text, tt_memory_layout_choices[config->layout]);
    if (config->shard_rank)
        tt_text_print(&text, " %s", tt_list_label(config->shard, config->shard_rank).text);
    TT_TRY(tt_text_keep(&text, &program->arena, &buffer.layout));
    storage->buffer = (uint32_t)program->buffers.count;
    TT_PUSH(&program->arena, program->buffers, buffer);
    return TT_OK;
}

static int compare_deaths(const void *a, const void *b) {
    const tt_vertex *x = *(tt_vertex *const *)a, *y = *(tt_vertex *const *)b;
    return (x->round.death > y->round.death) - (x->round.death < y->round.death);
}

tt_status tt_plan_allocate(tt_plan *plan, tt_program *program) {
    allocator a = {plan};
    TT_EACH (leader, plan->leaders)
        TT_PUSH(&plan->round_arena, a.by_death, *leader);
    if (a.by_death.count)
        qsort(a.by_death.items, a.by_death.count, sizeof(tt_vertex *), compare_deaths);
    TT_TRY(tt_heap_make(plan, &plan->round_arena, &a.heap));
    TT_TRY(allocate_pinned(&a));
    tt_heap_raise_floors(&a.heap, plan->machine->chip_count);
    TT_TRY(sweep(&a, false, place_free));
    TT_EACH (leader, plan->leaders)
        TT_TRY(list_buffer(program, *leader));
    return TT_OK;
}
