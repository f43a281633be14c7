/* The op registry and the key tables as Python data, from which the build writes tt_graph/ops.py. */
#include "frontends/python/native/native.h"

#include "graph/memory_config.h"
#include "graph/op.h"

/* Takes over both. Gives the list, or NULL if either is. */
static PyObject *append(PyObject *list, PyObject *item) {
    if (!list || !item || PyList_Append(list, item))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *words(const char *const *word) {
    PyObject *list = PyList_New(0);
    for (; list && *word; word++)
        list = append(list, PyUnicode_FromString(*word));
    return list;
}

static PyObject *keys(const tt_key *key) {
    static const char *const kinds[] = {
        [TT_KEY_INTEGER] = "integer", [TT_KEY_NUMBER] = "number",  [TT_KEY_TRUTH] = "truth",
        [TT_KEY_TEXT] = "text",       [TT_KEY_CHOICE] = "choice",  [TT_KEY_LIST] = "list",
        [TT_KEY_OBJECT] = "object",   [TT_KEY_IGNORED] = "ignored"};
    PyObject *list = PyList_New(0);
    for (; list && key && key->name; key++)
        list = append(list, Py_BuildValue("{ss sz ss sz sI}", "name", key->name, "alias", key->alias, "kind",
                                          kinds[key->kind], "help", key->help, "group", key->group));
    return list;
}

static PyObject *ops(void) {
    PyObject *list = PyList_New(0);
    for (const tt_op *const *next = tt_ops; list && *next; next++) {
        const tt_op *op = *next;
        list = append(list, Py_BuildValue("{sN ss sI si si sN}", "names", words(op->names), "help", op->help, "inputs",
                                          op->input_count, "last_optional", op->last_optional, "numbered", op->numbered,
                                          "keys", keys(op->keys)));
    }
    return list;
}

static PyObject *registry(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return Py_BuildValue("{sN sN sN sN sN}", "ops", ops(), "node_keys", keys(tt_node_keys), "dtypes",
                         words(tt_dtype_choices), "layouts", words(tt_layout_choices), "presets",
                         words(tt_memory_config_presets));
}

PyMethodDef py_registry_methods[] = {{"registry", registry, METH_NOARGS}, {0}};
