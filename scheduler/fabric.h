/* Routes between chips, and the routers' queues and tables that carry them. */
#ifndef TT_SCHEDULER_FABRIC_H
#define TT_SCHEDULER_FABRIC_H

#include "scheduler/plan.h"

/* A tree of links that leaves its chip by one. Its packets come from one lane, the gateway of that link, and are
 * delivered in order on each of its chips. */
typedef struct tt_route {
    uint32_t id;
    uint32_t chip, channel;
    uint32_t gateway; /* the worker whose lane 0 it is */
    uint32_t label;   /* in the packets' headers */
    tt_bits chips;
} tt_route;

/* Routes that together reach each of some chips once. */
typedef TT_VECTOR(const tt_route *) tt_tree;
typedef TT_VECTOR(tt_tree) tt_trees;

typedef struct tt_fabric tt_fabric;

/* It lives in the plan's round arena. Sets the program's max_payload. */
tt_status tt_fabric_create(tt_plan *plan, tt_program *program, tt_fabric **fabric);

/* Trees from a chip to others, which are to carry equal shares of `bytes` over at most `links` parallel links. */
tt_status tt_fabric_route(tt_fabric *fabric, uint32_t from, const tt_bits *to, uint64_t bytes, uint32_t links,
                          tt_trees *trees);

/* Adds the routers to the program, and gives their gateways among its lanes their outlets. */
tt_status tt_fabric_finish(tt_fabric *fabric);

#endif
