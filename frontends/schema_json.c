/* The JSON Schema (draft 2020-12), one key a line. */
#include <inttypes.h>

#include "frontends/schema.h"
#include "frontends/writing.h"
#include "graph/op.h"

static void write_integer(tt_text *text, const tt_key *key) {
    tt_text_print(text, "\"type\": %s, \"minimum\": %" PRId64 ", \"maximum\": %" PRId64,
                  key->nulls ? "[\"integer\", \"null\"]" : "\"integer\"", tt_key_least(key), tt_key_most(key));
}

static void write_array(tt_text *text, uint32_t shortest, uint32_t longest) {
    tt_text_print(text, "\"type\": \"array\", \"minItems\": %u", shortest);
    if (longest)
        tt_text_print(text, ", \"maxItems\": %u", longest);
}

static void write_integers(tt_text *text, const tt_key *key, uint32_t shortest, uint32_t longest) {
    write_array(text, shortest, longest);
    tt_put(text, ", \"items\": {");
    write_integer(text, key);
    tt_put(text, "}");
}

static void write_list(tt_text *text, const tt_key *key) {
    if (!key->group) {
        write_integers(text, key, key->shortest, key->longest);
        return;
    }
    tt_put(text, "\"anyOf\": [{");
    write_array(text, key->shortest, key->longest);
    tt_put(text, ", \"items\": {");
    write_integers(text, key, key->group, key->group);
    tt_put(text, "}}, {");
    write_integers(text, key, key->shortest * key->group, key->longest * key->group);
    tt_put(text, "}]");
}

/* The enum is what editors offer; the pattern lets the other spellings pass. */
static void write_words(tt_text *text, const char *const *words, const int8_t *codes) {
    tt_put(text, "\"anyOf\": [{\"enum\": [");
    for (size_t i = 0; words[i]; i++)
        tt_text_print(text, "%s\"%s\"", i ? ", " : "", words[i]);
    for (size_t i = 0; codes && words[i]; i++)
        tt_text_print(text, ", %d", codes[i]);
    tt_put(text, "]}, {\"type\": \"string\", \"pattern\": \"^");
    tt_put_word_pattern(text, words);
    tt_put(text, "$\"}]");
}

static void write_object(tt_text *text, const char *own, const tt_key *keys, int indent);

static void write_type(tt_text *text, const tt_key *key, int indent) {
    switch (key->kind) {
    case TT_KEY_INTEGER:
        write_integer(text, key);
        break;
    case TT_KEY_NUMBER:
        tt_put(text, "\"anyOf\": [{\"type\": \"number\"}, {\"enum\": [\"inf\", \"-inf\", \"nan\"]}]");
        break;
    case TT_KEY_TRUTH:
        tt_put(text, "\"enum\": [true, false, 1, 0]");
        break;
    case TT_KEY_TEXT:
        tt_put(text, "\"type\": \"string\"");
        break;
    case TT_KEY_CHOICE:
        write_words(text, key->choices, key->codes);
        break;
    case TT_KEY_LIST:
        write_list(text, key);
        break;
    case TT_KEY_OBJECT:
        tt_text_print(text, "\"type\": [\"object\", %s\"null\"], \"additionalProperties\": false, ",
                      key->expand ? "\"string\", " : "");
        write_object(text, NULL, key->members, indent);
        break;
    case TT_KEY_IGNORED:
        tt_put(text, "\"not\": {\"type\": \"object\"}");
        break;
    }
}

static void write_property(tt_text *text, const char *name, const tt_key *key, int indent) {
    tt_text_print(text, "\n%*s\"%s\": {\"description\": ", indent, "", name);
    tt_put_json_string(text, key->help ? key->help : "");
    tt_put(text, ", ");
    write_type(text, key, indent);
    tt_put(text, "}");
}

static void write_required(tt_text *text, const tt_key *table) {
    bool any = false;
    for (const tt_key *key = table; key && key->name; key++) {
        if (!key->required)
            continue;
        tt_put(text, any ? ", " : ", \"allOf\": [");
        any = true;
        if (key->alias)
            tt_text_print(text, "{\"oneOf\": [{\"required\": [\"%s\"]}, {\"required\": [\"%s\"]}]}", key->name,
                          key->alias);
        else
            tt_text_print(text, "{\"required\": [\"%s\"]}", key->name);
    }
    tt_put(text, any ? "]" : "");
}

/* Writes the keys and closes "properties"; `after` says that it already has a member. */
static void write_keys(tt_text *text, bool after, const tt_key *keys, int indent) {
    for (const tt_key *key = keys; key && key->name; key++, after = true) {
        tt_put(text, after ? "," : "");
        write_property(text, key->name, key, indent + 2);
        if (key->alias) {
            tt_put(text, ",");
            write_property(text, key->alias, key, indent + 2);
        }
    }
    tt_text_print(text, "\n%*s}", indent, "");
    write_required(text, keys);
}

/* `own` is the properties that are not keys, or NULL. */
static void write_object(tt_text *text, const char *own, const tt_key *keys, int indent) {
    tt_put(text, "\"properties\": {");
    if (own)
        tt_text_print(text, "\n%*s%s", indent + 2, "", own);
    write_keys(text, own, keys, indent);
}

static void write_ops(tt_text *text) {
    for (const tt_op *const *op = tt_ops; *op; op++) {
        tt_put(text, op == tt_ops ? ", \"anyOf\": [" : ",");
        tt_put(text, "\n      {\"properties\": {\n        \"op\": {\"description\": ");
        tt_put_json_string(text, (*op)->help ? (*op)->help : "");
        tt_put(text, ", ");
        write_words(text, (*op)->names, NULL);
        tt_put(text, "},\n        \"inputs\": {");
        write_array(text, (*op)->input_count == TT_ANY_NUMBER ? 1 : (*op)->input_count - (*op)->last_optional,
                    (*op)->input_count);
        tt_put(text, "}");
        write_keys(text, true, (*op)->keys, 6);
        tt_put(text, "}");
    }
    tt_put(text, "\n    ]");
}

#define NAME "{\"$ref\": \"#/$defs/name\"}"
#define LIST_OF(what) "{\"type\": \"array\", \"items\": {\"$ref\": \"#/$defs/" what "\"}}"

tt_status tt_json_schema_write(tt_text *text) {
    tt_put(text, "{\n  \"$schema\": \"https://json-schema.org/draft/2020-12/schema\",\n"
                 "  \"$comment\": \"Generated from the key tables; see docs/graphs.md.\",\n"
                 "  \"title\": \"A tt-graph graph\",\n  \"type\": \"object\",\n  \"additionalProperties\": false,\n  ");
    write_object(text,
                 "\"$schema\": {\"type\": \"string\"},\n    \"inputs\": " LIST_OF("input") ",\n    \"nodes\": " LIST_OF(
                     "node") ",\n    \"outputs\": " LIST_OF("output"),
                 tt_settings_keys, 2);
    tt_text_print(text,
                  ",\n  \"$defs\": {\n    \"name\": {\"type\": \"string\", \"minLength\": 1, \"maxLength\": %d},\n",
                  TT_LONGEST_NAME);
    tt_put(text, "    \"input\": {\"type\": \"object\", \"required\": [\"name\"], \"additionalProperties\": false, ");
    write_object(text, "\"name\": " NAME, tt_input_keys, 4);
    tt_put(text, "},\n    \"output\": {\"type\": [\"string\", \"object\"], \"minLength\": 1, \"required\": [\"name\"], "
                 "\"additionalProperties\": false, ");
    write_object(text, "\"name\": " NAME, tt_output_keys, 4);
    tt_put(text, "},\n    \"node\": {\"type\": \"object\", \"required\": [\"name\", \"op\", \"inputs\"], "
                 "\"unevaluatedProperties\": false, ");
    write_object(text, "\"name\": " NAME ",\n      \"inputs\": " LIST_OF("name"), tt_node_keys, 4);
    write_ops(text);
    tt_put(text, "}\n  }\n}\n");
    return tt_written(text);
}
