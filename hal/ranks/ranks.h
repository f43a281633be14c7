/* Waiting for other ranks, and agreeing with them. Rank 0 leads, and the others follow. */
#ifndef TT_HAL_RANKS_RANKS_H
#define TT_HAL_RANKS_RANKS_H

#include "base/status.h"
#include "hal/ranks/transport.h"

/* MPI's own waits only spin, which starves the ranks that have work where there are more ranks than processors. */
void tt_ranks_wait(const tt_transport *ranks, tt_pending request);

/* These take any size, and wait. */
void tt_ranks_send(const tt_transport *ranks, uint32_t to, tt_tag tag, const void *bytes, size_t size);
void tt_ranks_receive(const tt_transport *ranks, uint32_t from, tt_tag tag, void *bytes, size_t size);

/* Every rank calls these, in the same order. With NULL for `ranks`, there is only this one. */
void tt_ranks_sum(const tt_transport *ranks, uint64_t *values, size_t count);
bool tt_ranks_any(const tt_transport *ranks, bool so);

/* Takes over `own`, and gives every rank the failure of the lowest that has one. A follower's names its rank. */
tt_status tt_ranks_agree(const tt_transport *ranks, tt_status own);

#endif
