/* An object is an element, and any other key an attribute. */
#include "frontends/writing.h"
#include "frontends/xml.h"

enum { MOST_LISTED_INPUTS = 1000 };

static void write_attribute(tt_text *text, const char *name, const char *value) {
    tt_text_print(text, " %s=", name);
    tt_put_xml_string(text, value);
}

/* Returns whether any of the keys is an object that is set. */
static bool write_attributes(tt_text *text, const tt_item *item, tt_keys keys) {
    bool objects = false;
    for (const tt_key *key = tt_keys_next(&keys); key; key = tt_keys_next(&keys)) {
        const tt_value *value = tt_item_value(item, key);
        if (value && key->members) {
            objects = true;
        } else if (value && value->text) {
            write_attribute(text, key->name, value->text);
        } else if (value) {
            tt_text_print(text, " %s=\"", key->name);
            tt_put_value(text, value);
            tt_put(text, "\"");
        }
    }
    return objects;
}

static void write_objects(tt_text *text, const tt_item *item, tt_keys keys, int indent) {
    for (const tt_key *key = tt_keys_next(&keys); key; key = tt_keys_next(&keys)) {
        if (!key->members || !tt_item_value(item, key))
            continue;
        tt_text_print(text, "%*s<%s", indent, "", key->name);
        if (write_attributes(text, item, tt_key_members(key))) {
            tt_put(text, ">\n");
            write_objects(text, item, tt_key_members(key), indent + 2);
            tt_text_print(text, "%*s</%s>\n", indent, "", key->name);
        } else {
            tt_put(text, "/>\n");
        }
    }
}

/* Writes the attribute and returns true, unless the inputs need an element each. */
static bool list_inputs(tt_text *text, const tt_item *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (i == MOST_LISTED_INPUTS || strchr(node->inputs[i], ' '))
            return false;
    tt_text names = {0};
    for (size_t i = 0; i < node->input_count; i++)
        tt_text_print(&names, "%s%s", i ? " " : "", node->inputs[i]);
    text->failed |= names.failed;
    if (names.data)
        write_attribute(text, "inputs", names.data);
    tt_text_free(&names);
    return true;
}

static void write_item(tt_text *text, const char *element, const tt_item *item) {
    tt_text_print(text, "  <%s", element);
    write_attribute(text, "name", item->name);
    if (item->op)
        write_attribute(text, "op", item->op_name);
    bool listed = list_inputs(text, item);
    if (!write_attributes(text, item, tt_item_keys(item)) && listed) {
        tt_put(text, "/>\n");
        return;
    }
    tt_put(text, ">\n");
    for (size_t i = 0; i < item->input_count && !listed; i++) {
        tt_put(text, "    <input");
        write_attribute(text, "name", item->inputs[i]);
        tt_put(text, "/>\n");
    }
    write_objects(text, item, tt_item_keys(item), 4);
    tt_text_print(text, "  </%s>\n", element);
}

tt_status tt_xml_write(const tt_graph *graph, tt_text *text) {
    tt_put(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graph");
    write_attributes(text, &graph->settings, tt_item_keys(&graph->settings));
    tt_put(text, ">\n");
    write_objects(text, &graph->settings, tt_item_keys(&graph->settings), 2);
    TT_EACH (item, graph->inputs)
        write_item(text, "input", *item);
    TT_EACH (item, graph->nodes)
        write_item(text, "node", *item);
    TT_EACH (item, graph->outputs)
        write_item(text, "output", *item);
    tt_put(text, "</graph>\n");
    return tt_written(text);
}
