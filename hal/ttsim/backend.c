#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hal/card/card.h"
#include "hal/ttsim/simulator.h"
#include "hal/ttsim/ttsim.h"

typedef struct device {
    tt_arena arena;
    tt_simulator simulator;
    tt_cluster cluster;
    tt_card card;
} device;

/* ---- Models ---- */

static const struct model {
    tt_arch_id arch;
    uint32_t chips;
    const char *name;
} models[] = {
    {TT_WORMHOLE, 1, "wh"},  {TT_WORMHOLE, 2, "wh_x2"},  {TT_WORMHOLE, 8, "wh_x8"},  {TT_WORMHOLE, 32, "wh_x32"},
    {TT_BLACKHOLE, 1, "bh"}, {TT_BLACKHOLE, 2, "bh_x2"}, {TT_BLACKHOLE, 4, "bh_x4"}, {TT_BLACKHOLE, 32, "bh_x32"},
};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static tt_status find_model(const tt_machine *machine, const char **name) {
    for (size_t i = 0; i < TT_COUNT(models); i++) {
        if (models[i].arch == machine->arch->id && models[i].chips == machine->chip_count) {
            *name = models[i].name;
            return TT_OK;
        }
    }
    return tt_error(TT_UNAVAILABLE,
                    "ttsim has no model of machine '%s', which has %u %s chips; its models have 1, 2, 8 or 32 Wormhole "
                    "chips, or 1, 2, 4 or 32 Blackhole chips",
                    machine->name, machine->chip_count, machine->arch->name);
}

tt_status tt_ttsim_library(const tt_machine *machine, tt_arena *arena, const char **path) {
    const char *model = NULL, *folder = variable("TT_GRAPH_TTSIM_DIR"), *home = variable("HOME");
    TT_TRY(find_model(machine, &model));
    tt_text text = {0};
    tt_text_print(&text, "%s%s/libttsim_%s.so", folder ? folder : home ? home : "~", folder ? "" : "/sim", model);
    TT_TRY(tt_text_keep(&text, arena, path));
    if (access(*path, R_OK))
        return tt_error(TT_UNAVAILABLE,
                        "cannot read %s: %s; Tenstorrent publishes ttsim at https://github.com/tenstorrent/ttsim/"
                        "releases, and tt-graph looks for it in $TT_GRAPH_TTSIM_DIR, or without that in ~/sim",
                        *path, strerror(errno));
    return TT_OK;
}

/* ---- Devices ---- */

/* ttsim can run a stand-in for Wormhole's base firmware on every Ethernet core. Without it, it serves the tunnel itself
 * and in no time, and idle Ethernet cores cost nothing. */
static bool drops_base_firmware(const tt_machine *machine) {
    return machine->arch->id == TT_WORMHOLE && !variable("TT_GRAPH_TTSIM_BASE_FIRMWARE");
}

static void close_device(void *handle) {
    device *it = handle;
    if (!it)
        return;
    if (it->simulator.bus.wait)
        tt_simulator_stop(&it->simulator);
    tt_arena_release(&it->arena);
    free(it);
}

static tt_status start(device *it, const tt_machine *machine) {
    const char *path;
    TT_TRY(tt_ttsim_library(machine, &it->arena, &path));
    TT_TRY(tt_simulator_start(&it->simulator, path, drops_base_firmware(machine) ? "TTSIM_ETH_FW_ROUTING=0" : NULL));
    TT_TRY(tt_cluster_open(&it->cluster, &it->simulator.bus));
    if (it->simulator.bus.arch != machine->arch->id || it->cluster.chip_count != machine->chip_count)
        return tt_error(TT_UNAVAILABLE, "%s simulates %u %s chips, but machine '%s' has %u %s chips", path,
                        it->cluster.chip_count, tt_arch_of(it->simulator.bus.arch)->name, machine->name,
                        machine->chip_count, machine->arch->name);
    return TT_OK;
}

/* The chips keep their ids, which match wherever ttsim is cabled like the preset. A single chip has no links to find.
 */
static tt_status take_links(device *it, tt_machine *machine) {
    const char *path;
    if (machine->chip_count == 1)
        return tt_ttsim_library(machine, &it->arena, &path);
    TT_TRY(start(it, machine));
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        memcpy(machine->chips[chip].links, it->cluster.chips[chip].links, sizeof machine->chips[chip].links);
    return TT_OK;
}

static tt_status discover(tt_machine *machine) {
    device *it = calloc(1, sizeof *it);
    tt_status status = it ? take_links(it, machine) : tt_no_memory();
    close_device(it);
    return status;
}

static tt_status load_device(device *it, const tt_load *load) {
    enum { JUMP_TO_SELF = 0x6f };
    const tt_program *program = load->program;
    TT_TRY(start(it, &program->machine));
    /* A router that ends returns to address 0 if there is no base firmware. */
    if (drops_base_firmware(&program->machine))
        TT_EACH (router, program->routers)
            tt_cluster_set(&it->cluster, router->chip, TT_FIRST_ETHERNET + router->channel, 0, JUMP_TO_SELF);
    TT_TRY(tt_cluster_wait(&it->cluster, 0));
    return tt_status_wrap(tt_card_load(&it->card, &it->cluster, load, &it->arena), "machine '%s' on ttsim",
                          program->machine.name);
}

static tt_status open_device(const tt_load *load, void **handle) {
    device *it = calloc(1, sizeof *it);
    tt_status status = it ? load_device(it, load) : tt_no_memory();
    if (status)
        close_device(it);
    else
        *handle = it;
    return status;
}

static tt_status write_port(void *handle, const tt_port *port) {
    return tt_card_write(&((device *)handle)->card, port);
}

static tt_status read_port(void *handle, const tt_port *port) {
    return tt_card_read(&((device *)handle)->card, port);
}

static tt_status run(void *handle) {
    return tt_card_run(&((device *)handle)->card);
}

uint32_t tt_ttsim_lane_clocks(const void *handle, size_t lane) {
    return ((const device *)handle)->card.cores[lane].report.clocks;
}

const tt_backend tt_ttsim_backend = {.name = "ttsim",
                                     .discover = discover,
                                     .open = open_device,
                                     .write = write_port,
                                     .read = read_port,
                                     .run = run,
                                     .close = close_device};
