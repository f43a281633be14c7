#include "graph/reference.h"

#include <stdlib.h>
#include <string.h>

static uint32_t load(const tt_array *array, size_t i) {
    if (tt_element_bytes(array->dtype) == 4)
        return ((const uint32_t *)array->data)[i];
    if (array->dtype == TT_UINT8)
        return ((const uint8_t *)array->data)[i];
    return (uint32_t)((const uint16_t *)array->data)[i] << (array->dtype == TT_BFLOAT16 ? 16 : 0);
}

static void store(const tt_array *array, size_t i, uint32_t element) {
    if (tt_element_bytes(array->dtype) == 4)
        ((uint32_t *)array->data)[i] = element;
    else if (array->dtype == TT_UINT8)
        ((uint8_t *)array->data)[i] = (uint8_t)element;
    else
        ((uint16_t *)array->data)[i] = (uint16_t)(element >> (array->dtype == TT_BFLOAT16 ? 16 : 0));
}

static size_t position(const tt_type *type, const uint32_t *index) {
    size_t at = 0;
    for (uint32_t d = 0; d < type->rank; d++)
        at = at * type->shape[d] + index[d];
    return at;
}

static void next_index(const tt_type *type, uint32_t *index) {
    for (uint32_t d = type->rank; d-- > 0 && ++index[d] == type->shape[d];)
        index[d] = 0;
}

static void move(const tt_tensor *tensor, uint32_t *const *values, uint32_t *result) {
    const tt_type *type = &tensor->type;
    const uint32_t fill = tt_reference_constant(tensor->arguments.fill, type->dtype);
    uint32_t index[TT_MAX_RANK] = {0};
    for (size_t i = 0, count = tt_element_count(type); i < count; i++, next_index(type, index)) {
        uint32_t from[TT_MAX_RANK];
        memcpy(from, index, sizeof from);
        const uint32_t which = tensor->op->source ? tensor->op->source(tensor, from) : 0;
        if (which == tensor->input_count) {
            result[i] = fill;
            continue;
        }
        const tt_tensor *input = tensor->inputs[which];
        const uint32_t element = values[input->id][tensor->op->source ? position(&input->type, from) : i];
        result[i] = tt_reference_convert(element, input->type.dtype, type->dtype);
    }
}

/* `uses` counts the readers that each tensor has left; its values are freed after the last. */
static tt_status evaluate(const tt_model *model, const tt_array *inputs, uint32_t **values, size_t *uses) {
    TT_EACH (next, model->order) {
        const tt_tensor *tensor = *next;
        if (!uses[tensor->id])
            continue;
        const size_t count = tt_element_count(&tensor->type);
        uint32_t *result = values[tensor->id] = malloc(count * sizeof *result);
        if (!result)
            return tt_no_memory();
        if (tensor->op)
            move(tensor, values, result);
        else
            for (size_t i = 0; i < count; i++)
                result[i] =
                    tt_reference_convert(load(&inputs[tensor->id], i), inputs[tensor->id].dtype, tensor->type.dtype);
        if (tt_is_block_float(tensor->type.dtype))
            tt_reference_round_blocks(&tensor->type, result);
        for (uint32_t i = 0; i < tensor->input_count; i++) {
            const uint32_t id = tensor->inputs[i]->id;
            if (!--uses[id]) {
                free(values[id]);
                values[id] = NULL;
            }
        }
    }
    return TT_OK;
}

static void count_uses(const tt_model *model, size_t *uses) {
    TT_EACH (output, model->outputs)
        uses[(*output)->id]++;
    for (size_t n = model->order.count; n-- > 0;) {
        const tt_tensor *tensor = model->order.items[n];
        for (uint32_t i = 0; i < tensor->input_count && uses[tensor->id]; i++)
            uses[tensor->inputs[i]->id]++;
    }
}

tt_status tt_model_evaluate(const tt_model *model, const tt_array *inputs, const tt_array *outputs) {
    uint32_t **values = calloc(model->tensors.count, sizeof *values);
    size_t *uses = calloc(model->tensors.count, sizeof *uses);
    tt_status status = tt_no_memory();
    if (values && uses) {
        count_uses(model, uses);
        status = evaluate(model, inputs, values, uses);
    }
    for (size_t n = 0; n < model->outputs.count && !status; n++) {
        const tt_tensor *tensor = model->outputs.items[n];
        for (size_t i = 0; i < outputs[n].count; i++)
            store(&outputs[n], i, tt_reference_convert(values[tensor->id][i], tensor->type.dtype, outputs[n].dtype));
    }
    for (size_t id = 0; values && id < model->tensors.count; id++)
        free(values[id]);
    free(values);
    free(uses);
    return status;
}
