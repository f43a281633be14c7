#include "hal/touches.h"

#include "base/map.h"

/* Most touches are of one node, and need no set of their own. NULL for the others. */
static const tt_bits *shared_set(const tt_bits *nodes) {
    const uint32_t first = tt_bits_next(nodes, 0);
    return first < TT_BITS && tt_bits_within(nodes, &tt_bits_alone[first]) ? &tt_bits_alone[first] : NULL;
}

/* Uses the runs that the list has before it makes more. Returns the touch's place, or NULL if memory runs out. */
static tt_touch *append(tt_touch_list *list, tt_arena *arena, tt_touch touch) {
    if (!list->last || list->last->count == TT_TOUCHES_IN_RUN) {
        tt_touch_run **next = list->last ? &list->last->next : &list->first;
        if (!*next && !(*next = tt_arena_alloc(arena, 1, sizeof **next)))
            return NULL;
        list->last = *next;
    }
    list->count++;
    tt_bits_join(&list->last->nodes, touch.nodes);
    list->last->items[list->last->count] = touch;
    return &list->last->items[list->last->count++];
}

static tt_status merge_repeats(tt_touch_list *list, tt_arena *arena, tt_arena *scratch) {
    tt_touch **kept = NULL;
    tt_map seen = {0};
    TT_NEW(scratch, kept, list->count);
    *list = (tt_touch_list){list->first};
    for (tt_touch_run *run = list->first; run; run = run->next) {
        const tt_touch_run old = *run;
        *run = (tt_touch_run){old.next};
        for (const tt_touch *touch = old.items; touch < old.items + old.count; touch++) {
            const struct {
                uint64_t actor;
                tt_bits nodes;
            } key = {touch->actor, *touch->nodes};
            uint32_t index = list->count;
            TT_TRY(tt_map_intern(&seen, scratch, &key, sizeof key, &index));
            if (index == list->count && !(kept[index] = append(list, arena, *touch)))
                return tt_no_memory();
            kept[index]->epoch = (uint32_t)tt_max(kept[index]->epoch, touch->epoch);
        }
    }
    list->distinct = list->count;
    return TT_OK;
}

static tt_status widen(tt_touch *touch, tt_arena *arena, const tt_bits *nodes) {
    if (tt_bits_within(nodes, touch->nodes))
        return TT_OK;
    if (shared_set(touch->nodes) && !(touch->nodes = tt_arena_copy(arena, touch->nodes, sizeof *nodes)))
        return tt_no_memory();
    tt_bits_join((tt_bits *)touch->nodes, nodes);
    return TT_OK;
}

tt_status tt_touches_add(tt_touches *touches, tt_arena *arena, bool writes, tt_touch touch) {
    enum { FEWEST_MERGED = 512 };
    tt_touch_list *list = &touches->lists[!writes];
    tt_touch *last = list->last ? &list->last->items[list->last->count - 1] : NULL;
    if (last && last->actor == touch.actor && last->epoch == touch.epoch) {
        tt_bits_join(&list->last->nodes, touch.nodes);
        return widen(last, arena, touch.nodes);
    }
    if (list->count >= FEWEST_MERGED + 2ULL * list->distinct) {
        tt_arena scratch = {0};
        tt_status status = merge_repeats(list, arena, &scratch);
        tt_arena_release(&scratch);
        TT_TRY(status);
    }
    const tt_bits *shared = shared_set(touch.nodes);
    touch.nodes = shared ? shared : tt_arena_copy(arena, touch.nodes, sizeof *touch.nodes);
    return touch.nodes && append(list, arena, touch) ? TT_OK : tt_no_memory();
}
