/* The geometry follows the SoC descriptors of Tenstorrent's tt-umd, and the DRAM banks those of tt-metal. */
#include "hal/machine.h"

#include "hal/cabling.h"

enum { MOST_COLUMNS = 14, WORKER_ROWS = 10, MOST_DRAM_TILES = 8 };

/* Positions on NoC 0, before harvesting. Bit i of a mask takes entry i out of its list, and the rest close up. */
typedef struct geometry {
    tt_arch arch;
    uint32_t columns, dram_tiles, banks_per_tile, channels;
    bool harvests_columns; /* or else rows; only such a chip can also lose DRAM and Ethernet */
    uint8_t worker_x[MOST_COLUMNS], worker_y[WORKER_ROWS];
    tt_xy dram[MOST_DRAM_TILES][TT_DRAM_PORTS], ethernet[TT_ETHERNET_CHANNELS];
} geometry;

// clang-format off
static const geometry geometries[TT_ARCHS] = {
    {
        .arch = {.id = TT_WORMHOLE, .name = "Wormhole", .megahertz = 1000, .noc_width = 10, .noc_height = 12,
                 .noc_packet_bytes = 8192, .l1_bytes = 1464 << 10, .router_start = 0x18000, .router_end = 0x3e000,
                 .dram_alignment = 32, .dram_bank_bytes = (uint64_t)1 << 30},
        .columns = 8, .dram_tiles = 6, .banks_per_tile = 2, .channels = 16,
        .worker_x = {1, 2, 3, 4, 6, 7, 8, 9},
        .worker_y = {1, 2, 3, 4, 5, 7, 8, 9, 10, 11},
        .dram = {{{0, 0}, {0, 1}, {0, 11}}, {{0, 5}, {0, 6}, {0, 7}}, {{5, 0}, {5, 1}, {5, 11}},
                 {{5, 2}, {5, 9}, {5, 10}}, {{5, 3}, {5, 4}, {5, 8}}, {{5, 5}, {5, 6}, {5, 7}}},
        .ethernet = {{9, 0}, {1, 0}, {8, 0}, {2, 0}, {7, 0}, {3, 0}, {6, 0}, {4, 0},
                     {9, 6}, {1, 6}, {8, 6}, {2, 6}, {7, 6}, {3, 6}, {6, 6}, {4, 6}},
    },
    {
        .arch = {.id = TT_BLACKHOLE, .name = "Blackhole", .megahertz = 1350, .noc_width = 17, .noc_height = 12,
                 .noc_packet_bytes = 16384, .l1_bytes = 1536 << 10, .router_start = 0x18000, .router_end = 0x70000,
                 .dram_alignment = 64, .dram_bank_bytes = (uint64_t)4 << 30},
        .columns = 14, .dram_tiles = 8, .banks_per_tile = 1, .channels = 14, .harvests_columns = true,
        .worker_x = {1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16},
        .worker_y = {2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
        .dram = {{{0, 0}, {0, 1}, {0, 11}}, {{0, 2}, {0, 10}, {0, 3}},
                 {{0, 9}, {0, 4}, {0, 8}}, {{0, 5}, {0, 7}, {0, 6}},
                 {{9, 0}, {9, 1}, {9, 11}}, {{9, 2}, {9, 10}, {9, 3}},
                 {{9, 9}, {9, 4}, {9, 8}}, {{9, 5}, {9, 7}, {9, 6}}},
        .ethernet = {{1, 1}, {16, 1}, {2, 1}, {15, 1}, {3, 1}, {14, 1}, {4, 1},
                     {13, 1}, {5, 1}, {12, 1}, {6, 1}, {11, 1}, {7, 1}, {10, 1}},
    },
};
// clang-format on

const tt_arch *tt_arch_of(tt_arch_id id) {
    return &geometries[id].arch;
}

static uint32_t count_left(uint32_t count, uint32_t harvested) {
    return count - (uint32_t)__builtin_popcount(harvested);
}

/* Which entry of a list is at `index` once the harvested ones are gone. */
static uint32_t physical(uint32_t index, uint32_t harvested) {
    uint32_t left = ~harvested;
    for (; index; index--)
        left &= left - 1;
    return (uint32_t)__builtin_ctz(left);
}

static tt_status check_mask(const tt_arch *arch, uint32_t mask, uint32_t count, uint32_t fewest, const char *parts) {
    if (mask >> count)
        return tt_error(TT_INVALID, "the harvesting mask %#x is too wide: %s has %u %s that can be harvested", mask,
                        arch->name, count, parts);
    if (count && count_left(count, mask) < fewest)
        return tt_error(TT_INVALID, "the harvesting mask %#x leaves none of the %u %s", mask, count, parts);
    return TT_OK;
}

tt_status tt_chip_make(const tt_arch *arch, uint32_t harvested_workers, uint32_t harvested_dram,
                       uint32_t harvested_ethernet, tt_chip *chip) {
    const geometry *whole = &geometries[arch->id];
    bool columns = whole->harvests_columns;
    TT_TRY(check_mask(arch, harvested_workers, columns ? whole->columns : WORKER_ROWS, 1,
                      columns ? "columns of workers" : "rows of workers"));
    TT_TRY(check_mask(arch, harvested_dram, columns ? whole->dram_tiles : 0, 1, "DRAM banks"));
    TT_TRY(check_mask(arch, harvested_ethernet, columns ? whole->channels : 0, 0, "Ethernet channels"));
    *chip = (tt_chip){.harvested_workers = harvested_workers,
                      .harvested_dram = harvested_dram,
                      .harvested_ethernet = harvested_ethernet,
                      .columns = count_left(whole->columns, columns ? harvested_workers : 0),
                      .rows = count_left(WORKER_ROWS, columns ? 0 : harvested_workers),
                      .dram_banks = count_left(whole->dram_tiles, harvested_dram) * whole->banks_per_tile};
    return TT_OK;
}

static tt_status check_free_end(const tt_machine *machine, uint32_t chip, uint32_t channel) {
    if (chip >= machine->chip_count)
        return tt_error(TT_INVALID, "a link ends on chip %u, but the chips are 0 to %u", chip, machine->chip_count - 1);
    uint32_t channels = count_left(geometries[machine->arch->id].channels, machine->chips[chip].harvested_ethernet);
    if (channel >= channels)
        return tt_error(TT_INVALID, "a link ends on channel %u of chip %u, which has %u channels, counted from 0",
                        channel, chip, channels);
    if (machine->chips[chip].links[channel].up)
        return tt_error(TT_INVALID, "two links end on channel %u of chip %u", channel, chip);
    return TT_OK;
}

tt_status tt_machine_connect(tt_machine *machine, uint32_t chip, uint32_t channel, uint32_t far_chip,
                             uint32_t far_channel) {
    TT_TRY(check_free_end(machine, chip, channel));
    TT_TRY(check_free_end(machine, far_chip, far_channel));
    if (chip == far_chip)
        return tt_error(TT_INVALID, "both ends of a link are on chip %u; a link joins two chips", chip);
    machine->chips[chip].links[channel] = (tt_link){true, (uint8_t)far_chip, (uint8_t)far_channel};
    machine->chips[far_chip].links[far_channel] = (tt_link){true, (uint8_t)chip, (uint8_t)channel};
    return TT_OK;
}

uint32_t tt_machine_link_count(const tt_machine *machine) {
    uint32_t ends = 0;
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            ends += machine->chips[chip].links[channel].up;
    return ends / 2;
}

bool tt_chip_has_node(const tt_chip *chip, uint32_t node) {
    if (tt_is_worker(node))
        return node % TT_GRID_PITCH < chip->columns && node / TT_GRID_PITCH < chip->rows;
    return tt_is_dram(node) ? tt_dram_bank(node) < chip->dram_banks : chip->links[node - TT_FIRST_ETHERNET].up;
}

tt_xy tt_node_position(const tt_arch *arch, const tt_chip *chip, uint32_t node) {
    const geometry *whole = &geometries[arch->id];
    if (tt_is_dram(node))
        return whole->dram[physical(tt_dram_bank(node) / whole->banks_per_tile, chip->harvested_dram)]
                          [node - tt_memory_node(node)];
    if (!tt_is_worker(node))
        return whole->ethernet[physical(node - TT_FIRST_ETHERNET, chip->harvested_ethernet)];
    uint32_t columns = whole->harvests_columns ? chip->harvested_workers : 0;
    uint32_t rows = whole->harvests_columns ? 0 : chip->harvested_workers;
    return (tt_xy){whole->worker_x[physical(node % TT_GRID_PITCH, columns)],
                   whole->worker_y[physical(node / TT_GRID_PITCH, rows)]};
}

tt_label tt_node_label(uint32_t node) {
    if (tt_is_worker(node))
        return tt_label_of("core (%u, %u)", node % TT_GRID_PITCH, node / TT_GRID_PITCH);
    if (!tt_is_dram(node))
        return tt_label_of("Ethernet %u", node - TT_FIRST_ETHERNET);
    uint32_t port = node - tt_memory_node(node);
    return port ? tt_label_of("DRAM bank %u port %u", tt_dram_bank(node), port)
                : tt_label_of("DRAM bank %u", tt_dram_bank(node));
}
