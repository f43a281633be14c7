#include "frontends/python/native/native.h"

#include <pthread.h>

static const char capsule_name[] = "tt_graph.Runner";

typedef struct runner {
    tt_runner *runner; /* NULL once it is closed */
    py_program *program;
    PyObject *needs; /* the arguments that it was opened with, among them the program and the device port */
    tt_seconds seconds;
    unsigned generation;
    bool busy;
    bool had_file[]; /* for each input, whether the last run took it from its file */
} runner;

/* A runner's threads and its ttsim stay with the parent of a fork, so the child can neither use nor close it. */
static unsigned generation;

static void note_fork(void) {
    generation++;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

static void close_runner(runner *it) {
    if (it->generation == generation)
        tt_runner_close(it->runner);
    it->runner = NULL;
    Py_CLEAR(it->needs);
}

static void destroy(PyObject *capsule) {
    runner *it = PyCapsule_GetPointer(capsule, capsule_name);
    close_runner(it);
    free(it);
}

static runner *idle_runner(PyObject *capsule) {
    runner *it = PyCapsule_GetPointer(capsule, capsule_name);
    if (!it || !it->busy)
        return it;
    py_raise(tt_error(TT_INVALID, "the runner is in use; open one for each thread"));
    return NULL;
}

static PyObject *runner_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    py_program *program = NULL;
    tt_run_options options = {0};
    int threads = 0;
    PyObject *seed = NULL, *port_object = NULL;
    const char *machine = NULL;
    if (!PyArg_ParseTuple(arguments, "O&zziOOO&", py_to_program, &program, &options.backend, &options.numerics,
                          &threads, &seed, &port_object, py_to_path, &machine))
        return NULL;
    if (threads < 0)
        return py_raise(tt_error(TT_INVALID, "%d threads; expected a positive number", threads));
    const tt_device_port port = py_device_port(port_object, machine);
    options.threads = (uint32_t)threads;
    options.port = port_object == Py_None ? NULL : &port;
    options.shuffle = seed != Py_None;
    options.seed = options.shuffle ? PyLong_AsUnsignedLongLong(seed) : 0;
    runner *it = PyErr_Occurred() ? NULL : calloc(1, sizeof *it + program->input_count);
    PyObject *capsule = it ? PyCapsule_New(it, capsule_name, destroy) : NULL;
    if (!capsule) {
        free(it);
        return py_raise(tt_no_memory());
    }
    *it = (runner){.program = program, .needs = Py_NewRef(arguments), .generation = generation};
    tt_status status;
    PY_LONG_CALL(status, tt_runner_open(program->program, &options, &it->runner));
    if (!status)
        return capsule;
    Py_DECREF(capsule);
    return py_raise(status);
}

static PyObject *runner_close(PyObject *Py_UNUSED(module), PyObject *capsule) {
    runner *it = idle_runner(capsule);
    if (it)
        close_runner(it);
    return it ? Py_NewRef(Py_None) : NULL;
}

static tt_status on_runner(void *context, tt_array *inputs, const tt_array *outputs) {
    runner *it = context;
    for (size_t i = 0; i < it->program->input_count; i++) {
        const bool has_file = inputs[i].unchanged;
        inputs[i].unchanged &= it->had_file[i];
        it->had_file[i] = has_file;
    }
    tt_status status = tt_runner_run(it->runner, inputs, outputs, &it->seconds);
    if (status)
        memset(it->had_file, 0, it->program->input_count);
    return status;
}

static PyObject *runner_run(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 3)
        return PyErr_Format(PyExc_TypeError, "expected a runner, inputs and outputs");
    runner *it = idle_runner(arguments[0]);
    if (!it)
        return NULL;
    if (!it->runner || it->generation != generation)
        return py_raise(tt_error(TT_INVALID, "the runner %s; open another",
                                 it->runner ? "belongs to the process that this one was forked from" : "is closed"));
    it->busy = true;
    PyObject *results = py_compute(it->program, arguments[1], arguments[2], on_runner, it);
    it->busy = false;
    return results;
}

static PyObject *runner_seconds(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const runner *it = idle_runner(capsule);
    return it ? Py_BuildValue("ddd", it->seconds.upload, it->seconds.execute, it->seconds.download) : NULL;
}

PyMethodDef py_runner_methods[] = {{"runner_open", runner_open, METH_VARARGS},
                                   {"runner_close", runner_close, METH_O},
                                   {"runner_run", (PyCFunction)(void (*)(void))runner_run, METH_FASTCALL},
                                   {"runner_seconds", runner_seconds, METH_O},
                                   {0}};
