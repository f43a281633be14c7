/* Routes between chips, and the routers' queues and tables that carry them. */
#ifndef TT_SCHEDULER_FABRIC_H
#define TT_SCHEDULER_FABRIC_H

#include "scheduler/plan.h"

enum {
    TT_USUAL_PAYLOAD = 4352, /* It holds two tiles of bfloat16, or four of bfloat8_b. */
    TT_GATEWAYS = 2,         /* for a link: one alone cannot keep it busy with short moves */
    TT_GATEWAY_ROWS = 2      /* The first gateways lie in so many last rows of the workers. */
};

/* A tree of links that leaves its chip by one. Its packets come from one lane, a gateway of that link, and are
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

/* Bytes that one chip has for each of some others. */
typedef struct tt_demand {
    uint32_t from;
    tt_bits to;
    uint64_t bytes;
    uint32_t links; /* the most that it may use between two neighbours */
    tt_trees trees; /* the answer: they are to carry equal shares */
} tt_demand;

/* Fails if no links lead to one of its chips. */
tt_status tt_fabric_check(const tt_fabric *fabric, const tt_demand *demand);

/* For checked demands that run at the same time. */
tt_status tt_fabric_route_all(tt_fabric *fabric, tt_demand *demands, size_t count);

/* For one. */
tt_status tt_fabric_route(tt_fabric *fabric, uint32_t from, const tt_bits *to, uint64_t bytes, uint32_t links,
                          tt_trees *trees);

/* Adds the routers to the program, and gives their gateways among its lanes their outlets. */
tt_status tt_fabric_finish(tt_fabric *fabric);

#endif
