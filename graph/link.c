/* Looking up names. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/suggest.h"
#include "graph/model.h"

typedef struct linker {
    tt_model *model;
    tt_map names; /* to ids. The bare name of a node with numbered results stands for the first. */
} linker;

static bool is_numbered(const tt_tensor *tensor) {
    return tensor->op && tensor->op->numbered;
}

static tt_status declare(linker *l, const char *name, const tt_tensor *tensor) {
    uint32_t id = tensor->id;
    TT_TRY(tt_map_intern(&l->names, &l->model->arena, name, strlen(name), &id));
    if (id == tensor->id)
        return TT_OK;
    const char *place = l->model->tensors.items[id]->item->place;
    return tt_item_blame(tensor->item, tt_error(TT_INVALID, "the name '%s' is taken%s%s; each tensor needs its own",
                                                name, place ? " by " : "", place ? place : ""));
}

static tt_status add_tensor(linker *l, const tt_item *item, uint32_t number, tt_tensor **added) {
    tt_model *model = l->model;
    tt_tensor *tensor = NULL;
    TT_NEW(&model->arena, tensor, 1);
    *tensor = (tt_tensor){.id = (uint32_t)model->tensors.count,
                          .name = item->name,
                          .item = item,
                          .op = item->op,
                          .number = number,
                          .input_count = (uint32_t)item->input_count};
    TT_NEW(&model->arena, tensor->inputs, item->input_count);
    TT_NEW(&model->arena, tensor->offsets, item->input_count + 1);
    TT_PUSH(&model->arena, model->tensors, tensor);
    *added = tensor;
    if (is_numbered(tensor)) {
        tt_text name = {0};
        tt_text_print(&name, "%s.%u", item->name, number);
        TT_TRY(tt_text_keep(&name, &model->arena, &tensor->name));
    }
    return declare(l, tensor->name, tensor);
}

static tt_status add_item(linker *l, const tt_item *item) {
    tt_tensor *tensor = NULL;
    TT_TRY(tt_item_check_complete(item));
    TT_TRY(add_tensor(l, item, 0, &tensor));
    return is_numbered(tensor) ? declare(l, item->name, tensor) : TT_OK;
}

/* The node that `name` would be a numbered result of, or NULL. */
static const tt_item *numbered_node(const linker *l, const char *name, uint32_t *number) {
    const char *dot = strrchr(name, '.');
    if (!dot || dot[1] < '1' || dot[1] > '9')
        return NULL;
    char *end = NULL;
    unsigned long long value = strtoull(dot + 1, &end, 10);
    uint32_t id = tt_map_find(&l->names, name, (size_t)(dot - name));
    if (*end || value > UINT32_MAX || id == TT_NONE)
        return NULL;
    const tt_tensor *tensor = l->model->tensors.items[id];
    *number = (uint32_t)value;
    return is_numbered(tensor) && strlen(tensor->item->name) == (size_t)(dot - name) ? tensor->item : NULL;
}

static tt_status unknown_tensor(tt_model *model, const char *name) {
    const char **known = NULL;
    TT_NEW(&model->arena, known, model->tensors.count);
    for (size_t i = 0; i < model->tensors.count; i++)
        known[i] = model->tensors.items[i]->name;
    return tt_unknown_word("tensor", name, known, model->tensors.count);
}

/* Results after a node's first are added when they are asked for: how many there are depends on shapes. */
static tt_status find(linker *l, const char *name, tt_tensor **found) {
    uint32_t id = tt_map_find(&l->names, name, strlen(name)), number = 0;
    const tt_item *node = numbered_node(l, name, &number);
    if (id == TT_NONE)
        return node ? add_tensor(l, node, number, found) : unknown_tensor(l->model, name);
    *found = l->model->tensors.items[id];
    if (node && node != (*found)->item)
        return tt_error(TT_INVALID, "'%s' could be the tensor of that name or a result of '%s'; rename one", name,
                        node->name);
    if (strcmp((*found)->name, name) != 0)
        return tt_error(TT_INVALID, "'%s' has several results; name one, such as '%s'", name, (*found)->name);
    return TT_OK;
}

static bool sends(const tt_tensor *tensor) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): unknown_tensor always fails. */
    return tensor->op && tensor->op->sends;
}

static tt_status find_for(linker *l, const tt_item *user, const char *name, tt_tensor **found) {
    tt_status status = find(l, name, found);
    if (status)
        return tt_item_blame(user, status);
    bool receives = user->op && user->op->receives;
    if (receives == sends(*found))
        return TT_OK;
    return tt_item_blame(user, tt_error(TT_INVALID, "'%s' is %s", name,
                                        receives ? "not a send, and only a send can be received"
                                                 : "a send, whose result only a recv can take"));
}

static tt_status check_sends_are_received(tt_model *model) {
    bool *used = NULL;
    TT_NEW(&model->arena, used, model->tensors.count);
    TT_EACH (tensor, model->tensors)
        for (uint32_t i = 0; i < (*tensor)->input_count; i++)
            used[(*tensor)->inputs[i]->id] = true;
    TT_EACH (tensor, model->tensors)
        if (sends(*tensor) && !used[(*tensor)->id])
            return tt_item_blame((*tensor)->item, tt_error(TT_INVALID, "nothing receives it; add a recv"));
    return TT_OK;
}

static tt_status link_outputs(linker *l) {
    tt_model *model = l->model;
    tt_map listed = {0};
    if (!model->graph->outputs.count)
        return tt_item_blame(&model->graph->settings, tt_error(TT_INVALID, "no outputs; name at least one tensor"));
    TT_EACH (output, model->graph->outputs) {
        tt_tensor *tensor = NULL;
        uint32_t index = (uint32_t)model->outputs.count;
        TT_TRY(model->graph->unfinished ? find(l, (*output)->name, &tensor)
                                        : find_for(l, *output, (*output)->name, &tensor));
        TT_TRY(tt_map_intern(&listed, &model->arena, &tensor->id, sizeof tensor->id, &index));
        if (index != model->outputs.count)
            return tt_item_blame(*output, tt_error(TT_INVALID, "it is listed twice; list each output once"));
        TT_PUSH(&model->arena, model->outputs, tensor);
    }
    return TT_OK;
}

tt_status tt_model_link(const tt_graph *graph, tt_model *model) {
    *model = (tt_model){.graph = graph};
    linker l = {model};
    TT_EACH (item, graph->inputs)
        TT_TRY(add_item(&l, *item));
    TT_EACH (item, graph->nodes)
        TT_TRY(add_item(&l, *item));
    size_t linked = 0;
    for (int round = 0; round < 2; round++) { /* The outputs may ask for more results. */
        for (; linked < model->tensors.count; linked++) {
            tt_tensor *tensor = model->tensors.items[linked];
            for (uint32_t i = 0; i < tensor->input_count; i++)
                TT_TRY(find_for(&l, tensor->item, tensor->item->inputs[i], &tensor->inputs[i]));
        }
        if (!round)
            TT_TRY(link_outputs(&l));
    }
    return graph->unfinished ? TT_OK : check_sends_are_received(model);
}
