/* From dicts of Python's arrays to the C API's, and back. */
#include "frontends/python/native/native.h"

#include "base/suggest.h"
#include "kernels/formats.h"

static const int numpy_types[] = {[TT_FLOAT32] = NPY_FLOAT32,
                                  [TT_INT32] = NPY_INT32,
                                  [TT_UINT32] = NPY_UINT32,
                                  [TT_UINT16] = NPY_UINT16,
                                  [TT_UINT8] = NPY_UINT8};

/* What keeps one array's memory alive during a call. */
typedef struct hold {
    PyArrayObject *array;
    tt_host_array converted;
} hold;

/* NumPy has no bfloat16: that of ml_dtypes, and DLPack's as py_as_numpy shows it, are two bytes of no kind. */
static char kind_of(PyArrayObject *array) {
    PyArray_Descr *type = PyArray_DESCR(array);
    return (char)(type->kind == 'V' && PyArray_ITEMSIZE(array) == 2 && !PyDataType_HASFIELDS(type) ? 'B' : type->kind);
}

/* ---- Inputs ---- */

/* By the same rules as a data file. */
static tt_status take_values(const tt_tensor_info *info, hold *held, tt_array *array) {
    PyArrayObject *given = held->array;
    tt_stored_array stored = {.kind = kind_of(given),
                              .element_bytes = (uint32_t)PyArray_ITEMSIZE(given),
                              .big_endian = PyArray_ISBYTESWAPPED(given),
                              .rank = (uint32_t)PyArray_NDIM(given),
                              .bytes = (size_t)PyArray_NBYTES(given)};
    if (!strchr("fBiub", stored.kind) || stored.element_bytes > 8 || (stored.kind == 'f' && stored.element_bytes < 2))
        return tt_error(TT_INVALID, "found elements of type %s; " PY_EXPECTED_ELEMENTS,
                        PyArray_DESCR(given)->typeobj->tp_name);
    if (stored.rank > TT_MOST_STORED_RANK)
        return tt_error(TT_INVALID, "found %u dimensions; expected %s", stored.rank, tt_info_shape_label(info).text);
    for (uint32_t i = 0; i < stored.rank; i++)
        stored.shape[i] = (uint64_t)PyArray_DIM(given, (int)i);
    tt_host_array host = {0};
    TT_TRY(tt_host_array_take(&(tt_file){PyArray_DATA(given), stored.bytes}, &stored, info, NULL, &host));
    *array = host.array;
    if (!host.file.data)
        held->converted = host;
    return TT_OK;
}

static tt_status take_input(py_port *port, PyObject *value, hold *held, tt_array *array) {
    const tt_tensor_info *info = port->info;
    if (!value && !info->file)
        return tt_error(TT_INVALID, "input '%s': it has no array; expected one of shape %s", info->name,
                        tt_info_shape_label(info).text);
    if (!value) {
        TT_TRY(port->file ? TT_OK : tt_array_load(info->file, info, &port->file));
        *array = *port->file;
        array->unchanged = true;
        return TT_OK;
    }
    TT_TRY(tt_status_wrap(py_as_numpy(value, &held->array), "input '%s'", info->name));
    if (!PyArray_CHKFLAGS(held->array, NPY_ARRAY_CARRAY_RO))
        Py_SETREF(held->array, (PyArrayObject *)PyArray_NewCopy(held->array, NPY_CORDER));
    return held->array ? tt_status_wrap(take_values(info, held, array), "input '%s'", info->name) : py_pending();
}

/* ---- Outputs ---- */

static void free_block(PyObject *block) {
    tt_host_array_free(&(tt_host_array){.array.data = PyCapsule_GetPointer(block, NULL)});
}

/* Fresh memory would cost a fault for each page. Two blocks serve a loop that holds one result while it makes the
 * next. Leaves the block to use first. */
static tt_status find_block(py_port *port) {
    if (port->blocks[0] && Py_REFCNT(port->blocks[0]) == 1)
        return TT_OK;
    PyObject *other = port->blocks[1];
    if (!other || Py_REFCNT(other) > 1) {
        tt_host_array host;
        TT_TRY(tt_host_array_create(port->info->count, tt_file_dtype(port->info->dtype), &host));
        PyObject *block = PyCapsule_New(host.array.data, NULL, free_block);
        if (!block) {
            tt_host_array_free(&host);
            return py_pending();
        }
        Py_XSETREF(other, block);
    }
    port->blocks[1] = port->blocks[0];
    port->blocks[0] = other;
    return TT_OK;
}

static tt_status make_output(py_port *port, const npy_intp *shape, hold *held, tt_array *array) {
    TT_TRY(find_block(port));
    PyObject *block = Py_NewRef(port->blocks[0]);
    *array = (tt_array){PyCapsule_GetPointer(block, NULL), port->info->count, tt_file_dtype(port->info->dtype)};
    held->array = (PyArrayObject *)PyArray_SimpleNewFromData((int)port->info->rank, shape, numpy_types[array->dtype],
                                                             array->data);
    if (!held->array)
        Py_DECREF(block);
    return !held->array || PyArray_SetBaseObject(held->array, block) ? py_pending() : TT_OK;
}

static tt_status take_output(py_port *port, PyObject *value, hold *held, tt_array *array) {
    const tt_tensor_info *info = port->info;
    npy_intp shape[TT_MAX_RANK];
    for (uint32_t i = 0; i < info->rank; i++)
        shape[i] = info->shape[i];
    if (!value)
        return make_output(port, shape, held, array);
    TT_TRY(tt_status_wrap(py_as_numpy(value, &held->array), "output '%s'", info->name));
    PyArrayObject *given = held->array;
    const tt_dtype type = tt_file_dtype(info->dtype);
    const bool narrow = type == TT_FLOAT32 && kind_of(given) == 'B';
    const bool copied = (PyObject *)given != value && PyArray_CHKFLAGS(given, NPY_ARRAY_OWNDATA);
    if (copied || !PyArray_ISCARRAY(given) || PyArray_NDIM(given) != (int)info->rank ||
        !PyArray_CompareLists(PyArray_DIMS(given), shape, (int)info->rank) ||
        !(narrow || PyArray_TYPE(given) == numpy_types[type]))
        return tt_error(TT_INVALID, "output '%s': expected a writable, contiguous array of shape %s and of %s%s",
                        info->name, tt_info_shape_label(info).text, tt_dtype_name(type),
                        type == TT_FLOAT32 ? " or bfloat16" : "");
    *array = (tt_array){PyArray_DATA(given), info->count, narrow ? TT_BFLOAT16 : type};
    return TT_OK;
}

/* ---- Calls ---- */

static tt_status unknown_name(const char *what, PyObject *dict, const py_port *ports, size_t count) {
    PyObject *left = PyDict_Copy(dict), *name = NULL;
    const char **known = left ? calloc(count + 1, sizeof *known) : NULL;
    for (size_t i = 0; known && i < count; i++) {
        known[i] = ports[i].info->name;
        if (PyDict_DelItem(left, ports[i].name))
            PyErr_Clear();
    }
    PyObject *text = known && PyDict_Next(left, &(Py_ssize_t){0}, &name, NULL) ? PyObject_Str(name) : NULL;
    const char *found = text ? PyUnicode_AsUTF8(text) : NULL;
    tt_status status = found ? tt_unknown_word(what, found, known, count) : tt_no_memory();
    Py_XDECREF(text);
    Py_XDECREF(left);
    free(known);
    return status;
}

/* Sets a new reference to each value that `mapping`, which may be None, has for one of the ports. */
static tt_status look_up(const char *what, PyObject *mapping, const py_port *ports, size_t count, PyObject **values) {
    if (mapping == Py_None)
        return TT_OK;
    PyObject *dict = PyDict_CheckExact(mapping) ? Py_NewRef(mapping) : PyDict_New();
    if (dict && dict != mapping && !PyObject_HasAttrString(mapping, "keys"))
        PyErr_Format(PyExc_TypeError, "found a %s; expected a dict of arrays by %s name", Py_TYPE(mapping)->tp_name,
                     what);
    else if (dict && dict != mapping)
        PyDict_Update(dict, mapping);
    Py_ssize_t used = 0;
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++)
        used += (values[i] = Py_XNewRef(PyDict_GetItemWithError(dict, ports[i].name))) != NULL;
    tt_status status = PyErr_Occurred()               ? py_pending()
                       : used < PyDict_GET_SIZE(dict) ? unknown_name(what, dict, ports, count)
                                                      : TT_OK;
    Py_XDECREF(dict);
    return status;
}

/* Each has an entry for each port. */
typedef struct call {
    PyObject **values;
    hold *holds;
    tt_array *arrays;
} call;

static tt_status bind(py_program *it, PyObject *inputs, PyObject *out, const call *c) {
    const size_t first = it->input_count;
    TT_TRY(look_up("input", inputs, it->ports, first, c->values));
    TT_TRY(look_up("output", out, it->ports + first, it->count - first, c->values + first));
    for (size_t i = 0; i < it->count; i++)
        TT_TRY((i < first ? take_input : take_output)(&it->ports[i], c->values[i], &c->holds[i], &c->arrays[i]));
    return TT_OK;
}

static PyObject *collect(const py_program *it, const call *c) {
    PyObject *results = PyDict_New();
    for (size_t i = it->input_count; results && i < it->count; i++)
        if (PyDict_SetItem(results, it->ports[i].name, c->values[i] ? c->values[i] : (PyObject *)c->holds[i].array))
            Py_CLEAR(results);
    return results;
}

PyObject *py_compute(py_program *program, PyObject *inputs, PyObject *out, py_computation compute, void *context) {
    const size_t count = program->count;
    call c = {.holds = PyMem_Calloc(count, sizeof(hold) + sizeof(tt_array) + sizeof(PyObject *))};
    if (!c.holds)
        return PyErr_NoMemory();
    c.arrays = (tt_array *)(c.holds + count);
    c.values = (PyObject **)(c.arrays + count);
    tt_status status = bind(program, inputs, out, &c);
    if (!status)
        PY_LONG_CALL(status, compute(context, c.arrays, c.arrays + program->input_count));
    PyObject *results = status ? py_raise(status) : collect(program, &c);
    for (size_t i = 0; i < count; i++) {
        Py_XDECREF(c.values[i]);
        Py_XDECREF(c.holds[i].array);
        tt_host_array_free(&c.holds[i].converted);
    }
    PyMem_Free(c.holds);
    return results;
}
