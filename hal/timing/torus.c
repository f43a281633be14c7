#include "hal/timing/torus.h"

static uint32_t distance(uint32_t noc, uint32_t from, uint32_t to, uint32_t size) {
    const uint32_t ahead = noc ? from - to : to - from;
    return ahead < size ? ahead : ahead + size;
}

uint32_t tt_torus_hops(const tt_arch *arch, uint32_t noc, tt_xy from, tt_xy to) {
    return distance(noc, from.x, to.x, arch->noc_width) + distance(noc, from.y, to.y, arch->noc_height);
}

/* Goes one way until `*at` is in line with `to`. */
static inline uint16_t *travel(const tt_arch *arch, uint32_t noc, tt_way way, tt_xy *at, tt_xy to, uint16_t *links) {
    uint8_t *place = way == TT_ALONG_ROW ? &at->x : &at->y;
    const uint32_t last = (way == TT_ALONG_ROW ? arch->noc_width : arch->noc_height) - 1;
    while (*place != (way == TT_ALONG_ROW ? to.x : to.y)) {
        *links++ = tt_noc_link(noc, *at, way);
        if (noc)
            *place = (uint8_t)(*place ? *place - 1U : last);
        else
            *place = (uint8_t)(*place < last ? *place + 1U : 0);
    }
    return links;
}

uint32_t tt_torus_path(const tt_arch *arch, uint32_t noc, tt_xy from, tt_xy to, uint16_t *links) {
    uint16_t *next = links;
    *next++ = tt_noc_link(noc, from, TT_INTO_NOC);
    if (noc)
        next = travel(arch, 1, TT_ALONG_ROW, &from, to, travel(arch, 1, TT_ALONG_COLUMN, &from, to, next));
    else
        next = travel(arch, 0, TT_ALONG_COLUMN, &from, to, travel(arch, 0, TT_ALONG_ROW, &from, to, next));
    *next++ = tt_noc_link(noc, to, TT_OUT_OF_NOC);
    return (uint32_t)(next - links);
}

/* Along the sender's row to the first column, along that column, and from it along each of the rectangle's rows. */
uint32_t tt_torus_tree(const tt_arch *arch, uint32_t noc, tt_xy from, tt_xy low, tt_xy high, uint16_t *links) {
    const tt_xy first = noc ? high : low, last = noc ? low : high;
    bool seen[TT_NOC_LINKS] = {0};
    uint32_t count = 0;
    links[count++] = tt_noc_link(noc, from, TT_INTO_NOC);
    for (uint8_t y = low.y; y <= high.y; y++) {
        uint16_t path[2 * TT_LONGEST_PATH + TT_MOST_NOC_WIDTH];
        tt_xy at = from;
        uint16_t *end = travel(arch, noc, TT_ALONG_ROW, &at, first, path);
        end = travel(arch, noc, TT_ALONG_COLUMN, &at, (tt_xy){first.x, y}, end);
        end = travel(arch, noc, TT_ALONG_ROW, &at, last, end);
        for (uint8_t x = low.x; x <= high.x; x++)
            *end++ = tt_noc_link(noc, (tt_xy){x, y}, TT_OUT_OF_NOC);
        for (const uint16_t *link = path; link < end; seen[*link++] = true)
            if (!seen[*link])
                links[count++] = *link;
    }
    return count;
}

static tt_label tile_label(const tt_arch *arch, const tt_chip *chip, tt_xy at) {
    for (uint32_t node = 0; node < TT_NODES; node++)
        if (tt_chip_has_node(chip, node) && tt_spot(tt_node_position(arch, chip, node)) == tt_spot(at))
            return tt_is_dram(node) ? tt_label_of("DRAM at (%u, %u)", at.x, at.y) : tt_node_label(node);
    return tt_label_of("tile (%u, %u)", at.x, at.y);
}

tt_label tt_link_label(const tt_arch *arch, const tt_chip *chip, uint32_t link) {
    static const char *const ways[TT_NOCS][TT_WAYS] = {
        {"port out of", "link right from", "link down from", "port into"},
        {"port out of", "link left from", "link up from", "port into"}};
    if (link >= TT_NOC_LINKS)
        return tt_node_label(tt_dram_node(link - TT_NOC_LINKS, 0));
    const uint32_t noc = link / TT_WAYS / TT_SPOTS;
    return tt_label_of("NoC %u %s %s", noc, ways[noc][link % TT_WAYS],
                       tile_label(arch, chip, tt_spot_position(link / TT_WAYS % TT_SPOTS)).text);
}
