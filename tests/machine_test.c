#include <criterion/criterion.h>
#include <string.h>

#include "base/bits.h"
#include "hal/cabling.h"
#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

static tt_arena arena;

static void end(void) {
    tt_arena_release(&arena);
    scratch_leave();
}

TestSuite(machine, .init = scratch_enter, .fini = end);

static tt_machine find(const char *name) {
    tt_machine machine;
    tt_status status = tt_machine_find(name, &arena, &machine);
    cr_assert_null(status, "%s", tt_status_message(status));
    return machine;
}

static tt_machine described(const char *yaml) {
    scratch_write_text("cluster.yaml", yaml);
    return find("cluster.yaml");
}

Test(machine, presets_have_their_real_sizes) {
    static const struct {
        const char *name;
        uint32_t chips, mesh_rows, mesh_columns, columns, rows, banks, links;
    } rows[] = {
        {"n150", 1, 1, 1, 8, 9, 12, 0},
        {"N300", 2, 1, 2, 8, 8, 12, 2},
        {"t3k", 8, 2, 4, 8, 8, 12, 20},
        {"Galaxy", 32, 8, 4, 8, 10, 12, 208},
        {"p100", 1, 1, 1, 12, 10, 7, 0},
        {"p150", 1, 1, 1, 12, 10, 8, 0},
        {"p300", 2, 1, 2, 12, 10, 8, 2},
        {"p150x4", 4, 2, 2, 12, 10, 8, 16},
        {"p150x8", 8, 2, 4, 13, 10, 8, 24},
        {"BH_GALAXY", 32, 8, 4, 13, 10, 8, 140},
        {"galaxy-x2", 64, 8, 8, 8, 10, 12, 512},
        {"galaxy-x4", 128, 16, 8, 8, 10, 12, 1024},
        {"galaxy-x8", 256, 16, 16, 8, 10, 12, 2048},
        {"bh-galaxy-x2", 64, 8, 8, 13, 10, 8, 256},
        {"bh-galaxy-x4", 128, 16, 8, 13, 10, 8, 512},
        {"bh-galaxy-x8", 256, 16, 16, 13, 10, 8, 1024},
    };
    cr_expect(tt_preset_name(TT_COUNT(rows) - 1) && !tt_preset_name(TT_COUNT(rows)));
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_machine machine = find(rows[i].name), derived = machine;
        tt_machine_choose_mesh(&derived);
        cr_assert_eq(machine.chip_count, rows[i].chips, "%s", rows[i].name);
        cr_expect(machine.mesh_rows == rows[i].mesh_rows && machine.mesh_columns == rows[i].mesh_columns, "%s",
                  rows[i].name);
        cr_expect(derived.mesh_rows == rows[i].mesh_rows && derived.mesh_columns == rows[i].mesh_columns,
                  "%s: its links hold %u x %u", rows[i].name, derived.mesh_rows, derived.mesh_columns);
        cr_expect_eq(tt_machine_link_count(&machine), rows[i].links, "%s", rows[i].name);
        for (const tt_chip *chip = machine.chips; chip < machine.chips + machine.chip_count; chip++)
            cr_expect(chip->columns == rows[i].columns && chip->rows == rows[i].rows &&
                          chip->dram_banks == rows[i].banks,
                      "%s", rows[i].name);
    }
}

Test(machine, positions_skip_what_is_harvested) {
    const struct {
        const char *name;
        uint32_t node, x, y;
    } rows[] = {
        {"n150", tt_worker_node(4, 5), 6, 7},    {"n150", tt_worker_node(7, 6), 9, 9}, /* row 8 is gone */
        {"n300", tt_worker_node(0, 0), 1, 2},                                          /* and here rows 1 and 8 */
        {"n150", tt_dram_node(1, 2), 0, 11},     {"n150", tt_dram_node(6, 1), 5, 9},
        {"n300", TT_FIRST_ETHERNET + 9, 1, 6},   {"p150", tt_worker_node(6, 9), 11, 11}, /* columns 7 and 10 */
        {"p100", tt_dram_node(3, 0), 9, 0},      {"p150", tt_dram_node(3, 0), 0, 5},
        {"p150x4", TT_FIRST_ETHERNET + 5, 4, 1}, {"p150x4", TT_FIRST_ETHERNET + 7, 12, 1}, /* channels 5 and 8 */
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_machine machine = find(rows[i].name);
        tt_xy at = tt_node_position(machine.arch, machine.chips, rows[i].node);
        cr_expect(at.x == rows[i].x && at.y == rows[i].y, "row %zu: got (%u, %u)", i, at.x, at.y);
    }
}

static void expect_distinct_positions(const tt_machine *machine, const tt_chip *chip) {
    tt_bits taken = {0};
    for (uint32_t node = 0; node < TT_NODES; node++) {
        bool second_bank = machine->arch->id == TT_WORMHOLE && tt_is_dram(node) && tt_dram_bank(node) % 2;
        if (!tt_chip_has_node(chip, node) || second_bank)
            continue;
        tt_xy at = tt_node_position(machine->arch, chip, node);
        cr_assert(at.x < machine->arch->noc_width && at.y < machine->arch->noc_height);
        uint32_t place = at.y * machine->arch->noc_width + at.x;
        cr_assert(!tt_bits_has(&taken, place), "%s, %s", machine->name, tt_node_label(node).text);
        tt_bits_add(&taken, place);
    }
}

Test(machine, no_two_tiles_share_a_position) {
    for (size_t i = 0; tt_preset_name(i); i++) {
        tt_machine machine = find(tt_preset_name(i));
        for (uint32_t chip = 0; chip < machine.chip_count; chip++)
            expect_distinct_positions(&machine, &machine.chips[chip]);
    }
}

Test(machine, knows_its_nodes) {
    const tt_chip *chip = find("n300").chips;
    cr_expect(tt_chip_has_node(chip, tt_worker_node(7, 7)) && tt_chip_has_node(chip, TT_FIRST_ETHERNET + 8) &&
              tt_chip_has_node(chip, tt_dram_node(11, 2)));
    const uint32_t absent[] = {tt_worker_node(8, 0), tt_worker_node(0, 8), TT_FIRST_ETHERNET, TT_NODES, UINT32_MAX};
    for (size_t i = 0; i < TT_COUNT(absent); i++)
        cr_expect(!tt_chip_has_node(chip, absent[i]), "%u", absent[i]);
    cr_expect_str_eq(tt_node_label(tt_worker_node(3, 4)).text, "core (3, 4)");
    cr_expect_str_eq(tt_node_label(TT_FIRST_ETHERNET + 8).text, "Ethernet 8");
    cr_expect_str_eq(tt_node_label(tt_dram_node(2, 1)).text, "DRAM bank 2 port 1");
}

Test(machine, suggests_a_preset) {
    tt_machine machine;
    expect_invalid(tt_machine_find("galxy", &arena, &machine), "did you mean 'galaxy'", "galxy");
}

Test(machine, reads_a_descriptor) {
    tt_machine machine = described("\xef\xbb\xbf"
                                   "arch: {1: Blackhole, 0: blackhole, 2: BLACKHOLE}\r\n"
                                   "chips_with_mmio: [0: 0]\r\n"
                                   "ethernet_connections:\r\n"
                                   "  - [{chip: 0, chan: 11}, {chip: 2, chan: 3}, {routing_enabled: false}]\r\n"
                                   "  - [{chip: 2, chan: 3}, {chip: 0, chan: 11}]\r\n"
                                   "harvesting:\r\n"
                                   "  0: {harvest_mask: 0x7, dram_harvesting_mask: 4, eth_harvesting_mask: 288}\r\n");
    cr_assert(machine.chip_count == 3 && machine.arch->id == TT_BLACKHOLE);
    cr_expect_str_eq(machine.name, "cluster.yaml");
    cr_expect(machine.chips[0].columns == 11 && machine.chips[0].dram_banks == 7 && machine.chips[1].columns == 14);
    cr_expect(machine.chips[2].links[3].up && machine.chips[2].links[3].channel == 11);
    cr_expect(tt_machine_link_count(&machine) == 1 && machine.mesh_rows == 1 && machine.mesh_columns == 2);
}

Test(machine, a_descriptor_may_have_any_letter_case_and_whole_floats) {
    tt_machine machine = described("Arch: {0: WORMHOLE_B0, 1.0: Wormhole} # größe\n"
                                   "ETHERNET_CONNECTIONS: [[{Chip: 0, Chan: 8.0}, {Chip: 1, Chan: 0}]]\n"
                                   "Harvesting: {0: {Harvest_Mask: 65.0, dram_harvesting_mask: NULL}}\n");
    cr_expect(machine.chips[0].rows == 8 && machine.chips[0].links[8].up && machine.mesh_columns == 2);
}

Test(machine, the_default_mesh_is_the_largest_that_the_links_hold) {
    static const struct {
        uint32_t rows, columns, spare; /* a grid, and chips that hang from its first ones */
    } rows[] = {{1, 1, 0}, {1, 7, 0}, {3, 5, 0}, {8, 4, 4}, {16, 16, 0}, {32, 8, 0}};
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        static tt_chip chips[TT_MOST_CHIPS];
        uint32_t width = rows[i].columns, size = rows[i].rows * width;
        tt_machine machine = {.arch = tt_arch_of(TT_WORMHOLE), .chip_count = size + rows[i].spare};
        machine.chips = memset(chips, 0, sizeof chips);
        for (uint32_t chip = 0; chip < size; chip++) {
            cr_assert(chip % width == 0 || !tt_machine_connect(&machine, chip, 0, chip - 1, 1));
            cr_assert(chip < width || !tt_machine_connect(&machine, chip, 2, chip - width, 3));
            cr_assert(chip >= rows[i].spare || !tt_machine_connect(&machine, chip, 4, size + chip, 4));
        }
        tt_machine_choose_mesh(&machine);
        cr_expect(machine.mesh_rows == rows[i].rows && machine.mesh_columns == width, "row %zu: got %u x %u", i,
                  machine.mesh_rows, machine.mesh_columns);
    }
}

#define TWO "arch: {0: wormhole_b0, 1: wormhole_b0}\n"
#define LINK(chip, channel) "[{chip: 0, chan: 8}, {chip: " #chip ", chan: " #channel "}]"

Test(machine, refuses_a_bad_descriptor) {
    static const char *const rows[][2] = {
        {"", "cluster.yaml: found no key 'arch'"},
        {"- 1", "line 1: found a list, expected a map"},
        {"arch: {0: quasar}", "line 1: found 'quasar'"},
        {"arch: {0: blackhole, 1: wormhole}", "all chips must be alike"},
        {"arch: {0: blackhole, 0: blackhole}", "chip 0 is given twice"},
        {"arch: {0: blackhole, 5: blackhole}", "found '5', expected a chip id from 0 to 1"},
        {"arch: {}", "1 to 256 chip ids"},
        {TWO TWO, "line 2: the key 'arch' is given twice"},
        {TWO "harvesting: {0: {harvest_mask: 1024}}", "line 2: the harvesting mask 0x400 is too wide"},
        {TWO "harvesting: {0: {harvest_mask: 1023}}", "leaves none of the 10 rows"},
        {TWO "harvesting: {0: {harvest_mask: -1}}", "found '-1', expected a whole number"},
        {TWO "harvesting: {0: {harvest_mask: 0, dram_harvesting_mask: 1}}", "Wormhole has 0 DRAM banks that"},
        {TWO "harvesting: {0: {harvest_mask: 1.5}}", "found '1.5', expected a whole number"},
        {TWO "harvesting: {0: {mask: 1}}", "the key 'harvest_mask' is missing"},
        {TWO "ethernet_connections: [" LINK(2, 0) "]", "chip 2, but the chips are 0 to 1"},
        {TWO "ethernet_connections: [" LINK(1, 16) "]", "channel 16 of chip 1, which has 16"},
        {TWO "ethernet_connections: [" LINK(0, 9) "]", "both ends"},
        {TWO "ethernet_connections: [" LINK(1, 0) ",\n" LINK(1, 1) "]", "line 3: two links end on channel 8"},
        {TWO "ethernet_connections: [[{chip: 0, chan: 8}]]", "expected two ends"},
        {TWO "boards: [[[[[[[[[[[[[[[[[[", "16 levels"},
        {TWO "boards: {a", "not valid YAML"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_machine machine;
        scratch_write_text("cluster.yaml", rows[i][0]);
        expect_invalid(tt_machine_find("cluster.yaml", &arena, &machine), rows[i][1], rows[i][0]);
    }
}
