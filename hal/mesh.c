/* Finding meshes in a machine's links. */
#include "base/bits.h"
#include "hal/cabling.h"

/* A real mesh is found almost at once. This ends the search for one that is not there. */
enum { MOST_TRIES = 20000 };

typedef struct search {
    uint32_t chip_count;
    tt_bits neighbours[TT_MOST_CHIPS];
} search;

typedef struct grid {
    uint32_t width, height;
    bool closed_rows, closed_columns; /* their two ends are linked too */
} grid;

static bool fits(const search *links, grid g, const uint32_t *chosen, uint32_t place, uint32_t chip) {
    const tt_bits *linked = &links->neighbours[chip];
    const uint32_t x = place % g.width, y = place / g.width;
    return (!y || tt_bits_has(linked, chosen[place - g.width])) &&
           (!g.closed_rows || !x || x + 1 < g.width || tt_bits_has(linked, chosen[place - x])) &&
           (!g.closed_columns || !y || y + 1 < g.height || tt_bits_has(linked, chosen[x]));
}

/* Fills a grid row by row, each place with a free chip that is linked to those above it and to its left. */
static bool find_grid(const search *links, grid g, uint32_t *chosen) {
    uint32_t place = 0, from = 0;
    tt_bits taken = {0};
    for (uint32_t tries = 0; place < g.width * g.height && tries < MOST_TRIES; tries++) {
        const uint32_t back = place % g.width ? 1 : g.width;
        const uint32_t chip = place ? tt_bits_next(&links->neighbours[chosen[place - back]], from) : from;
        if (chip >= links->chip_count) {
            if (!place)
                return false;
            tt_bits_remove(&taken, chosen[--place]);
            from = chosen[place] + 1;
        } else if (tt_bits_has(&taken, chip) || !fits(links, g, chosen, place, chip)) {
            from = chip + 1;
        } else {
            tt_bits_add(&taken, chosen[place++] = chip);
            from = 0;
        }
    }
    return place == g.width * g.height;
}

static void find_links(const tt_machine *machine, search *links) {
    *links = (search){.chip_count = machine->chip_count};
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            if (machine->chips[chip].links[channel].up)
                tt_bits_add(&links->neighbours[chip], machine->chips[chip].links[channel].chip);
}

tt_status tt_machine_embed(const tt_machine *machine, uint32_t rows, uint32_t columns, uint32_t *chips) {
    if (rows * columns > machine->chip_count)
        return tt_error(TT_INVALID, "mesh_shape [%u, %u] needs %u chips, and %s has %u", rows, columns, rows * columns,
                        machine->name, machine->chip_count);
    search links;
    find_links(machine, &links);
    for (int closed = 3; closed >= 0; closed--)
        if (find_grid(&links, (grid){columns, rows, closed & 2, closed & 1}, chips))
            return TT_OK;
    for (uint32_t place = 0; place < rows * columns; place++)
        chips[place] = place;
    return TT_OK;
}

/* The largest, and of those the squarest, whose short side is within the bounds. */
static bool choose_grid(const search *links, uint32_t narrowest, uint32_t widest, tt_machine *machine) {
    uint32_t chosen[TT_MOST_CHIPS];
    for (uint32_t size = links->chip_count; size; size--)
        for (uint32_t side = widest; side >= narrowest; side--)
            if (size % side == 0 && side * side <= size && find_grid(links, (grid){side, size / side}, chosen)) {
                bool upright = side >= 4; /* as a Galaxy is 8 x 4, and a T3K 2 x 4 */
                machine->mesh_rows = upright ? size / side : side;
                machine->mesh_columns = upright ? side : size / side;
                return true;
            }
    return false;
}

void tt_machine_choose_mesh(tt_machine *machine) {
    search links;
    find_links(machine, &links);
    if (!choose_grid(&links, 2, 16, machine))
        choose_grid(&links, 1, 1, machine);
}
