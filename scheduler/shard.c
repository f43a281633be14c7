/* Choosing what a graph leaves open of where its tensors lie on a chip. */
#include "scheduler/plan.h"

enum {
    SMALLEST_SHARD = 16 << 10, /* below this, starting another core costs more than it saves */
    MOST_SKEW = 4              /* how much larger than usual a shard may be, to stay beside a neighbour's */
};

static bool is_chosen(const tt_vertex *leader) {
    return leader->round.storage.banks;
}

static uint32_t bank_count(const tt_plan *plan, tt_buffer_type type) {
    return type == TT_L1 ? tt_plan_workers(plan) : plan->dram_banks;
}

static tt_core bank_core(const tt_plan *plan, tt_buffer_type type, uint32_t bank) {
    return type == TT_L1 ? tt_plan_worker(plan, bank) : (tt_core){(uint8_t)bank, 0};
}

static tt_status store(tt_plan *plan, tt_vertex *leader, const tt_memory_config *config) {
    const tt_buffer_type type = config->buffer_type;
    tt_storage *storage = &leader->round.storage;
    storage->config = *config;
    storage->layout = tt_layout_make(&leader->tensor.type, config,
                                     type == TT_L1 ? TT_NOC_ALIGNMENT : plan->machine->arch->dram_alignment);
    storage->banks = (uint32_t)tt_min(config->shard_rank ? config->cores.count : bank_count(plan, type),
                                      storage->layout.chunk_count);
    storage->bytes = tt_round_up(tt_layout_bank_bytes(&storage->layout, storage->banks), TT_BUFFER_ALIGNMENT);
    uint8_t *nodes = NULL;
    TT_NEW(&plan->round_arena, nodes, storage->banks);
    for (uint32_t bank = 0; bank < storage->banks; bank++) {
        const tt_core core = config->shard_rank ? config->cores.items[bank] : bank_core(plan, type, bank);
        nodes[bank] = (uint8_t)(type == TT_L1 ? tt_worker_node(core.x, core.y) : tt_dram_node(core.x, 0));
    }
    storage->nodes = nodes;
    return TT_OK;
}

static uint32_t row_count(const tt_type *type) {
    return tt_matrix_count(type) * tt_padded_height(type);
}

/* Shards are cut between tiles, in row-major layout too, and between ragged matrices if there are enough of them.
 * Then a tensor's rows lie on the same cores in either layout. */
static void cut_shards(const tt_type *type, const tt_memory_config *pinned, uint32_t parts, uint32_t *shard) {
    const uint32_t rows = row_count(type), columns = tt_padded_width(type);
    const bool by_height = !pinned->has_layout || pinned->layout != TT_WIDTH_SHARDED;
    const bool by_width = !pinned->has_layout || pinned->layout != TT_HEIGHT_SHARDED;
    uint32_t unit = tt_height(type) % TT_TILE && tt_matrix_count(type) >= parts ? tt_padded_height(type) : TT_TILE;
    if (!by_width && rows < parts * TT_TILE)
        unit = (uint32_t)tt_max(type->tile_height, 1);
    const uint64_t down = by_height ? tt_min(parts, tt_ceil_div(rows, unit)) : 1;
    shard[0] = (uint32_t)tt_min(tt_round_up(tt_ceil_div(rows, down), unit), rows);
    const uint64_t across = by_width ? parts / tt_ceil_div(rows, shard[0]) : 1;
    shard[1] = (uint32_t)tt_min(tt_round_up(tt_ceil_div(columns, across), TT_TILE), columns);
}

static tt_memory_layout kind_of(const tt_type *type, const tt_memory_config *pinned, const uint32_t *shard) {
    if (pinned->has_layout)
        return pinned->layout;
    return shard[1] >= tt_padded_width(type) ? TT_HEIGHT_SHARDED
           : shard[0] >= row_count(type)     ? TT_WIDTH_SHARDED
                                             : TT_BLOCK_SHARDED;
}

static tt_status deal_rows(tt_plan *plan, tt_vertex *leader, tt_memory_config config) {
    tt_core *cores = NULL;
    config.layout = TT_ND_SHARDED;
    config.shard_rank = 2;
    config.shard[0] = leader->dealt_rows;
    config.shard[1] = tt_padded_width(&leader->tensor.type);
    config.cores.count = bank_count(plan, config.buffer_type);
    TT_NEW(&plan->round_arena, cores, config.cores.count);
    for (uint32_t i = 0; i < config.cores.count; i++)
        cores[i] = bank_core(plan, config.buffer_type, i);
    config.cores.items = cores;
    return store(plan, leader, &config);
}

/* Over up to `parts` banks from `*next` on, which then moves past them. */
static tt_status spread(tt_plan *plan, tt_vertex *leader, tt_buffer_type type, uint32_t parts, uint32_t *next) {
    const tt_tensor *tensor = &leader->tensor;
    tt_memory_config config = {.has_layout = true, .has_buffer_type = true, .buffer_type = type};
    if (leader->dealt_rows && !tensor->memory.has_layout)
        return deal_rows(plan, leader, config);
    if (tensor->memory.has_layout ? tensor->memory.layout == TT_INTERLEAVED : leader->hint != NULL)
        return store(plan, leader, &config);
    const tt_cores allowed = type == TT_L1 ? tensor->workers : (tt_cores){0};
    const uint32_t banks = allowed.count ? allowed.count : bank_count(plan, type);
    config.shard_rank = 2;
    cut_shards(&tensor->type, &tensor->memory, (uint32_t)tt_min(parts, banks), config.shard);
    config.layout = kind_of(&tensor->type, &tensor->memory, config.shard);
    config.cores.count = (uint32_t)(tt_ceil_div(row_count(&tensor->type), config.shard[0]) *
                                    tt_ceil_div(tt_padded_width(&tensor->type), config.shard[1]));
    tt_core *cores = NULL;
    TT_NEW(&plan->round_arena, cores, config.cores.count);
    const uint32_t first = 2 * config.cores.count > banks ? 0 : *next;
    for (uint32_t i = 0; i < config.cores.count; i++)
        cores[i] = allowed.count ? allowed.items[(first + i) % banks] : bank_core(plan, type, (first + i) % banks);
    *next = (first + config.cores.count) % banks;
    config.cores.items = cores;
    return store(plan, leader, &config);
}

tt_status tt_shard_widely(tt_plan *plan, tt_vertex *leader, tt_buffer_type type) {
    uint32_t next = leader->tensor.id;
    return spread(plan, leader, type, bank_count(plan, type), &next);
}

/* The shard that puts each row and column on the core where `other` has it, if there is one. */
static bool line_up(const tt_type *type, const tt_storage *other, uint32_t *shard) {
    const tt_type *theirs = &other->layout.type;
    const uint32_t *their_shard = other->config.shard;
    if (other->config.buffer_type != TT_L1 || other->config.shard_rank != 2 || other->banks < other->layout.chunk_count)
        return false;
    shard[0] = row_count(type);
    shard[1] = tt_padded_width(type);
    if (their_shard[0] < row_count(theirs)) {
        const bool same_rows = row_count(type) == row_count(theirs);
        const bool same_matrices = tt_matrix_count(type) == tt_matrix_count(theirs);
        if (!same_rows && same_matrices && their_shard[0] % tt_padded_height(theirs) == 0)
            shard[0] = their_shard[0] / tt_padded_height(theirs) * tt_padded_height(type);
        else if (same_rows || (same_matrices && tt_matrix_count(type) == 1 && tt_height(type) == tt_height(theirs)))
            shard[0] = their_shard[0];
        else
            return false;
    }
    if (their_shard[1] < tt_padded_width(theirs)) {
        if (tt_width(type) != tt_width(theirs))
            return false;
        shard[1] = their_shard[1];
    }
    return !tt_is_tiled(type) || (shard[0] % type->tile_height == 0 && shard[1] % type->tile_width == 0);
}

static uint32_t usual_parts(const tt_plan *plan, const tt_type *type) {
    return (uint32_t)tt_min(tt_ceil_div(tt_padded_bytes(type), SMALLEST_SHARD), tt_plan_workers(plan));
}

static bool can_follow(const tt_plan *plan, const tt_vertex *leader, const tt_vertex *other, tt_memory_config *config) {
    const tt_tensor *tensor = &leader->tensor;
    const tt_memory_config open = {0};
    *config = other->round.storage.config;
    if (!is_chosen(other) || tensor->workers.count || !line_up(&tensor->type, &other->round.storage, config->shard) ||
        MOST_SKEW * other->round.storage.banks < usual_parts(plan, &tensor->type))
        return false;
    config->layout = kind_of(&tensor->type, &open, config->shard);
    return !tensor->memory.has_layout || tensor->memory.layout == config->layout;
}

/* Beside the largest neighbour that it can line up with, so that their pass stays within each core. */
static tt_status choose(tt_plan *plan, tt_vertex *leader, tt_vertices neighbours, uint32_t *next_core) {
    const tt_tensor *tensor = &leader->tensor;
    if (is_chosen(leader))
        return TT_OK;
    tt_memory_config best = {0}, config;
    uint64_t largest = 0;
    TT_EACH (neighbour, neighbours) {
        const uint64_t bytes = tt_padded_bytes(&(*neighbour)->tensor.type);
        if (bytes > largest && can_follow(plan, leader, (*neighbour)->round.leader, &config)) {
            best = config;
            largest = bytes;
        }
    }
    if (largest)
        return store(plan, leader, &best);
    /* A power of two of shards lines up with what a collective makes of them, so few packets are left part full. */
    uint32_t parts = usual_parts(plan, &tensor->type);
    while (tensor->mesh.rows && parts < tt_plan_workers(plan) && parts & (parts - 1))
        parts &= parts - 1;
    return spread(plan, leader, TT_L1, parts, &next_core[tensor->chip]);
}

tt_status tt_plan_shard(tt_plan *plan) {
    uint32_t next_core[TT_MOST_CHIPS] = {0};
    TT_EACH (leader, plan->leaders) {
        const tt_memory_config *pinned = &(*leader)->tensor.memory;
        if (pinned->shard_rank)
            TT_TRY(store(plan, *leader, pinned));
        else if ((*leader)->hint && !tt_memory_is_pinned(pinned))
            TT_TRY(store(plan, *leader, (*leader)->hint));
        else if ((*leader)->dealt_rows && !tt_memory_is_pinned(pinned))
            TT_TRY(tt_shard_widely(plan, *leader, TT_L1));
        else if (pinned->has_buffer_type &&
                 (pinned->buffer_type == TT_DRAM || !pinned->has_layout || pinned->layout == TT_INTERLEAVED))
            TT_TRY(tt_shard_widely(plan, *leader, pinned->buffer_type));
    }
    /* The graph's inputs are uploaded to wherever suits their first reader. */
    TT_EACH (leader, plan->leaders) {
        if ((*leader)->tensor.op) {
            TT_TRY(choose(plan, *leader, (*leader)->round.sources, next_core));
            TT_EACH (source, (*leader)->round.sources)
                TT_TRY(choose(plan, (*source)->round.leader, (tt_vertices){leader, 1}, next_core));
        }
    }
    TT_EACH (leader, plan->leaders)
        TT_TRY(choose(plan, *leader, (tt_vertices){0}, next_core));
    return TT_OK;
}
