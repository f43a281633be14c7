/* The links of a chip's two NoCs, and the way that a packet takes over them. */
#ifndef TT_HAL_TIMING_TORUS_H
#define TT_HAL_TIMING_TORUS_H

#include "hal/machine.h"

/* Each router of each NoC owns four links. NoC 0 runs right and down, and NoC 1 left and up. */
typedef enum tt_way { TT_INTO_NOC, TT_ALONG_ROW, TT_ALONG_COLUMN, TT_OUT_OF_NOC, TT_WAYS } tt_way;

enum {
    TT_NOCS = 2,
    TT_MOST_NOC_WIDTH = 17,
    TT_MOST_NOC_HEIGHT = 12,
    TT_SPOTS = TT_MOST_NOC_WIDTH * TT_MOST_NOC_HEIGHT,
    TT_NOC_LINKS = TT_NOCS * TT_SPOTS * TT_WAYS,
    TT_CHIP_LINKS = TT_NOC_LINKS + TT_DRAM_BANKS, /* A bank's channel counts as a link. */
    TT_LONGEST_PATH = TT_MOST_NOC_WIDTH + TT_MOST_NOC_HEIGHT + 1
};

static inline uint32_t tt_spot(tt_xy at) {
    return at.x + (uint32_t)TT_MOST_NOC_WIDTH * at.y;
}

static inline tt_xy tt_spot_position(uint32_t spot) {
    return (tt_xy){(uint8_t)(spot % TT_MOST_NOC_WIDTH), (uint8_t)(spot / TT_MOST_NOC_WIDTH)};
}

static inline uint16_t tt_noc_link(uint32_t noc, tt_xy at, tt_way way) {
    return (uint16_t)((noc * TT_SPOTS + tt_spot(at)) * TT_WAYS + way);
}

static inline uint16_t tt_channel_link(uint32_t bank) {
    return (uint16_t)(TT_NOC_LINKS + bank);
}

/* From router to router. */
uint32_t tt_torus_hops(const tt_arch *arch, uint32_t noc, tt_xy from, tt_xy to);

/* The links from one tile to another, with those into and out of the NoC. Returns how many. */
uint32_t tt_torus_path(const tt_arch *arch, uint32_t noc, tt_xy from, tt_xy to, uint16_t *links);

/* Those of a multicast to a rectangle, each once. `links` has room for TT_NOC_LINKS. */
uint32_t tt_torus_tree(const tt_arch *arch, uint32_t noc, tt_xy from, tt_xy low, tt_xy high, uint16_t *links);

/* "NoC 0 link right from (3, 1)", "NoC 1 port into core (0, 2)", "DRAM bank 4" */
tt_label tt_link_label(const tt_arch *arch, const tt_chip *chip, uint32_t link);

#endif
