/* The back end for chips behind a caller's device port. The caller's driver reaches each chip and knows the links, so
 * the cluster needs no tunnel and no discovery. */
#include <string.h>

#include "hal/card/card.h"

typedef struct device {
    tt_bus bus; /* first, as its calls are given only this */
    tt_device_port port;
    tt_status failure; /* since the last wait */
} device;

static tt_noc_address noc_address(tt_bus_address at) {
    return (tt_noc_address){at.device, at.xy % 64, at.xy / 64, at.address};
}

static void bus_read(tt_bus *bus, tt_bus_address from, void *to, uint32_t bytes) {
    device *it = (device *)bus;
    if (!it->failure)
        it->failure = it->port.read(it->port.context, noc_address(from), to, bytes);
}

static void bus_write(tt_bus *bus, tt_bus_address to, const void *from, uint32_t bytes) {
    device *it = (device *)bus;
    if (!it->failure)
        it->failure = it->port.write(it->port.context, noc_address(to), from, bytes);
}

static tt_status bus_wait(tt_bus *bus, uint32_t clocks) {
    device *it = (device *)bus;
    tt_status status = it->failure;
    it->failure = TT_OK;
    return status ? status : it->port.wait(it->port.context, clocks);
}

static void bus_close(tt_bus *bus) {
    tt_status_free(((device *)bus)->failure);
}

/* Cores go by translated coordinates, so it does not matter which are harvested, only how many. */
static tt_status check_fit(const tt_machine *wanted, const tt_machine *found) {
    if (wanted->arch != found->arch || wanted->chip_count > found->chip_count)
        return tt_error(TT_UNAVAILABLE, "it has %u %s chips, and the port has %u %s chips", wanted->chip_count,
                        wanted->arch->name, found->chip_count, found->arch->name);
    for (uint32_t id = 0; id < wanted->chip_count; id++) {
        const tt_chip *a = &wanted->chips[id], *b = &found->chips[id];
        if (a->columns > b->columns || a->rows > b->rows || a->dram_banks > b->dram_banks)
            return tt_error(TT_UNAVAILABLE,
                            "its chip %u has %u x %u workers and %u DRAM banks, and the port's has %u x %u and %u", id,
                            a->columns, a->rows, a->dram_banks, b->columns, b->rows, b->dram_banks);
    }
    return TT_OK;
}

static tt_status connect_port(const tt_load *load, tt_arena *arena, tt_cluster *cluster) {
    const tt_machine *wanted = &load->program->machine;
    const tt_device_port *port = load->options.port;
    if (!port->machine || !port->read || !port->write || !port->wait)
        return tt_error(TT_INVALID, "the device port lacks one of machine, read, write and wait");
    tt_machine found;
    TT_TRY(tt_machine_find(port->machine, arena, &found));
    TT_TRY(tt_status_wrap(check_fit(wanted, &found), "the program is for machine '%s'", wanted->name));
    device *it = NULL;
    TT_NEW(arena, it, 1);
    *it = (device){{found.arch->id, found.chip_count, bus_read, bus_write, bus_wait, bus_close}, *port};
    cluster->bus = &it->bus;
    cluster->chip_count = found.chip_count;
    for (uint32_t id = 0; id < found.chip_count; id++)
        memcpy(cluster->chips[id].links, found.chips[id].links, sizeof found.chips[id].links);
    return TT_OK;
}

static tt_status open_device(const tt_load *load, void **card) {
    return tt_card_open(load, connect_port, card);
}

const tt_backend tt_port_backend = {.name = "a device port", .open = open_device, TT_CARD_FUNCTIONS};
