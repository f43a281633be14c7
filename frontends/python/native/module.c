#define TT_IMPORTS_NUMPY
#include "frontends/python/native/native.h"

static PyObject *decode(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *py_raise(tt_status status) {
    static const char *const classes[] = {
        [TT_INVALID] = "InvalidError",         [TT_NO_ROOM] = "NoRoomError", [TT_IO] = "FileError",
        [TT_UNAVAILABLE] = "UnavailableError", [TT_RUN_FAILED] = "RunError", [TT_NO_MEMORY] = "HostMemoryError",
        [TT_INTERNAL] = "InternalError",       [TT_STOPPED] = "RunError"};
    PyObject *errors = PyErr_Occurred() ? NULL : PyImport_ImportModule("tt_graph.errors");
    PyObject *class = errors ? PyObject_GetAttrString(errors, classes[tt_status_code(status)]) : NULL;
    PyObject *message = class ? decode(tt_status_message(status)) : NULL;
    if (message)
        PyErr_SetObject(class, message);
    Py_XDECREF(message);
    Py_XDECREF(class);
    Py_XDECREF(errors);
    tt_status_free(status);
    return NULL;
}

PyObject *py_none_or_raise(tt_status status) {
    return status ? py_raise(status) : Py_NewRef(Py_None);
}

PyObject *py_text_or_raise(tt_status status, char *text) {
    PyObject *result = status ? py_raise(status) : decode(text);
    free(text);
    return result;
}

tt_status py_pending(void) {
    return tt_error(TT_STOPPED, "Python raised an exception");
}

static bool check_signals(void *context, const char *stage, double done) {
    (void)stage, (void)done;
    py_absence *absence = context;
    PyEval_RestoreThread(absence->thread);
    const bool quiet = !PyErr_Occurred() && !PyErr_CheckSignals();
    PyEval_SaveThread();
    return quiet;
}

void py_leave(py_absence *absence) {
    absence->before = tt_watch((tt_watcher){check_signals, absence});
    absence->thread = PyEval_SaveThread();
}

void py_return(py_absence *absence) {
    PyEval_RestoreThread(absence->thread);
    tt_watch(absence->before);
}

int py_to_path(PyObject *object, void *path) {
    *(char **)path = NULL;
    return object == Py_None || !PyBytes_AsStringAndSize(object, path, NULL);
}

PyObject *py_shape(const uint32_t *shape, uint32_t rank) {
    npy_intp sizes[TT_MAX_RANK];
    for (uint32_t i = 0; i < rank; i++)
        sizes[i] = shape[i];
    return PyArray_IntTupleFromIntp((int)rank, sizes);
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tt_graph._native", .m_size = -1,
                                     .m_methods = py_graph_methods};
    PyObject *module = _import_array() < 0 ? NULL : PyModule_Create(&definition);
    if (module &&
        (PyModule_AddFunctions(module, py_registry_methods) || PyModule_AddFunctions(module, py_program_methods) ||
         PyModule_AddFunctions(module, py_runner_methods) || PyModule_AddStringConstant(module, "version", TT_VERSION)))
        Py_CLEAR(module);
    return module;
}
