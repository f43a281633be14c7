/* A process for each chip, a thread for each lane, and a slice for each span. */
#include <inttypes.h>

#include "frontends/estimate.h"
#include "frontends/writing.h"

static void write_spans(const tt_program *program, const tt_spans *spans, bool critical, tt_text *text) {
    const tt_arch *arch = program->machine.arch;
    TT_EACH (span, *spans) {
        const tt_lane_program *lane = &program->lanes.items[span->lane];
        tt_put(text, ",\n{\"ph\":\"X\",\"name\":");
        tt_put_json_string(text, span->pass == TT_NONE ? "wait" : program->passes.items[span->pass].name);
        tt_text_print(text,
                      ",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":%s,\"dur\":%s,\"args\":{\"cycles\":%" PRIu64 "}}",
                      span->pass == TT_NONE ? "wait" : "pass", critical ? 0 : lane->chip + 1,
                      critical ? 0 : span->lane + 1, tt_microseconds_label(arch, span->begin).text,
                      tt_microseconds_label(arch, span->end - span->begin).text, span->end - span->begin);
    }
}

void tt_write_timeline(const tt_estimate *estimate, tt_text *text) {
    const tt_program *program = estimate->program;
    tt_put(text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                 "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"predicted critical path\"}}");
    write_spans(program, &estimate->timing.critical, true, text);
    for (size_t i = 0; i < program->lanes.count; i++) {
        const tt_lane_program *lane = &program->lanes.items[i];
        if (!i || lane[-1].chip != lane->chip)
            tt_text_print(text,
                          ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":\"chip %u\"}}",
                          lane->chip + 1, lane->chip);
        tt_text_print(
            text,
            ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%u,\"tid\":%zu,\"args\":{\"name\":\"%s, lane %u\"}}",
            lane->chip + 1, i + 1, tt_node_label(lane->node).text, lane->lane);
        write_spans(program, &estimate->timing.cores[i].spans, false, text);
    }
    tt_put(text, "\n]}\n");
}
