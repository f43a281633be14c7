/* Finding meshes and rings in a machine's links. */
#include <string.h>

#include "base/bits.h"
#include "hal/cabling.h"

/* A real mesh is found almost at once. This ends the search for one that is not there. */
enum { MOST_TRIES = 20000 };

typedef struct search {
    uint32_t chip_count;
    tt_bits usable;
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
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a grid of no width has no places. */
        const uint32_t back = place % g.width ? 1 : g.width;
        const uint32_t chip =
            place ? tt_bits_next(&links->neighbours[chosen[place - back]], from) : tt_bits_next(&links->usable, from);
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

/* With `as_cabled`, disabled links count too. */
static void find_links(const tt_machine *machine, const tt_bits *among, bool as_cabled, search *links) {
    *links = (search){.chip_count = machine->chip_count};
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        if (!machine->chips[chip].disabled && (!among || tt_bits_has(among, chip)))
            tt_bits_add(&links->usable, chip);
    TT_EACH_BIT (chip, &links->usable)
        for (const tt_link *link = machine->chips[chip].links; link < machine->chips[chip].links + TT_ETHERNET_CHANNELS;
             link++)
            if ((link->up || (as_cabled && link->disabled)) && tt_bits_has(&links->usable, link->chip))
                tt_bits_add(&links->neighbours[chip], link->chip);
}

uint32_t tt_links_between(const tt_machine *machine, uint32_t chip, uint32_t other) {
    uint32_t count = 0;
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        count += machine->chips[chip].links[channel].up && machine->chips[chip].links[channel].chip == other;
    return count;
}

/* ---- Chains ---- */

static void reverse(uint32_t *chips, uint32_t first, uint32_t end) {
    for (; first + 1 < end; first++, end--) {
        const uint32_t chip = chips[first];
        chips[first] = chips[end - 1];
        chips[end - 1] = chip;
    }
}

/* Posa's rotations: the end of a path steps to any neighbour, and if that is on the path, the part behind it turns
 * round. Backtracking would not find a ring through all the chips of a large mesh. */
static tt_chain walk(const search *links, uint32_t start, uint32_t length, uint32_t *chips) {
    enum { STEPS = 32 }; /* for each pair of chips */
    uint32_t path[TT_MOST_CHIPS] = {start}, count = 1;
    uint64_t seed = 1;
    tt_chain found = TT_NO_CHAIN;
    for (uint32_t steps = STEPS * length * length; steps && found != TT_CLOSED_CHAIN; steps--) {
        if (tt_random(&seed) % length == 0)
            reverse(path, 0, count);
        const tt_bits *near = &links->neighbours[path[count - 1]];
        if (count == length && (!found || tt_bits_has(near, path[0]))) {
            found = tt_bits_has(near, path[0]) ? TT_CLOSED_CHAIN : TT_OPEN_CHAIN;
            memcpy(chips, path, length * sizeof *path);
        }
        uint32_t next = tt_bits_next(near, 0), at = 0;
        if (next == TT_BITS)
            break;
        for (uint64_t skip = tt_random(&seed) % tt_bits_count(near); skip; skip--)
            next = tt_bits_next(near, next + 1);
        while (at < count && path[at] != next)
            at++;
        if (at < count) {
            reverse(path, at + 1, count);
            continue;
        }
        if (count == length)
            memmove(path, path + 1, --count * sizeof *path);
        path[count++] = next;
    }
    return found;
}

/* The most chips that links join. */
static tt_bits largest_island(const search *links) {
    tt_bits largest = {0}, seen = {0};
    TT_EACH_BIT (first, &links->usable) {
        tt_bits island = tt_bits_of(first);
        for (uint32_t size = 0; !tt_bits_has(&seen, first) && size < tt_bits_count(&island);) {
            size = tt_bits_count(&island);
            TT_EACH_BIT (chip, &island)
                tt_bits_join(&island, &links->neighbours[chip]);
        }
        tt_bits_join(&seen, &island);
        if (tt_bits_count(&island) > tt_bits_count(&largest))
            largest = island;
    }
    return largest;
}

static tt_chain find_chain(const search *links, uint32_t length, uint32_t *chips) {
    if (find_grid(links, (grid){length, 1, true}, chips))
        return TT_CLOSED_CHAIN;
    const tt_bits island = largest_island(links);
    const tt_chain found =
        tt_bits_count(&island) < length ? TT_NO_CHAIN : walk(links, tt_bits_next(&island, 0), length, chips);
    uint32_t line[TT_MOST_CHIPS];
    if (found == TT_CLOSED_CHAIN || !find_grid(links, (grid){length, 1}, line))
        return found;
    memcpy(chips, line, length * sizeof *line);
    return TT_OPEN_CHAIN;
}

tt_chain tt_machine_chain(const tt_machine *machine, const tt_bits *among, uint32_t length, uint32_t *chips) {
    search links;
    find_links(machine, among, false, &links);
    return find_chain(&links, length, chips);
}

/* ---- Meshes ---- */

static bool find_mesh(const search *links, uint32_t rows, uint32_t columns, uint32_t *chips) {
    if (rows == 1 || columns == 1)
        return find_chain(links, rows * columns, chips);
    for (int closed = 3; closed >= 0; closed--)
        if (find_grid(links, (grid){columns, rows, closed & 2, closed & 1}, chips))
            return true;
    return false;
}

/* A mesh that the links do not hold keeps its place as cabled, or else takes any chips that can reach each other. */
tt_status tt_machine_embed(const tt_machine *machine, uint32_t rows, uint32_t columns, uint32_t *chips) {
    search links;
    find_links(machine, NULL, false, &links);
    const uint32_t count = rows * columns, usable = tt_bits_count(&links.usable);
    if (count > usable)
        return tt_error(TT_INVALID, "mesh_shape [%u, %u] needs %u chips, and %s has %u%s", rows, columns, count,
                        machine->name, usable, usable < machine->chip_count ? " that are not disabled" : "");
    if (find_mesh(&links, rows, columns, chips))
        return TT_OK;
    const tt_bits island = largest_island(&links);
    find_links(machine, count <= tt_bits_count(&island) ? &island : NULL, true, &links);
    if (!find_mesh(&links, rows, columns, chips))
        for (uint32_t place = 0; place < count; place++)
            chips[place] = tt_bits_next(&links.usable, place ? chips[place - 1] + 1 : 0);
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
    find_links(machine, NULL, false, &links);
    if (!choose_grid(&links, 2, 16, machine))
        choose_grid(&links, 1, 1, machine);
}
