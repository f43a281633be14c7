/* The XSD. Version 1.0 cannot make an element's attributes depend on one of them, so <node> takes every op's keys. */
#include <inttypes.h>

#include "base/arithmetic.h"
#include "frontends/schema.h"
#include "frontends/writing.h"
#include "graph/op.h"

typedef struct attribute {
    const char *name, *type;
    bool required;
} attribute;

typedef TT_VECTOR(attribute) attributes;

static void write_integer(tt_text *text, const tt_key *key) {
    tt_text_print(text,
                  "<xs:restriction base=\"xs:long\"><xs:minInclusive value=\"%" PRId64
                  "\"/><xs:maxInclusive value=\"%" PRId64 "\"/></xs:restriction>",
                  tt_key_least(key), tt_key_most(key));
}

static void write_list(tt_text *text, const tt_key *key) {
    uint64_t group = tt_max(key->group, 1);
    tt_put(text, "<xs:restriction><xs:simpleType><xs:list><xs:simpleType>");
    tt_put(text, key->nulls ? "<xs:union><xs:simpleType>" : "");
    write_integer(text, key);
    tt_put(text, key->nulls ? "</xs:simpleType><xs:simpleType><xs:restriction base=\"xs:token\">"
                              "<xs:enumeration value=\"null\"/></xs:restriction></xs:simpleType></xs:union>"
                            : "");
    tt_text_print(text,
                  "</xs:simpleType></xs:list></xs:simpleType><xs:minLength value=\"%" PRIu64
                  "\"/><xs:maxLength value=\"%" PRIu64 "\"/></xs:restriction>",
                  key->shortest * group, key->longest ? key->longest * group : TT_LONGEST_LIST);
}

static void write_words(tt_text *text, const char *const *words, const int8_t *codes) {
    tt_put(text, "<xs:restriction base=\"xs:token\"><xs:pattern value=\"");
    tt_put_word_pattern(text, words);
    for (size_t i = 0; codes && words[i]; i++)
        tt_text_print(text, "|%d", codes[i]);
    tt_put(text, "\"/></xs:restriction>");
}

static void write_type(tt_text *text, const tt_key *key) {
    if (key->kind == TT_KEY_INTEGER)
        write_integer(text, key);
    else if (key->kind == TT_KEY_LIST)
        write_list(text, key);
    else if (key->kind == TT_KEY_CHOICE)
        write_words(text, key->choices, key->codes);
    else if (key->kind == TT_KEY_NUMBER)
        tt_put(text, "<xs:union memberTypes=\"xs:double not_finite\"/>");
    else
        tt_text_print(text, "<xs:restriction base=\"xs:%s\"/>", key->kind == TT_KEY_TRUTH ? "boolean" : "string");
}

static tt_status add(tt_arena *arena, attributes *all, attribute added) {
    TT_EACH (a, *all)
        if (!strcmp(a->name, added.name) && !strcmp(a->type, added.type))
            return TT_OK;
    TT_PUSH(arena, *all, added);
    return TT_OK;
}

static tt_status add_key(tt_arena *arena, attributes *all, const tt_key *key, bool required) {
    if (key->members && !key->expand)
        return TT_OK;
    tt_text type = {0};
    write_type(&type, key);
    attribute added = {.name = key->name, .required = required && !key->alias && !key->members};
    TT_TRY(tt_text_keep(&type, arena, &added.type));
    TT_TRY(add(arena, all, added));
    added.name = key->alias;
    return key->alias ? add(arena, all, added) : TT_OK;
}

static tt_status add_ops(tt_arena *arena, attributes *all) {
    for (const tt_op *const *op = tt_ops; *op; op++) {
        TT_TRY(add_key(arena, all, &(tt_key){.name = "op", .kind = TT_KEY_CHOICE, .choices = (*op)->names}, true));
        for (const tt_key *key = (*op)->keys; key && key->name; key++)
            TT_TRY(add_key(arena, all, key, false));
    }
    return TT_OK;
}

/* Those of one name become one attribute, with the union of their types. */
static void write_attributes(tt_text *text, attributes *all, int indent) {
    TT_EACH (first, *all) {
        const char *name = first->name;
        if (!name)
            continue;
        tt_text_print(text, "%*s<xs:attribute name=\"%s\"%s><xs:simpleType><xs:union>\n", indent, "", name,
                      first->required ? " use=\"required\"" : "");
        TT_EACH (a, *all) {
            if (a->name && !strcmp(a->name, name)) {
                tt_text_print(text, "%*s<xs:simpleType>%s</xs:simpleType>\n", indent + 2, "", a->type);
                a->name = NULL;
            }
        }
        tt_text_print(text, "%*s</xs:union></xs:simpleType></xs:attribute>\n", indent, "");
    }
}

typedef struct element_type {
    const char *name;
    const tt_key *keys;
    const char *children, *attributes; /* that are not keys */
    bool ops;
} element_type;

static tt_status write_element_type(tt_text *text, tt_arena *arena, const element_type *type) {
    attributes all = {0};
    tt_text_print(text, "  <xs:complexType name=\"%s\">\n    <xs:choice minOccurs=\"0\" maxOccurs=\"unbounded\">\n%s",
                  type->name, type->children);
    for (const tt_key *key = type->keys; key->name; key++) {
        const char *names[] = {key->name, key->alias};
        for (size_t i = 0; key->members && i < TT_COUNT(names) && names[i]; i++)
            tt_text_print(text, "      <xs:element name=\"%s\" type=\"%s.%s\"/>\n", names[i], type->name, key->name);
        TT_TRY(add_key(arena, &all, key, key->required));
    }
    if (type->ops)
        TT_TRY(add_ops(arena, &all));
    tt_text_print(text, "    </xs:choice>\n%s", type->attributes);
    write_attributes(text, &all, 4);
    tt_put(text, "  </xs:complexType>\n");
    for (const tt_key *key = type->keys; key->name; key++) {
        tt_label name = tt_label_of("%s.%s", type->name, key->name);
        if (key->members)
            TT_TRY(write_element_type(text, arena, &(element_type){name.text, key->members, "", ""}));
    }
    return TT_OK;
}

#define CHILD(name, type) "      <xs:element name=\"" name "\" type=\"" type "\"/>\n"
#define NAME "    <xs:attribute name=\"name\" type=\"name\" use=\"required\"/>\n"

tt_status tt_xsd_write(tt_text *text) {
    static const element_type types[] = {
        {"graph", tt_settings_keys, CHILD("input", "input") CHILD("node", "node") CHILD("output", "output"), ""},
        {"input", tt_input_keys, "", NAME},
        {"node", tt_node_keys, CHILD("input", "reference"),
         NAME "    <xs:attribute name=\"inputs\" type=\"xs:string\"/>\n", true},
        {"output", tt_output_keys, "", NAME},
    };
    tt_text_print(
        text,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Generated from the key tables; see docs/graphs.md. -->\n"
        "<xs:schema xmlns:xs=\"http://www.w3.org/2001/XMLSchema\">\n  <xs:element name=\"graph\" type=\"graph\"/>\n"
        "  <xs:simpleType name=\"name\">\n    <xs:restriction base=\"xs:string\"><xs:minLength value=\"1\"/>"
        "<xs:maxLength value=\"%d\"/></xs:restriction>\n  </xs:simpleType>\n"
        "  <xs:simpleType name=\"not_finite\">\n    <xs:restriction base=\"xs:token\">"
        "<xs:pattern value=\"-?inf|nan\"/></xs:restriction>\n  </xs:simpleType>\n"
        "  <xs:complexType name=\"reference\">\n" NAME "  </xs:complexType>\n",
        TT_LONGEST_NAME);
    tt_arena arena = {0};
    tt_status status = TT_OK;
    for (size_t i = 0; i < TT_COUNT(types) && !status; i++)
        status = write_element_type(text, &arena, &types[i]);
    tt_arena_release(&arena);
    tt_put(text, "</xs:schema>\n");
    return status ? status : tt_written(text);
}
