#include "scheduler/leaf.h"

#include <string.h>

#include "kernels/number.h"

static const uint32_t first_coordinate[TT_SIDES] = {TT_FROM, TT_TO};

typedef struct leaf {
    tt_region *region;
    const tt_layout *layouts[TT_SIDES]; /* NULL for the host */
    tt_piece pattern;                   /* for pieces of elements */
    bool turned;                        /* the source's tiles are read with their rows as columns */
    bool same_edges[2][2]; /* by that: the last row, and the last column, of the result are an edge of the source */
} leaf;

uint32_t tt_constant_bits(double value, tt_dtype type) {
    if (!tt_is_float(type))
        return (uint32_t)(int64_t)value;
    const float narrow = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &narrow, sizeof bits);
    return tt_convert(bits, TT_FLOAT32, type);
}

/* ttnn cuts a bfloat16 pad value short, where it rounds values. */
uint32_t tt_padding_bits(const tt_type *type) {
    if (type->dtype == TT_BFLOAT16)
        return tt_constant_bits(type->pad_value, TT_FLOAT32) >> 16;
    return tt_constant_bits(type->pad_value, type->dtype);
}

tt_status tt_region_finish(tt_region *region, tt_nests *nests) {
    tt_nests_free(nests);
    region->obstacles.too_many_pieces |= nests->state == TT_NESTS_TOO_MANY;
    return nests->state == TT_NESTS_NO_MEMORY ? tt_no_memory() : TT_OK;
}

static bool is_tiled(const leaf *l, tt_side side) {
    return l->layouts[side] && tt_is_tiled(&l->layouts[side]->type);
}

static tt_offset offset_in(const uint32_t *coordinates, tt_side side) {
    return (tt_offset){coordinates[first_coordinate[side] + TT_CHUNK], coordinates[first_coordinate[side] + TT_BYTE]};
}

static tt_status keep_piece(const leaf *l, tt_piece *piece) {
    tt_piece_tidy(piece, TT_RESULT);
    tt_piece *kept = tt_piece_keep(l->region->arena, piece);
    if (!kept)
        return tt_no_memory();
    TT_PUSH(l->region->arena, *l->region->pieces, kept);
    return TT_OK;
}

/* The piece gets a loop for each axis but those in the mask `within`, after any that it has. */
static tt_status add_piece(const leaf *l, tt_piece *piece, const tt_nest *nest, uint32_t within) {
    piece->start = (tt_offsets){offset_in(nest->start, TT_SOURCE), offset_in(nest->start, TT_RESULT)};
    for (uint32_t a = 0; a < nest->rank; a++) {
        const tt_axis *axis = &nest->axes[a];
        if (!(within >> a & 1))
            piece->loops[piece->rank++] =
                (tt_loop){axis->count, offset_in(axis->step, TT_SOURCE), offset_in(axis->step, TT_RESULT)};
    }
    tt_piece_tidy(piece, TT_RESULT);
    tt_piece tiles;
    const bool on_chip = l->layouts[TT_SOURCE] && l->layouts[TT_RESULT];
    for (uint32_t elements = TT_TILE * TT_TILE; on_chip && elements >= TT_FACE; elements /= 8)
        if (tt_piece_take_tiles(piece, elements, &tiles))
            TT_TRY(keep_piece(l, &tiles));
    return piece->rank && !piece->loops[0].count ? TT_OK : keep_piece(l, piece);
}

static tt_piece byte_runs(const tt_vertex *source, uint32_t bytes) {
    return (tt_piece){source, TT_COPY, {TT_UINT8, TT_UINT8}, {1, 1}, .rank = 1, .loops = {{bytes, {0, 1}, {0, 1}}}};
}

/* Whole pages go with the gap after them, so that neighbours become one run. */
static tt_status add_pages(const leaf *l, const tt_nest *nest, uint32_t within) {
    const uint32_t bytes = (uint32_t)tt_min(l->layouts[TT_SOURCE]->page_stride, l->layouts[TT_RESULT]->page_stride);
    tt_piece piece = byte_runs(l->pattern.source, bytes);
    return add_piece(l, &piece, nest, within);
}

static bool keeps_type(const leaf *l) {
    return l->layouts[TT_SOURCE] && l->layouts[TT_RESULT] && l->pattern.types[TT_SOURCE] == l->pattern.types[TT_RESULT];
}

/* ---- Tiles ---- */

/* Finds the axis that walks a tile's rows or columns from the first, and does nothing else on a side with tiles. */
static bool find_tile_axis(const leaf *l, const tt_nest *nest, uint32_t wanted, uint32_t *found) {
    *found = TT_NONE;
    for (tt_side side = 0; side < TT_SIDES; side++) {
        if (!is_tiled(l, side))
            continue;
        const uint32_t first = first_coordinate[side];
        const uint32_t coordinate = side == TT_SOURCE && l->turned ? TT_TILE_ROW + TT_TILE_COLUMN - wanted : wanted;
        uint32_t axis = TT_NONE;
        for (uint32_t a = 0; a < nest->rank; a++) {
            const uint32_t *step = nest->axes[a].step + first;
            if (!step[coordinate])
                continue;
            if (axis != TT_NONE || step[TT_CHUNK] || step[TT_BYTE] || step[TT_TILE_ROW] + step[TT_TILE_COLUMN] != 1)
                return false;
            axis = a;
        }
        if (nest->start[first + coordinate] || (side == TT_RESULT && is_tiled(l, TT_SOURCE) && axis != *found))
            return false;
        *found = axis;
    }
    return true;
}

static uint32_t count_of(const tt_nest *nest, uint32_t axis) {
    return axis == TT_NONE ? 1 : nest->axes[axis].count;
}

static uint32_t mask_of(uint32_t axis) {
    return axis == TT_NONE ? 0 : 1U << axis;
}

/* Makes `piece` one of tiles if the nest has all that it needs of each of them. */
static bool describe_tiles(const leaf *l, const tt_nest *nest, uint32_t down, uint32_t across, tt_piece *piece) {
    const tt_type *tile = &l->layouts[is_tiled(l, TT_RESULT) ? TT_RESULT : TT_SOURCE]->type;
    piece->kind = TT_TILES;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): one of the two sides is tiled, and so has a layout. */
    piece->tiles = (tt_tiles){.height = (uint8_t)tile->tile_height,
                              .width = (uint8_t)tile->tile_width,
                              .rows = (uint8_t)count_of(nest, down),
                              .columns = (uint8_t)count_of(nest, across)};
    if (is_tiled(l, TT_RESULT)) {
        piece->value = tt_padding_bits(tile);
        if (piece->tiles.rows != l->region->rows || piece->tiles.columns != l->region->columns)
            return false;
    }
    for (tt_side side = 0; side < TT_SIDES; side++) {
        if (is_tiled(l, side)) {
            const tt_type *type = &l->layouts[side]->type;
            *(side == TT_SOURCE ? &piece->tiles.from_form : &piece->tiles.to_form) =
                type->transposed != (side == TT_SOURCE && l->turned) ? TT_TRANSPOSED_FACES : TT_FACES;
            piece->units[side] = (uint32_t)l->layouts[side]->page_bytes;
            if (type->tile_height != tile->tile_height || type->tile_width != tile->tile_width)
                return false;
            continue;
        }
        const tt_offset element = {0, piece->units[side]};
        const tt_offset next = across == TT_NONE ? element : offset_in(nest->axes[across].step, side);
        piece->units[side] *= piece->tiles.columns;
        piece->pitch = down == TT_NONE ? (tt_offset){0, (uint32_t)tt_round_up(piece->units[side], TT_NOC_ALIGNMENT)}
                                       : offset_in(nest->axes[down].step, side);
        if (next.chunks || next.bytes != element.bytes || (!piece->pitch.chunks && !piece->pitch.bytes))
            return false;
    }
    return true;
}

/* Whether the source's tiles, padding and all, can stand for the result's. Only zeros are sure to stay so in another
 * type. */
static bool takes_whole_tiles(const leaf *l, const tt_tiles *tiles) {
    if (!is_tiled(l, TT_SOURCE) || !is_tiled(l, TT_RESULT))
        return false;
    const bool *same_edges = l->same_edges[l->turned];
    const bool keeps_bits = keeps_type(l) && !(tt_tiles_turn(tiles) && tt_is_block_float(l->pattern.types[TT_RESULT]));
    const bool all_rows = tiles->rows == tiles->height, all_columns = tiles->columns == tiles->width;
    const uint32_t padding = tt_padding_bits(&l->layouts[TT_SOURCE]->type);
    return (all_rows && all_columns) ||
           ((all_rows || same_edges[0]) && (all_columns || same_edges[1]) &&
            padding == tt_padding_bits(&l->layouts[TT_RESULT]->type) && (!padding || keeps_bits));
}

/* The core would round such tiles, many times more slowly than it pads them for the coprocessor to round. */
static bool pads_and_rounds(const leaf *l, const tt_tiles *tiles) {
    return l->layouts[TT_SOURCE] && tiles->from_form == TT_ROWS && tiles->to_form == TT_FACES &&
           tt_is_block_float(l->pattern.types[TT_RESULT]) && !tt_padding_bits(&l->layouts[TT_RESULT]->type) &&
           (tiles->rows < tiles->height || tiles->columns < tiles->width);
}

/* Whether the packer could write these tiles, which it does in whole rows of faces, on lines, and without padding. */
static bool packs(const leaf *l, const tt_nest *nest, uint32_t across, const tt_tiles *tiles) {
    if (is_tiled(l, TT_RESULT))
        return takes_whole_tiles(l, tiles) || (tiles->rows == tiles->height && tiles->columns == tiles->width);
    uint32_t bytes = offset_in(nest->start, TT_RESULT).bytes;
    for (uint32_t a = 0; a < nest->rank; a++)
        bytes |= a == across ? 0 : offset_in(nest->axes[a].step, TT_RESULT).bytes;
    return tiles->columns % TT_FACE == 0 && bytes % TT_NOC_ALIGNMENT == 0;
}

/* What the coprocessor cannot do as tiles, a core would do line by line. Bits that stay as they are go several times
 * as fast in runs, most of which the NoC can take, and a transposition no slower. */
static bool is_better_as_tiles(const leaf *l, const tt_nest *nest, uint32_t across, const tt_tiles *tiles) {
    const bool on_chip = l->layouts[TT_SOURCE] && l->layouts[TT_RESULT];
    if (l->turned)
        return on_chip && packs(l, nest, across, tiles) &&
               (!tt_tiles_turn(tiles) || tt_element_bytes(l->pattern.types[TT_SOURCE]) < 4);
    return !keeps_type(l) || tt_is_block_float(l->pattern.types[TT_RESULT]) || tt_tiles_turn(tiles) ||
           packs(l, nest, across, tiles);
}

static tt_status try_tiles(const leaf *l, const tt_nest *nest, bool *done) {
    uint32_t down = 0, across = 0;
    tt_piece piece;
    tt_piece_copy(&piece, &l->pattern);
    *done = !l->region->by_elements && find_tile_axis(l, nest, TT_TILE_ROW, &down) &&
            find_tile_axis(l, nest, TT_TILE_COLUMN, &across) && describe_tiles(l, nest, down, across, &piece);
    *done = *done && is_better_as_tiles(l, nest, across, &piece.tiles);
    if (!*done)
        return TT_OK;
    const uint32_t within = mask_of(down) | mask_of(across);
    l->region->obstacles.ragged_result |= pads_and_rounds(l, &piece.tiles);
    if (!takes_whole_tiles(l, &piece.tiles))
        return add_piece(l, &piece, nest, within);
    piece.tiles.rows = piece.tiles.height; /* The coprocessor takes no others. */
    piece.tiles.columns = piece.tiles.width;
    return keeps_type(l) && !tt_tiles_turn(&piece.tiles) ? add_pages(l, nest, within)
                                                         : add_piece(l, &piece, nest, within);
}

/* An ordinary tile that is read as a transposed one gives its transpose. */
static tt_status try_tiles_both_ways(leaf *l, const tt_nest *nest, bool *done) {
    const tt_type *source = is_tiled(l, TT_SOURCE) ? &l->layouts[TT_SOURCE]->type : NULL;
    l->turned = false;
    TT_TRY(try_tiles(l, nest, done));
    l->turned = !*done && source && source->tile_height == TT_TILE && source->tile_width == TT_TILE;
    return l->turned ? try_tiles(l, nest, done) : TT_OK;
}

/* ---- Rows ---- */

static tt_status try_rows(const leaf *l, const tt_nest *nest, bool *done) {
    *done = false;
    if (!keeps_type(l) || l->layouts[TT_SOURCE]->page_width != l->layouts[TT_RESULT]->page_width)
        return TT_OK;
    const uint32_t width = l->layouts[TT_RESULT]->page_width, element = l->pattern.units[TT_RESULT];
    uint32_t across = TT_NONE;
    for (uint32_t a = 0; a < nest->rank && width > 1; a++) {
        const tt_offset from = offset_in(nest->axes[a].step, TT_SOURCE), to = offset_in(nest->axes[a].step, TT_RESULT);
        if (nest->axes[a].count == width && !from.chunks && !to.chunks && from.bytes == element && to.bytes == element)
            across = a;
    }
    *done = count_of(nest, across) == width;
    return *done ? add_pages(l, nest, mask_of(across)) : TT_OK;
}

/* ---- Both ---- */

/* Whether each element is as far from an edge of the source as from the result's last row, or column. */
static bool has_same_edge(const leaf *l, const tt_nests *nests, bool turned, bool columns) {
    const tt_layout *from = l->layouts[TT_SOURCE], *to = l->layouts[TT_RESULT];
    const bool along = columns != turned;
    const uint32_t a = TT_FROM + from->rank - 2 + along, b = TT_TO + to->rank - 2 + columns;
    const uint32_t size_a = (along ? tt_width : tt_height)(&from->type);
    const uint32_t size_b = (columns ? tt_width : tt_height)(&to->type);
    const uint32_t period_a = (along ? tt_padded_width : tt_padded_height)(&from->type);
    const uint32_t period_b = (columns ? tt_padded_width : tt_padded_height)(&to->type);
    bool same = true;
    TT_EACH_NEST (nest, nests) {
        same &= size_a - nest->start[a] % period_a == size_b - nest->start[b] % period_b;
        for (uint32_t i = 0; i < nest->rank; i++)
            same &= nest->axes[i].step[a] % period_a == nest->axes[i].step[b] % period_b;
    }
    return same;
}

static void locate(const leaf *l, tt_nests *nests, tt_side side) {
    const uint32_t first = first_coordinate[side];
    if (l->layouts[side])
        tt_layout_locate(l->layouts[side], nests, first);
    else
        tt_nests_fold(nests, first + TT_BYTE, first, 1);
}

static tt_status add_elements(const leaf *l, tt_nests *nests) {
    tt_obstacles *obstacles = &l->region->obstacles;
    tt_status status = TT_OK;
    if (nests->count) {
        l->region->has_elements = true;
        obstacles->ragged_source |= l->layouts[TT_SOURCE] && tt_is_block_float(l->pattern.types[TT_SOURCE]);
        obstacles->ragged_result |= l->layouts[TT_RESULT] && tt_is_block_float(l->pattern.types[TT_RESULT]);
    }
    for (tt_side side = 0; side < TT_SIDES; side++)
        if (l->layouts[side])
            tt_layout_locate_elements(&l->layouts[side]->type, nests, first_coordinate[side]);
    TT_EACH_NEST (nest, nests) {
        tt_piece piece;
        tt_piece_copy(&piece, &l->pattern);
        status = status ? status : add_piece(l, &piece, nest, 0);
    }
    tt_status finished = tt_region_finish(l->region, nests);
    return status ? status : finished;
}

static leaf make_leaf(tt_region *region, const tt_vertex *source, tt_step_kind kind) {
    leaf l = {region, {source ? &tt_storage_of(source)->layout : NULL, region->layout}, {source, kind}};
    for (tt_side side = 0; side < TT_SIDES; side++) {
        const tt_layout *layout = l.layouts[side], *other = l.layouts[!side];
        const tt_dtype dtype = layout ? layout->type.dtype : other ? other->type.dtype : TT_FLOAT32;
        l.pattern.types[side] = !layout && tt_is_block_float(dtype) ? TT_FLOAT32 : dtype;
        l.pattern.units[side] = layout ? tt_element_bytes(dtype) : 1;
    }
    return l;
}

tt_status tt_leaf_read(tt_region *region, const tt_vertex *source, tt_nests *nests) {
    leaf l = make_leaf(region, source, TT_COPY);
    for (int i = 0; i < 4 && is_tiled(&l, TT_SOURCE) && is_tiled(&l, TT_RESULT); i++)
        l.same_edges[i / 2][i % 2] = has_same_edge(&l, nests, i / 2, i % 2);
    locate(&l, nests, TT_RESULT);
    locate(&l, nests, TT_SOURCE);

    tt_nests rest = tt_nests_like(nests);
    tt_status status = TT_OK;
    TT_EACH_NEST (nest, nests) {
        bool done = true;
        if (!status)
            status = is_tiled(&l, TT_SOURCE) || is_tiled(&l, TT_RESULT) ? try_tiles_both_ways(&l, nest, &done)
                                                                        : try_rows(&l, nest, &done);
        if (!done)
            tt_nests_add(&rest, nest);
    }
    tt_nests_free(nests);
    if (status) {
        tt_nests_free(&rest);
        return status;
    }
    return add_elements(&l, &rest);
}

tt_status tt_leaf_fill(tt_region *region, uint32_t bits, tt_nests *nests) {
    leaf l = make_leaf(region, NULL, TT_FILL);
    l.pattern.value = bits;
    l.pattern.units[TT_SOURCE] = 0;
    tt_nests_reorder(nests, TT_FROM, NULL, 0);
    locate(&l, nests, TT_RESULT);
    return add_elements(&l, nests);
}

tt_status tt_leaf_pages(tt_region *region, const tt_vertex *source, tt_nests *nests) {
    const tt_layout *layout = &tt_storage_of(source)->layout;
    tt_layout_locate(layout, nests, TT_FROM);
    const leaf l = {region, .pattern = byte_runs(source, (uint32_t)layout->page_bytes)};
    return add_elements(&l, nests);
}
