#include "kernels/host/lookahead.h"

#include "kernels/walk.h"

static void start_read(tt_lookahead *it) {
    it->batch.count = it->byte = 0;
    while (it->read < it->reads_end && !it->read->step)
        it->read++;
    if (it->read < it->reads_end)
        tt_points_start(&it->points, it->read->step, &it->read->from, &it->read->to);
}

void tt_lookahead_start(tt_lookahead *it, const tt_host_feeds *feeds, uint64_t work) {
    it->read = feeds->next;
    it->reads_end = feeds->next + (feeds->prefetching ? TT_MOST_OPERANDS : 0);
    it->work = work;
    it->read_bytes = it->next = it->count = it->pace = 0;
    for (const tt_host_read *read = it->read; read < it->reads_end; read++)
        if (read->step)
            it->read_bytes += (uint64_t)read->step->size * tt_point_count(read->step->loops, read->step->loop_count);
    start_read(it);
}

static void add_reads(tt_lookahead *it, uint64_t bytes) {
    while (bytes && it->read < it->reads_end) {
        if (!it->batch.count && !tt_points_next(&it->points, &it->batch)) {
            it->read++;
            start_read(it);
            continue;
        }
        const uint32_t size = it->read->step->size;
        const uint32_t some = (uint32_t)tt_least(size - it->byte, (bytes + TT_PIECE - 1) / TT_PIECE * TT_PIECE);
        const uint8_t *start = *it->batch.from + it->byte;
        /* A short run often lies in the piece of the one before it. */
        if (!it->count || some > TT_PIECE || (uintptr_t)(start - it->pieces[it->count - 1]) > TT_PIECE - some)
            tt_lookahead_add(it, start, some, TT_PIECE);
        bytes -= tt_least(bytes, some);
        it->byte += some;
        if (it->byte == size) {
            it->byte = 0;
            it->batch.from++;
            it->batch.count--;
        }
    }
}

void tt_lookahead_spread(tt_lookahead *it, uint32_t work, uint32_t steps) {
    if (it->read_bytes)
        add_reads(it, it->read_bytes * work / it->work + 1);
    it->pace = (it->count + steps - 1) / steps;
}
