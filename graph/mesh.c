#include "graph/mesh.h"

#include <inttypes.h>
#include <string.h>

static tt_status read_chips(tt_tensor *tensor) {
    const tt_value *chips = tt_item_get(tensor->item, "chips");
    if (chips) {
        for (size_t i = 0; i < chips->count; i++)
            for (size_t earlier = 0; earlier < i; earlier++)
                if (chips->list[i] == chips->list[earlier])
                    return tt_error(TT_INVALID, "chips has chip %" PRId64 " twice; expected each once", chips->list[i]);
        tensor->mesh = (tt_mesh){1, (uint32_t)chips->count, chips->list};
    }
    if (tensor->mesh.rows && tt_item_get(tensor->item, "chip"))
        return tt_error(TT_INVALID,
                        "chip pins one chip, but this is a mesh tensor of %u pieces; a recv with chips moves one",
                        tt_piece_count(tensor->mesh));
    return TT_OK;
}

static tt_status read_dims(const tt_value *value, uint32_t rank, uint32_t *dims) {
    for (int axis = 0; axis < 2; axis++) {
        dims[axis] = TT_NONE;
        if (value && value->list[axis] != TT_NULL)
            TT_TRY(tt_wrap_dim(value->path, value->list[axis], rank, &dims[axis]));
    }
    return TT_OK;
}

tt_status tt_infer_input_mesh(tt_model *model, tt_tensor *input) {
    const tt_value *dims = tt_item_get(input->item, "mesh_mapper.dims");
    tt_composition *composition = &model->input_compositions[input->id];
    composition->whole = input->type;
    TT_TRY(read_dims(dims, input->type.rank, composition->dims));
    if (!dims)
        return tt_item_get(input->item, "chips")
                   ? tt_error(TT_INVALID, "chips needs a mesh_mapper, which says what each of them gets")
                   : TT_OK;
    input->mesh = model->mesh;
    TT_TRY(read_chips(input));
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t dim = composition->dims[axis], parts = axis ? input->mesh.columns : input->mesh.rows;
        if (dim == TT_NONE)
            continue;
        if (input->type.shape[dim] % parts)
            return tt_error(TT_INVALID, "dimension %u of %s does not split evenly over the mesh's %u %s", dim,
                            tt_shape_label(&input->type).text, parts, axis ? "columns" : "rows");
        input->type.shape[dim] /= parts;
    }
    return TT_OK;
}

/* A tensor on a single chip goes with every piece. */
tt_status tt_infer_node_mesh(tt_tensor *result) {
    const tt_tensor *first = NULL;
    for (uint32_t i = 0; i < result->input_count; i++) {
        const tt_tensor *input = result->inputs[i];
        if (!first && input->mesh.rows)
            first = input;
        if (input->mesh.rows && tt_piece_count(input->mesh) != tt_piece_count(first->mesh))
            return tt_error(TT_INVALID, "'%s' has %u pieces and '%s' has %u; expected as many of each", first->name,
                            tt_piece_count(first->mesh), input->name, tt_piece_count(input->mesh));
    }
    if (first)
        result->mesh = first->mesh;
    TT_TRY(read_chips(result));
    if (first && tt_piece_count(result->mesh) != tt_piece_count(first->mesh))
        return tt_error(TT_INVALID, "chips names %u, but %u pieces are sent; each goes to its twin",
                        tt_piece_count(result->mesh), tt_piece_count(first->mesh));
    return TT_OK;
}

tt_status tt_infer_output_mesh(const tt_item *item, const tt_tensor *tensor, tt_composition *composition) {
    const tt_value *dims = tt_item_get(item, "mesh_composer.dims");
    const tt_type *type = &tensor->type;
    *composition = (tt_composition){*type, tensor->mesh.rows && !dims};
    TT_TRY(read_dims(dims, type->rank, composition->dims));
    if (dims && !tensor->mesh.rows)
        return tt_error(TT_INVALID, "it has a mesh_composer, but is on a single chip");
    if (composition->stacked && type->rank == TT_MAX_RANK)
        return tt_error(TT_INVALID, "its stacked pieces would have rank %d; give it a mesh_composer", TT_MAX_RANK + 1);
    int64_t shape[TT_MAX_RANK + 1] = {tt_piece_count(tensor->mesh)};
    for (uint32_t d = 0; d < type->rank; d++)
        shape[d + composition->stacked] = (int64_t)type->shape[d] *
                                          (d == composition->dims[0] ? tensor->mesh.rows : 1) *
                                          (d == composition->dims[1] ? tensor->mesh.columns : 1);
    return tt_type_set_shape(&composition->whole, shape, type->rank + composition->stacked);
}

tt_window tt_window_of(const tt_composition *composition, const tt_tensor *tensor, uint32_t piece) {
    tt_window window = {0};
    memcpy(window.shape, tensor->type.shape, sizeof window.shape);
    const uint32_t columns = (uint32_t)tt_max(tensor->mesh.columns, 1);
    for (int axis = 1; axis >= 0 && tensor->mesh.rows; axis--) {
        const uint32_t dim = composition->stacked ? 0 : composition->dims[axis];
        const uint32_t place = axis ? piece % columns : piece / columns;
        if (dim == TT_NONE) {
            window.copy |= place > 0;
        } else {
            window.start[dim] += place * window.shape[dim];
            window.shape[dim] *= axis ? columns : tensor->mesh.rows;
        }
    }
    return window;
}

tt_group tt_group_of(const tt_tensor *collective, uint32_t piece) {
    const uint32_t columns = collective->mesh.columns;
    if (collective->arguments.axis == 0)
        return (tt_group){piece % columns, columns, collective->mesh.rows, piece / columns};
    if (collective->arguments.axis == 1)
        return (tt_group){piece - piece % columns, 1, columns, piece % columns};
    return (tt_group){0, 1, tt_piece_count(collective->mesh), piece};
}
