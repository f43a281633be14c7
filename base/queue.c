#include "base/queue.h"

static bool is_before(const tt_event *a, const tt_event *b) {
    return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

tt_status tt_queue_put(tt_queue *queue, tt_arena *arena, uint64_t time, void *what) {
    const tt_event event = {time, queue->serial++, what};
    TT_PUSH(arena, queue->heap, event);
    tt_event *heap = queue->heap.items;
    size_t at = queue->heap.count - 1;
    for (; at && is_before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
    return TT_OK;
}

tt_event tt_queue_take(tt_queue *queue) {
    tt_event *heap = queue->heap.items;
    const size_t count = --queue->heap.count;
    const tt_event first = heap[0], last = heap[count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}
