#include "hal/arrays.h"

static tt_status check_array(const tt_tensor_info *info, const tt_array *array) {
    if (!array || !array->data)
        return tt_error(TT_INVALID, "it has no array");
    if (array->count != info->count)
        return tt_error(TT_INVALID, "the array has %zu elements; expected %zu", array->count, info->count);
    const bool floats = tt_is_float(info->dtype);
    if (floats ? array->dtype != TT_FLOAT32 && array->dtype != TT_BFLOAT16 : array->dtype != info->dtype)
        return tt_error(TT_INVALID, "the array is %s; expected %s",
                        (unsigned)array->dtype < TT_DTYPES ? tt_dtype_name(array->dtype) : "of no known dtype",
                        floats ? "float32 or bfloat16" : tt_dtype_name(info->dtype));
    if ((uintptr_t)array->data & (tt_element_bytes(array->dtype) - 1))
        return tt_error(TT_INVALID, "the array is not aligned to its %u-byte elements", tt_element_bytes(array->dtype));
    return TT_OK;
}

tt_status tt_check_arrays(const tt_program *program, const tt_array *inputs, const tt_array *outputs) {
    for (size_t i = 0; i < program->input_tensors.count; i++) {
        const tt_tensor_info *info = &program->input_tensors.items[i];
        TT_TRY(tt_status_wrap(check_array(info, inputs ? &inputs[i] : NULL), "input '%s'", info->name));
    }
    for (size_t i = 0; outputs && i < program->output_tensors.count; i++) {
        const tt_tensor_info *info = &program->output_tensors.items[i];
        TT_TRY(tt_status_wrap(check_array(info, &outputs[i]), "output '%s'", info->name));
    }
    return TT_OK;
}
