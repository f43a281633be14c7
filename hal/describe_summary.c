#include "hal/cabling.h"
#include "hal/describe.h"

enum { FEWEST_PASSES_LISTED = 16 }; /* a node may take several lines */

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Starts line `index` of a list. False once the list has been cut short. */
static bool start_line(tt_text *text, const char *title, size_t index, size_t count, size_t most_listed) {
    if (index >= count)
        return false;
    tt_text_print(text, "%-10s", index ? "" : title);
    if (index < most_listed || index + 1 == count)
        return true;
    tt_text_print(text, "and %zu more\n", count - index);
    return false;
}

static void print_ports(tt_text *text, const tt_program *program, bool inputs, size_t most_listed) {
    const size_t count = inputs ? program->input_tensors.count : program->output_tensors.count;
    const tt_port *port = inputs ? program->inputs.items : program->outputs.items;
    const size_t ports = inputs ? program->inputs.count : program->outputs.count;
    for (size_t i = 0, next = 0; start_line(text, inputs ? "inputs" : "outputs", i, count, most_listed); i++) {
        const tt_buffer *buffer = &program->buffers.items[port[next].buffer];
        tt_bits chips = {0};
        for (; next < ports && port[next].tensor == i; next++)
            tt_bits_add(&chips, port[next].chip);
        tt_text_print(text, "'%s' in %s of ", (inputs ? tt_program_input : tt_program_output)(program, i)->name,
                      tt_buffer_in_dram(buffer) ? "DRAM" : "L1");
        tt_print_chips(text, &chips);
        tt_text_print(text, ": %s\n", buffer->layout);
    }
}

static void print_job(tt_text *text, const tt_program *program, const tt_job *job) {
    const tt_pass *pass = job->pass;
    if (pass->kind == TT_PASS_STEP)
        tt_text_print(text, "%s", pass->work);
    else
        tt_text_print(text, "'%s' = %s", pass->name, pass->work);
    if (pass->kind == TT_PASS_RESULT && pass->nodes.count > 1)
        tt_text_print(text, " (%zu nodes fused)", pass->nodes.count);
    if (pass->kind == TT_PASS_ADDED)
        tt_text_print(text, " (added by the scheduler)");
    else if (pass->added)
        tt_text_print(text, " (added: %s)", pass->added);
    const uint32_t chips = tt_bits_count(&job->chips);
    if (program->machine.chip_count > 1) {
        tt_text_print(text, ", on ");
        tt_print_chips(text, &job->chips);
    }
    if (job->copies > chips && job->copies % chips == 0)
        tt_text_print(text, ", %u times%s", job->copies / chips, chips > 1 ? " on each" : "");
    else if (job->copies > chips)
        tt_text_print(text, ", %u times in all", job->copies);
    tt_text_print(text, "\n");
}

static void print_passes(tt_text *text, const tt_program *program, const tt_jobs *jobs, size_t most_listed) {
    if (!jobs->list.count)
        tt_text_print(text, "passes    none\n");
    for (size_t i = 0; start_line(text, "passes", i, jobs->list.count, most_listed); i++)
        print_job(text, program, &jobs->list.items[i]);
}

uint64_t tt_peak_memory(const tt_program *program, bool dram) {
    uint64_t top = dram ? 0 : program->l1_base;
    TT_EACH (buffer, program->buffers)
        if (tt_buffer_in_dram(buffer) == dram)
            top = tt_max(top, (uint64_t)buffer->address + buffer->bytes);
    return top;
}

static void print_memory(tt_text *text, const tt_program *program) {
    const uint64_t l1 = tt_peak_memory(program, false), dram = tt_peak_memory(program, true);
    const tt_arch *arch = program->machine.arch;
    tt_text_print(text, "memory    peak L1 %s of %s a core (%s for firmware and staging); peak DRAM %s of %s a bank\n",
                  tt_bytes_label(l1).text, tt_bytes_label(arch->l1_bytes).text, tt_bytes_label(program->l1_base).text,
                  tt_bytes_label(dram).text, tt_bytes_label(arch->dram_bank_bytes).text);
}

static void print_use(tt_text *text, const tt_program *program) {
    tt_bits chips = {0};
    size_t cores = 0, links = program->routers.count / 2;
    TT_EACH (buffer, program->buffers)
        tt_bits_join(&chips, &buffer->chips);
    TT_EACH (router, program->routers)
        tt_bits_add(&chips, router->chip);
    TT_EACH (lane, program->lanes)
        cores += lane == program->lanes.items || lane->chip != lane[-1].chip || lane->node != lane[-1].node;
    tt_text_print(text, "uses      %zu core%s on ", cores, plural(cores));
    tt_print_chips(text, &chips);
    if (links)
        tt_text_print(text, "; %zu of %u Ethernet links, with %s flow control and payloads of up to %u B", links,
                      tt_machine_link_count(&program->machine),
                      program->routers.items->setup->granular ? "granular" : "trimmed", program->max_payload);
    tt_text_print(text, "\n");
}

void tt_print_summary(tt_text *text, const tt_program *program, const tt_jobs *jobs, size_t most_listed) {
    const tt_machine *machine = &program->machine;
    tt_text_print(text, "machine   %s: %u %s chip%s\n", machine->name, machine->chip_count, machine->arch->name,
                  plural(machine->chip_count));
    print_ports(text, program, true, most_listed);
    print_passes(text, program, jobs, tt_max(most_listed, FEWEST_PASSES_LISTED));
    print_ports(text, program, false, most_listed);
    print_use(text, program);
    print_memory(text, program);
    for (size_t i = 0; start_line(text, "notes", i, program->notes.count, most_listed); i++)
        tt_text_print(text, "%s\n", program->notes.items[i]);
}
