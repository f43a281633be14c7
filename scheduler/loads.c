#include "scheduler/loads.h"

#include <string.h>

/* A core's writes leave in the order that it is given, so they meet less than reads do, and count for less. */
static const float write_weight = 0.9F;

/* Of a path, both ports count in full, and the busiest link between them. This is for the other links. */
static const double lesser_weight = 0.1;

void tt_loads_start(tt_loads *loads, const tt_machine *machine, uint32_t chip) {
    memset(loads, 0, sizeof *loads);
    loads->arch = machine->arch;
    loads->costs = tt_costs_of(machine->arch);
    for (uint32_t node = 0; node < TT_NODES; node++)
        if (tt_chip_has_node(&machine->chips[chip], node))
            loads->at[node] = tt_node_position(machine->arch, &machine->chips[chip], node);
}

static double power(double load) {
    return load * load * (load * load);
}

double tt_load_price(float load, float cycles) {
    return power((double)load + cycles) - power(load);
}

uint32_t tt_haul_path(const tt_loads *loads, const tt_haul *haul, uint16_t *path) {
    return tt_torus_path(loads->arch, haul->noc, loads->at[haul->from], loads->at[haul->to], path);
}

static float link_cycles(const tt_loads *loads, const tt_haul *haul) {
    return haul->bytes / (float)loads->costs->link_rate * (haul->read ? 1 : write_weight);
}

double tt_haul_price(const tt_loads *loads, const tt_haul *haul) {
    uint16_t path[TT_LONGEST_PATH];
    const uint32_t last = tt_haul_path(loads, haul, path) - 1;
    const float cycles = link_cycles(loads, haul);
    double most = 0, sum = 0;
    for (uint32_t i = 1; i < last; i++) {
        const double price = tt_load_price(loads->links[path[i]], cycles);
        sum += price;
        most = price > most ? price : most;
    }
    return tt_load_price(loads->links[path[0]], cycles) + tt_load_price(loads->links[path[last]], cycles) + most +
           lesser_weight * (sum - most);
}

void tt_haul_add(tt_loads *loads, const tt_haul *haul, float times) {
    uint16_t path[TT_LONGEST_PATH];
    const float cycles = times * link_cycles(loads, haul);
    for (uint32_t i = 0, length = tt_haul_path(loads, haul, path); i < length; i++)
        loads->links[path[i]] += cycles;
}

/* ---- Ports, without loads ---- */

typedef struct chooser {
    const tt_arch *arch;
    uint32_t chip;
    tt_xy ports[TT_DRAM_BANKS][TT_DRAM_PORTS];
} chooser;

static uint32_t nearest_port(const chooser *c, uint32_t noc, tt_xy core, bool reads, uint32_t bank) {
    uint32_t nearest = 0, fewest = UINT32_MAX;
    for (uint32_t port = 0; port < TT_DRAM_PORTS; port++) {
        const tt_xy at = c->ports[bank][port];
        const uint32_t hops = tt_torus_hops(c->arch, noc, reads ? at : core, reads ? core : at);
        nearest = hops < fewest ? port : nearest;
        fewest = (uint32_t)tt_min(fewest, hops);
    }
    return nearest;
}

/* Reads on NoC 0 and writes on NoC 1 go along the port's row, and the nearest ports lie in too few rows. */
static void choose_ports(const chooser *c, uint32_t noc, tt_xy core, bool reads, uint8_t *nodes, uint32_t count) {
    enum { ROWS_PER_PORT = 4 };
    for (uint32_t i = 0; i < count && tt_is_dram(nodes[i]); i++) {
        const uint32_t bank = tt_dram_bank(nodes[i]), in_turn = 2 * (core.y / ROWS_PER_PORT + bank) % TT_DRAM_PORTS;
        nodes[i] = (uint8_t)tt_dram_node(bank, reads != noc ? in_turn : nearest_port(c, noc, core, reads, bank));
    }
}

static void choose_for_move(chooser *c, const tt_machine *machine, const tt_work_lane *lane, const tt_move *move) {
    uint8_t *from = (uint8_t *)tt_move_from(move).nodes, *to = (uint8_t *)tt_move_to(move).nodes;
    const tt_step *last = tt_first_step(move);
    for (uint32_t i = 1; i < move->step_count; i++)
        last = tt_next_step(last);
    const bool reads = move->from.banks && tt_is_dram(*from);
    const bool writes = move->to.banks && tt_is_dram(*to) && last->kind == TT_WRITE;
    if (!reads && !writes)
        return;
    const tt_chip *chip = &machine->chips[lane->chip];
    for (uint32_t i = 0; c->chip != lane->chip && i < chip->dram_banks * TT_DRAM_PORTS; i++)
        c->ports[i / TT_DRAM_PORTS][i % TT_DRAM_PORTS] = tt_node_position(c->arch, chip, TT_FIRST_DRAM + i);
    c->chip = lane->chip;
    const tt_xy core = tt_node_position(c->arch, chip, lane->node);
    choose_ports(c, lane->lane, core, true, from, reads ? move->from.banks : 0);
    choose_ports(c, lane->lane, core, false, to, writes ? move->to.banks : 0);
}

void tt_choose_ports(tt_work *work) {
    const tt_machine *machine = work->plan->machine;
    chooser c = {machine->arch, TT_NONE};
    TT_EACH (job, work->open) {
        if ((*job)->ported == (*job)->moves.count)
            continue;
        const tt_words added = {(*job)->moves.items + (*job)->ported, (*job)->moves.count - (*job)->ported};
        (*job)->ported = (*job)->moves.count;
        TT_EACH_COMMAND (command, added) {
            const tt_compute *compute = command->opcode == TT_COMPUTE ? (const tt_compute *)command : NULL;
            const tt_move *move = compute ? tt_first_feed(compute) : (const tt_move *)command;
            for (uint32_t left = compute ? compute->math.operand_count + 1U : 1; left;
                 left--, move = tt_next_feed(move))
                choose_for_move(&c, machine, (*job)->lane, move);
        }
    }
}
