#include "frontends/python/native/native.h"

#include "kernels/formats.h"

static const char capsule_name[] = "tt_graph.Program";

static void release(py_program *it) {
    for (py_port *port = it->ports; port < it->ports + it->count; port++) {
        Py_XDECREF(port->name);
        Py_XDECREF(port->blocks[0]);
        Py_XDECREF(port->blocks[1]);
        tt_array_free(port->file);
    }
    tt_program_free(it->program);
    free(it);
}

static void destroy(PyObject *capsule) {
    release(PyCapsule_GetPointer(capsule, capsule_name));
}

PyObject *py_program_wrap(tt_program *program) {
    const size_t inputs = tt_program_input_count(program), count = inputs + tt_program_output_count(program);
    py_program *it = calloc(1, sizeof *it + count * sizeof *it->ports);
    if (!it) {
        tt_program_free(program);
        return PyErr_NoMemory();
    }
    *it = (py_program){program, inputs, count};
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++) {
        it->ports[i].info = i < inputs ? tt_program_input(program, i) : tt_program_output(program, i - inputs);
        it->ports[i].name = PyUnicode_InternFromString(it->ports[i].info->name);
    }
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(it, capsule_name, destroy);
    if (!capsule)
        release(it);
    return capsule;
}

int py_to_program(PyObject *object, void *program) {
    return (*(py_program **)program = PyCapsule_GetPointer(object, capsule_name)) != NULL;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    tt_program *program = NULL;
    tt_status status;
    PY_LONG_CALL(status, tt_program_load(path, &program));
    return status ? py_raise(status) : py_program_wrap(program);
}

static PyObject *tensors(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_program *it = NULL;
    int of_outputs = 0;
    if (!PyArg_ParseTuple(arguments, "O&p", py_to_program, &it, &of_outputs))
        return NULL;
    const py_port *first = it->ports + (of_outputs ? it->input_count : 0);
    PyObject *list = PyList_New((Py_ssize_t)(of_outputs ? it->count - it->input_count : it->input_count));
    for (Py_ssize_t i = 0; list && i < PyList_GET_SIZE(list); i++) {
        const tt_tensor_info *info = first[i].info;
        PyObject *item = Py_BuildValue("ONsy", first[i].name, py_shape(info->shape, info->rank),
                                       tt_dtype_name(info->dtype), info->file);
        PyList_SET_ITEM(list, i, item);
        if (!item)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_program *it = NULL;
    int in_full = 0;
    if (!PyArg_ParseTuple(arguments, "O&p", py_to_program, &it, &in_full))
        return NULL;
    char *text = NULL;
    tt_status status;
    PY_LONG_CALL(status, tt_program_describe(it->program, in_full ? TT_DISASSEMBLY : TT_SUMMARY, &text));
    return py_text_or_raise(status, text);
}

static tt_status by_reference(void *program, tt_array *inputs, const tt_array *outputs) {
    return tt_program_evaluate(program, inputs, outputs);
}

static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_program *it = NULL;
    PyObject *inputs = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O", py_to_program, &it, &inputs))
        return NULL;
    return py_compute(it, inputs, Py_None, by_reference, it->program);
}

static PyObject *estimate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_program *it = NULL;
    tt_estimate_options options = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&", py_to_program, &it, py_to_path, &options.noc_trace, py_to_path,
                          &options.timeline))
        return NULL;
    tt_estimate *made = NULL;
    tt_status status;
    PY_LONG_CALL(status, tt_program_estimate(it->program, &options, &made));
    if (status)
        return py_raise(status);
    const tt_prediction *found = tt_estimate_prediction(made);
    char *text = NULL;
    status = tt_estimate_describe(made, &text);
    PyObject *result =
        Py_BuildValue("KdKsN", (unsigned long long)found->cycles, found->microseconds,
                      (unsigned long long)found->bound_cycles, found->bottleneck, py_text_or_raise(status, text));
    tt_estimate_free(made);
    return result;
}

static PyObject *save(PyObject *arguments, tt_status (*write)(const tt_program *, const char *)) {
    py_program *it = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", py_to_program, &it, &path))
        return NULL;
    tt_status status;
    PY_LONG_CALL(status, write(it->program, path));
    return py_none_or_raise(status);
}

static PyObject *save_program(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return save(arguments, tt_program_save);
}

static PyObject *save_report(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return save(arguments, tt_program_report);
}

PyMethodDef py_program_methods[] = {
    {"program_load", load, METH_VARARGS},          {"program_save", save_program, METH_VARARGS},
    {"program_report", save_report, METH_VARARGS}, {"program_tensors", tensors, METH_VARARGS},
    {"program_describe", describe, METH_VARARGS},  {"program_evaluate", evaluate, METH_VARARGS},
    {"program_estimate", estimate, METH_VARARGS},  {0}};
