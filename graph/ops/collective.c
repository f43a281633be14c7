#include "graph/mesh.h"
#include "graph/ops/ops.h"

const char *const tt_topology_choices[] = {"Linear", "Ring", "Mesh", "Torus", NULL};

tt_status tt_collective_infer(tt_tensor *result, const char *join_key, const char *split_key) {
    tt_arguments *arguments = &result->arguments;
    if (!result->mesh.rows)
        return tt_error(TT_INVALID,
                        "'%s' is on a single chip; expected a mesh tensor, which starts at an input with a mesh_mapper",
                        result->inputs[0]->name);
    arguments->axis = (uint32_t)tt_item_number(result->item, "cluster_axis", TT_NONE);
    const uint32_t rank = result->type.rank, count = tt_group_of(result, 0).count;
    int64_t shape[TT_MAX_RANK];
    for (uint32_t d = 0; d < rank; d++)
        shape[d] = result->type.shape[d];
    if (join_key) {
        TT_TRY(tt_read_dim(result, join_key, rank, &arguments->dim));
        shape[arguments->dim] *= count;
        TT_TRY(tt_type_set_shape(&result->type, shape, rank));
    }
    if (split_key) {
        TT_TRY(tt_read_dim(result, split_key, rank, &arguments->split_dim));
        if (shape[arguments->split_dim] % count)
            return tt_error(TT_INVALID, "dimension %u of %s does not split evenly over %u chips", arguments->split_dim,
                            tt_shape_label(&result->type).text, count);
        result->type.shape[arguments->split_dim] /= count;
    }
    return TT_OK;
}
