#include "graph/field.h"

#include <string.h>

#include "base/suggest.h"

const char *const tt_structure_words[][4] = {[TT_SETTINGS_ITEM] = {"inputs", "nodes", "outputs"},
                                             [TT_INPUT_ITEM] = {"name"},
                                             [TT_NODE_ITEM] = {"name", "op", "inputs"},
                                             [TT_OUTPUT_ITEM] = {"name"}};

static tt_status within(const tt_field *field, tt_status status) {
    return field->key ? tt_status_wrap(status, "%s", field->path.text) : status;
}

static const tt_key *find_key(tt_keys keys, const char *name) {
    const tt_key *aliased = NULL;
    for (const tt_key *key = tt_keys_next(&keys); key; key = tt_keys_next(&keys)) {
        if (!strcmp(key->name, name))
            return key;
        if (!aliased && key->alias && !strcmp(key->alias, name))
            aliased = key;
    }
    return aliased;
}

static tt_status unknown_key(const tt_field *parent, tt_keys keys, const char *name) {
    const char *names[TT_MOST_KEYS];
    size_t count = 0;
    for (const char *const *word = tt_structure_words[parent->item->kind]; *word && !parent->key; word++)
        if (strcmp(*word, name) != 0)
            names[count++] = *word;
    for (const tt_key *key = tt_keys_next(&keys); key && count < TT_MOST_KEYS; key = tt_keys_next(&keys))
        names[count++] = key->name;
    return tt_unknown_word("key", name, names, count);
}

static tt_status find_field(const tt_field *parent, const char *name, tt_field *field) {
    if (parent->key && !parent->key->members)
        return within(parent, tt_value_mismatch(parent->key, "an object"));
    tt_keys keys = parent->key ? tt_key_members(parent->key) : tt_item_keys(parent->item);
    const tt_key *key = find_key(keys, name);
    if (!key)
        return within(parent, unknown_key(parent, keys, name));
    *field = (tt_field){parent->item, key, tt_label_of("%s%s%s", parent->path.text, parent->key ? "." : "", key->name)};
    return TT_OK;
}

tt_status tt_field_find_unset(const tt_field *parent, const char *name, tt_field *field) {
    TT_TRY(find_field(parent, name, field));
    if (!tt_item_value(field->item, field->key))
        return TT_OK;
    if (field->key->alias)
        return tt_error(TT_INVALID, "the key '%s' (or '%s') is given twice; expected it once", field->path.text,
                        field->key->alias);
    return tt_error(TT_INVALID, "the key '%s' is given twice; expected it once", field->path.text);
}

/* Puts `values` in place of the field's value, or of all its members'. */
static tt_status replace(const tt_field *field, const tt_value *values, size_t count) {
    tt_item *item = field->item;
    TT_RESERVE(&item->graph->arena, item->values, count);
    size_t kept = 0, size = strlen(field->path.text);
    TT_EACH (old, item->values)
        if (strncmp(old->path, field->path.text, size) != 0 || (old->path[size] && old->path[size] != '.'))
            item->values.items[kept++] = *old;
    for (size_t i = 0; i < count; i++)
        item->values.items[kept++] = values[i];
    item->values.count = kept;
    return TT_OK;
}

tt_status tt_field_set(const tt_field *field, const tt_given *given) {
    if (field->key->expand && given->kind == TT_GIVEN_TEXT) {
        tt_item draft = *field->item;
        memset(&draft.values, 0, sizeof draft.values);
        TT_TRY(field->key->expand(&draft, given->text));
        return replace(field, draft.values.items, draft.values.count);
    }
    tt_arena *arena = &field->item->graph->arena;
    tt_value value = {.key = field->key};
    TT_TRY(within(field, tt_value_make(arena, given, &value)));
    value.path = strchr(field->path.text, '.') ? tt_arena_string(arena, field->path.text) : field->key->name;
    return value.path ? replace(field, &value, 1) : tt_no_memory();
}

tt_status tt_item_set(tt_item *item, const char *path, const tt_given *given) {
    tt_field field = {.item = item};
    do {
        size_t size = strcspn(path, ".");
        tt_field parent = field;
        TT_TRY(find_field(&parent, tt_label_of("%.*s", (int)size, path).text, &field));
        path += size;
    } while (*path++);
    return tt_field_set(&field, given);
}

static tt_status set(tt_item *item, const char *key, const tt_given *given, bool missing) {
    if (!item || !key || missing)
        return tt_error(TT_INVALID, "cannot set a key: the item, the key or the value is NULL");
    return tt_item_blame(item, tt_item_set(item, key, given));
}

tt_status tt_set_text(tt_item *item, const char *key, const char *value) {
    return set(item, key, &(tt_given){.kind = TT_GIVEN_TEXT, .text = value}, !value);
}

tt_status tt_set_number(tt_item *item, const char *key, double value) {
    return set(item, key, &(tt_given){.kind = TT_GIVEN_NUMBER, .number = value}, false);
}

tt_status tt_set_list(tt_item *item, const char *key, const int64_t *values, size_t count) {
    return set(item, key, &(tt_given){.kind = TT_GIVEN_LIST, .list = values, .count = count}, count && !values);
}
