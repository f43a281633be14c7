/* One item a line, with its keys in the order of their tables. */
#include <math.h>

#include "base/words.h"
#include "frontends/json.h"
#include "frontends/writing.h"

static void write_integers(tt_text *text, const int64_t *list, size_t count) {
    tt_put(text, "[");
    tt_write_integers(text, list, count, ", ");
    tt_put(text, "]");
}

static void write_groups(tt_text *text, const tt_value *value) {
    tt_put(text, "[");
    for (size_t i = 0; i < value->count; i += value->key->group) {
        tt_put(text, i ? ", " : "");
        write_integers(text, value->list + i, value->key->group);
    }
    tt_put(text, "]");
}

/* Whether an ignored key's text is a truth or a number, and would be read back from one as the same text. */
static bool is_literal(const char *text) {
    double number = 0;
    return !strcmp(text, "true") || !strcmp(text, "false") ||
           (tt_read_number(text, &number) && isfinite(number) && !strcmp(tt_number_label(number).text, text));
}

static void write_value(tt_text *text, const tt_value *value) {
    const tt_key *key = value->key;
    if (key->kind == TT_KEY_LIST && key->group) {
        write_groups(text, value);
    } else if (key->kind == TT_KEY_LIST) {
        write_integers(text, value->list, value->count);
    } else if (key->kind == TT_KEY_TEXT || (key->kind == TT_KEY_IGNORED && !is_literal(value->text))) {
        tt_put_json_string(text, value->text);
    } else {
        const char *quote = key->kind == TT_KEY_CHOICE || !isfinite(value->number) ? "\"" : "";
        tt_put(text, quote);
        tt_put_value(text, value);
        tt_put(text, quote);
    }
}

/* `lead` goes before the first member, and `separator` before each other one. */
static void write_members(tt_text *text, const tt_item *item, tt_keys keys, const char *lead, const char *separator) {
    for (const tt_key *key = tt_keys_next(&keys); key; key = tt_keys_next(&keys)) {
        const tt_value *value = tt_item_value(item, key);
        if (!value)
            continue;
        tt_put(text, lead);
        lead = separator;
        tt_put_json_string(text, key->name);
        tt_put(text, ": ");
        if (key->members) {
            write_members(text, item, tt_key_members(key), "{", ", ");
            tt_put(text, "}");
        } else {
            write_value(text, value);
        }
    }
}

static void write_item(tt_text *text, const tt_item *item) {
    if (item->kind == TT_OUTPUT_ITEM && !item->values.count) {
        tt_put_json_string(text, item->name);
        return;
    }
    tt_put(text, "{\"name\": ");
    tt_put_json_string(text, item->name);
    if (item->op) {
        tt_put(text, ", \"op\": ");
        tt_put_json_string(text, item->op_name);
        for (size_t i = 0; i < item->input_count; i++) {
            tt_put(text, i ? ", " : ", \"inputs\": [");
            tt_put_json_string(text, item->inputs[i]);
        }
        tt_put(text, "]");
    }
    write_members(text, item, tt_item_keys(item), ", ", ", ");
    tt_put(text, "}");
}

static void write_items(tt_text *text, const char *lead, const char *key, const tt_items *items) {
    tt_text_print(text, "%s\n  \"%s\": [", lead, key);
    for (size_t i = 0; i < items->count; i++) {
        tt_put(text, i ? ",\n    " : "\n    ");
        write_item(text, items->items[i]);
    }
    tt_put(text, items->count ? "\n  ]" : "]");
}

tt_status tt_json_write(const tt_graph *graph, tt_text *text) {
    write_members(text, &graph->settings, tt_item_keys(&graph->settings), "{\n  ", ",\n  ");
    write_items(text, graph->settings.values.count ? "," : "{", "inputs", &graph->inputs);
    write_items(text, ",", "nodes", &graph->nodes);
    write_items(text, ",", "outputs", &graph->outputs);
    tt_put(text, "\n}\n");
    return tt_written(text);
}
