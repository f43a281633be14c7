#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "graph/op.h"
#include "graph/spelling.h"

static const char *const kind_names[] = {
    [TT_INPUT_ITEM] = "input", [TT_NODE_ITEM] = "node", [TT_OUTPUT_ITEM] = "output"};

tt_status tt_graph_create(tt_graph **graph) {
    tt_graph *made = calloc(1, sizeof *made);
    if (!made)
        return tt_no_memory();
    made->settings = (tt_item){.graph = made, .kind = TT_SETTINGS_ITEM};
    *graph = made;
    return TT_OK;
}

void tt_graph_free(tt_graph *graph) {
    if (graph)
        tt_arena_release(&graph->arena);
    free(graph);
}

tt_item *tt_graph_settings(tt_graph *graph) {
    return &graph->settings;
}

static tt_status keep_name(tt_graph *graph, const char *name, const char **kept) {
    TT_TRY(tt_check_name(name));
    *kept = tt_arena_string(&graph->arena, name);
    return *kept ? TT_OK : tt_no_memory();
}

static tt_status keep_inputs(tt_item *node, const char *const *inputs, size_t count) {
    uint32_t wanted = node->op->input_count;
    if (wanted == TT_ANY_NUMBER && (!count || count > TT_MOST_ITEMS))
        return tt_error(TT_INVALID, "inputs: found %zu names; expected 1 to %d", count, TT_MOST_ITEMS);
    if (wanted != TT_ANY_NUMBER && count != wanted && count + node->op->last_optional != wanted)
        return tt_error(TT_INVALID, "inputs: found %zu name%s; expected %s", count, count == 1 ? "" : "s",
                        tt_op_inputs_label(node->op).text);
    TT_NEW(&node->graph->arena, node->inputs, count);
    node->input_count = count;
    for (size_t i = 0; i < count; i++)
        TT_TRY(tt_status_wrap(keep_name(node->graph, inputs ? inputs[i] : NULL, &node->inputs[i]), "inputs[%zu]", i));
    return TT_OK;
}

static tt_status enlist(tt_item *item, const tt_heading *heading) {
    tt_graph *graph = item->graph;
    TT_TRY(keep_name(graph, heading->name, &item->name));
    if (item->kind == TT_NODE_ITEM) {
        if (!heading->op)
            return tt_error(TT_INVALID, "the key 'op' is missing; expected an op's name, such as concat");
        TT_TRY(tt_op_find(heading->op, &item->op, &item->op_name));
        TT_TRY(keep_inputs(item, heading->inputs, heading->input_count));
    }
    tt_items *list = &graph->nodes;
    if (item->kind != TT_NODE_ITEM)
        list = item->kind == TT_INPUT_ITEM ? &graph->inputs : &graph->outputs;
    if (list->count == TT_MOST_ITEMS)
        return tt_error(TT_INVALID, "too many %ss; the limit is %d", kind_names[item->kind], TT_MOST_ITEMS);
    TT_PUSH(&graph->arena, *list, item);
    return TT_OK;
}

tt_status tt_graph_add(tt_graph *graph, const tt_heading *heading, tt_item **item) {
    tt_item *made = NULL;
    TT_NEW(&graph->arena, made, 1);
    *made = (tt_item){.graph = graph, .kind = heading->kind};
    if (heading->place) {
        made->place = tt_arena_string(&graph->arena, heading->place);
        if (!made->place)
            return tt_no_memory();
    }
    TT_TRY(tt_item_blame(made, enlist(made, heading)));
    if (item)
        *item = made;
    return TT_OK;
}

tt_status tt_graph_add_input(tt_graph *graph, const char *name, tt_item **item) {
    return tt_graph_add(graph, &(tt_heading){.kind = TT_INPUT_ITEM, .name = name}, item);
}

tt_status tt_graph_add_node(tt_graph *graph, const char *name, const char *op, const char *const *inputs,
                            size_t input_count, tt_item **item) {
    tt_heading heading = {.kind = TT_NODE_ITEM, .name = name, .op = op, .inputs = inputs, .input_count = input_count};
    return tt_graph_add(graph, &heading, item);
}

tt_status tt_graph_add_output(tt_graph *graph, const char *name, tt_item **item) {
    return tt_graph_add(graph, &(tt_heading){.kind = TT_OUTPUT_ITEM, .name = name}, item);
}

tt_keys tt_item_keys(const tt_item *item) {
    static const tt_key *const common[] = {[TT_SETTINGS_ITEM] = tt_settings_keys,
                                           [TT_INPUT_ITEM] = tt_input_keys,
                                           [TT_NODE_ITEM] = tt_node_keys,
                                           [TT_OUTPUT_ITEM] = tt_output_keys};
    return (tt_keys){item->op ? item->op->keys : NULL, common[item->kind]};
}

const tt_value *tt_item_value(const tt_item *item, const tt_key *key) {
    const tt_value *found = NULL;
    for (const tt_key *member = key->members; member && member->name && !found; member++)
        found = tt_item_value(item, member);
    TT_EACH (value, item->values)
        if (value->key == key)
            return value;
    return found;
}

const tt_value *tt_item_get(const tt_item *item, const char *path) {
    TT_EACH (value, item->values)
        if (!strcmp(value->path, path))
            return value;
    return NULL;
}

double tt_item_number(const tt_item *item, const char *path, double otherwise) {
    const tt_value *value = tt_item_get(item, path);
    return value ? value->number : otherwise;
}

tt_status tt_graph_blame(const tt_graph *graph, const char *place, tt_status status) {
    if (place)
        status = tt_status_wrap(status, "%s", place);
    return graph->origin ? tt_status_wrap(status, "%s", graph->origin) : status;
}

tt_status tt_item_blame_at(const tt_item *item, const char *place, tt_status status) {
    if (item->op)
        status = tt_status_wrap(status, "node '%s' (%s)", item->name, item->op_name);
    else if (item->name)
        status = tt_status_wrap(status, "%s '%s'", kind_names[item->kind], item->name);
    return tt_graph_blame(item->graph, place, status);
}

tt_status tt_item_blame(const tt_item *item, tt_status status) {
    return tt_item_blame_at(item, item->place, status);
}

static tt_status check_required(const tt_item *item, tt_keys keys) {
    for (const tt_key *key = tt_keys_next(&keys); key; key = tt_keys_next(&keys)) {
        if (key->required && !tt_item_value(item, key)) {
            tt_text text = {0};
            tt_text_print(&text, "the key '%s' is missing; expected ", key->name);
            tt_key_describe(key, &text);
            return tt_text_error(&text, TT_INVALID);
        }
        if (key->members && tt_item_value(item, key))
            TT_TRY(tt_status_wrap(check_required(item, tt_key_members(key)), "%s", key->name));
    }
    return TT_OK;
}

tt_status tt_item_check_complete(const tt_item *item) {
    return tt_item_blame(item, check_required(item, tt_item_keys(item)));
}
