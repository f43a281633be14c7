/* Putting a model's tensors in order, or finding the cycle that prevents it. */
#include "scheduler/network.h"
#include "scheduler/schedule.h"

static const tt_tensor *input_on_cycle(const tt_tensor *tensor, const uint32_t *component) {
    for (uint32_t i = 0; i < tensor->input_count; i++)
        if (component[tensor->inputs[i]->id] == component[tensor->id])
            return tensor->inputs[i];
    return NULL;
}

/* Following inputs within a component must come round to a tensor that was met before. */
static tt_status cycle_error(tt_model *model, const tt_tensor *start, const uint32_t *component) {
    enum { MOST_NAMES = 32 };
    bool *met = NULL;
    TT_NEW(&model->arena, met, model->tensors.count);
    for (; !met[start->id]; start = input_on_cycle(start, component))
        met[start->id] = true;
    tt_text text = {0};
    tt_text_print(&text, "it depends on its own result: '%s'", start->name);
    const tt_tensor *next = start;
    uint32_t names = 0;
    do {
        next = input_on_cycle(next, component);
        if (++names < MOST_NAMES || next == start)
            tt_text_print(&text, "%s reads '%s'",
                          names > MOST_NAMES ? ", ..., which"
                          : names > 1        ? ", which"
                                             : "",
                          next->name);
    } while (next != start);
    return tt_item_blame(start->item, tt_text_error(&text, TT_INVALID));
}

/* Depth first from the outputs: one chain is finished before the next begins, which keeps few tensors alive. */
static tt_status order(tt_model *model) {
    const uint32_t root = (uint32_t)model->tensors.count;
    tt_network network = {root + 1};
    TT_EACH (tensor, model->tensors)
        for (uint32_t i = 0; i < (*tensor)->input_count; i++)
            TT_PUSH(&model->arena, network.edges, (tt_edge){(*tensor)->id, (*tensor)->inputs[i]->id});
    TT_EACH (output, model->outputs)
        TT_PUSH(&model->arena, network.edges, (tt_edge){root, (*output)->id});

    uint32_t *numbers = NULL;
    TT_NEW(&model->arena, numbers, network.vertex_count);
    TT_TRY(tt_network_components(&network, numbers));
    TT_EACH (tensor, model->tensors)
        if (input_on_cycle(*tensor, numbers))
            return cycle_error(model, *tensor, numbers);

    TT_TRY(tt_network_post_order(&network, root, numbers));
    for (uint32_t i = 0; i < network.vertex_count; i++)
        if (numbers[i] != root)
            TT_PUSH(&model->arena, model->order, model->tensors.items[numbers[i]]);
    return TT_OK;
}

tt_status tt_model_make(const tt_graph *graph, const tt_machine *machine, tt_model *model) {
    TT_TRY(tt_model_link(graph, model));
    TT_TRY(order(model));
    return tt_model_infer(model, (tt_mesh){machine->mesh_rows, machine->mesh_columns});
}
