/* Graphs whose best placement is known. There is an equal group of large tensors for each chip, and groups exchange
 * one small tensor wherever their chips are cabled together. With every chip equally busy, nothing beats one group a
 * chip and one hop for each exchange. */
#ifndef TT_TESTS_SUPPORT_PLANTED_H
#define TT_TESTS_SUPPORT_PLANTED_H

#include "tt_graph.h"

typedef enum planted_pins { PINS_NONE, PINS_BEST, PINS_ROUND_ROBIN } planted_pins;

/* `*graph` is the caller's to free, even on failure. */
tt_status planted_graph(const char *machine, uint32_t nodes, uint64_t seed, planted_pins pins, tt_graph **graph);

typedef struct placement_cost {
    double byte_hops;
    double imbalance; /* the bytes that the busiest chip writes, over the mean */
} placement_cost;

tt_status placement_cost_of(const tt_program *program, placement_cost *cost);

#endif
