#include "hal/ranks/ranks.h"

#include <sched.h>
#include <stdio.h>
#include <time.h>

#include "base/arithmetic.h"

void tt_ranks_pause(uint32_t *polls) {
    enum { SPINS = 256, YIELDS = SPINS + 64, NAPS = YIELDS + 1024 };
    *polls += *polls < NAPS;
    if (*polls >= YIELDS)
        nanosleep(&(struct timespec){.tv_nsec = *polls < NAPS ? 10000 : 1000000}, NULL);
    else if (*polls >= SPINS)
        sched_yield();
}

void tt_ranks_wait(const tt_transport *ranks, tt_pending request) {
    for (uint32_t polls = 0; !ranks->is_done(&request, NULL);)
        tt_ranks_pause(&polls);
}

void tt_ranks_send(const tt_transport *ranks, uint32_t to, tt_tag tag, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += TT_MOST_MESSAGE_BYTES)
        tt_ranks_wait(ranks, ranks->send(to, tag, (const char *)bytes + at, tt_min(size - at, TT_MOST_MESSAGE_BYTES)));
}

void tt_ranks_receive(const tt_transport *ranks, uint32_t from, tt_tag tag, void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += TT_MOST_MESSAGE_BYTES)
        tt_ranks_wait(ranks, ranks->receive(from, tag, (char *)bytes + at, tt_min(size - at, TT_MOST_MESSAGE_BYTES)));
}

void tt_ranks_sum(const tt_transport *ranks, uint64_t *values, size_t count) {
    if (ranks)
        tt_ranks_wait(ranks, ranks->sum(values, count));
}

bool tt_ranks_any(const tt_transport *ranks, bool so) {
    uint64_t count = so;
    tt_ranks_sum(ranks, &count, 1);
    return count;
}

void tt_ranks_meet(const tt_transport *ranks) {
    tt_ranks_any(ranks, false);
}

tt_status tt_ranks_agree(const tt_transport *ranks, tt_status own) {
    if (!ranks || !tt_ranks_any(ranks, own))
        return own;
    uint32_t first = 0;
    while (!tt_ranks_any(ranks, own && ranks->rank == first))
        first++;
    struct {
        tt_code code;
        char message[8 << 10];
    } failure = {tt_status_code(own)};
    snprintf(failure.message, sizeof failure.message, "%s", tt_status_message(own));
    tt_ranks_wait(ranks, ranks->broadcast(first, &failure, sizeof failure));
    if (!first && !ranks->rank)
        return own;
    tt_status_free(own);
    return tt_error(failure.code, "rank %u: %s", first, failure.message);
}
