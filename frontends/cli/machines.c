#include "frontends/cli/cli.h"
#include "hal/cabling.h"

static void list_machine(cli_call *call, const tt_machine *machine, cJSON *list) {
    const tt_chip *first = machine->chips;
    tt_text_print(&call->text, "%-13s %-10s %5u  %-7s %-8s %-13s %5u\n", machine->name, machine->arch->name,
                  machine->chip_count, tt_label_of("%u x %u", machine->mesh_rows, machine->mesh_columns).text,
                  tt_label_of("%u x %u", first->columns, first->rows).text,
                  tt_label_of("%u x %s", first->dram_banks, tt_bytes_label(machine->arch->dram_bank_bytes).text).text,
                  tt_machine_link_count(machine));
    cJSON *item = list ? cJSON_CreateObject() : NULL;
    cJSON_AddItemToArray(list, item);
    cJSON_AddStringToObject(item, "name", machine->name);
    cJSON_AddStringToObject(item, "arch", machine->arch->name);
    cJSON_AddNumberToObject(item, "chips", machine->chip_count);
    cJSON_AddNumberToObject(item, "mesh_rows", machine->mesh_rows);
    cJSON_AddNumberToObject(item, "mesh_columns", machine->mesh_columns);
    cJSON_AddNumberToObject(item, "links", tt_machine_link_count(machine));
}

static void print_chips(const tt_machine *machine, tt_text *text) {
    tt_text_print(text, "\nEach worker has %s of L1 and runs at %u MHz.\n",
                  tt_bytes_label(machine->arch->l1_bytes).text, machine->arch->megahertz);
    for (uint32_t id = 0; id < machine->chip_count; id++) {
        const tt_chip *chip = &machine->chips[id];
        tt_text_print(text, "chip %u: %u x %u workers, %u DRAM banks\n", id, chip->columns, chip->rows,
                      chip->dram_banks);
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++) {
            const tt_link *link = &chip->links[channel];
            if (link->up)
                tt_text_print(text, "  Ethernet %u -> chip %u, Ethernet %u\n", channel, link->chip, link->channel);
        }
    }
}

static tt_status machines(cli_call *call) {
    const char *only = call->argument_count ? call->arguments[0] : NULL;
    cJSON *list = cJSON_AddArrayToObject(call->json, "machines");
    for (size_t i = 0; only ? i == 0 : tt_preset_name(i) != NULL; i++) {
        tt_machine machine;
        TT_TRY(tt_machine_find(only ? only : tt_preset_name(i), &call->arena, &machine));
        if (!i)
            tt_text_print(&call->text, "machine       arch       chips  mesh    workers  DRAM          links\n");
        list_machine(call, &machine, list);
        if (only)
            print_chips(&machine, &call->text);
    }
    return TT_OK;
}

const cli_command cli_machines = {.name = "machines",
                                  .usage = "[MACHINE]",
                                  .help = "List the presets, or describe one machine's chips and links",
                                  .example = "machines t3k",
                                  .most_arguments = 1,
                                  .perform = machines};
