/* Packets on one chip's two NoCs and in its DRAM channels, in time. */
#ifndef TT_HAL_TIMING_NOC_H
#define TT_HAL_TIMING_NOC_H

#include "hal/timing/clock.h"
#include "hal/timing/costs.h"
#include "hal/timing/torus.h"

typedef struct tt_noc tt_noc;

/* A core that makes requests. It may run ahead of the clock, as long as it has room for them. */
typedef struct tt_requester {
    tt_alarm turn;
    tt_clock *clock;
    tt_noc *noc;
    tt_xy at;
    uint64_t time;               /* how far it has come */
    uint64_t finished;           /* when the last answer comes to the requests that are not `unfinished` */
    uint32_t unfinished;         /* requests for which that is not yet known */
    uint32_t unsent[TT_NOCS][2]; /* writes and reads that fill the queues in front of it */
    uint32_t channel;            /* the virtual channel of its writes, modulo their number */
    bool has_turn;
    enum { TT_NEEDS_NOTHING, TT_NEEDS_ROOM, TT_NEEDS_ANSWERS } needs; /* It gets a turn when that has come. */
} tt_requester;

typedef struct tt_request {
    uint8_t noc;
    bool reads, multicasts;
    tt_xy far, corner; /* A multicast goes to the rectangle between them. */
    uint32_t bank;     /* of DRAM; TT_NONE for L1 */
    uint32_t bytes;    /* at most a packet */
    uint32_t runs;     /* so many equal requests go as one */
    tt_alarm *landed;  /* optional: rings when a write has been done */
} tt_request;

/* It lives in the clock's arena. Adds to `busy[link]` the cycles for which each link is in use. */
tt_status tt_noc_create(tt_clock *clock, const tt_arch *arch, const tt_costs *costs, uint64_t *busy, tt_noc **noc);

/* If it has no room, the requester needs it. */
bool tt_noc_has_room(tt_requester *requester, uint32_t noc, bool reads);

/* Starts at the requester's time. */
tt_status tt_noc_request(tt_requester *requester, const tt_request *request);

/* Gives it a turn at its own time, unless it has one coming. */
tt_status tt_requester_wake(tt_requester *requester);

/* The packets that each tick has moved, summed: what the simulation has cost, without a clock. */
uint64_t tt_noc_effort(const tt_noc *noc);

#endif
