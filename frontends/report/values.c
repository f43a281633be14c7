#include <cJSON.h>
#include <inttypes.h>

#include "frontends/report/report.h"
#include "frontends/writing.h"

static tt_text *separated(tt_text *text) {
    if (text->size && !strchr("[{:", text->data[text->size - 1]))
        tt_put(text, ",");
    return text;
}

void tt_report_number(tt_report *r, uint64_t number) {
    tt_text_print(separated(&r->data), "%" PRIu64, number);
}

void tt_report_numbers(tt_report *r, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        tt_report_number(r, numbers[i]);
}

void tt_report_index(tt_report *r, uint32_t index) {
    tt_text_print(separated(&r->data), "%" PRId32, (int32_t)index);
}

void tt_report_key(tt_report *r, const char *key) {
    tt_text_print(separated(&r->data), "\n\"%s\":", key);
}

void tt_report_open(tt_report *r) {
    tt_put(separated(&r->data), "[");
}

void tt_report_close(tt_report *r) {
    tt_put(&r->data, "]");
}

/* Adds the number of a shared value. True if it is new, and the caller is to add it to `shared`. */
static bool refer(tt_report *r, tt_text *key) {
    const uint32_t next = (uint32_t)r->known.count;
    uint32_t index = next;
    if (!r->status)
        r->status = tt_intern_text(&r->known, &r->arena, key, &index);
    tt_text_free(key);
    tt_report_number(r, index);
    return !r->status && index == next;
}

void tt_report_string(tt_report *r, const char *string) {
    tt_text key = {0};
    tt_text_print(&key, "\"%s", string ? string : "");
    if (!refer(r, &key))
        return;
    char *json = cJSON_PrintUnformatted(&(cJSON){.type = cJSON_String, .valuestring = (char *)string});
    r->shared.failed |= !json;
    separated(&r->shared);
    for (const char *rest = json; rest && *rest;) {
        const size_t plain = strcspn(rest, "<");
        tt_text_append(&r->shared, rest, plain);
        tt_put(&r->shared, rest[plain] ? "\\u003c" : "");
        rest += plain + (rest[plain] != 0);
    }
    cJSON_free(json);
}

void tt_report_set(tt_report *r, const tt_bits *set) {
    tt_text key = {0};
    tt_put(&key, "[");
    tt_text_append(&key, set, sizeof *set);
    if (!refer(r, &key))
        return;
    tt_put(separated(&r->shared), "[");
    TT_EACH_BIT (bit, set)
        tt_text_print(separated(&r->shared), "%u", bit);
    tt_put(&r->shared, "]");
}
