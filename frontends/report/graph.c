/* The graph's tensors, the jobs that make them, and the buffers that hold them. */
#include <string.h>

#include "frontends/report/report.h"

static tt_status write_tensors(tt_report *r, tt_map *names) {
    tt_report_key(r, "tensors");
    tt_report_open(r);
    TT_EACH (next, r->model.tensors) {
        const tt_tensor *tensor = *next;
        TT_TRY(tt_map_intern(names, &r->arena, tensor->name, strlen(tensor->name), &(uint32_t){tensor->id}));
        tt_report_open(r);
        tt_report_string(r, tensor->name);
        tt_report_string(r, tensor->op ? tensor->item->op_name : NULL);
        tt_report_string(r, tt_type_label(&tensor->type).text);
        tt_report_open(r);
        for (uint32_t i = 0; i < tensor->input_count; i++)
            tt_report_number(r, tensor->inputs[i]->id);
        tt_report_close(r);
        tt_report_close(r);
    }
    tt_report_close(r);
    return TT_OK;
}

static void write_ids(tt_report *r, const char *key, const tt_tensors *tensors) {
    tt_report_key(r, key);
    tt_report_open(r);
    TT_EACH (tensor, *tensors)
        tt_report_number(r, (*tensor)->id);
    tt_report_close(r);
}

static tt_status write_id(tt_report *r, const tt_map *names, const char *name) {
    const uint32_t id = tt_map_find(names, name, strlen(name));
    tt_report_number(r, id);
    return id == TT_NONE ? tt_error(TT_INVALID, "the program has a pass for '%s', which is not in its graph", name)
                         : TT_OK;
}

static tt_status write_jobs(tt_report *r, const tt_map *names) {
    static const char *const kinds[TT_PASS_KINDS] = {"result", "step", "added"};
    tt_report_key(r, "jobs");
    tt_report_open(r);
    TT_EACH (job, r->jobs.list) {
        const tt_pass *pass = job->pass;
        tt_report_open(r);
        tt_report_string(r, pass->name);
        tt_report_string(r, pass->work);
        tt_report_string(r, kinds[pass->kind]);
        tt_report_string(r, pass->added);
        TT_TRY(write_id(r, names, pass->tensor));
        tt_report_open(r);
        TT_EACH (node, pass->nodes)
            TT_TRY(write_id(r, names, *node));
        tt_report_close(r);
        tt_report_close(r);
    }
    tt_report_close(r);
    return TT_OK;
}

typedef struct stretch {
    uint64_t begin, end;
} stretch;

static void widen(stretch *whole, stretch part) {
    whole->begin = whole->end ? tt_min(whole->begin, part.begin) : part.begin;
    whole->end = tt_max(whole->end, part.end);
}

/* From when a buffer's pass starts on any core to when the last that reads it ends. */
static tt_status find_lives(tt_report *r, stretch *lives) {
    const tt_program *program = r->program;
    stretch *passes = NULL;
    TT_NEW(&r->arena, passes, program->passes.count);
    for (size_t lane = 0; lane < program->lanes.count; lane++)
        TT_EACH (span, r->estimate->timing.cores[lane].spans)
            if (span->pass != TT_NONE)
                widen(&passes[span->pass], (stretch){span->begin, span->end});
    TT_EACH (pass, program->passes) {
        const stretch own = passes[pass - program->passes.items];
        lives[pass->result] = own;
        TT_EACH (source, pass->sources)
            lives[*source].end = tt_max(lives[*source].end, own.end);
    }
    TT_EACH (port, program->outputs)
        lives[port->buffer].end = r->estimate->timing.cycles;
    return TT_OK;
}

static tt_status write_buffers(tt_report *r) {
    const tt_program *program = r->program;
    stretch *lives = NULL;
    TT_NEW(&r->arena, lives, program->buffers.count);
    TT_TRY(find_lives(r, lives));
    tt_report_key(r, "buffers");
    tt_report_open(r);
    for (size_t i = 0; i < program->buffers.count; i++) {
        const tt_buffer *buffer = &program->buffers.items[i];
        tt_report_open(r);
        tt_report_string(r, buffer->name);
        tt_report_string(r, buffer->layout);
        tt_report_set(r, &buffer->chips);
        tt_report_set(r, &buffer->nodes);
        TT_REPORT_NUMBERS(r, buffer->address, buffer->bytes, lives[i].begin, lives[i].end);
        tt_report_index(r, r->writers[i]);
        tt_report_close(r);
    }
    tt_report_close(r);
    return TT_OK;
}

static void write_reads(tt_report *r) {
    const tt_program *program = r->program;
    tt_report_key(r, "reads");
    tt_report_open(r);
    TT_EACH (pass, program->passes)
        TT_EACH (source, pass->sources)
            TT_REPORT_NUMBERS(r, r->jobs.of_pass[pass - program->passes.items], *source);
    tt_report_close(r);
}

tt_status tt_report_graph(tt_report *r) {
    tt_map names = {0};
    TT_TRY(write_tensors(r, &names));
    write_ids(r, "order", &r->model.order);
    write_ids(r, "outputs", &r->model.outputs);
    TT_TRY(write_jobs(r, &names));
    write_reads(r);
    return write_buffers(r);
}
