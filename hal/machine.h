/* Chips, and how they are cabled. */
#ifndef TT_HAL_MACHINE_H
#define TT_HAL_MACHINE_H

#include "base/arithmetic.h"
#include "base/bits.h"
#include "base/text.h"
#include "kernels/node.h"

enum { TT_MOST_CHIPS = 256 };

typedef enum tt_arch_id { TT_WORMHOLE, TT_BLACKHOLE, TT_ARCHS } tt_arch_id;

typedef struct tt_arch {
    tt_arch_id id;
    const char *name;
    uint32_t megahertz;
    uint32_t noc_width, noc_height; /* routers of the torus */
    uint32_t noc_packet_bytes;      /* the most that one request moves */
    uint32_t l1_bytes;
    uint32_t router_start, router_end; /* the Ethernet L1 that neither the base firmware nor our code occupies */
    uint32_t dram_alignment;
    uint64_t dram_bank_bytes;
} tt_arch;

const tt_arch *tt_arch_of(tt_arch_id id);

typedef struct tt_link {
    bool up;
    uint8_t chip, channel; /* the far end */
    bool disabled;         /* it is cabled, but not up */
} tt_link;

typedef struct tt_chip {
    uint32_t harvested_workers, harvested_dram, harvested_ethernet; /* masks, as in a tt-umd cluster descriptor */
    uint32_t columns, rows, dram_banks;                             /* what that leaves */
    tt_link links[TT_ETHERNET_CHANNELS];                            /* by logical channel */
    bool disabled; /* nothing is to be put on it, and its links are not up */
} tt_chip;

typedef struct tt_machine {
    const char *name;
    const tt_arch *arch;
    uint32_t mesh_rows, mesh_columns;
    uint32_t chip_count;
    tt_chip *chips; /* by chip id */
} tt_machine;

/* A preset, in any letter case, or the path of a tt-umd cluster descriptor, which has a dot or a slash in it. The
 * machine's parts live in `arena`. */
tt_status tt_machine_find(const char *name, tt_arena *arena, tt_machine *machine);
bool tt_is_descriptor_path(const char *name);

/* The chips of a logical mesh, row by row. Its neighbours are linked wherever the machine allows, and then also the two
 * ends of its rows and columns. */
tt_status tt_machine_embed(const tt_machine *machine, uint32_t rows, uint32_t columns, uint32_t *chips);

/* Orders `length` of the chips `among`, or with NULL of any, so that each is linked to the next and, if it can, the
 * last to the first. */
typedef enum tt_chain { TT_NO_CHAIN, TT_OPEN_CHAIN, TT_CLOSED_CHAIN } tt_chain;
tt_chain tt_machine_chain(const tt_machine *machine, const tt_bits *among, uint32_t length, uint32_t *chips);

/* How many links are up between two chips. */
uint32_t tt_links_between(const tt_machine *machine, uint32_t chip, uint32_t other);

/* Takes parts out of use. The lists, which may be NULL, are as in tt_compile_options. */
tt_status tt_machine_disable(tt_machine *machine, const char *links, const char *chips);

/* A chip with no links yet. Fails if the masks name parts that the architecture lacks, or leave none. */
tt_status tt_chip_make(const tt_arch *arch, uint32_t harvested_workers, uint32_t harvested_dram,
                       uint32_t harvested_ethernet, tt_chip *chip);

/* Any number may be asked about. An Ethernet node counts only if its link is up. */
bool tt_chip_has_node(const tt_chip *chip, uint32_t node);

/* Where a node is on the torus, in the coordinates of NoC 0. */
typedef struct tt_xy {
    uint8_t x, y;
} tt_xy;
tt_xy tt_node_position(const tt_arch *arch, const tt_chip *chip, uint32_t node);

tt_label tt_node_label(uint32_t node); /* "core (3, 4)", "Ethernet 8", "DRAM bank 2" (with " port 1" if not 0) */

#endif
