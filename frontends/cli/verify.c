#include "frontends/cli/run.h"
#include "frontends/compare.h"
#include "hal/program.h"

static tt_label index_label(const tt_tensor_info *tensor, size_t element) {
    tt_tensor_info index = *tensor;
    for (uint32_t axis = tensor->rank; axis--; element /= tensor->shape[axis])
        index.shape[axis] = (uint32_t)(element % tensor->shape[axis]);
    return tt_info_shape_label(&index);
}

static void print_verdict(tt_text *text, const tt_tensor_info *tensor, const tt_comparison *result) {
    if (result->wrong)
        tt_text_print(text, "'%s': %zu of %zu values differ, first at %s: %.10g, expected %.10g", tensor->name,
                      result->wrong, tensor->count, index_label(tensor, result->first).text, result->got, result->want);
    else if (result->close)
        tt_text_print(text, "'%s' matches the reference within a relative RMS error of %g", tensor->name,
                      tensor->tolerance);
    else
        tt_text_print(text, "'%s' matches the reference bit for bit", tensor->name);
    tt_text_print(text, " (maximum error %.6g, PCC %.6f)", result->largest_error, result->correlation);
}

static void add_json(cJSON *all, const tt_tensor_info *tensor, const tt_comparison *result) {
    cJSON *item = cJSON_AddObjectToObject(all, tensor->name);
    cJSON_AddNumberToObject(item, "wrong", (double)result->wrong);
    cJSON_AddNumberToObject(item, "max_error", result->largest_error);
    cJSON_AddNumberToObject(item, "pcc", result->correlation);
    if (result->wrong)
        cJSON_AddNumberToObject(item, "first", (double)result->first);
}

static tt_status compare_all(cli_call *call, const tt_array *got, const tt_array *want) {
    cJSON *json = cJSON_AddObjectToObject(call->json, "verify");
    size_t count = tt_program_output_count(call->program), passed = 0, failed = 0;
    tt_text failures = {0};
    for (size_t i = 0; i < count; i++) {
        const tt_tensor_info *tensor = tt_program_output(call->program, i);
        tt_comparison result = tt_compare_arrays(&got[i], &want[i], tensor->tolerance);
        add_json(json, tensor, &result);
        if (result.wrong && failed++ < CLI_MOST_LISTED) {
            tt_text_print(&failures, "%s", failed > 1 ? "\n  output " : "verification failed:\n  output ");
            print_verdict(&failures, tensor, &result);
        } else if (!result.wrong && passed++ < CLI_MOST_LISTED) {
            tt_text_print(&call->text, "verified  ");
            print_verdict(&call->text, tensor, &result);
            tt_text_print(&call->text, "\n");
        }
    }
    if (passed > CLI_MOST_LISTED)
        tt_text_print(&call->text, "verified  %zu more\n", passed - CLI_MOST_LISTED);
    if (failed > CLI_MOST_LISTED)
        tt_text_print(&failures, "\n  and %zu more", failed - CLI_MOST_LISTED);
    return failed ? tt_text_error(&failures, TT_RUN_FAILED) : TT_OK;
}

tt_status cli_verify(cli_call *call, const tt_array *inputs, const tt_array *outputs) {
    size_t count = tt_program_output_count(call->program);
    tt_host_array *hosts = NULL;
    tt_array *wanted = NULL;
    TT_NEW(&call->arena, hosts, count);
    TT_NEW(&call->arena, wanted, count);
    tt_status status = TT_OK;
    for (size_t i = 0; i < count && !status; i++) {
        status = tt_host_array_create(outputs[i].count, outputs[i].dtype, &hosts[i]);
        wanted[i] = hosts[i].array;
    }
    if (!status)
        status = tt_program_evaluate(call->program, inputs, wanted);
    if (!status)
        status = compare_all(call, outputs, wanted);
    for (size_t i = 0; i < count; i++)
        tt_host_array_free(&hosts[i]);
    return status;
}
