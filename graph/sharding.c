#include "graph/sharding.h"

#include <inttypes.h>

#include "base/bits.h"

enum { GRID_SIDE = 16 }; /* no chip has more cores in a row or column */

static tt_status add_range(const int64_t *range, tt_orientation orientation, tt_bits *seen, tt_core *cores,
                           uint32_t *count) {
    const tt_label label =
        tt_label_of("[%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "]", range[0], range[1], range[2], range[3]);
    if (range[0] < 0 || range[1] < 0 || range[2] < range[0] || range[3] < range[1])
        return tt_error(TT_INVALID, "range %s; expected [x0, y0, x1, y1] with 0 <= x0 <= x1 and 0 <= y0 <= y1",
                        label.text);
    if (range[2] >= GRID_SIDE || range[3] >= GRID_SIDE)
        return tt_error(TT_INVALID, "range %s lies outside the grid of every chip", label.text);
    const int64_t across = range[2] - range[0] + 1, down = range[3] - range[1] + 1;
    for (int64_t i = 0; i < across * down; i++) {
        tt_core core = {(uint8_t)(range[0] + (orientation == TT_ROW_MAJOR ? i % across : i / down)),
                        (uint8_t)(range[1] + (orientation == TT_ROW_MAJOR ? i / across : i % down))};
        if (tt_bits_has(seen, core.x + GRID_SIDE * core.y))
            return tt_error(TT_INVALID, "range %s repeats core (%u, %u); ranges must not overlap", label.text, core.x,
                            core.y);
        tt_bits_add(seen, core.x + GRID_SIDE * core.y);
        cores[(*count)++] = core;
    }
    return TT_OK;
}

tt_status tt_cores_read(const tt_value *grid, tt_orientation orientation, tt_arena *arena, tt_cores *cores) {
    tt_core found[GRID_SIDE * GRID_SIDE];
    tt_bits seen = {0};
    *cores = (tt_cores){0};
    for (size_t i = 0; i < grid->count; i += 4)
        TT_TRY(tt_status_wrap(add_range(grid->list + i, orientation, &seen, found, &cores->count), "%s", grid->path));
    cores->items = tt_arena_copy(arena, found, cores->count * sizeof *found);
    return cores->items ? TT_OK : tt_no_memory();
}

static tt_status read_shard_shape(const tt_value *shape, const tt_type *type, tt_memory_config *config) {
    const bool any_rank = !config->has_layout || config->layout == TT_ND_SHARDED;
    const size_t least = any_rank && type->rank == 1 ? 1 : 2, most = any_rank ? tt_max(type->rank, 2) : 2;
    if (shape->count < least || shape->count > most)
        return any_rank ? tt_error(TT_INVALID, "the shard shape has rank %zu; expected %zu to %zu for a tensor of %s",
                                   shape->count, least, most, tt_shape_label(type).text)
                        : tt_error(TT_INVALID, "the shard shape has rank %zu; expected [height, width], or ND_SHARDED",
                                   shape->count);
    if (shape->count == 1)
        config->shard[config->shard_rank++] = tt_padded_height(type);
    for (size_t d = 0; d < shape->count; d++)
        config->shard[config->shard_rank++] = (uint32_t)shape->list[d];
    const uint32_t *last = config->shard + config->shard_rank - 2;
    if (tt_is_tiled(type) && (last[0] % type->tile_height || last[1] % type->tile_width))
        return tt_error(TT_INVALID, "shard %s splits a tile; expected multiples of [%u, %u]",
                        tt_list_label(config->shard, config->shard_rank).text, type->tile_height, type->tile_width);
    return TT_OK;
}

/* The cores of a grid along the axis that a block's columns are dealt along. */
static uint32_t extent(tt_cores cores, tt_orientation orientation) {
    uint64_t low = GRID_SIDE, high = 0;
    for (uint32_t i = 0; i < cores.count; i++) {
        uint32_t at = orientation == TT_ROW_MAJOR ? cores.items[i].x : cores.items[i].y;
        low = tt_min(low, at);
        high = tt_max(high, at);
    }
    return (uint32_t)(high - low + 1);
}

static tt_status check_2d_shards(const tt_type *type, tt_orientation orientation, tt_memory_config *config) {
    const uint32_t height = tt_matrix_count(type) * tt_padded_height(type), width = tt_padded_width(type);
    const uint64_t down = tt_ceil_div(height, config->shard[0]), across = tt_ceil_div(width, config->shard[1]);
    const tt_label shard = tt_list_label(config->shard, 2);
    if (!config->has_layout)
        config->layout = across == 1 ? TT_HEIGHT_SHARDED : down == 1 ? TT_WIDTH_SHARDED : TT_BLOCK_SHARDED;
    if (config->layout == TT_HEIGHT_SHARDED && across > 1)
        return tt_error(TT_INVALID, "height shard %s does not span the full width of %u", shard.text, width);
    if (config->layout == TT_WIDTH_SHARDED && down > 1)
        return tt_error(TT_INVALID, "width shard %s does not span the full height of %u", shard.text, height);
    if (down * across > config->cores.count)
        return tt_error(TT_INVALID, "shard %s cuts [%u, %u] into %" PRIu64 " shards, but the grid has only %u core%s",
                        shard.text, height, width, down * across, config->cores.count,
                        config->cores.count == 1 ? "" : "s");
    if (config->layout == TT_BLOCK_SHARDED && across > extent(config->cores, orientation))
        return tt_error(TT_INVALID, "shard %s makes %" PRIu64 " columns of shards, but the grid has only %u along %s",
                        shard.text, across, extent(config->cores, orientation),
                        orientation == TT_ROW_MAJOR ? "x" : "y, which is where COL_MAJOR puts them");
    return TT_OK;
}

tt_status tt_memory_config_read(const tt_item *item, const tt_type *type, tt_arena *arena, tt_memory_config *config) {
    const tt_value *layout = tt_item_get(item, "memory_config.memory_layout");
    const tt_value *buffer_type = tt_item_get(item, "memory_config.buffer_type");
    const tt_value *grid = tt_item_get(item, "memory_config.shard_spec.grid");
    const tt_value *shape = tt_item_get(item, "memory_config.shard_spec.shape");
    *config = (tt_memory_config){.has_layout = layout,
                                 .has_buffer_type = buffer_type,
                                 .layout = layout ? (tt_memory_layout)layout->number : TT_INTERLEAVED,
                                 .buffer_type = buffer_type ? (tt_buffer_type)buffer_type->number : TT_L1};
    if (!grid && !shape)
        return TT_OK;
    if (!grid || !shape)
        return tt_error(TT_INVALID, "the shard_spec has no %s; give both grid and shape, or no shard_spec",
                        grid ? "shape" : "grid");
    if (layout && config->layout == TT_INTERLEAVED)
        return tt_error(TT_INVALID, "an INTERLEAVED tensor has no shard_spec; remove it, or name a sharded layout");
    const tt_orientation orientation =
        (tt_orientation)tt_item_number(item, "memory_config.shard_spec.orientation", TT_ROW_MAJOR);
    TT_TRY(tt_cores_read(grid, orientation, arena, &config->cores));
    TT_TRY(read_shard_shape(shape, type, config));
    if (config->shard_rank > 2)
        config->layout = TT_ND_SHARDED;
    if (config->layout != TT_ND_SHARDED)
        TT_TRY(check_2d_shards(type, orientation, config));
    config->has_layout = config->has_buffer_type = true;
    return TT_OK;
}
