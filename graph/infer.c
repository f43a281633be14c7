/* Working out each tensor's type, and reading what it pins. */
#include <inttypes.h>
#include <math.h>

#include "graph/mesh.h"

tt_status tt_wrap_dim(const char *key, int64_t value, uint32_t rank, uint32_t *dim) {
    if (value < -(int64_t)rank || value >= rank)
        return tt_error(TT_INVALID, "%s is %" PRId64 "; expected -%u to %u for a tensor of rank %u", key, value, rank,
                        rank - 1, rank);
    *dim = (uint32_t)(value < 0 ? value + rank : value);
    return TT_OK;
}

tt_status tt_read_dim(const tt_tensor *result, const char *key, uint32_t rank, uint32_t *dim) {
    return tt_wrap_dim(key, (int64_t)tt_item_number(result->item, key, 0), rank, dim);
}

tt_status tt_read_per_dim(const tt_tensor *result, const char *key, const int64_t **list) {
    const tt_value *value = tt_item_get(result->item, key);
    const tt_type *input = &result->inputs[0]->type;
    if (value && value->count != input->rank)
        return tt_error(TT_INVALID, "%s has %zu entries; expected %u, one for each dimension of %s", key, value->count,
                        input->rank, tt_shape_label(input).text);
    *list = value ? value->list : NULL;
    return TT_OK;
}

static tt_status read_type_keys(const tt_item *item, tt_type *type) {
    static const char *const tile_keys[] = {"tile", "transpose_tile", "pad_value"};
    type->dtype = (tt_dtype)tt_item_number(item, "dtype", type->dtype);
    if (!tt_is_tiled(type)) {
        for (size_t i = 0; i < TT_COUNT(tile_keys); i++) {
            const tt_value *value = tt_item_get(item, tile_keys[i]);
            if (value && (value->count || value->number != 0))
                return tt_error(TT_INVALID, "%s needs TILE layout, and this tensor is ROW_MAJOR", tile_keys[i]);
        }
        return TT_OK;
    }
    const tt_value *tile = tt_item_get(item, "tile");
    if (tile) {
        type->tile_height = (uint32_t)tile->list[0];
        type->tile_width = (uint32_t)tile->list[1];
    }
    type->transposed = tt_item_number(item, "transpose_tile", (double)type->transposed) != 0;
    return TT_OK;
}

static bool adds_up(const tt_op *op) {
    return op->collective && op->collective->sums;
}

static tt_status check_floats(const tt_tensor *tensor) {
    if (!tensor->op->maths && !adds_up(tensor->op))
        return TT_OK;
    for (uint32_t i = 0; i <= tensor->input_count; i++) {
        const bool own = i == tensor->input_count;
        const tt_dtype dtype =
            own ? (tt_dtype)tt_item_number(tensor->item, "dtype", TT_FLOAT32) : tensor->inputs[i]->type.dtype;
        if (!tt_is_float(dtype))
            return tt_error(TT_INVALID,
                            "'%s' is %s, which this op cannot compute with exactly; typecast it to float32 or bfloat16",
                            own ? tensor->name : tensor->inputs[i]->name, tt_dtype_name(dtype));
    }
    return TT_OK;
}

/* Once a value is inexact, each rounding after that may go the other way. */
static double tolerance_of(const tt_tensor *tensor) {
    static const double by_dtype[TT_DTYPES] = {
        [TT_FLOAT32] = 0.005, [TT_BFLOAT16] = 0.01, [TT_BFLOAT8_B] = 0.02, [TT_BFLOAT4_B] = 0.25};
    double tolerance = 0;
    for (uint32_t i = 0; i < tensor->input_count; i++)
        tolerance = fmax(tolerance, tensor->inputs[i]->tolerance);
    const bool inexact = tensor->op && (adds_up(tensor->op) || (tensor->op->maths && !tensor->op->maths->exact));
    return inexact || tolerance > 0 ? fmax(tolerance, by_dtype[tensor->type.dtype]) : 0;
}

static tt_status infer_type(tt_model *model, tt_tensor *tensor) {
    const tt_item *item = tensor->item;
    tt_type *type = &tensor->type;
    if (tensor->op) {
        *type = tensor->inputs[0]->type;
        TT_TRY(tt_infer_node_mesh(tensor));
        TT_TRY(check_floats(tensor));
        if (tensor->op->infer)
            TT_TRY(tensor->op->infer(tensor));
    } else {
        const tt_value *shape = tt_item_get(item, "shape");
        TT_TRY(tt_type_set_shape(type, shape->list, shape->count));
        TT_TRY(tt_infer_input_mesh(model, tensor));
        tt_type_set_layout(type, (tt_layout_kind)tt_item_number(item, "layout", TT_ROW_MAJOR_LAYOUT));
    }
    TT_TRY(read_type_keys(item, type));
    /* Padding is zero unless it is given, or the tiles are handed on as they are. */
    const tt_type *input = tensor->op && !tensor->op->map && !tensor->op->maths && !tensor->op->collective
                               ? &tensor->inputs[0]->type
                               : NULL;
    bool handed_on = input && input->dtype == type->dtype && tt_same_shape(input, type) && tt_same_tiles(input, type);
    type->pad_value = tt_item_number(item, "pad_value", handed_on ? input->pad_value : 0);
    return tt_type_check(type);
}

static tt_status infer(tt_model *model, tt_tensor *tensor) {
    TT_TRY(infer_type(model, tensor));
    tensor->tolerance = tolerance_of(tensor);
    tensor->chip = (uint32_t)tt_item_number(tensor->item, "chip", TT_NONE);
    const tt_value *workers = tt_item_get(tensor->item, "sub_core_grids");
    if (workers)
        TT_TRY(tt_cores_read(workers, TT_ROW_MAJOR, &model->arena, &tensor->workers));
    return tt_memory_config_read(tensor->item, &tensor->type, &model->arena, &tensor->memory);
}

tt_status tt_model_infer(tt_model *model, tt_mesh mesh) {
    const tt_value *shape = tt_item_get(&model->graph->settings, "mesh_shape");
    model->mesh = shape ? (tt_mesh){(uint32_t)shape->list[0], (uint32_t)shape->list[1]} : mesh;
    TT_NEW(&model->arena, model->input_compositions, model->graph->inputs.count);
    TT_NEW(&model->arena, model->output_compositions, model->outputs.count);
    TT_EACH (tensor, model->order)
        TT_TRY(tt_item_blame((*tensor)->item, infer(model, *tensor)));
    for (size_t i = 0; i < model->outputs.count; i++) {
        const tt_item *item = model->graph->outputs.items[i];
        TT_TRY(
            tt_item_blame(item, tt_infer_output_mesh(item, model->outputs.items[i], &model->output_compositions[i])));
    }
    return TT_OK;
}
