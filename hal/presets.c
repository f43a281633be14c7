/* The machines that have names. Their harvesting and cabling are those of real systems, as recorded in the example
 * cluster descriptors of Tenstorrent's tt-umd. Those of several Galaxies are an arrangement of our own. */
#include <string.h>

#include "base/suggest.h"
#include "base/words.h"
#include "hal/cabling.h"

typedef struct masks {
    uint16_t workers, dram, ethernet;
} masks;

/* `links` links side by side, on consecutive channels at both ends. */
typedef struct cable {
    uint8_t chip, channel, far_chip, far_channel, links;
} cable;

typedef struct preset {
    const char *name;
    tt_arch_id arch;
    uint32_t mesh_rows, mesh_columns;
    const masks *masks; /* for the chips in turn */
    size_t mask_count;
    const cable *cables;
    size_t cable_count;
    uint32_t torus_links; /* in place of cables: this many between neighbours in a torus of Galaxies */
} preset;

// clang-format off
static const masks n150_masks[] = {{0x40}};

static const masks n300_masks[] = {{0x41}, {0x5}};
static const cable n300_cables[] = {{0, 8, 1, 0, 2}};

static const masks t3k_masks[] = {{0x220}, {0x201}, {0x280}, {0x201}, {0x240}, {0x201}, {0x201}, {0x210}};
static const cable t3k_cables[] = {
    {0, 6, 2, 6, 2}, {0, 8, 4, 0, 2}, {0, 14, 1, 14, 2}, {1, 0, 3, 0, 2}, {1, 8, 5, 0, 2}, {2, 8, 6, 0, 2},
    {2, 14, 3, 14, 2}, {3, 8, 7, 0, 2}, {4, 6, 5, 6, 2}, {6, 6, 7, 6, 2},
};

static const masks galaxy_masks[] = {{0}};
static const cable galaxy_cables[] = {
    {0, 8, 4, 4, 4}, {0, 12, 16, 0, 4}, {1, 8, 5, 4, 4}, {1, 12, 17, 0, 4}, {2, 8, 6, 4, 4}, {2, 12, 18, 0, 4},
    {3, 8, 7, 4, 4}, {3, 12, 19, 0, 4}, {4, 8, 8, 4, 4}, {4, 12, 20, 0, 4}, {5, 8, 9, 4, 4}, {5, 12, 21, 0, 4},
    {6, 8, 10, 4, 4}, {6, 12, 22, 0, 4}, {7, 8, 11, 4, 4}, {7, 12, 23, 0, 4}, {8, 8, 12, 4, 4}, {8, 12, 24, 0, 4},
    {9, 8, 13, 4, 4}, {9, 12, 25, 0, 4}, {10, 8, 14, 4, 4}, {10, 12, 26, 0, 4}, {11, 8, 15, 4, 4}, {11, 12, 27, 0, 4},
    {12, 8, 13, 8, 4}, {12, 12, 28, 0, 4}, {13, 12, 29, 0, 4}, {14, 8, 15, 8, 4}, {14, 12, 30, 0, 4},
    {15, 12, 31, 0, 4}, {16, 8, 20, 4, 4}, {16, 12, 18, 12, 4}, {17, 8, 21, 4, 4}, {17, 12, 19, 12, 4},
    {18, 8, 22, 4, 4}, {19, 8, 23, 4, 4}, {20, 8, 24, 4, 4}, {20, 12, 22, 12, 4}, {21, 8, 25, 4, 4},
    {21, 12, 23, 12, 4}, {22, 8, 26, 4, 4}, {23, 8, 27, 4, 4}, {24, 8, 28, 4, 4}, {24, 12, 26, 12, 4},
    {25, 8, 29, 4, 4}, {25, 12, 27, 12, 4}, {26, 8, 30, 4, 4}, {27, 8, 31, 4, 4}, {28, 8, 29, 8, 4},
    {28, 12, 30, 12, 4}, {29, 12, 31, 12, 4}, {30, 8, 31, 8, 4},
};

static const masks p100_masks[] = {{0xc0, 0x8, 0x3fff}};

static const masks p150_masks[] = {{0xc0, 0, 0x120}};

static const masks p300_masks[] = {{0x2080, 0, 0x120}, {0x110, 0, 0x120}};
static const cable p300_cables[] = {{0, 2, 1, 9, 1}, {0, 3, 1, 8, 1}};

static const masks p150x4_masks[] = {{0xc0, 0, 0x120}};
static const cable p150x4_cables[] = {{0, 4, 2, 4, 4}, {0, 8, 3, 8, 4}, {1, 4, 3, 4, 4}, {1, 8, 2, 8, 4}};

static const masks p150x8_masks[] = {{0x80, 0, 0x120}};
static const cable p150x8_cables[] = {
    {0, 4, 1, 7, 1}, {0, 5, 2, 6, 1}, {0, 6, 1, 5, 1}, {0, 7, 2, 4, 1}, {0, 8, 4, 11, 1}, {0, 10, 4, 9, 1},
    {1, 4, 3, 7, 1}, {1, 6, 3, 5, 1}, {1, 8, 5, 11, 1}, {1, 10, 5, 9, 1}, {2, 5, 3, 6, 1}, {2, 7, 3, 4, 1},
    {2, 8, 6, 11, 1}, {2, 10, 6, 9, 1}, {3, 8, 7, 11, 1}, {3, 10, 7, 9, 1}, {4, 4, 5, 7, 1}, {4, 5, 6, 6, 1},
    {4, 6, 5, 5, 1}, {4, 7, 6, 4, 1}, {5, 4, 7, 7, 1}, {5, 6, 7, 5, 1}, {6, 5, 7, 6, 1}, {6, 7, 7, 4, 1},
};

static const masks bh_galaxy_masks[] = {
    {0x1000, 0, 0x120}, {0x80, 0, 0x120}, {0x80, 0, 0x120}, {0x1000, 0, 0x120}, {0x100, 0, 0x120}, {0x1000, 0, 0x120},
    {0x1, 0, 0x120}, {0x400, 0, 0x120}, {0x200, 0, 0x110}, {0x4, 0, 0x120}, {0x800, 0, 0x120}, {0x100, 0, 0x120},
    {0x400, 0, 0x120}, {0x80, 0, 0x120}, {0x80, 0, 0x120}, {0x1000, 0, 0x120}, {0x20, 0, 0x120}, {0x20, 0, 0x120},
    {0x200, 0, 0x120}, {0x400, 0, 0x120}, {0x100, 0, 0x120}, {0x2, 0, 0x120}, {0x10, 0, 0x120}, {0x800, 0, 0x120},
    {0x400, 0, 0x120}, {0x1, 0, 0x120}, {0x4, 0, 0x120}, {0x10, 0, 0x120}, {0x400, 0, 0x120}, {0x10, 0, 0x120},
    {0x1, 0, 0x120}, {0x400, 0, 0x120},
};
static const cable bh_galaxy_cables[] = {
    {0, 0, 8, 0, 2}, {0, 2, 24, 2, 2}, {0, 4, 1, 2, 2}, {0, 6, 4, 0, 2}, {1, 0, 9, 0, 2}, {1, 4, 2, 2, 2},
    {1, 6, 5, 0, 2}, {2, 0, 26, 0, 2}, {2, 4, 3, 2, 2}, {2, 6, 6, 0, 2}, {2, 8, 10, 8, 2}, {3, 4, 27, 4, 2},
    {3, 6, 7, 0, 2}, {3, 8, 11, 8, 2}, {4, 2, 28, 2, 2}, {4, 4, 5, 2, 2}, {4, 6, 12, 6, 2}, {5, 4, 6, 2, 2},
    {5, 6, 13, 6, 2}, {6, 4, 7, 2, 2}, {6, 6, 14, 6, 2}, {6, 8, 30, 8, 2}, {7, 4, 31, 4, 2}, {7, 6, 15, 6, 2},
    {7, 8, 31, 8, 2}, {8, 2, 16, 2, 2}, {8, 4, 9, 2, 2}, {8, 6, 12, 0, 2}, {9, 4, 10, 2, 2}, {9, 6, 13, 0, 2},
    {10, 0, 18, 0, 2}, {10, 4, 11, 2, 2}, {10, 6, 14, 0, 2}, {11, 4, 19, 4, 2}, {11, 6, 15, 0, 2}, {12, 2, 20, 2, 2},
    {12, 4, 13, 2, 2}, {13, 4, 14, 2, 2}, {14, 4, 15, 2, 2}, {14, 8, 22, 8, 2}, {15, 4, 23, 4, 2}, {15, 8, 23, 8, 2},
    {16, 0, 24, 0, 2}, {16, 4, 17, 2, 2}, {16, 6, 20, 0, 2}, {17, 0, 25, 0, 2}, {17, 4, 18, 2, 2}, {17, 6, 21, 0, 2},
    {18, 4, 19, 2, 2}, {18, 6, 22, 0, 2}, {18, 8, 26, 8, 2}, {19, 6, 23, 0, 2}, {19, 8, 27, 8, 2}, {20, 4, 21, 2, 2},
    {20, 6, 28, 6, 2}, {21, 4, 22, 2, 2}, {21, 6, 29, 6, 2}, {22, 4, 23, 2, 2}, {22, 6, 30, 6, 2}, {23, 6, 31, 6, 2},
    {24, 4, 25, 2, 2}, {24, 6, 28, 0, 2}, {25, 4, 26, 2, 2}, {25, 6, 29, 0, 2}, {26, 4, 27, 2, 2}, {26, 6, 30, 0, 2},
    {27, 6, 31, 0, 2}, {28, 4, 29, 2, 2}, {29, 4, 30, 2, 2}, {30, 4, 31, 2, 2},
};
// clang-format on

#define TABLE(array) array, TT_COUNT(array)

static const preset presets[] = {
    {"n150", TT_WORMHOLE, 1, 1, TABLE(n150_masks)},
    {"n300", TT_WORMHOLE, 1, 2, TABLE(n300_masks), TABLE(n300_cables)},
    {"t3k", TT_WORMHOLE, 2, 4, TABLE(t3k_masks), TABLE(t3k_cables)},
    {"galaxy", TT_WORMHOLE, 8, 4, TABLE(galaxy_masks), TABLE(galaxy_cables)},
    {"p100", TT_BLACKHOLE, 1, 1, TABLE(p100_masks)},
    {"p150", TT_BLACKHOLE, 1, 1, TABLE(p150_masks)},
    {"p300", TT_BLACKHOLE, 1, 2, TABLE(p300_masks), TABLE(p300_cables)},
    {"p150x4", TT_BLACKHOLE, 2, 2, TABLE(p150x4_masks), TABLE(p150x4_cables)},
    {"p150x8", TT_BLACKHOLE, 2, 4, TABLE(p150x8_masks), TABLE(p150x8_cables)},
    {"bh-galaxy", TT_BLACKHOLE, 8, 4, TABLE(bh_galaxy_masks), TABLE(bh_galaxy_cables)},
    {"galaxy-x2", TT_WORMHOLE, 8, 8, TABLE(galaxy_masks), .torus_links = 4},
    {"galaxy-x4", TT_WORMHOLE, 16, 8, TABLE(galaxy_masks), .torus_links = 4},
    {"galaxy-x8", TT_WORMHOLE, 16, 16, TABLE(galaxy_masks), .torus_links = 4},
    {"bh-galaxy-x2", TT_BLACKHOLE, 8, 8, TABLE(bh_galaxy_masks), .torus_links = 2},
    {"bh-galaxy-x4", TT_BLACKHOLE, 16, 8, TABLE(bh_galaxy_masks), .torus_links = 2},
    {"bh-galaxy-x8", TT_BLACKHOLE, 16, 16, TABLE(bh_galaxy_masks), .torus_links = 2},
};

const char *tt_preset_name(size_t index) {
    return index < TT_COUNT(presets) ? presets[index].name : NULL;
}

/* Chips are numbered row by row. Their channels lead up, left, down and right, in that order. */
static tt_status cable_torus(tt_machine *machine, uint32_t links) {
    const uint32_t columns = machine->mesh_columns;
    for (uint32_t chip = 0; chip < machine->chip_count; chip++) {
        const uint32_t below = (chip + columns) % machine->chip_count,
                       right = chip - chip % columns + (chip + 1) % columns;
        for (uint32_t link = 0; link < links; link++) {
            TT_TRY(tt_machine_connect(machine, chip, 2 * links + link, below, link));
            TT_TRY(tt_machine_connect(machine, chip, 3 * links + link, right, links + link));
        }
    }
    return TT_OK;
}

static tt_status build(const preset *plan, tt_arena *arena, tt_machine *machine) {
    tt_machine built = {plan->name, tt_arch_of(plan->arch), plan->mesh_rows, plan->mesh_columns,
                        plan->mesh_rows * plan->mesh_columns};
    TT_NEW(arena, built.chips, built.chip_count);
    for (uint32_t chip = 0; chip < built.chip_count; chip++) {
        const masks *lost = &plan->masks[chip % plan->mask_count];
        TT_TRY(tt_chip_make(built.arch, lost->workers, lost->dram, lost->ethernet, &built.chips[chip]));
    }
    for (size_t i = 0; i < plan->cable_count; i++) {
        const cable *run = &plan->cables[i];
        for (uint32_t link = 0; link < run->links; link++)
            TT_TRY(tt_machine_connect(&built, run->chip, run->channel + link, run->far_chip, run->far_channel + link));
    }
    TT_TRY(cable_torus(&built, plan->torus_links));
    *machine = built;
    return TT_OK;
}

/* In any letter case, and with '_' for '-', as in the name of a constant. */
static bool spells(const char *given, const char *name) {
    for (; *name; given++, name++)
        if ((*given == '_' ? '-' : tt_lower(*given)) != *name)
            return false;
    return !*given;
}

bool tt_is_descriptor_path(const char *name) {
    return strpbrk(name, "./");
}

tt_status tt_machine_find(const char *name, tt_arena *arena, tt_machine *machine) {
    if (tt_is_descriptor_path(name))
        return tt_descriptor_load(name, arena, machine);
    const char *names[TT_COUNT(presets)];
    for (size_t i = 0; i < TT_COUNT(presets); i++) {
        names[i] = presets[i].name;
        if (spells(name, names[i]))
            return build(&presets[i], arena, machine);
    }
    return tt_unknown_word("machine", name, names, TT_COUNT(names));
}
