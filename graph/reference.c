#include "graph/reference.h"

#include <stdlib.h>
#include <string.h>

#include "base/progress.h"
#include "graph/mesh.h"

static void load(const tt_array *array, size_t first, uint32_t *elements, size_t count) {
    const uint32_t bytes = tt_element_bytes(array->dtype), shift = array->dtype == TT_BFLOAT16 ? 16 : 0;
    const void *data = array->data;
    for (size_t i = 0, at = first; i < count; i++, at++)
        elements[i] = bytes == 4   ? ((const uint32_t *)data)[at]
                      : bytes == 2 ? (uint32_t)((const uint16_t *)data)[at] << shift
                                   : ((const uint8_t *)data)[at];
}

static void store(const tt_array *array, size_t first, const uint32_t *elements, size_t count) {
    const uint32_t bytes = tt_element_bytes(array->dtype), shift = array->dtype == TT_BFLOAT16 ? 16 : 0;
    void *data = array->data;
    for (size_t i = 0, at = first; i < count; i++, at++) {
        if (bytes == 4)
            ((uint32_t *)data)[at] = elements[i];
        else if (bytes == 2)
            ((uint16_t *)data)[at] = (uint16_t)(elements[i] >> shift);
        else
            ((uint8_t *)data)[at] = (uint8_t)elements[i];
    }
}

/* Between one piece and the caller's array, in either direction. On the way out, the piece stays as it is. */
static void transfer(const tt_tensor *tensor, const tt_window *window, const tt_array *array, uint32_t *piece,
                     bool in) {
    const tt_type *type = &tensor->type;
    const size_t start = tt_reference_position(window->shape, type->rank, window->start), width = tt_width(type);
    uint32_t index[TT_MAX_RANK] = {0}, some[1024];
    do {
        const size_t row = start + tt_reference_position(window->shape, type->rank, index);
        for (size_t done = 0, count; done < width; done += count, piece += count) {
            count = tt_min(width - done, TT_COUNT(some));
            if (in) {
                load(array, row + done, piece, count);
                tt_reference_convert(piece, count, array->dtype, type->dtype);
            } else {
                tt_reference_convert(memcpy(some, piece, count * sizeof *some), count, type->dtype, array->dtype);
                store(array, row + done, some, count);
            }
        }
    } while (tt_reference_next_row(type, index));
}

/* The pieces of a tensor follow each other. */
static tt_status evaluate_tensor(const tt_model *model, const tt_tensor *tensor, const tt_array *inputs,
                                 uint32_t **values) {
    const size_t count = tt_element_count(&tensor->type), pieces = tt_piece_count(tensor->mesh);
    values[tensor->id] = tt_allocate_large(pieces * count * sizeof **values);
    if (!values[tensor->id])
        return tt_no_memory();
    for (uint32_t piece = 0; piece < pieces; piece++) {
        TT_TRY(tt_progress_tell("evaluating", 0, 0));
        uint32_t *result = values[tensor->id] + piece * count;
        if (tensor->op) {
            tt_reference_node(tensor, values, piece, result);
        } else {
            const tt_window window = tt_window_of(&model->input_compositions[tensor->id], tensor, piece);
            transfer(tensor, &window, &inputs[tensor->id], result, true);
        }
        if (tt_is_block_float(tensor->type.dtype))
            tt_reference_round_blocks(&tensor->type, result);
    }
    return TT_OK;
}

/* `uses` counts the readers that each tensor has left; its values are freed after the last. */
static tt_status evaluate(const tt_model *model, const tt_array *inputs, uint32_t **values, size_t *uses) {
    TT_EACH (next, model->order) {
        const tt_tensor *tensor = *next;
        if (!uses[tensor->id])
            continue;
        TT_TRY(evaluate_tensor(model, tensor, inputs, values));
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
        for (uint32_t piece = 0; piece < tt_piece_count(tensor->mesh); piece++) {
            const tt_window window = tt_window_of(&model->output_compositions[n], tensor, piece);
            if (!window.copy)
                transfer(tensor, &window, &outputs[n],
                         values[tensor->id] + (size_t)piece * tt_element_count(&tensor->type), false);
        }
    }
    for (size_t id = 0; values && id < model->tensors.count; id++)
        free(values[id]);
    free(values);
    free(uses);
    return status;
}
