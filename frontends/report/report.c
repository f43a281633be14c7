/* Putting the page together. */
#include "frontends/report/report.h"

#include "base/file.h"
#include "frontends/writing.h"
#include "hal/describe.h"
#include "scheduler/schedule.h"

/* The files in page/; see page.cmake. */
extern const char tt_report_html[], tt_report_html_end[], tt_report_css[], tt_report_css_end[];
extern const char tt_report_js[], tt_report_js_end[];

static void write_string(tt_report *r, const char *key, const char *string) {
    tt_report_key(r, key);
    tt_report_string(r, string);
}

static void write_number(tt_report *r, const char *key, uint64_t number) {
    tt_report_key(r, key);
    tt_report_number(r, number);
}

static void write_setting(tt_report *r) {
    const tt_program *program = r->program;
    const tt_arch *arch = program->machine.arch;
    const tt_value *description = tt_item_get(&r->graph->settings, "description");
    write_string(r, "description", description ? description->text : NULL);
    write_string(r, "machine", program->machine.name);
    write_string(r, "arch", arch->name);
    write_number(r, "megahertz", arch->megahertz);
    write_number(r, "nocWidth", arch->noc_width);
    write_number(r, "nocHeight", arch->noc_height);
    write_number(r, "gridPitch", TT_GRID_PITCH);
    write_number(r, "firstEthernet", TT_FIRST_ETHERNET);
    write_number(r, "firstDram", TT_FIRST_DRAM);
    write_number(r, "dramPorts", TT_DRAM_PORTS);
    tt_report_key(r, "notes");
    tt_report_open(r);
    TT_EACH (note, program->notes)
        tt_report_string(r, *note);
    tt_report_close(r);
}

static void write_answer(tt_report *r) {
    const tt_estimate *estimate = r->estimate;
    write_number(r, "cycles", estimate->timing.cycles);
    write_number(r, "bound", estimate->bound.cycles);
    write_string(r, "boundReason", estimate->bound.reason.text);
    write_number(r, "l1Bytes", r->program->machine.arch->l1_bytes);
    write_number(r, "l1Base", r->program->l1_base);
    write_number(r, "l1Peak", tt_peak_memory(r->program, false));
    write_number(r, "dramPeak", tt_peak_memory(r->program, true));
    write_number(r, "bottleneck", estimate->bottleneck);
    tt_report_key(r, "busiest");
    tt_report_open(r);
    for (tt_resource resource = 0; resource < TT_RESOURCES; resource++) {
        tt_report_string(r, tt_resource_name(resource));
        tt_report_string(r, estimate->busiest[resource].name.text);
        tt_report_number(r, estimate->busiest[resource].cycles);
    }
    tt_report_close(r);
}

static tt_status find_writers(tt_report *r) {
    const tt_program *program = r->program;
    TT_TRY(tt_jobs_find(program, &r->arena, &r->jobs));
    TT_NEW(&r->arena, r->writers, program->buffers.count);
    for (size_t i = 0; i < program->buffers.count; i++)
        r->writers[i] = TT_NONE;
    for (size_t i = 0; i < program->passes.count; i++)
        r->writers[program->passes.items[i].result] = r->jobs.of_pass[i];
    return TT_OK;
}

static tt_status write_data(tt_report *r) {
    const char *source = r->program->source;
    TT_TRY(tt_graph_parse(source, strlen(source), "the program's graph", &r->graph));
    TT_TRY(tt_model_make(r->graph, &r->program->machine, &r->model));
    TT_TRY(find_writers(r));
    tt_put(&r->data, "{");
    tt_put(&r->shared, "[");
    write_setting(r);
    write_answer(r);
    TT_TRY(tt_report_graph(r));
    TT_TRY(tt_report_machine(r));
    TT_TRY(tt_report_time(r));
    tt_report_key(r, "shared");
    tt_put(&r->shared, "]}");
    TT_TRY(tt_written(&r->data));
    return tt_written(&r->shared);
}

/* The HTML up to the end of `tag`. `*html` goes on from there. */
static tt_bytes through(const char **html, const char *tag) {
    const char *start = *html;
    *html = (const char *)memmem(start, (size_t)(tt_report_html_end - start), tag, strlen(tag)) + strlen(tag);
    return (tt_bytes){start, (size_t)(*html - start)};
}

static tt_status write_page(const tt_report *r, const char *path) {
    const char *html = tt_report_html;
    const tt_bytes to_style = through(&html, "<style>");
    const tt_bytes to_data = through(&html, "type=\"application/json\">");
    const tt_bytes to_script = through(&html, "<script>");
    const tt_bytes parts[] = {to_style,
                              {tt_report_css, (size_t)(tt_report_css_end - tt_report_css)},
                              to_data,
                              {r->data.data, r->data.size},
                              {r->shared.data, r->shared.size},
                              to_script,
                              {tt_report_js, (size_t)(tt_report_js_end - tt_report_js)},
                              {html, (size_t)(tt_report_html_end - html)}};
    return tt_file_replace(path, parts, TT_COUNT(parts));
}

static tt_status write_report(const tt_estimate *estimate, const char *path) {
    tt_report r = {estimate, estimate->program};
    tt_status status = write_data(&r);
    if (status)
        tt_status_free(r.status);
    else
        status = r.status ? r.status : write_page(&r, path);
    tt_text_free(&r.data);
    tt_text_free(&r.shared);
    tt_arena_release(&r.model.arena);
    tt_arena_release(&r.arena);
    tt_graph_free(r.graph);
    return status;
}

tt_status tt_program_report(const tt_program *program, const char *path) {
    tt_estimate *estimate = NULL;
    TT_TRY(tt_program_estimate(program, NULL, &estimate));
    tt_status status = write_report(estimate, path);
    tt_estimate_free(estimate);
    return status;
}
