/* Other libraries' arrays as NumPy's. NumPy's own reader of DLPack refuses bfloat16. */
#include "frontends/python/native/native.h"

#include <dlpack/dlpack.h>

#include "base/arithmetic.h"

enum { DL_BOOL = 6 }; /* newer than some distributions' header */

/* A new reference. */
static PyArray_Descr *type_of(DLDataType type) {
    static const struct {
        uint8_t code, bits, number;
    } types[] = {{kDLFloat, 32, NPY_FLOAT32}, {kDLBfloat, 16, NPY_VOID}, {kDLFloat, 16, NPY_FLOAT16},
                 {kDLFloat, 64, NPY_FLOAT64}, {kDLInt, 8, NPY_INT8},     {kDLInt, 16, NPY_INT16},
                 {kDLInt, 32, NPY_INT32},     {kDLInt, 64, NPY_INT64},   {kDLUInt, 8, NPY_UINT8},
                 {kDLUInt, 16, NPY_UINT16},   {kDLUInt, 32, NPY_UINT32}, {kDLUInt, 64, NPY_UINT64},
                 {DL_BOOL, 8, NPY_BOOL}};
    for (size_t i = 0; i < TT_COUNT(types); i++) {
        if (types[i].code != type.code || types[i].bits != type.bits || type.lanes != 1)
            continue;
        if (type.code != kDLBfloat)
            return PyArray_DescrFromType(types[i].number);
        PyArray_Descr *two_bytes = PyArray_DescrNewFromType(NPY_VOID);
        if (two_bytes)
            PyDataType_SET_ELSIZE(two_bytes, 2);
        return two_bytes;
    }
    return NULL;
}

/* The capsule is left unclaimed, so its producer frees the tensor along with it. */
static tt_status view(PyObject *capsule, PyArrayObject **array) {
    const DLManagedTensor *managed = PyCapsule_GetPointer(capsule, "dltensor");
    if (!managed)
        return py_pending();
    const DLTensor *tensor = &managed->dl_tensor;
    if (tensor->device.device_type != kDLCPU && tensor->device.device_type != kDLCUDAHost)
        return tt_error(TT_INVALID, "the array is on another device; expected one in the host's memory");
    if (tensor->ndim > TT_MOST_STORED_RANK)
        return tt_error(TT_INVALID, "found %d dimensions; expected at most %d", tensor->ndim, TT_MOST_STORED_RANK);
    npy_intp strides[TT_MOST_STORED_RANK];
    bool empty = false;
    for (int i = 0; i < tensor->ndim; i++) {
        strides[i] = tensor->strides ? tensor->strides[i] * (tensor->dtype.bits / 8) : 0;
        empty |= !tensor->shape[i];
    }
    if (empty || !tensor->data)
        return tt_error(TT_INVALID, "the array holds no values");
    PyArray_Descr *type = type_of(tensor->dtype);
    if (!type)
        return tt_error(TT_INVALID, "found %u-bit elements of DLPack's type %u; " PY_EXPECTED_ELEMENTS,
                        tensor->dtype.bits, tensor->dtype.code);
    *array = (PyArrayObject *)PyArray_NewFromDescr(
        &PyArray_Type, type, tensor->ndim, tensor->shape, tensor->strides ? strides : NULL,
        (char *)tensor->data + tensor->byte_offset, NPY_ARRAY_WRITEABLE, NULL);
    return !*array || PyArray_SetBaseObject(*array, Py_NewRef(capsule)) ? py_pending() : TT_OK;
}

tt_status py_as_numpy(PyObject *value, PyArrayObject **array) {
    static PyObject *exported;
    if (!exported) {
        PyObject *module = PyImport_ImportModule("tt_graph._arrays");
        exported = module ? PyObject_GetAttrString(module, "exported") : NULL;
        Py_XDECREF(module);
    }
    PyObject *form = !exported ? NULL : PyArray_Check(value) ? Py_NewRef(value) : PyObject_CallOneArg(exported, value);
    if (!form)
        return py_pending();
    if (PyArray_Check(form)) {
        *array = (PyArrayObject *)form;
        return TT_OK;
    }
    tt_status status = view(form, array);
    Py_DECREF(form);
    return status;
}
