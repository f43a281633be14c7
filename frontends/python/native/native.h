/* tt_graph._native: the C API's objects as capsules, and its calls as functions. _native.pyi has their signatures. */
#ifndef TT_FRONTENDS_PYTHON_NATIVE_NATIVE_H
#define TT_FRONTENDS_PYTHON_NATIVE_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tt_numpy
#ifndef TT_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "frontends/host_array.h"

extern PyMethodDef py_graph_methods[], py_registry_methods[], py_program_methods[], py_runner_methods[];

/* ---- Calls ---- */

/* Frees the status, and gives NULL. If an exception is pending, that was the cause, and it stands. */
PyObject *py_raise(tt_status status);
PyObject *py_none_or_raise(tt_status status);
PyObject *py_text_or_raise(tt_status status, char *text); /* Frees the text. */

/* Stands for the pending exception. */
__attribute__((returns_nonnull)) tt_status py_pending(void);

/* Between these two the GIL is released, and a signal handler's exception, such as Ctrl-C's, stops a long call. */
typedef struct py_absence {
    PyThreadState *thread;
    tt_watcher before;
} py_absence;
void py_leave(py_absence *absence);
void py_return(py_absence *absence);

#define PY_LONG_CALL(status, call)                                                                                     \
    do {                                                                                                               \
        py_absence absence;                                                                                            \
        py_leave(&absence);                                                                                            \
        (status) = (call);                                                                                             \
        py_return(&absence);                                                                                           \
    } while (0)

/* Converters for "O&". A path is bytes, or None for NULL, and lives as long as the argument. */
int py_to_path(PyObject *object, void *path);
int py_to_graph(PyObject *object, void *graph);
int py_to_program(PyObject *object, void *program);

PyObject *py_shape(const uint32_t *shape, uint32_t rank);

/* ---- Programs and their arrays ---- */

/* Sets a new reference, which may also be there after a failure. It shares the memory of `value`, if that has any. */
tt_status py_as_numpy(PyObject *value, PyArrayObject **array);

#define PY_EXPECTED_ELEMENTS "expected floats of 16, 32 or 64 bits, integers or bool"

/* What is kept for an input or output from one run to the next. */
typedef struct py_port {
    const tt_tensor_info *info;
    PyObject *name;
    tt_array *file;      /* an input's, once it has been needed */
    PyObject *blocks[2]; /* memory of an output's last results, used again once nothing else refers to it */
} py_port;

typedef struct py_program {
    tt_program *program;
    size_t input_count, count;
    py_port ports[]; /* the inputs, then the outputs */
} py_program;

/* Takes over `program`. */
PyObject *py_program_wrap(tt_program *program);

/* The inputs that come from their files are marked as unchanged. */
typedef tt_status (*py_computation)(void *context, tt_array *inputs, const tt_array *outputs);

/* Calls `compute`, as a long call, on the arrays of two dicts by name, and gives a dict of all outputs. */
PyObject *py_compute(py_program *program, PyObject *inputs, PyObject *out, py_computation compute, void *context);

/* The device port that calls the methods of `object`, a tt_graph.DevicePort. */
tt_device_port py_device_port(PyObject *object, const char *machine);

#endif
