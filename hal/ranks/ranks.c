#include "hal/ranks/ranks.h"

#include <stdio.h>

#include "base/arithmetic.h"
#include "base/threads.h"

void tt_ranks_wait(const tt_transport *ranks, tt_pending request) {
    for (uint64_t since = 0; !ranks->is_done(&request, NULL);)
        tt_pause(&since);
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
