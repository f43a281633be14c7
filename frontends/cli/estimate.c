#include "frontends/estimate.h"

#include <stdlib.h>

#include "frontends/cli/cli.h"

static cJSON *add_object(cJSON *list) {
    cJSON *object = cJSON_CreateObject();
    if (cJSON_AddItemToArray(list, object))
        return object;
    cJSON_Delete(object);
    return NULL;
}

static void add_json(const tt_estimate *e, cJSON *json) {
    cJSON_AddStringToObject(json, "machine", e->program->machine.name);
    cJSON_AddNumberToObject(json, "cycles", (double)e->prediction.cycles);
    cJSON_AddNumberToObject(json, "microseconds", e->prediction.microseconds);
    cJSON_AddNumberToObject(json, "bound_cycles", (double)e->bound.cycles);
    cJSON_AddStringToObject(json, "bound", e->bound.reason.text);
    cJSON_AddStringToObject(json, "bottleneck", e->prediction.bottleneck);
    cJSON *list = cJSON_AddArrayToObject(json, "busiest");
    for (tt_resource resource = 0; resource < TT_RESOURCES; resource++) {
        if (!e->busiest[resource].cycles)
            continue;
        cJSON *item = add_object(list);
        cJSON_AddStringToObject(item, "kind", tt_resource_name(resource));
        cJSON_AddStringToObject(item, "name", e->busiest[resource].name.text);
        cJSON_AddNumberToObject(item, "cycles", (double)e->busiest[resource].cycles);
    }
    list = cJSON_AddArrayToObject(json, "critical_path");
    TT_EACH (span, e->timing.critical) {
        const tt_lane_program *lane = &e->program->lanes.items[span->lane];
        const int core[] = {(int)lane->node % TT_GRID_PITCH, (int)lane->node / TT_GRID_PITCH};
        cJSON *item = add_object(list);
        cJSON_AddStringToObject(item, "tensor", e->program->passes.items[span->pass].name);
        cJSON_AddNumberToObject(item, "chip", lane->chip);
        cJSON_AddItemToObject(item, "core", cJSON_CreateIntArray(core, 2));
        cJSON_AddNumberToObject(item, "lane", lane->lane);
        cJSON_AddNumberToObject(item, "begin", (double)span->begin);
        cJSON_AddNumberToObject(item, "end", (double)span->end);
    }
}

static tt_status estimate(cli_call *call) {
    const tt_estimate_options options = {call->options[CLI_NOC_TRACE], call->options[CLI_TRACE]};
    const char *const paths[] = {options.noc_trace, options.timeline};
    tt_estimate *result = NULL;
    char *text = NULL;
    TT_TRY(cli_load_program(call));
    TT_TRY(tt_program_estimate(call->program, &options, &result));
    tt_status status = tt_estimate_describe(result, &text);
    if (!status) {
        tt_text_print(&call->text, "%s", text);
        for (size_t i = 0; i < TT_COUNT(paths); i++)
            if (paths[i])
                tt_text_print(&call->text, "wrote     %s\n", paths[i]);
        add_json(result, call->json);
    }
    free(text);
    tt_estimate_free(result);
    return status;
}

const cli_command cli_estimate = {.name = "estimate",
                                  .usage = "FILE",
                                  .help = "Predict device time, with its lower bound and its bottleneck",
                                  .example = "estimate examples/reshard.xml --trace timeline.json",
                                  .fewest_arguments = 1,
                                  .most_arguments = 1,
                                  .options = CLI_COMPILE_OPTIONS | 1 << CLI_NOC_TRACE | 1 << CLI_TRACE,
                                  .perform = estimate};
