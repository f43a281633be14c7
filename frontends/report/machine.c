/* The chips with the loads on their NoCs, the Ethernet links with theirs, and the routes that each job takes. */
#include "frontends/report/report.h"
#include "hal/access.h"
#include "hal/routes.h"

static void write_tiles(tt_report *r, const tt_chip *chip) {
    tt_report_open(r);
    for (uint32_t node = 0; node < TT_NODES; node++) {
        if (!tt_chip_has_node(chip, node))
            continue;
        const tt_xy at = tt_node_position(r->program->machine.arch, chip, node);
        TT_REPORT_NUMBERS(r, node, at.x, at.y);
    }
    tt_report_close(r);
}

static void write_noc(tt_report *r, const tt_chip_timing *timing) {
    tt_report_open(r);
    for (uint32_t noc = 0; noc < TT_NOCS; noc++)
        for (uint32_t spot = 0; spot < TT_SPOTS; spot++)
            for (tt_way way = 0; way < TT_WAYS; way++) {
                const tt_xy at = tt_spot_position(spot);
                const uint64_t busy = timing->busy[tt_noc_link(noc, at, way)];
                if (busy)
                    TT_REPORT_NUMBERS(r, noc, at.x, at.y, way, busy);
            }
    tt_report_close(r);
}

static void write_chip(tt_report *r, uint32_t id) {
    const tt_chip *chip = &r->program->machine.chips[id];
    const tt_chip_timing *timing = &r->estimate->timing.chips[id];
    tt_report_open(r);
    TT_REPORT_NUMBERS(r, chip->columns, chip->rows);
    write_tiles(r, chip);
    write_noc(r, timing);
    tt_report_open(r);
    for (uint32_t bank = 0; bank < chip->dram_banks; bank++)
        tt_report_number(r, timing->busy[tt_channel_link(bank)]);
    tt_report_close(r);
    tt_report_open(r);
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        if (chip->links[channel].up)
            TT_REPORT_NUMBERS(r, channel, chip->links[channel].chip, chip->links[channel].channel);
    tt_report_close(r);
    tt_report_close(r);
}

static void write_routers(tt_report *r) {
    const tt_core_timing *timing = r->estimate->timing.cores + r->program->lanes.count;
    tt_report_key(r, "routers");
    tt_report_open(r);
    TT_EACH (router, r->program->routers) {
        TT_REPORT_NUMBERS(r, router->chip, router->channel, timing->busy, timing->wire, timing->wire_bytes,
                          timing->packets);
        timing++;
    }
    tt_report_close(r);
}

/* For each link of a route that has been verified: the router that sends on it, and whether the far one delivers. */
static void write_hops(tt_report *r, uint32_t chip, const tt_outlet *outlet, uint32_t route) {
    const tt_program *program = r->program;
    const tt_arrival at = tt_outlet_arrival(program, chip, outlet);
    const tt_router_setup *setup = at.router->setup;
    const uint32_t actions = setup->table[route][at.channel];
    TT_REPORT_NUMBERS(r, (uint64_t)(tt_far_router(program, at.router) - program->routers.items),
                      (actions & TT_ROUTE_DELIVER) != 0);
    for (uint32_t i = 0; i < setup->outlet_count; i++)
        if (actions >> i & 1)
            write_hops(r, at.router->chip, &setup->outlets[i], route);
}

/* Each route of each lane, once, with the jobs whose results go by it. */
static tt_status write_lane_routes(tt_report *r, const tt_lane_program *lane) {
    typedef struct use {
        uint32_t route;
        tt_ids jobs;
    } use;
    TT_VECTOR(use) uses = {0};
    tt_map seen = {0};
    TT_EACH_COMMAND (command, lane->commands) {
        tt_access accesses[TT_MOST_ACCESSES];
        const uint32_t count = tt_command_accesses(command, lane->node, accesses);
        for (const tt_access *access = accesses; access < accesses + count; access++) {
            const uint32_t job = r->writers[access->buffer];
            uint32_t index = (uint32_t)uses.count;
            if (access->route == TT_NONE || job == TT_NONE)
                continue;
            TT_TRY(tt_map_intern(&seen, &r->arena, &access->route, sizeof access->route, &index));
            if (index >= uses.count)
                TT_PUSH(&r->arena, uses, (use){access->route});
            tt_ids *jobs = &uses.items[index].jobs;
            if (!jobs->count || jobs->items[jobs->count - 1] != job)
                TT_PUSH(&r->arena, *jobs, job);
        }
    }
    TT_EACH (it, uses) {
        tt_report_open(r);
        write_hops(r, lane->chip, &lane->outlet, it->route);
        tt_report_close(r);
        tt_report_open(r);
        TT_EACH (job, it->jobs)
            tt_report_number(r, *job);
        tt_report_close(r);
    }
    return TT_OK;
}

tt_status tt_report_machine(tt_report *r) {
    const tt_machine *machine = &r->program->machine;
    uint32_t mesh[TT_MOST_CHIPS];
    TT_TRY(tt_machine_embed(machine, machine->mesh_rows, machine->mesh_columns, mesh));
    tt_report_key(r, "mesh");
    tt_report_open(r);
    tt_report_number(r, machine->mesh_columns);
    for (uint32_t place = 0; place < machine->mesh_rows * machine->mesh_columns; place++)
        tt_report_number(r, mesh[place]);
    tt_report_close(r);
    tt_report_key(r, "chips");
    tt_report_open(r);
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        write_chip(r, chip);
    tt_report_close(r);
    write_routers(r);
    tt_report_key(r, "routes");
    tt_report_open(r);
    TT_EACH (lane, r->program->lanes)
        if (lane->outlet.slots)
            TT_TRY(write_lane_routes(r, lane));
    tt_report_close(r);
    return TT_OK;
}
