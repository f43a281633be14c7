/* The default mesh of a machine that is known only by its links. */
#include "base/bits.h"
#include "hal/cabling.h"

/* A real mesh is found almost at once. This ends the search for one that is not there. */
enum { MOST_TRIES = 20000 };

typedef struct search {
    uint32_t chip_count;
    tt_bits neighbours[TT_MOST_CHIPS];
} search;

/* Fills a grid row by row, each place with a free chip that is linked to those above it and to its left. */
static bool holds_grid(const search *links, uint32_t width, uint32_t height) {
    uint32_t chosen[TT_MOST_CHIPS], place = 0, from = 0;
    tt_bits taken = {0};
    for (uint32_t tries = 0; place < width * height && tries < MOST_TRIES; tries++) {
        const tt_bits *above = place >= width ? &links->neighbours[chosen[place - width]] : NULL;
        const tt_bits *beside = place % width ? &links->neighbours[chosen[place - 1]] : above;
        uint32_t chip = beside ? tt_bits_next(beside, from) : from;
        if (chip >= links->chip_count) {
            if (!place)
                return false;
            tt_bits_remove(&taken, chosen[--place]);
            from = chosen[place] + 1;
        } else if (tt_bits_has(&taken, chip) || (above && !tt_bits_has(above, chip))) {
            from = chip + 1;
        } else {
            tt_bits_add(&taken, chosen[place++] = chip);
            from = 0;
        }
    }
    return place == width * height;
}

/* The largest, and of those the squarest, whose short side is within the bounds. */
static bool choose_grid(const search *links, uint32_t narrowest, uint32_t widest, tt_machine *machine) {
    for (uint32_t size = links->chip_count; size; size--)
        for (uint32_t side = widest; side >= narrowest; side--)
            if (size % side == 0 && side * side <= size && holds_grid(links, side, size / side)) {
                bool upright = side >= 4; /* as a Galaxy is 8 x 4, and a T3K 2 x 4 */
                machine->mesh_rows = upright ? size / side : side;
                machine->mesh_columns = upright ? side : size / side;
                return true;
            }
    return false;
}

void tt_machine_choose_mesh(tt_machine *machine) {
    search links = {.chip_count = machine->chip_count};
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            if (machine->chips[chip].links[channel].up)
                tt_bits_add(&links.neighbours[chip], machine->chips[chip].links[channel].chip);
    if (!choose_grid(&links, 2, 16, machine))
        choose_grid(&links, 1, 1, machine);
}
