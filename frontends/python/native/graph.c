#include "frontends/python/native/native.h"

#include "frontends/compile.h"
#include "graph/value.h"

static const char capsule_name[] = "tt_graph.Graph";

static void destroy(PyObject *capsule) {
    tt_graph_free(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *wrap(tt_status status, tt_graph *graph) {
    PyObject *capsule = status ? py_raise(status) : PyCapsule_New(graph, capsule_name, destroy);
    if (!capsule)
        tt_graph_free(graph);
    return capsule;
}

int py_to_graph(PyObject *object, void *graph) {
    return (*(tt_graph **)graph = PyCapsule_GetPointer(object, capsule_name)) != NULL;
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    tt_graph *graph = NULL;
    tt_status status = tt_graph_create(&graph);
    return wrap(status, graph);
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    tt_graph *graph = NULL;
    tt_status status;
    PY_LONG_CALL(status, tt_graph_load(path, &graph));
    return wrap(status, graph);
}

static PyObject *parse(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "s#", &text, &size))
        return NULL;
    tt_graph *graph = NULL;
    tt_status status;
    PY_LONG_CALL(status, tt_graph_parse(text, (size_t)size, NULL, &graph));
    return wrap(status, graph);
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tt_graph *graph = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", py_to_graph, &graph, &path))
        return NULL;
    tt_status status;
    PY_LONG_CALL(status, tt_graph_save(graph, path));
    return py_none_or_raise(status);
}

/* ---- Building ---- */

static tt_status set_list(tt_item *item, const char *key, PyObject *list, tt_arena *scratch) {
    const Py_ssize_t count = PyTuple_GET_SIZE(list);
    int64_t *values = NULL;
    TT_NEW(scratch, values, (size_t)count);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *value = PyTuple_GET_ITEM(list, i);
        values[i] = value == Py_None ? TT_NULL : PyLong_AsLongLong(value);
        if (PyErr_Occurred()) {
            PyErr_Clear();
            return tt_item_blame(item,
                                 tt_error(TT_INVALID, "%s: found a list with a %s in it; expected 64-bit integers", key,
                                          Py_TYPE(value)->tp_name));
        }
    }
    return tt_set_list(item, key, values, (size_t)count);
}

static tt_status set_keys(tt_item *item, PyObject *keys, tt_arena *scratch) {
    PyObject *name = NULL, *value = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(keys, &at, &name, &value);) {
        const char *key = NULL, *text = NULL;
        if (!PyArg_Parse(name, "s", &key) || (PyUnicode_Check(value) && !PyArg_Parse(value, "s", &text)))
            return py_pending();
        if (PyTuple_Check(value))
            TT_TRY(set_list(item, key, value, scratch));
        else
            TT_TRY(text ? tt_set_text(item, key, text) : tt_set_number(item, key, PyFloat_AsDouble(value)));
    }
    return PyErr_Occurred() ? py_pending() : tt_item_check_complete(item);
}

static tt_status add_item(tt_graph *graph, tt_heading heading, PyObject *inputs, PyObject *keys, tt_arena *scratch) {
    const char **names = NULL;
    heading.input_count = (size_t)PyTuple_GET_SIZE(inputs);
    TT_NEW(scratch, names, heading.input_count);
    for (size_t i = 0; i < heading.input_count; i++)
        if (!PyArg_Parse(PyTuple_GET_ITEM(inputs, i), "s", &names[i]))
            return py_pending();
    heading.inputs = names;
    tt_item *item = tt_graph_settings(graph);
    if (heading.kind != TT_SETTINGS_ITEM)
        TT_TRY(tt_graph_add(graph, &heading, &item));
    return set_keys(item, keys, scratch);
}

/* An item is added with all its keys or not at all, so that a mistake in a notebook does not spoil the graph. */
static PyObject *add(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tt_graph *graph = NULL;
    int kind = 0;
    const char *name = NULL, *op = NULL;
    PyObject *inputs = NULL, *keys = NULL;
    if (!PyArg_ParseTuple(arguments, "O&izzO!O!", py_to_graph, &graph, &kind, &name, &op, &PyTuple_Type, &inputs,
                          &PyDict_Type, &keys))
        return NULL;
    const tt_graph before = *graph;
    tt_arena scratch = {0};
    tt_status status = add_item(graph, (tt_heading){.kind = kind, .name = name, .op = op}, inputs, keys, &scratch);
    tt_arena_release(&scratch);
    if (status) {
        graph->inputs.count = before.inputs.count;
        graph->nodes.count = before.nodes.count;
        graph->outputs.count = before.outputs.count;
    }
    return py_none_or_raise(status);
}

static PyObject *names(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tt_graph *graph = NULL;
    PyObject *list = PyArg_ParseTuple(arguments, "O&", py_to_graph, &graph) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < graph->inputs.count + graph->nodes.count; i++) {
        const size_t inputs = graph->inputs.count;
        PyObject *name =
            PyUnicode_FromString((i < inputs ? graph->inputs.items[i] : graph->nodes.items[i - inputs])->name);
        if (!name || PyList_Append(list, name))
            Py_CLEAR(list);
        Py_XDECREF(name);
    }
    return list;
}

static PyObject *infer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tt_graph *graph = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", py_to_graph, &graph, &name))
        return NULL;
    tt_type type;
    tt_status status = tt_graph_infer(graph, name, &type);
    return status ? py_raise(status) : Py_BuildValue("Ns", py_shape(type.shape, type.rank), tt_dtype_name(type.dtype));
}

static PyObject *compile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tt_graph *graph = NULL;
    tt_compile_options options = {0};
    int fuse = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&zpzz", py_to_graph, &graph, py_to_path, &options.machine, &options.backend,
                          &fuse, &options.disable_links, &options.disable_chips))
        return NULL;
    options.no_fuse = !fuse;
    tt_program *program = NULL;
    tt_status status;
    PY_LONG_CALL(status, tt_compile(graph, &options, &program));
    return status ? py_raise(status) : py_program_wrap(program);
}

PyMethodDef py_graph_methods[] = {
    {"graph_create", create, METH_NOARGS}, {"graph_load", load, METH_VARARGS}, {"graph_parse", parse, METH_VARARGS},
    {"graph_save", save, METH_VARARGS},    {"graph_add", add, METH_VARARGS},   {"graph_names", names, METH_VARARGS},
    {"graph_infer", infer, METH_VARARGS},  {"compile", compile, METH_VARARGS}, {0}};
