#include "frontends/cli/cli.h"
#include "graph/op.h"

static void print_words(tt_text *text, const char *before, const char *const *words, const char *after) {
    for (size_t i = 0; words[i]; i++)
        tt_text_print(text, "%s%s%s", i ? ", " : before, words[i], words[i + 1] ? "" : after);
}

static void print_keys(tt_text *text, const tt_key *keys, int indent) {
    for (const tt_key *key = keys; key && key->name; key++) {
        if (key->kind == TT_KEY_IGNORED)
            continue;
        tt_text_print(text, "%*s%-*s %s%s", indent, "", 22 - indent, key->name, key->help ? key->help : "",
                      key->required ? " (required)" : "");
        if (key->choices)
            print_words(text, ": ", key->choices, "");
        tt_text_print(text, "\n");
        print_keys(text, key->members, indent + 2);
    }
}

static void list_op(cli_call *call, const tt_op *op, cJSON *list) {
    tt_text_print(&call->text, "%-24s %s", op->names[0], op->help);
    print_words(&call->text, " (also ", op->names + 1, ")");
    tt_text_print(&call->text, "\n");
    cJSON *item = list ? cJSON_CreateObject() : NULL;
    cJSON_AddItemToArray(list, item);
    cJSON_AddStringToObject(item, "name", op->names[0]);
    cJSON_AddStringToObject(item, "help", op->help);
}

static tt_status describe_op(cli_call *call, const char *wanted, cJSON *list) {
    const tt_op *op = NULL;
    TT_TRY(tt_op_find(wanted, &op, &wanted));
    list_op(call, op, list);
    tt_text_print(&call->text, "\nInputs: %s\nKeys:\n", tt_op_inputs_label(op).text);
    print_keys(&call->text, op->keys, 2);
    print_keys(&call->text, tt_node_keys, 2);
    return TT_OK;
}

static tt_status ops(cli_call *call) {
    cJSON *list = cJSON_AddArrayToObject(call->json, "ops");
    if (call->argument_count)
        return describe_op(call, call->arguments[0], list);
    for (const tt_op *const *op = tt_ops; *op; op++)
        list_op(call, *op, list);
    return TT_OK;
}

const cli_command cli_ops = {.name = "ops",
                             .usage = "[OP]",
                             .help = "List the ops, or describe one op's keys",
                             .example = "ops concat",
                             .most_arguments = 1,
                             .perform = ops};
