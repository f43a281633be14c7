#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "frontends/json.h"
#include "frontends/xml.h"
#include "hal/machine.h"
#include "kernels/formats.h"
#include "scheduler/schedule.h"
#include "tests/support/judge.h"

void fuzz_must(tt_status status) {
    if (status && tt_status_code(status) != TT_STOPPED) {
        fprintf(stderr, "FAULT: %s\n", tt_status_message(status));
        abort();
    }
    tt_status_free(status);
}

bool fuzz_accepted(tt_status status) {
    const tt_code code = tt_status_code(status);
    if (code == TT_INVALID || code == TT_NO_ROOM)
        tt_status_free(status);
    else
        fuzz_must(status);
    return code == TT_SUCCESS;
}

static bool has_time(void *calls, const char *stage, double done) {
    (void)stage, (void)done;
    return ++*(int *)calls < 20;
}

void fuzz_limit_time(void) {
    static int calls;
    calls = 0;
    tt_watch((tt_watcher){has_time, &calls});
}

const char *fuzz_file(const uint8_t *data, size_t size) {
    static int descriptor;
    static tt_label path;
    if (!descriptor) {
        descriptor = memfd_create("input", 0);
        path = tt_label_of("/proc/self/fd/%d", descriptor);
    }
    if (ftruncate(descriptor, (off_t)size) || pwrite(descriptor, data, size, 0) != (ssize_t)size)
        abort();
    return path.text;
}

tt_tensor_info fuzz_tensor(tt_dtype dtype) {
    return (tt_tensor_info){.name = "a", .dtype = dtype, .rank = 2, .shape = {2, 3}, .count = 6};
}

void fuzz_use_array(tt_host_array *host) {
    const volatile char *bytes = host->array.data;
    for (size_t i = 0; i < host->array.count * tt_element_bytes(host->array.dtype); i++)
        (void)bytes[i];
    tt_host_array_free(host);
}

static void read_back(const tt_graph *graph, tt_status (*write)(const tt_graph *graph, tt_text *text)) {
    tt_text text = {0};
    tt_graph *again = NULL;
    if (fuzz_accepted(write(graph, &text)))
        fuzz_must(tt_graph_parse(text.data, text.size, "what was written", &again));
    tt_graph_free(again);
    tt_text_free(&text);
}

static bool is_small(const tt_graph *graph, const char *machine_name) {
    tt_arena arena = {0};
    tt_machine machine;
    tt_model model = {0};
    bool small = fuzz_accepted(tt_machine_find(machine_name, &arena, &machine)) &&
                 fuzz_accepted(tt_model_make(graph, &machine, &model));
    uint64_t elements = 0;
    for (size_t i = 0; small && i < model.tensors.count; i++)
        elements += tt_element_count(&model.tensors.items[i]->type) * tt_piece_count(model.tensors.items[i]->mesh);
    tt_arena_release(&model.arena);
    tt_arena_release(&arena);
    return small && elements <= FUZZ_MOST_ELEMENTS;
}

/* Sums of any numbers may cancel or overflow, past every tolerance. */
static bool is_exact(const tt_program *program) {
    for (size_t i = 0; i < tt_program_output_count(program); i++)
        if (tt_program_output(program, i)->tolerance != 0)
            return false;
    return true;
}

void fuzz_graph(const tt_graph *graph) {
    read_back(graph, tt_json_write);
    read_back(graph, tt_xml_write);
    const tt_value *named = tt_item_get(&graph->settings, "machine");
    const char *machine = named && !tt_is_descriptor_path(named->text) ? named->text : "n150"; /* No file is read. */
    tt_program *program = NULL;
    if (!is_small(graph, machine) ||
        !fuzz_accepted(tt_compile(graph, &(tt_compile_options){.machine = machine}, &program)))
        return;
    tt_status status = judge_program(program, &(tt_run_options){.threads = 1});
    if (status && !is_exact(program) && strstr(tt_status_message(status), "values are wrong"))
        tt_status_free(status);
    else
        fuzz_must(status);
    tt_program_free(program);
}

void fuzz_graph_text(tt_status (*read)(const char *text, size_t size, tt_graph *graph), const uint8_t *data,
                     size_t size) {
    tt_graph *graph = NULL;
    fuzz_must(tt_graph_create(&graph));
    if (fuzz_accepted(read((const char *)data, size, graph)))
        fuzz_graph(graph);
    tt_graph_free(graph);
}
