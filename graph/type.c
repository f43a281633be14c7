#include "graph/type.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

uint32_t tt_matrix_count(const tt_type *type) {
    uint32_t count = 1;
    for (uint32_t d = 0; d + 2 < type->rank; d++)
        count *= type->shape[d];
    return count;
}

uint32_t tt_element_count(const tt_type *type) {
    return tt_matrix_count(type) * tt_height(type) * tt_width(type);
}

uint64_t tt_padded_bytes(const tt_type *type) {
    uint64_t elements = (uint64_t)tt_matrix_count(type) * tt_padded_height(type) * tt_padded_width(type);
    uint32_t page = tt_is_tiled(type) ? type->tile_height * type->tile_width : 1;
    return elements / page * tt_tile_bytes(type->dtype, page);
}

bool tt_same_shape(const tt_type *a, const tt_type *b) {
    return a->rank == b->rank && !memcmp(a->shape, b->shape, sizeof a->shape);
}

void tt_type_set_layout(tt_type *type, tt_layout_kind layout) {
    if (layout == TT_TILE_LAYOUT) {
        if (!tt_is_tiled(type))
            type->tile_height = type->tile_width = TT_TILE;
        return;
    }
    type->tile_height = type->tile_width = 0;
    type->transposed = false;
    type->pad_value = 0;
    if (tt_is_block_float(type->dtype))
        type->dtype = TT_BFLOAT16;
}

static tt_label sizes_label(const int64_t *sizes, size_t count) {
    tt_label label = {"["};
    for (size_t i = 0; i < count; i++)
        label = tt_label_of("%s%s%" PRId64, label.text, i ? ", " : "", sizes[i]);
    return tt_label_of("%s]", label.text);
}

static tt_status too_large(tt_label shape, const char *how) {
    return tt_error(TT_INVALID, "shape %s%s has more than %" PRIu32 " elements, the most that a tensor may have",
                    shape.text, how, TT_MOST_ELEMENTS);
}

tt_status tt_type_set_shape(tt_type *type, const int64_t *shape, size_t rank) {
    if (rank < 1 || rank > TT_MAX_RANK)
        return tt_error(TT_INVALID, "a shape of rank %zu; expected rank 1 to %d", rank, TT_MAX_RANK);
    uint32_t count = 1;
    for (size_t d = 0; d < rank; d++) {
        if (shape[d] < 1)
            return tt_error(TT_INVALID, "shape %s is empty; each size must be at least 1",
                            sizes_label(shape, rank).text);
        if (__builtin_mul_overflow(count, shape[d], &count))
            return too_large(sizes_label(shape, rank), "");
    }
    type->rank = (uint32_t)rank;
    for (size_t d = 0; d < TT_MAX_RANK; d++)
        type->shape[d] = d < rank ? (uint32_t)shape[d] : 0;
    return TT_OK;
}

tt_status tt_check_constant(const char *key, double value, tt_dtype dtype) {
    if (tt_is_float(dtype))
        return TT_OK;
    int64_t least = dtype == TT_INT32 ? INT32_MIN : 0, most = least + ((int64_t)1 << 8 * tt_element_bytes(dtype)) - 1;
    if (value >= (double)least && value <= (double)most && value == trunc(value))
        return TT_OK;
    return tt_error(TT_INVALID, "%s does not fit %s; expected a whole number from %" PRId64 " to %" PRId64, key,
                    tt_dtype_name(dtype), least, most);
}

tt_status tt_type_check(const tt_type *type) {
    if (!tt_is_tiled(type)) {
        if (tt_is_block_float(type->dtype))
            return tt_error(TT_INVALID, "%s exists only in TILE layout, and this tensor is ROW_MAJOR",
                            tt_dtype_name(type->dtype));
        return TT_OK;
    }
    if (!tt_is_tile(type->tile_height, type->tile_width, false))
        return tt_error(TT_INVALID, "tile [%u, %u]; expected a height of 1, 2, 4, 8, 16 or 32 and a width of 16 or 32",
                        type->tile_height, type->tile_width);
    if (!tt_is_tile(type->tile_height, type->tile_width, type->transposed))
        return tt_error(TT_INVALID, "transpose_tile with a tile height of %u; expected 16 or 32", type->tile_height);
    uint32_t count = tt_matrix_count(type);
    if (__builtin_mul_overflow(count, tt_round_up(tt_height(type), type->tile_height), &count) ||
        __builtin_mul_overflow(count, tt_round_up(tt_width(type), type->tile_width), &count))
        return too_large(tt_shape_label(type), ", padded to whole tiles,");
    return tt_check_constant("pad_value", type->pad_value, type->dtype);
}

tt_label tt_list_label(const uint32_t *values, uint32_t count) {
    int64_t wide[TT_MAX_RANK];
    for (uint32_t i = 0; i < count; i++)
        wide[i] = values[i];
    return sizes_label(wide, count);
}

tt_label tt_shape_label(const tt_type *type) {
    return tt_list_label(type->shape, type->rank);
}

tt_label tt_type_label(const tt_type *type) {
    tt_label label = tt_label_of("%s %s %s", tt_dtype_name(type->dtype), tt_shape_label(type).text,
                                 tt_layout_choices[tt_is_tiled(type)]);
    if (tt_is_tiled(type) && (type->tile_height != TT_TILE || type->tile_width != TT_TILE || type->transposed))
        return tt_label_of("%s %ux%u%s", label.text, type->tile_height, type->tile_width,
                           type->transposed ? " transposed" : "");
    return label;
}
