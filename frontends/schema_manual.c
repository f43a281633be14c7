/* The manual's tables of keys and ops. */
#include "frontends/schema.h"
#include "frontends/writing.h"
#include "graph/op.h"

static void write_rows(tt_text *text, const char *prefix, const tt_key *keys) {
    for (const tt_key *key = keys; key->name; key++) {
        if (key->kind == TT_KEY_IGNORED)
            continue;
        tt_text_print(text, "| `%s%s`", prefix, key->name);
        if (key->alias)
            tt_text_print(text, " or `%s`", key->alias);
        tt_text_print(text, "%s | %s | ", key->required ? " (required)" : "", key->help ? key->help : "");
        tt_key_describe(key, text);
        tt_put(text, " |\n");
        if (key->members)
            write_rows(text, tt_label_of("%s%s.", prefix, key->name).text, key->members);
    }
}

static void write_keys(tt_text *text, const tt_key *keys) {
    size_t used = 0, ignored = 0;
    for (const tt_key *key = keys; key && key->name; key++)
        used += key->kind != TT_KEY_IGNORED;
    if (used) {
        tt_put(text, "\n| Key | Meaning | Values |\n|---|---|---|\n");
        write_rows(text, "", keys);
    }
    for (const tt_key *key = keys; key && key->name; key++)
        if (key->kind == TT_KEY_IGNORED)
            tt_text_print(text, "%s`%s`", ignored++ ? ", " : "\nAccepted and ignored: ", key->name);
    tt_put(text, ignored ? ".\n" : "");
}

static void write_op(tt_text *text, const tt_op *op) {
    tt_text_print(text, "\n### %s\n\n%s. ", op->names[0], op->help);
    tt_text_print(text, "Takes %s input%s.", tt_op_inputs_label(op).text, op->input_count == 1 ? "" : "s");
    for (size_t i = 1; op->names[i]; i++)
        tt_text_print(text, "%s`%s`", i == 1 ? " Also spelled " : ", ", op->names[i]);
    tt_put(text, op->names[1] ? ".\n" : "\n");
    write_keys(text, op->keys);
}

tt_status tt_reference_write(tt_text *text) {
    tt_put(text,
           "# Keys and ops\n\nGenerated from the key tables. [Graph files](graphs.md) has the formats and spellings. "
           "A dotted key is a member of an\nobject, and is required only if that object is given.\n\n## The graph\n");
    write_keys(text, tt_settings_keys);
    tt_put(text, "\n## Inputs\n");
    write_keys(text, tt_input_keys);
    tt_put(text, "\n## Outputs\n");
    write_keys(text, tt_output_keys);
    tt_put(text, "\n## Every node\n");
    write_keys(text, tt_node_keys);
    tt_put(text, "\n## Ops\n");
    for (const tt_op *const *op = tt_ops; *op; op++)
        write_op(text, *op);
    return tt_written(text);
}
