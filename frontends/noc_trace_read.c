/* The NoC traces of tt-metal's profiler: a list of events, in which each kernel's are in order. */
#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "frontends/json_tree.h"
#include "hal/timing/replay.h"

enum {
    MOST_TRACE_BYTES = 256 << 20,
    MOST_EVENT_BYTES = 2 << 20, /* more than any L1 */
    PROCESSORS = 2,
    PROFILER_CYCLES = 20 /* of a trace's span, which tt-npe counts as the profiler's own */
};

typedef struct reader {
    tt_arena arena;
    tt_json_tree tree;
    const tt_arch *arch;
    tt_traced_kernels kernels;
    uint32_t numbers[TT_SPOTS][PROCESSORS]; /* of the kernels, from 1 */
    double chip, earliest, latest;
    size_t events, timed, transfers;
} reader;

/* In any letter case. cJSON's own search for that goes by the locale. */
static const cJSON *member(const cJSON *event, const char *key) {
    const cJSON *found = event->child;
    while (found && !(tt_lower(*found->string) == *key && tt_same_word(found->string, strlen(found->string), key)))
        found = found->next;
    return found;
}

/* In capitals, and empty if there is none. */
static tt_label word_of(const cJSON *event, const char *key) {
    const char *text = cJSON_GetStringValue(member(event, key));
    tt_label word = {""};
    for (size_t i = 0; text && text[i] && i + 1 < sizeof word.text; i++)
        word.text[i] = (char)(text[i] >= 'a' && text[i] <= 'z' ? text[i] - 'a' + 'A' : text[i]);
    return word;
}

static tt_label value_label(const cJSON *value) {
    if (cJSON_IsString(value))
        return tt_label_of("the text %s", tt_quoted(value->valuestring, strlen(value->valuestring)).text);
    return cJSON_IsNumber(value) ? tt_number_label(value->valuedouble) : tt_label_of("no number");
}

static tt_status read_number(const cJSON *event, const char *key, uint32_t limit, uint32_t *number) {
    const cJSON *found = member(event, key);
    const double value = cJSON_GetNumberValue(found);
    if (!(value >= 0 && value < limit) || value != (uint32_t)value)
        return tt_error(TT_INVALID, "'%s': found %s, expected a whole number from 0 to %u", key,
                        value_label(found).text, limit - 1);
    *number = (uint32_t)value;
    return TT_OK;
}

static tt_status read_position(const reader *r, const cJSON *event, const char *x_key, const char *y_key, tt_xy *at) {
    uint32_t x = 0, y = 0;
    tt_status status = read_number(event, x_key, r->arch->noc_width, &x);
    if (!status)
        status = read_number(event, y_key, r->arch->noc_height, &y);
    *at = (tt_xy){(uint8_t)x, (uint8_t)y};
    return tt_status_wrap(status, "a place on %s's NoC", r->arch->name);
}

static tt_status read_rectangle(const reader *r, const cJSON *json, tt_traced_event *event) {
    tt_xy a, b;
    TT_TRY(read_position(r, json, "mcast_start_x", "mcast_start_y", &a));
    TT_TRY(read_position(r, json, "mcast_end_x", "mcast_end_y", &b));
    event->far = (tt_xy){(uint8_t)tt_min(a.x, b.x), (uint8_t)tt_min(a.y, b.y)};
    event->corner = (tt_xy){(uint8_t)tt_max(a.x, b.x), (uint8_t)tt_max(a.y, b.y)};
    return TT_OK;
}

/* A request "with state" leaves out what the last one that set the state has said. */
static tt_status read_request(reader *r, const cJSON *json, const char *type, tt_traced_event *state,
                              tt_traced_event *event) {
    const tt_label word = word_of(json, "noc");
    const char *noc = word.text;
    if (strcmp(noc, "NOC_0") != 0 && strcmp(noc, "NOC_1") != 0)
        return tt_error(TT_INVALID, "'noc': found '%.32s', expected NOC_0 or NOC_1", noc);
    event->noc = noc[4] == '1';
    TT_TRY(read_number(json, "num_bytes", MOST_EVENT_BYTES + 1, &event->bytes));
    if (strstr(type, "WITH_STATE")) {
        event->far = state->far;
        event->bytes = event->bytes ? event->bytes : state->bytes;
    } else if (event->kind == TT_TRACED_MULTICAST) {
        TT_TRY(read_rectangle(r, json, event));
    } else {
        TT_TRY(read_position(r, json, "dx", "dy", &event->far));
    }
    if (strstr(type, "SET_STATE")) {
        *state = *event;
        *event = (tt_traced_event){TT_TRACED_OTHER};
    }
    r->transfers += event->bytes > 0;
    return TT_OK;
}

static tt_status read_type(reader *r, const cJSON *json, const char *type, tt_traced_kernel *kernel) {
    tt_traced_event event = {TT_TRACED_OTHER};
    const bool reads = !strncmp(type, "READ", 4), writes = !strncmp(type, "WRITE", 5);
    if (!strncmp(type, "FABRIC", 6))
        return tt_error(TT_INVALID, "found a %.32s event, but only traces within one chip can be replayed", type);
    if (strstr(type, "BARRIER_END"))
        return TT_OK;
    if (strstr(type, "BARRIER")) {
        event.kind = TT_TRACED_BARRIER;
    } else if ((reads || writes) && !strstr(type, "FLUSH") && !strstr(type, "SET_TRID")) {
        event.kind = reads ? TT_TRACED_READ : strstr(type, "MULTICAST") ? TT_TRACED_MULTICAST : TT_TRACED_WRITE;
        TT_TRY(read_request(r, json, type, &kernel->states[reads], &event));
    }
    TT_PUSH(&r->arena, kernel->events, event);
    return TT_OK;
}

static tt_status read_clock_and_chip(reader *r, const cJSON *json) {
    const cJSON *time = member(json, "timestamp");
    const cJSON *chip = member(json, "src_device_id");
    if (cJSON_IsNumber(time)) {
        r->earliest = r->timed && r->earliest < time->valuedouble ? r->earliest : time->valuedouble;
        r->latest = r->timed++ && r->latest > time->valuedouble ? r->latest : time->valuedouble;
    }
    if (!cJSON_IsNumber(chip))
        return TT_OK;
    if (r->chip >= 0 && r->chip != chip->valuedouble)
        return tt_error(TT_INVALID, "found a second chip, but only traces within one chip can be replayed");
    r->chip = chip->valuedouble;
    return TT_OK;
}

/* A zone, however it is labelled, only shows that its kernel ran. */
static tt_status read_event(reader *r, const cJSON *json) {
    if (!cJSON_IsObject(json))
        return tt_error(TT_INVALID, "expected an event, such as {\"proc\": \"BRISC\", \"type\": \"READ\", ...}");
    const tt_label processor = word_of(json, "proc"), type = word_of(json, "type");
    TT_TRY(read_clock_and_chip(r, json));
    r->events++;
    const bool second = !strcmp(processor.text, "NCRISC");
    if (!*type.text && !second && strcmp(processor.text, "BRISC") != 0)
        return TT_OK;
    tt_xy at;
    TT_TRY(read_position(r, json, "sx", "sy", &at));
    uint32_t *number = &r->numbers[tt_spot(at)][second];
    if (!*number) {
        TT_PUSH(&r->arena, r->kernels, (tt_traced_kernel){at, second});
        *number = (uint32_t)r->kernels.count;
    }
    return *type.text ? read_type(r, json, type.text, &r->kernels.items[*number - 1]) : TT_OK;
}

static tt_status replay_file(reader *r, const tt_file *file, tt_replay *replay) {
    TT_TRY(tt_json_tree_parse(file->data, file->size, &r->tree));
    if (!cJSON_IsArray(r->tree.root))
        return tt_error(TT_INVALID, "expected a NoC trace of tt-metal's profiler, which is a list of events");
    for (const cJSON *event = r->tree.root->child; event; event = event->next) {
        tt_status status = read_event(r, event);
        if (status)
            return tt_status_wrap(status, "%s", tt_json_tree_place(&r->tree, event).text);
    }
    if (!r->transfers)
        return tt_error(TT_INVALID,
                        "the trace has no reads or writes; capture it with TT_METAL_DEVICE_PROFILER_NOC_EVENTS=1");
    uint64_t cycles = 0;
    TT_TRY(tt_replay_kernels(r->arch, &r->kernels, &cycles));
    cycles -= PROFILER_CYCLES;
    const double span = r->latest - r->earliest; /* Timestamps that only count the events measure nothing. */
    const bool measured = r->timed == r->events && span > (double)r->events + PROFILER_CYCLES && span < 0x1p53;
    *replay = (tt_replay){cycles, (double)cycles / r->arch->megahertz, measured ? (uint64_t)span - PROFILER_CYCLES : 0,
                          r->transfers};
    return TT_OK;
}

tt_status tt_trace_replay(const char *path, const char *machine, tt_replay *replay) {
    reader r = {.chip = -1};
    tt_machine found;
    tt_file file;
    tt_status status = tt_machine_find(machine ? machine : "n150", &r.arena, &found);
    if (!status)
        status = tt_file_open(path, MOST_TRACE_BYTES, &file);
    if (!status) {
        r.arch = found.arch;
        status = tt_status_wrap(replay_file(&r, &file, replay), "%s", path);
        tt_file_close(&file);
    }
    cJSON_Delete(r.tree.root);
    tt_arena_release(&r.arena);
    return status;
}
