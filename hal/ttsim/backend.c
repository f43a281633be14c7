#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hal/card/card.h"
#include "hal/ttsim/simulator.h"
#include "hal/ttsim/ttsim.h"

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

static tt_status start(const tt_machine *machine, tt_arena *arena, tt_cluster *cluster) {
    const char *path;
    tt_simulator *simulator = NULL;
    TT_TRY(tt_ttsim_library(machine, arena, &path));
    TT_NEW(arena, simulator, 1);
    cluster->bus = &simulator->bus;
    TT_TRY(tt_simulator_start(simulator, path, drops_base_firmware(machine) ? "TTSIM_ETH_FW_ROUTING=0" : NULL));
    TT_TRY(tt_cluster_discover(cluster));
    if (simulator->bus.arch != machine->arch->id || cluster->chip_count != machine->chip_count)
        return tt_error(TT_UNAVAILABLE, "%s simulates %u %s chips, but machine '%s' has %u %s chips", path,
                        cluster->chip_count, tt_arch_of(simulator->bus.arch)->name, machine->name, machine->chip_count,
                        machine->arch->name);
    return TT_OK;
}

/* The chips keep their ids, which match wherever ttsim is cabled like the preset. One chip has no links to find. */
static tt_status take_links(tt_machine *machine, tt_arena *arena) {
    const char *path;
    if (machine->chip_count == 1)
        return tt_ttsim_library(machine, arena, &path);
    tt_cluster *cluster = NULL;
    TT_NEW(arena, cluster, 1);
    tt_status status = start(machine, arena, cluster);
    for (uint32_t chip = 0; !status && chip < machine->chip_count; chip++)
        memcpy(machine->chips[chip].links, cluster->chips[chip].links, sizeof machine->chips[chip].links);
    tt_cluster_close(cluster);
    return status;
}

static tt_status discover(tt_machine *machine) {
    tt_arena scratch = {0};
    tt_status status = take_links(machine, &scratch);
    tt_arena_release(&scratch);
    return status;
}

static tt_status connect_simulator(const tt_load *load, tt_arena *arena, tt_cluster *cluster) {
    enum { JUMP_TO_SELF = 0x6f };
    const tt_program *program = load->program;
    TT_TRY(start(&program->machine, arena, cluster));
    /* A router that ends returns to address 0 if there is no base firmware. */
    if (drops_base_firmware(&program->machine))
        TT_EACH (router, program->routers)
            tt_cluster_set(cluster, router->chip, TT_FIRST_ETHERNET + router->channel, 0, JUMP_TO_SELF);
    return tt_cluster_wait(cluster, 0);
}

static tt_status open_device(const tt_load *load, void **card) {
    return tt_card_open(load, connect_simulator, card);
}

uint32_t tt_ttsim_lane_clocks(const void *handle, size_t lane) {
    return ((const tt_card *)handle)->cores[lane].report.clocks;
}

const tt_backend tt_ttsim_backend = {.name = "ttsim", .discover = discover, .open = open_device, TT_CARD_FUNCTIONS};
