#include "hal/cabling.h"
#include "hal/describe.h"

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

static void print_passes(tt_text *text, const tt_program *program, size_t most_listed) {
    if (!program->passes.count)
        tt_text_print(text, "passes    none\n");
    for (size_t i = 0; start_line(text, "passes", i, program->passes.count, most_listed); i++) {
        const tt_pass *pass = &program->passes.items[i];
        tt_text_print(text, "'%s' = %s", pass->name, pass->work);
        if (pass->nodes > 1)
            tt_text_print(text, " (%u nodes fused)", pass->nodes);
        tt_text_print(text, "%s\n", pass->nodes ? "" : " (added by the scheduler)");
    }
}

static void print_memory(tt_text *text, const tt_program *program) {
    uint64_t l1 = program->l1_base, dram = 0;
    TT_EACH (buffer, program->buffers) {
        uint64_t *top = tt_buffer_in_dram(buffer) ? &dram : &l1;
        *top = tt_max(*top, (uint64_t)buffer->address + buffer->bytes);
    }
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

void tt_print_summary(tt_text *text, const tt_program *program, size_t most_listed) {
    const tt_machine *machine = &program->machine;
    tt_text_print(text, "machine   %s: %u %s chip%s\n", machine->name, machine->chip_count, machine->arch->name,
                  plural(machine->chip_count));
    print_ports(text, program, true, most_listed);
    print_passes(text, program, most_listed);
    print_ports(text, program, false, most_listed);
    print_use(text, program);
    print_memory(text, program);
    for (size_t i = 0; start_line(text, "notes", i, program->notes.count, most_listed); i++)
        tt_text_print(text, "%s\n", program->notes.items[i]);
}
