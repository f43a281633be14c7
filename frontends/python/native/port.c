/* A device port that is written in Python. Bytes are copied both ways, as the port might keep what it is given. */
#include "frontends/python/native/native.h"

/* After one call has raised, others still follow to stop the cores. The first exception is the one that is kept. */
typedef struct visit {
    PyGILState_STATE lock;
    PyObject *type, *value, *traceback;
} visit;

static visit enter(void) {
    visit made = {PyGILState_Ensure()};
    PyErr_Fetch(&made.type, &made.value, &made.traceback);
    return made;
}

static tt_status leave(visit made, PyObject *result) {
    Py_XDECREF(result);
    tt_status status = PyErr_Occurred() ? py_pending() : TT_OK;
    if (made.type)
        PyErr_Restore(made.type, made.value, made.traceback);
    PyGILState_Release(made.lock);
    return status;
}

static tt_status port_read(void *port, tt_noc_address from, void *to, uint32_t size) {
    const visit made = enter();
    PyObject *result = PyObject_CallMethod(port, "read", "IIIII", from.chip, from.x, from.y, from.address, size);
    if (result && PyBytes_Check(result) && PyBytes_GET_SIZE(result) == size)
        memcpy(to, PyBytes_AS_STRING(result), size);
    else if (result)
        PyErr_Format(PyExc_TypeError, "the device port's read must return bytes of length %u", size);
    return leave(made, result);
}

static tt_status port_write(void *port, tt_noc_address to, const void *from, uint32_t size) {
    const visit made = enter();
    return leave(made,
                 PyObject_CallMethod(port, "write", "IIIIy#", to.chip, to.x, to.y, to.address, from, (Py_ssize_t)size));
}

static tt_status port_wait(void *port, uint32_t clocks) {
    const visit made = enter();
    return leave(made, PyObject_CallMethod(port, "wait", "I", clocks));
}

tt_device_port py_device_port(PyObject *object, const char *machine) {
    return (tt_device_port){machine, object, port_read, port_write, port_wait};
}
