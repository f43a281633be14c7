#include <string.h>

#include "base/words.h"
#include "frontends/json.h"
#include "frontends/json_tree.h"
#include "graph/field.h"

typedef struct reader {
    tt_graph *graph;
    tt_json_tree tree;
    tt_label path; /* of the item being read, such as "nodes[4]"; empty at the top */
    tt_arena scratch;
    TT_VECTOR(int64_t) list;
    TT_VECTOR(const char *) inputs;
} reader;

static tt_label place_of(reader *r, const cJSON *json) {
    return tt_label_of("%s%s%s", tt_json_tree_place(&r->tree, json).text, *r->path.text ? ", " : "", r->path.text);
}

/* Blames the item, at the place of one of its values. */
static tt_status blame(reader *r, const tt_item *item, const cJSON *json, tt_status status) {
    return status ? tt_item_blame_at(item, place_of(r, json).text, status) : TT_OK;
}

static tt_label json_label(const cJSON *json) {
    if (cJSON_IsString(json))
        return tt_quoted(json->valuestring, strlen(json->valuestring));
    if (cJSON_IsNumber(json))
        return tt_number_label(json->valuedouble);
    if (cJSON_IsArray(json))
        return tt_label_of("a list of %d", cJSON_GetArraySize(json));
    if (cJSON_IsBool(json))
        return tt_label_of(cJSON_IsTrue(json) ? "true" : "false");
    return tt_label_of(cJSON_IsObject(json) ? "an object" : "null");
}

static tt_status expect(bool met, const cJSON *json, const char *expected) {
    if (met)
        return TT_OK;
    tt_status status = tt_error(TT_INVALID, "found %s; expected %s", json_label(json).text, expected);
    return json->string ? tt_status_wrap(status, "%s", json->string) : status;
}

static tt_status read_integers(reader *r, const tt_key *key, const cJSON *array) {
    for (const cJSON *element = array->child; element; element = element->next) {
        TT_PUSH(&r->scratch, r->list, TT_NULL);
        if (key->nulls && cJSON_IsNull(element))
            continue;
        if (!cJSON_IsNumber(element))
            return tt_value_mismatch(key, tt_label_of("%s in the list", json_label(element).text).text);
        TT_TRY(tt_value_integer(key, element->valuedouble, &r->list.items[r->list.count - 1]));
    }
    return TT_OK;
}

static tt_status read_list(reader *r, const tt_key *key, const cJSON *array) {
    r->list.count = 0;
    if (key->kind != TT_KEY_LIST && key->kind != TT_KEY_IGNORED)
        return tt_value_mismatch(key, json_label(array).text);
    if (!key->group || !cJSON_IsArray(array->child))
        return read_integers(r, key, array);
    for (const cJSON *group = array->child; group; group = group->next) {
        if (!cJSON_IsArray(group) || cJSON_GetArraySize(group) != (int)key->group)
            return tt_value_mismatch(key, tt_label_of("%s in the list", json_label(group).text).text);
        TT_TRY(read_integers(r, key, group));
    }
    return TT_OK;
}

static tt_status read_plain(reader *r, const tt_field *field, const cJSON *json) {
    tt_given given = {.kind = TT_GIVEN_NUMBER, .number = json->valuedouble};
    if (cJSON_IsNull(json)) /* Python's None: left out */
        return TT_OK;
    if (cJSON_IsObject(json))
        return tt_status_wrap(tt_value_mismatch(field->key, "an object"), "%s", field->path.text);
    if (cJSON_IsString(json))
        given = (tt_given){.kind = TT_GIVEN_TEXT, .text = json->valuestring};
    if (cJSON_IsBool(json))
        given = (tt_given){.kind = TT_GIVEN_TRUTH, .number = cJSON_IsTrue(json)};
    if (cJSON_IsArray(json)) {
        TT_TRY(tt_status_wrap(read_list(r, field->key, json), "%s", field->path.text));
        given = (tt_given){.kind = TT_GIVEN_LIST, .list = r->list.items, .count = r->list.count};
    }
    return tt_field_set(field, &given);
}

static bool is_structure(const tt_item *item, const char *key) {
    for (const char *const *word = tt_structure_words[item->kind]; *word; word++)
        if (!strcmp(*word, key))
            return true;
    return item->kind == TT_SETTINGS_ITEM && !strcmp(key, "$schema");
}

static tt_status read_members(reader *r, const tt_field *parent, const cJSON *object) {
    for (const cJSON *json = object->child; json; json = json->next) {
        /* The members before this one are known keys, so this search is short. */
        if (cJSON_GetObjectItemCaseSensitive(object, json->string) != json)
            return blame(r, parent->item, json,
                         tt_error(TT_INVALID, "the key '%s' is given twice; expected it once", json->string));
        if (!parent->key && is_structure(parent->item, json->string))
            continue;
        tt_field field = {0};
        TT_TRY(blame(r, parent->item, json, tt_field_find_unset(parent, json->string, &field)));
        if (cJSON_IsObject(json) && field.key->members)
            TT_TRY(read_members(r, &field, json));
        else
            TT_TRY(blame(r, parent->item, json, read_plain(r, &field, json)));
    }
    return TT_OK;
}

static tt_status read_string(const cJSON *object, const char *key, const char **string) {
    const cJSON *json = cJSON_GetObjectItemCaseSensitive(object, key);
    *string = cJSON_GetStringValue(json);
    return expect(!json || *string, json, "a string");
}

static tt_status read_node_heading(reader *r, const cJSON *object, tt_heading *heading) {
    TT_TRY(read_string(object, "op", &heading->op));
    const cJSON *inputs = cJSON_GetObjectItemCaseSensitive(object, "inputs");
    if (!inputs)
        return tt_error(TT_INVALID, "the key 'inputs' is missing; expected a list of names");
    TT_TRY(expect(cJSON_IsArray(inputs), inputs, "a list of names"));
    r->inputs.count = 0;
    for (const cJSON *input = inputs->child; input; input = input->next) {
        TT_TRY(tt_status_wrap(expect(cJSON_IsString(input), input, "a name in quotes"), "inputs"));
        TT_PUSH(&r->scratch, r->inputs, input->valuestring);
    }
    heading->inputs = r->inputs.items;
    heading->input_count = r->inputs.count;
    return TT_OK;
}

static tt_status read_heading(reader *r, const cJSON *json, tt_heading *heading) {
    bool output = heading->kind == TT_OUTPUT_ITEM;
    if (output && cJSON_IsString(json)) {
        heading->name = json->valuestring;
        return TT_OK;
    }
    TT_TRY(expect(cJSON_IsObject(json), json, output ? "a name in quotes" : "an object with a name"));
    TT_TRY(read_string(json, "name", &heading->name));
    if (heading->kind != TT_NODE_ITEM || !heading->name)
        return TT_OK;
    tt_status status = read_node_heading(r, json, heading);
    return status ? tt_status_wrap(status, "node %s", tt_quoted(heading->name, strlen(heading->name)).text) : TT_OK;
}

static tt_status read_items(reader *r, const char *key, tt_item_kind kind) {
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(r->tree.root, key);
    if (!list)
        return TT_OK;
    r->path.text[0] = 0;
    TT_TRY(blame(r, &r->graph->settings, list, expect(cJSON_IsArray(list), list, "a list")));
    size_t index = 0;
    for (const cJSON *json = list->child; json; json = json->next) {
        r->path = tt_label_of("%s[%zu]", key, index++);
        tt_label place = place_of(r, json);
        tt_heading heading = {.kind = kind, .place = place.text};
        tt_field field = {0};
        TT_TRY(tt_graph_blame(r->graph, place.text, read_heading(r, json, &heading)));
        TT_TRY(tt_graph_add(r->graph, &heading, &field.item));
        TT_TRY(read_members(r, &field, json));
        TT_TRY(tt_item_check_complete(field.item));
    }
    return TT_OK;
}

static tt_status read_graph(reader *r) {
    const cJSON *root = r->tree.root;
    tt_field settings = {.item = &r->graph->settings};
    TT_TRY(
        blame(r, settings.item, root, expect(cJSON_IsObject(root), root, "an object with inputs, nodes and outputs")));
    TT_TRY(read_members(r, &settings, root));
    TT_TRY(read_items(r, "inputs", TT_INPUT_ITEM));
    TT_TRY(read_items(r, "nodes", TT_NODE_ITEM));
    return read_items(r, "outputs", TT_OUTPUT_ITEM);
}

tt_status tt_json_read(const char *text, size_t size, tt_graph *graph) {
    reader r = {.graph = graph};
    TT_TRY(tt_graph_blame(graph, NULL, tt_json_tree_parse(text, size, &r.tree)));
    tt_status status = read_graph(&r);
    cJSON_Delete(r.tree.root);
    tt_arena_release(&r.scratch);
    return status;
}
