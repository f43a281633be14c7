#include "graph/layout.h"

#include <string.h>

static uint64_t capped_product(uint64_t a, uint64_t b) {
    return tt_capped_product(a, b, (uint64_t)1 << 56);
}

/* The shape with a vector as one row, and each matrix padded to whole tiles. Returns its rank. */
static uint32_t padded_shape(const tt_type *type, uint32_t *shape) {
    uint32_t rank = (uint32_t)tt_max(type->rank, 2);
    memcpy(shape, type->shape, sizeof type->shape);
    shape[rank - 2] = tt_padded_height(type);
    shape[rank - 1] = tt_padded_width(type);
    return rank;
}

tt_layout tt_layout_make(const tt_type *type, const tt_memory_config *config, uint32_t alignment) {
    tt_layout layout = {.type = *type, .rank = (uint32_t)tt_max(config->shard_rank, 2), .view = {1}};
    uint32_t shape[TT_MAX_RANK];
    const uint32_t folded = padded_shape(type, shape) - layout.rank, last = layout.rank - 1;
    for (uint32_t d = 0; d <= folded; d++)
        layout.view[0] *= shape[d];
    memcpy(layout.view + 1, shape + folded + 1, last * sizeof *shape);

    const bool tiled = tt_is_tiled(type);
    layout.page_height = tiled ? type->tile_height : 1;
    layout.page_width = tiled ? type->tile_width : config->shard_rank ? config->shard[last] : tt_width(type);
    layout.page_bytes = tiled ? tt_tile_bytes(type->dtype, layout.page_height * layout.page_width)
                              : (uint64_t)layout.page_width * tt_element_bytes(type->dtype);
    layout.page_stride = tt_round_up(layout.page_bytes, alignment);

    const uint32_t page[TT_MAX_RANK] = {layout.page_height, layout.page_width};
    memcpy(layout.chunk, config->shard_rank ? config->shard : page, sizeof layout.chunk);
    layout.chunk_count = 1;
    layout.chunk_bytes = layout.page_stride;
    for (uint32_t d = 0; d <= last; d++) {
        uint32_t unit = d == last ? layout.page_width : d + 1 == last ? layout.page_height : 1;
        layout.chunk_count *= tt_ceil_div(layout.view[d], layout.chunk[d]);
        layout.chunk_bytes = capped_product(layout.chunk_bytes, layout.chunk[d] / unit);
    }
    return layout;
}

uint64_t tt_layout_bank_bytes(const tt_layout *layout, uint32_t banks) {
    return capped_product(layout->chunk_bytes, tt_ceil_div(layout->chunk_count, banks));
}

uint32_t tt_layout_page_count(const tt_layout *layout) {
    const tt_type *type = &layout->type;
    return tt_matrix_count(type) * (tt_padded_height(type) / layout->page_height) *
           (uint32_t)tt_ceil_div(tt_width(type), layout->page_width);
}

/* From an index into `shape`, which has the view's last dimensions and may have more in front. */
static void fold_leading(const tt_layout *layout, tt_nests *nests, uint32_t first, const uint32_t *shape,
                         uint32_t rank) {
    const uint32_t folded = rank - layout->rank;
    tt_nests_flatten(nests, first, shape, folded + 1);
    for (uint32_t d = 1; d < layout->rank && folded; d++)
        tt_nests_fold(nests, first + d, first + folded + d, 1);
}

void tt_layout_view_index(const tt_layout *layout, tt_nests *nests, uint32_t first) {
    uint32_t shape[TT_MAX_RANK];
    fold_leading(layout, nests, first, shape, padded_shape(&layout->type, shape));
}

void tt_layout_view_position(const tt_layout *layout, tt_nests *nests, uint32_t first) {
    /* Dimensions that the view folds without padding between them need never be told apart. */
    const tt_type *type = &layout->type;
    uint32_t shape[TT_MAX_RANK], rank = layout->rank;
    memcpy(shape, layout->view, sizeof shape);
    if (rank == 2 && tt_height(type) != tt_padded_height(type))
        shape[rank++ - 2] = tt_matrix_count(type);
    if (rank > 2)
        shape[rank - 2] = tt_height(type);
    shape[rank - 1] = tt_width(type);
    tt_nests_unflatten(nests, first, shape, rank);
    shape[rank - 2] = tt_padded_height(type);
    fold_leading(layout, nests, first, shape, rank);
}

void tt_layout_locate(const tt_layout *layout, tt_nests *nests, uint32_t first) {
    const uint32_t last = layout->rank - 1;
    uint32_t chunks_after = 1;
    for (uint32_t d = layout->rank; d-- > 0;) {
        tt_nests_divide(nests, first + d, layout->chunk[d], TT_SPARE, chunks_after);
        chunks_after *= (uint32_t)tt_ceil_div(layout->view[d], layout->chunk[d]);
    }
    for (uint32_t d = 1; d < last; d++) {
        tt_nests_scale(nests, first, layout->chunk[d], 0);
        tt_nests_fold(nests, first, first + d, 1);
    }
    tt_nests_fold(nests, first + TT_TILE_COLUMN, first + last, 1);
    tt_nests_fold(nests, first + TT_TILE_ROW, first, 1);
    tt_nests_fold(nests, first + TT_CHUNK, TT_SPARE, 1);

    const uint32_t stride = (uint32_t)layout->page_stride, across = layout->chunk[last] / layout->page_width;
    tt_nests_divide(nests, first + TT_TILE_ROW, layout->page_height, first + TT_BYTE, across * stride);
    if (tt_is_tiled(&layout->type))
        tt_nests_divide(nests, first + TT_TILE_COLUMN, layout->page_width, first + TT_BYTE, stride);
    else
        tt_nests_fold(nests, first + TT_BYTE, first + TT_TILE_COLUMN, tt_element_bytes(layout->type.dtype));
}

void tt_layout_locate_elements(const tt_type *type, tt_nests *nests, uint32_t first) {
    if (!tt_is_tiled(type))
        return;
    const uint32_t size = tt_element_bytes(type->dtype), face_rows = (uint32_t)tt_min(type->tile_height, TT_FACE);
    const uint32_t face = face_rows * TT_FACE * size, line = TT_FACE * size, byte = first + TT_BYTE;
    const uint32_t down = type->tile_height / face_rows, across = type->tile_width / TT_FACE;
    tt_nests_divide(nests, first + TT_TILE_ROW, face_rows, byte, type->transposed ? face : across * face);
    tt_nests_divide(nests, first + TT_TILE_COLUMN, TT_FACE, byte, type->transposed ? down * face : face);
    tt_nests_fold(nests, byte, first + TT_TILE_ROW, type->transposed ? size : line);
    tt_nests_fold(nests, byte, first + TT_TILE_COLUMN, type->transposed ? line : size);
}
